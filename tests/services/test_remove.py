import pytest

from medgraph.errors import InputError
from tests.conftest import wipe
from tests.fixtures import article, article_set, cli_json, column, dump, labelled, write

IDS = "MATCH (p:Paper) RETURN p.id ORDER BY p.id"


def test_removing_leaves_the_graph_that_never_had_them(workspace, address, tmp_path):
    kept = write(tmp_path, "kept.xml", article_set(article(1, authors=["Jun Li"], references=[2])))
    record = article(2, authors=["Ada Roe", "Jun Li"], mesh=["D000002"], references=[3, 8], year=1999)
    others = [
        write(tmp_path, "a.xml", article_set(record, article(3))),
        write(tmp_path, "a.csv", "id,pmid,title\nx,,Doc\ny,3,\n"),
    ]
    workspace.load(kept)
    expected = dump(workspace)
    wipe(address)
    workspace.load(kept, others)
    full, counts = dump(workspace), {"removed": 3, "still_cited": 1, "labels_taken_back": 0}
    assert (workspace.remove_papers([2, 3], "x", dry_run=True), dump(workspace)) == (counts, full)
    assert (cli_json("remove", "papers", "PMID: 2", others[1]), dump(workspace)) == (counts, expected)
    assert (workspace.load(kept, others).added, dump(workspace)) == (3, full)


def test_no_other_paper_is_removed(workspace, tmp_path):
    workspace.load(write(tmp_path, "a.xml", article_set(article(5), article(6))), [{"id": 5, "title": "Mine"}])
    workspace.remove_papers(5)
    for named in (5, [{"id": 5, "title": "Another table's fifth"}]):
        with pytest.raises(InputError, match=r"Nothing was removed.*: 5\."):
            workspace.remove_papers(6, named)
    assert (workspace.remove_papers([])["removed"], column(workspace, IDS)) == (0, ["6", "doc:5"])


def test_a_label_does_not_pass_to_the_next_paper_with_its_id(workspace):
    workspace.load([{"id": "a", "title": "Tau"}, {"pmid": 4, "title": "Sugar"}])
    workspace.label("screening", ["a", 4], "included")
    workspace.query("MATCH (p:Paper {pmid: 4}) SET p.note = 'mine'", write=True)
    assert workspace.remove_papers("a", 4)["labels_taken_back"] == 1
    workspace.load([{"id": "a", "title": "Bednets", "year": 2001}])
    assert (column(workspace, IDS), workspace.labels("screening")) == (["doc:a"], [{"id": "4", "labels": ["included"]}])
    assert column(workspace, "MATCH (w:Work {pmid: 4}) RETURN w.note") == ["mine"]


def test_removed_papers_leave_results_and_a_classifier_goes_with_its_predictions(workspace, topic_files):
    workspace.load(topic_files)
    workspace.embed(epochs=2)
    gone = workspace.similar(30)[0]["id"]
    workspace.paper_map()
    workspace.remove_papers(gone)
    for rows in (workspace.similar(30), workspace.search(f"Study {gone}"), workspace.paper_map()["papers"]):
        assert rows and gone not in [row["id"] for row in rows]
    assert (workspace.status()["vectors"], workspace.embed().papers) == ("behind", 119)

    workspace.train("kept", labelled(100, 115))
    workspace.save_predictions("kept")
    before = dump(workspace)
    workspace.train("topics", labelled(100, 115))
    workspace.save_predictions("topics")
    workspace.label("topics", 30, "t0")
    with pytest.raises(InputError, match="--with-labels"):
        workspace.remove_classifier("topics")
    assert cli_json("remove", "classifier", "topics", "--with-labels") == {
        "name": "topics",
        "labels": 1,
        "predictions": 119,
    }
    assert ([it["name"] for it in workspace.classifiers()], workspace.labels("topics"), dump(workspace)) == (
        ["kept"],
        [],
        before,
    )
    for again in (workspace.remove_classifier, lambda name: workspace.predict(name, 30)):
        with pytest.raises(InputError, match=r"no classifier 'topics'.*It has: kept"):
            again("topics")
