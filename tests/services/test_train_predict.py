"""`train`, `predict` and `evaluate` with the default method."""

import csv
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from medgraph import Workspace
from medgraph.embed.settings import Settings
from medgraph.errors import InputError, PartialError
from tests.fixtures import MESH, article, article_set, cli, cli_json, column, descriptor_set, labelled, write

FILLER = [
    "patients",
    "cohort",
    "results",
    "method",
    "analysis",
    "outcome",
    "sample",
    "trial",
    "effect",
    "group",
    "data",
    "model",
]


def filler(number):
    return " ".join(random.Random(number).choices(FILLER, k=15))


@pytest.fixture
def loaded(workspace, topic_files):
    workspace.load(topic_files)
    return workspace


def test_the_commands(loaded, tmp_path):
    def table(name, rows):
        return write(tmp_path, name, "PMID;Label\n" + "".join(f"{row['pmid']};{row['labels'][0]}\n" for row in rows))

    train, dev = (
        table("train.csv", [*labelled(1, 60), {"pmid": 777, "labels": ["t0"]}]),
        table("dev.csv", labelled(60, 80)),
    )
    result = cli("train", "topics", train, "--dev", dev, "--json")
    report = json.loads(result.stdout)
    assert (report["labels"], report["examples"], report["not_found"]) == (["t0", "t1", "t2"], 79, ["777"])
    assert "Not in the graph: 777" in result.stderr
    printed = cli("evaluate", "topics", table("test.csv", labelled(78, 121)))
    assert "in both training and test (2, scored as" in printed.stderr
    assert all(part in printed.stdout for part in ("text only", "95% interval", "Confusion", "false_alarms"))
    assert cli_json("evaluate", "--workspace", loaded.folder, "topics", tmp_path / "test.csv")["accuracy"] == 1

    new = write(tmp_path, "new.jsonl", '{"id": "007", "text": "Bednets against the malaria mosquito"}')
    rows = cli_json("predict", "topics", "PMID:99", new, "--explain", "--write", "--csv", tmp_path / "out.csv")
    assert [(row["id"], row["labels"]) for row in rows] == [("PMID:99", ["t0"]), ("007", ["t1"])]
    assert sum(rows[1]["scores"].values()) == pytest.approx(1)
    assert {"bednets", "mosquito"} <= {item["name"] for item in rows[1]["evidence"]}
    assert [it["labels"] for it in rows[1]["neighbours"]] == [["t1"]] * 3
    assert "reference" in {it["relation"] for it in rows[0]["neighbours"]}
    saved = list(csv.DictReader((tmp_path / "out.csv").open(encoding="utf-8-sig")))
    assert [(row["id"], float(row["score t1"])) for row in saved] == [(it["id"], it["scores"]["t1"]) for it in rows]
    assert column(loaded, "MATCH (p:Paper) WHERE 't0' IN p.predicted_topics RETURN p.pmid") == [99]
    assert cli_json("predict", "topics", "--all", "--write") == {
        "papers": 120,
        "labels": {"t0": 40, "t1": 40, "t2": 40},
    }
    assert column(loaded, "MATCH (p:Paper) WHERE p.`score_topics:t2` > 0.5 RETURN count(p)") == [40]
    partial = cli("predict", "topics", "5", "888", "--json")
    assert (partial.returncode, len(json.loads(partial.stdout)), "888" in partial.stderr) == (1, 1, True)

    loaded.train("topics", [row | {"labels": ["odd"] * (row["pmid"] % 2)} for row in labelled(1, 40)])
    loaded.predict("topics", 99, write=True)
    keys = column(
        loaded, "MATCH (p:Paper {pmid: 99}) UNWIND keys(p) AS key WITH key WHERE key CONTAINS 'topics' RETURN key"
    )
    assert sorted(keys) == ["predicted_topics", "score_topics:odd"]
    assert len(list(loaded.folder.glob("classifiers/topics/model-*"))) == 1


def test_text_alone_needs_no_database_or_torch(tmp_path, monkeypatch):
    monkeypatch.delenv("NEO4J_URI", raising=False)
    kinds = [[], ["apoptosis"], ["angiogenesis"], ["apoptosis", "angiogenesis"]]
    rows = [{"text": f"{filler(n)} {' and '.join(kinds[n % 4])}", "labels": kinds[n % 4]} for n in range(80)]
    workspace = Workspace(tmp_path / "plain")
    assert workspace.train("marks", rows[:60])["multilabel"]
    assert [sorted(row["labels"]) for row in workspace.predict("marks", *rows[60:])] == [
        sorted(it["labels"]) for it in rows[60:]
    ]
    assert workspace.status()["server"] == "none"
    code = "import sys, medgraph; medgraph.Workspace('plain').predict('marks', text='x'); print('torch' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout == "False\n"
    )


