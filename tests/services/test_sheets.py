"""Labels in sheets as reviewers keep them, and the files that `predict` writes."""

import csv
import json
import os
import shutil
import subprocess
import sys

import pytest

from medgraph import Workspace
from medgraph.classify.corpus import Task
from medgraph.classify.labels import fill_blanks, unify
from medgraph.errors import InputError, PartialError
from medgraph.ingest import examples
from tests.fixtures import article_set, cli, cli_json, column, labelled, topic_article, write


def decision(pmid):
    return "included" if pmid % 3 else "excluded"  # the majority, which is sought all the same


def saved(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def screened(workspace, topic_files, tmp_path):
    workspace.load(topic_files)
    rows = "".join(f"{pmid},{decision(pmid) if pmid <= 40 else ''}\n" for pmid in range(1, 121))
    workspace.train("screen", write(tmp_path, "sheet.csv", f"pmid,labels\n{rows}"))
    return workspace


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["in", "out", "", "NA"], [["in"], ["out"], None, None]),
        (["0", "1.0", "-1", ""], [["0"], ["1"], None, None]),
        (["-1", "1"], [["-1"], ["1"]]),
        (["null", "effect", "None"], [["null"], ["effect"], ["None"]]),
        (["included.", "Included", "Included", '"out"', "out"], [["Included"]] * 3 + [["out"]] * 2),
        (["a; b", "a", ""], [["a", "b"], ["a"], []]),
        (["a; b", "[]", ""], [["a", "b"], [], None]),
        (["a", [], None], [["a"], [], None]),
    ],
)
def test_what_cells_mean(cells, expected):
    entries = examples.from_rows({"pmid": pmid, "labels": cell} for pmid, cell in enumerate(cells, 1))
    assert fill_blanks(unify([entry.labels for entry in entries]), None) == expected


def test_one_label_and_blanks_is_ambiguous_unless_the_task_is_known():
    with pytest.raises(InputError, match="'in' and the rest are blank, which may mean"):
        fill_blanks([["in"], None], None)
    with pytest.raises(InputError, match="1 of them several, and the rest are blank"):
        fill_blanks([["in"], ["out"]] * 20 + [["in", "out"], None], None)
    assert fill_blanks([["in"], None], Task(["in", "out"], False)) == [["in"], None]
    assert fill_blanks([["in"], None], Task(["in", "other"], True)) == [["in"], []]


def test_a_half_screened_sheet(screened):
    (report,) = screened.classifiers()
    assert [report[key] for key in ("multilabel", "examples", "unlabelled", "sought")] == [False, 40, 80, "included"]
    scores = screened.evaluate("screen", [{"pmid": n, "labels": decision(n) * (n < 70)} for n in range(50, 100)])
    assert (scores["accuracy"], scores["documents"], scores["unlabelled"]) == (1, 20, 30)
    screened.label("screen", 41, "Included.")
    assert [screened.train("screen")[key] for key in ("examples", "unlabelled")] == [41, 79]


def test_all_papers_are_ranked_best_first(screened, tmp_path, monkeypatch):
    monkeypatch.setattr("medgraph.services.predictor.PAGE", 7)
    screened.save_predictions("screen", write=False, csv=tmp_path / "ranked.csv")
    rows = saved(tmp_path / "ranked.csv")
    scores = [float(row["score included"]) for row in rows]
    assert (scores, [row["labels"] for row in rows]) == (
        sorted(scores, reverse=True),
        ["included"] * 80 + ["excluded"] * 40,
    )
    assert [row["labels"] for row in cli_json("predict", "screen", "--all")] == [[row["labels"]] for row in rows]


def test_no_output_replaces_an_input(screened, topic_files, tmp_path):
    new, other = (write(tmp_path, f"{name}.csv", f"pmid,{name}\n5,x\n") for name in ("new", "Label"))
    (tmp_path / "link.csv").symlink_to(new)
    own = screened.folder / "classifiers/screen/labels.jsonl"
    for target in (new, tmp_path / "link.csv", other, tmp_path / "sheet.csv", topic_files / "papers.xml", own):
        before = target.exists() and target.read_bytes()
        with pytest.raises(InputError, match=r"would be lost|own files"):
            screened.predict("screen", new, csv=target)
        assert (target.exists() and target.read_bytes()) == before
    for _ in range(2):
        screened.predict("screen", new, csv=tmp_path / "out.csv")


def test_a_table_comes_back_whole(screened, tmp_path):
    table = "PMID;Reason;Label;=x\n777;too old;excluded;\n5;;included;-1\n;a note;;\n6;;excluded;\n7;;;\n"
    with pytest.raises(PartialError, match="777") as raised:
        screened.predict("screen", write(tmp_path, "mine.csv", table), csv=(out := tmp_path / "out.csv"))
    rows = saved(out)
    assert [[row[key] for key in ("PMID", "Reason", "given labels", "'=x", "labels")] for row in rows] == [
        ["777", "too old", "excluded", "", ""],
        ["5", "", "included", "'-1", "included"],
        ["", "a note", "", "", ""],
        ["6", "", "excluded", "", "excluded"],
        ["7", "", "", "", "included"],
    ]
    assert [row["not_scored"][:16] for row in rows] == ["not in the graph", "", "the row has no P", "", ""]
    assert [bool(row["scores"]) for row in raised.value.report] == [bool(row["score included"]) for row in rows]
    report = screened.train("again", out)
    assert (report["examples"], report["unlabelled"], report["not_found"]) == (2, 1, ["777"])
    assert "not in the graph, and the row has no text" in cli("predict", "screen", out).stdout


