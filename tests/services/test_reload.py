"""Files that are read again, and NLM's new years."""

import pytest

from tests.conftest import wipe
from tests.fixtures import MESH, article, article_set, column, descriptor_set, dump, supplement_set, write

PMIDS = "MATCH (p:Paper) RETURN p.pmid ORDER BY p.pmid"


def release(folder, name, *pmids):
    return write(folder, f"pubmed{name}.xml", article_set(*map(article, pmids)))


@pytest.mark.parametrize(
    "damage",
    [
        "MATCH (p:Paper {pmid: 4}) DETACH DELETE p",
        "MATCH (:Paper {pmid: 4})-[r:CITES|WRITTEN_BY]->() DELETE r",
        "MATCH (m:Mesh {ui: 'D000005'}) DETACH DELETE m",
    ],
)
def test_what_is_deleted_in_cypher_comes_back(workspace, topic_files, damage):
    workspace.load(topic_files)
    before = dump(workspace)
    with workspace._context.database().session() as other_client:
        other_client.run(damage).consume()
    assert (workspace.load(topic_files).files, dump(workspace)) == (3, before)
    workspace.query("CREATE (:Mine)-[:OWN]->(:Mine)", write=True)
    assert workspace.load(topic_files).files_already_loaded == 3


def test_any_file_can_be_read_again(workspace, topic_files):
    workspace.load(topic_files)
    before = dump(workspace)
    workspace.query("MATCH (p:Paper {pmid: 4}) SET p.title = 'By hand' REMOVE p.abstract", write=True)
    assert (workspace.load(topic_files, force=True).files, dump(workspace)) == (3, before)


def test_a_folder_is_read_through_links_and_without_its_workspace(workspace, tmp_path):
    release(tmp_path / "elsewhere", "26n0001", 1)
    write(tmp_path, "in/data/workspace.json", "{}")
    (tmp_path / "in/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    assert workspace.load(tmp_path / "in").files == 1


def test_searching_while_the_word_index_is_dropped_writes_nothing(workspace, topic_files):
    workspace.load(topic_files)
    (database := workspace._context.database()).run("drop_word_index")
    assert {row["pmid"] % 3 for row in workspace.search("Plasmodium bednets", meaning=False)} == {1}
    assert not database.run("has_word_index")[0]["found"]
    workspace.load(topic_files)
    assert database.run("has_word_index")[0]["found"]


@pytest.mark.parametrize(
    ("older", "newer", "doctype"),
    [
        ("desc2014-head.xml", "old.desc2017.xml", ""),
        ("MeSH 2014.xml", "terms (2017).xml", ""),
        ("desc2014.xml", "terms.xml", '<!DOCTYPE DescriptorRecordSet SYSTEM "nlmdescriptorrecordset_20170101.dtd">'),
    ],
)
def test_the_newer_mesh_stands_whatever_its_file_is_called(workspace, address, tmp_path, older, newer, doctype):
    paths = [
        write(tmp_path, newer, doctype + descriptor_set({"D000002": ("New", ["C10"], [])})),
        write(tmp_path, older, descriptor_set({"D000002": ("Old", ["C10"], [])})),
    ]
    for loads in ([paths], [paths[:1], paths[1:]], [paths[1:], paths[:1]]):
        wipe(address)
        for load in loads:
            workspace.load(*load)
        assert column(workspace, "MATCH (m:Mesh) RETURN m.name") == ["New"]


def test_a_retired_term_leaves_the_tree(workspace, address, tmp_path):
    fewer = {ui: term for ui, term in MESH.items() if ui != "D000003"}
    paper = write(tmp_path, "a.xml", article_set(article(1, mesh=["D000003"])))
    old = [paper, write(tmp_path, "desc2025.xml", descriptor_set()), write(tmp_path, "supp2025.xml", supplement_set())]
    new = [write(tmp_path, "desc2026.xml", descriptor_set(fewer))]
    graphs = []
    for loads in ([old + new], [new, old], [old, new]):
        wipe(address)
        assert [workspace.load(*load).terms_retired for load in loads][-1] == 1
        graphs.append(dump(workspace))
    assert graphs[0] == graphs[1] == graphs[2]
    retired = "MATCH (m:Mesh {retired: true}) RETURN [m.name, m.tree_numbers, [(m)-[r]-() | type(r)]]"
    assert column(workspace, retired) == [["Alzheimer Disease", [], ["INDEXED_WITH"]]]
    assert workspace.query("papers_under", {"term": "Dementia"}) == []
    workspace.load(write(tmp_path, "desc2027.xml", descriptor_set({"D000003": MESH["D000003"]})))  # an excerpt
    assert (column(workspace, retired), len(workspace.query("papers_under", {"term": "Dementia"}))) == ([], 1)


def test_a_new_baseline_replaces_the_old_as_far_as_it_is_loaded(workspace, address, tmp_path):
    old = [release(tmp_path, "25n0001", 1, 2, 3, 4), release(tmp_path, "25n0002", 5, 6, 7, 8, 9)]
    own = [write(tmp_path, "mine.xml", article_set(article(20))), write(tmp_path, "mine.csv", "pmid,year\n6,2001\n")]
    new = [release(tmp_path, "26n0001", 1, 3, 4), release(tmp_path, "26n0002", 5, 7, 8)]
    workspace.load(*old, *own)
    assert (workspace.load(new[0]).deleted, column(workspace, PMIDS)) == (1, [1, 3, 4, 5, 6, 7, 8, 9, 20])
    assert (workspace.load(new[1]).deleted, column(workspace, PMIDS)) == (1, [1, 3, 4, 5, 6, 7, 8, 20])
    graph = dump(workspace)
    wipe(address)
    for load in (new, own, old):
        workspace.load(*load)
    assert dump(workspace) == graph


@pytest.mark.parametrize(("name", "pmids"), [("26n0001", [9]), ("26n1300", [1, 2, 3, 4, 5, 6, 9])])
def test_an_excerpt_or_an_update_of_a_new_year_removes_nothing(workspace, tmp_path, name, pmids):
    workspace.load(release(tmp_path, "25n0001", *range(1, 10)))
    assert workspace.load(release(tmp_path, name, *pmids)).deleted == 0


def test_fetching_a_new_baseline(workspace, nlm_server, tmp_path):
    workspace.load(release(tmp_path, "25n0001", 1, 2, 3, 4))
    for number, pmids in ((1, [1, 3]), (2, [2])):
        nlm_server.publish(f"/pubmed/baseline/pubmed26n000{number}.xml.gz", article_set(*map(article, pmids)))
    assert (workspace.fetch_baseline(last=1).deleted, workspace.fetch_baseline().deleted) == (0, 1)
    assert column(workspace, PMIDS) == [1, 2, 3]