def test_links_and_the_tree_add_what_the_text_lacks(workspace, tmp_path):
    workspace.load(write(tmp_path, "desc.xml", descriptor_set()))
    rows = [
        {"id": f"w{n}", "text": filler(n), "references": [f"school{n % 2}-{n % 6}", f"r{n}"], "labels": [f"c{n % 2}"]}
        for n in range(100)
    ]
    workspace.train("schools", rows[:60])
    report = workspace.evaluate("schools", rows[60:])
    assert (report["accuracy"], report["text_only"]["accuracy"] < 0.75) == (1, True)
    # Without links there is nothing to go by, and the probabilities say so.
    assert max(workspace.predict("schools", text=filler(500))[0]["scores"].values()) < 0.8

    names = ["Dementia", "Insulin", "Lacunar stroke", "Malaria"]
    workspace.train(
        "nerves", [{"text": f"{names[n % 4]} {filler(n)}", "labels": ["brain"] * (n % 2 == 0)} for n in range(40)]
    )
    (row,) = workspace.predict("nerves", text=f"Alzheimer's disease {filler(99)}", explain=True)
    assert row["labels"] == ["brain"]
    assert {it["name"] for it in row["evidence"] if it["kind"] == "term"} == {"Dementia", "Nervous System Diseases"}


def test_labels_from_mesh_do_not_leak(workspace, tmp_path, tiny_bert):
    """Nothing but the heading tells these papers apart, so any skill would be the leak."""
    draws = random.Random(0).choices(["D000003", "D000007"], k=160)
    papers = [article(n + 1, title=filler(n), mesh=[ui], authors=[f"A Roe{n % 9}"]) for n, ui in enumerate(draws)]
    workspace.load(write(tmp_path, "a.xml", article_set(*papers)), write(tmp_path, "desc.xml", descriptor_set(MESH)))
    workspace.embed(epochs=30)
    rows = [{"pmid": n + 1, "labels": ["wanted" if ui == "D000003" else "other"]} for n, ui in enumerate(draws)]
    vectors = {
        "method": "literature-graph",
        "encoder": tiny_bert,
        "inputs": "paper",
        "head": "vector",
        "learning_rate": 1e-3,
    }
    for options in ({}, vectors):
        assert workspace.train("open", mesh="Dementia", headings=True, **options)["accuracy"] > 0.9
        closed = workspace.train("closed", mesh="Dementia", **options)
        assert (closed["labels"], closed["accuracy"] < 0.75) == (["Dementia"], True)
    report = workspace.train("file", rows[:100])
    assert "follows the heading" in report["warnings"][0]
    assert workspace.evaluate("file", rows[100:])["accuracy"] < 0.75


def test_a_replaced_run_is_never_used(loaded, tiny_bert):
    loaded.embed(epochs=2)
    rows = [row | {"labels": ["early" if row["pmid"] < 45 else "late"]} for row in labelled(1, 90)]
    assert loaded.train("plain", rows)["embedding_run"] == loaded.run().id
    loaded.train("tuned", rows, method="literature-graph", encoder=Path(tiny_bert), epochs=1)
    before = loaded.predict("plain", 100)
    loaded.embed(seed=1)
    after = loaded.predict("plain", 100)
    loaded.embed(encoder=tiny_bert)
    assert before != after == loaded.predict("plain", 100)
    with pytest.raises(InputError, match=r"has been replaced. `medgraph train tuned`"):
        loaded.predict("tuned", 100)
    assert loaded.train("tuned")["embedding_run"] == loaded.run().id
    assert loaded.predict("tuned", 100)[0]["scores"].keys() == {"early", "late"}


def test_labelling_one_by_one(loaded):
    for pmid in range(1, 13):
        loaded.label("screen", pmid, "in" if pmid % 3 == 1 else "out")
    loaded.label("screen", 12, None)
    with (loaded.folder / "classifiers/screen/labels.jsonl").open("a") as file:
        file.write('\n{"id": "13", "lab')
    loaded.label("screen", 14, "out")
    assert Workspace().train("screen")["examples"] == 12
    found = [int(row["id"]) for row in loaded.next_to_label("screen", 20)]
    assert all(pmid % 3 == 1 and pmid > 12 for pmid in found)
    loaded.label("screen", 1, "out")
    assert [it["support"] for it in loaded.train("screen")["classes"]] == [3, 9]
    loaded.label("screen", 1, None)
    assert loaded.train("screen")["examples"] == 11
    report = loaded.train(
        "screen", [{"pmid": 2, "labels": "in"}, {"pmid": 50, "labels": "in"}, {"pmid": 51, "labels": "out"}]
    )
    assert (report["examples"], report["warnings"]) == (
        13,
        ["Labels given one by one replace those of the examples: 2."],
    )
    assert loaded.train("screen", labelled(20, 29))["examples"] == 9
    assert len(loaded.labels("screen")) == 11