def test_predictions_read_back_as_the_same_papers(screened, tmp_path):
    screened.load(write(tmp_path, "own.csv", "id,text,references\nabc,Malaria and bednets. More.,pmid:4\n"))
    screened.train("marks", [{"pmid": n, "labels": ["malaria"] * (n % 3 == 1)} for n in range(1, 30)])
    screened.save_predictions("marks", csv=(out := tmp_path / "out.csv"))
    report = screened.load(out)
    assert (report.added, report.revised, screened.papers("abc")[0]["title"]) == (0, 0, None)
    report = screened.train("again", out)
    assert (report["examples"], report["classes"][0]["support"], report["not_found"]) == (121, 41, [])


def test_another_tables_id_is_not_the_graphs_paper(screened, tmp_path):
    screened.load(write(tmp_path, "a.csv", "id,title,references\n1,Amyloid plaques and memory,pmid:3\n"))
    row = {"id": 1, "title": "Insulin and glucose"}
    scores = screened.predict("screen", row, write=True)[0]["scores"]
    assert scores == screened.predict("screen", row | {"id": "unknown"})[0]["scores"]
    assert column(screened, "MATCH (p:Paper) RETURN count(p.predicted_screen)") == [0]
    with pytest.raises(PartialError):
        screened.predict("screen", {"id": 1, "pmid": 777})


def test_written_predictions_go_with_what_they_were_made_from(screened, tmp_path):
    written = "MATCH (p:Paper) WHERE any(key IN keys(p) WHERE key CONTAINS 'screen') RETURN count(p)"
    screened.save_predictions("screen")
    screened.query("MATCH (p:Paper) SET p.predicted_by_me = true", write=True)
    screened.load(write(tmp_path, "a.xml", article_set(topic_article(4).replace("Study", "Trial"), topic_article(5))))
    screened.train("screen")
    assert column(screened, written) == [119]
    screened.train("screen", labelled(1, 20))
    assert (column(screened, written), column(screened, "MATCH (p) RETURN count(p.predicted_by_me)")) == ([0], [120])


@pytest.mark.parametrize("name", ["classifier.json", "*/training_set.json", "*/model.json", "*/model.safetensors"])
def test_a_truncated_classifier_is_named_and_can_be_replaced(screened, tmp_path, name):
    (path,) = screened.folder.glob(f"classifiers/screen/{name}")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=f"{path.name} is missing, truncated.*medgraph train screen"):
        screened.train("screen") if "training_set" in name else screened.predict("screen", 5)
    screened.train("screen", tmp_path / "sheet.csv")
    assert screened.predict("screen", 5)[0]["labels"] == ["included"]


def test_labels_stay_text_on_a_terminal(workspace, tmp_path):
    rows = [{"text": f"Text {n}", "labels": ["\x1b[2Ja", "b", "b", "\x1b]0c"][n % 3 + n // 11]} for n in range(12)]
    result = cli("train", "odd", write(tmp_path, "a.jsonl", "\n".join(map(json.dumps, rows))))
    assert ("[2Ja" in result.stdout, "]0c" in result.stderr, "\x1b" in result.stdout + result.stderr) == (
        True,
        True,
        False,
    )


def test_the_transformer_reads_text_alone_where_there_are_no_links(screened, tiny_bert):
    screened.embed(epochs=1)
    options = {"method": "literature-graph", "encoder": tiny_bert, "epochs": 1}
    texts = [{"text": f"Text {n}", "labels": decision(n)} for n in range(20)]
    assert screened.train("linked", labelled(1, 20), **options)["inputs"] == ["text", "paper", "entities"]
    screened.train("default", texts, **options), screened.train("text", texts, inputs="text", **options)
    assert screened.predict("default", 5) == screened.predict("text", 5)


def test_predicting_in_a_read_only_workspace(tmp_path, monkeypatch):
    monkeypatch.delenv("NEO4J_URI", raising=False)
    rows = [{"text": f"{['Malaria', 'Insulin'][n % 2]} {n}", "labels": f"c{n % 2}"} for n in range(150)]
    Workspace(folder := tmp_path / "shared").train("kinds", rows[:20])
    (folder / "neo4j/data/databases/neo4j").mkdir(parents=True)  # a graph whose server cannot start here
    table = write(tmp_path, "new.jsonl", "\n".join(map(json.dumps, rows)))
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if unprivileged and not shutil.which("setpriv"):
        pytest.skip("root can write anywhere")
    command = [*unprivileged, sys.executable, "-m", "medgraph", "predict", "kinds", "-w", folder, "--json"]
    texts, papers = (subprocess.run([*command, it], capture_output=True, text=True) for it in (table, "5"))
    subprocess.run(["chmod", "-R", "u+w", folder], check=True)
    assert [row["labels"] for row in json.loads(texts.stdout or "[]")] == [[it["labels"]] for it in rows], texts.stderr
    assert "which is read-only" in papers.stderr