def test_bad_input_is_named(loaded, tmp_path):
    good = labelled(1, 13)
    for rows, message in [
        ([*good, {"pmid": 3, "labels": "t1"}], r"conflicting labels: 3 \(t0 against t1\)"),
        ([row | {"labels": "same"} for row in good], "only one class: every document is labelled 'same'"),
        ([{"pmid": row["pmid"]} for row in good], "No document has a label"),
        ([{"pmid": 777, "labels": "a"}], "Not in the graph: 777"),
        ([*good, {"text": " ", "labels": "t0"}], "line 13: the row has no PMID, id or text"),
    ]:
        with pytest.raises(InputError, match=message):
            loaded.train("bad", rows)
    with pytest.raises(InputError, match="cannot name a classifier"):
        loaded.train("../bad", good)
    with pytest.raises(InputError, match="There is no classifier 'bad'"):
        loaded.predict("bad", 1)

    twins = [{"id": "a", "text": "Twin.", "labels": "t0"}, {"id": "b", "text": "Twin.", "labels": "lone"}]
    warnings = " ".join(loaded.train("odd", [*good, *good[:2], *twins], dev=good[-1:])["warnings"])
    assert all(part in warnings for part in ("a = b", "cannot be scored: lone", "training alone: 12"))
    report = loaded.evaluate("odd", [{"pmid": 30, "labels": "T0"}, {"pmid": 31, "labels": "new"}])
    assert (report["accuracy"], "never saw count as errors: new" in report["warnings"][0]) == (0.5, True)
    with pytest.raises(InputError, match="The text is empty"):
        loaded.predict("odd", text=" ")
    with pytest.raises(PartialError, match="No file has such a name"):
        loaded.predict("odd", "typo.csv")
    loaded.train("two", [{"text": "malaria", "labels": "a"}, {"text": "?", "labels": "b"}])
    assert loaded.predict("two", text="malaria fever")[0]["labels"] == ["a"]


def test_a_classifier_moves_with_its_folder(loaded, tmp_path):
    loaded.train("topics", labelled(1, 30))
    shutil.copytree(loaded.folder / "classifiers", tmp_path / "other/classifiers")
    shutil.copy(loaded.folder / "workspace.json", tmp_path / "other")
    assert Workspace(tmp_path / "other").predict("topics", 50, 51) == loaded.predict("topics", 50, 51)
    assert {path.suffix for path in loaded.folder.glob("classifiers/topics/*/*")} == {".json", ".safetensors"}


@pytest.mark.parametrize("other_encoder", [False, True])
def test_papers_to_label_are_preselected_by_the_classifiers_own_encoder(loaded, monkeypatch, tmp_path, other_encoder):
    from transformers import AutoModel, AutoTokenizer

    monkeypatch.setattr("medgraph.services.label.CANDIDATES", 12)
    if other_encoder:  # of the same width
        for kind in (AutoModel, AutoTokenizer):
            kind.from_pretrained(Settings.encoder).save_pretrained(tmp_path / "copy")
    rows = [{"pmid": pmid, "labels": "in" if pmid % 3 == 1 else "out"} for pmid in range(1, 13)]
    loaded.train("screen", rows, encoder=tmp_path / "copy" if other_encoder else None)
    loaded.embed()
    found = [int(row["id"]) for row in loaded.next_to_label("screen", 12)]
    assert len(found) == 12 and all(pmid % 3 == 1 for pmid in found) != other_encoder


def test_pages_of_predictions_keep_their_order_and_scores(loaded, monkeypatch):
    loaded.train("topics", labelled(1, 30))
    whole = list(loaded.predict_all("topics"))
    monkeypatch.setattr("medgraph.services.predictor.PAGE", 7)
    assert list(loaded.predict_all("topics")) == [
        it | {"scores": pytest.approx(it["scores"], abs=1e-4)} for it in whole
    ]
    with pytest.raises(PartialError, match="777") as raised:
        loaded.predict("topics", *range(1, 20), 777, 20, write=True)
    assert [row["pmid"] for row in raised.value.report] == [*range(1, 21)]
