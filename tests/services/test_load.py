import itertools
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medgraph.errors import DatabaseError, LoadError
from medgraph.graph.database import Database
from tests.conftest import wipe
from tests.fixtures import (
    MESH,
    article,
    article_set,
    cli,
    column,
    deletion,
    descriptor_set,
    dump,
    grants,
    supplement_set,
    write,
)
from tests.ingest.test_text_formats import NBIB

ORCID = '<Author><LastName>Li</LastName><Identifier Source="ORCID">0000-0000-0000-000{}</Identifier></Author>'.format


def targets(workspace, id, kind):
    query = (
        f"MATCH (:Work {{id: $id}})-[:{kind}]->(n) RETURN coalesce(n.id, n.ui, n.nlm_id, n.name) AS key ORDER BY key"
    )
    return column(workspace, query, id=str(id))


def titles(workspace):
    return column(workspace, "MATCH (p:Paper) RETURN p.title ORDER BY p.id")


def test_the_graph_has_the_documented_shape(workspace, tmp_path):
    record = article(1, "T", "A", ["Jun Li", "Ada Roe", "Jun Li"], ["*D000002"], [2])
    report = workspace.load(write(tmp_path, "a.xml.gz", article_set(record)))
    assert (report.papers, report.added) == (1, 1)
    (row,) = workspace.query(
        "MATCH (p:Paper:Work)-[:IN_YEAR]->(y:Year), (p)-[:CITES]->(w:Work) RETURN p, y.year, properties(w) AS w"
    )
    assert [row["p"][name] for name in ("id", "pmid", "title", "abstract", "retracted")] == ["1", 1, "T", "A", False]
    assert (row["y.year"], row["w"]) == (2001, {"id": "2", "pmid": 2})
    assert column(workspace, "MATCH ()-[r:WRITTEN_BY]->(a:Author) RETURN a.name ORDER BY r.position") == [
        "Jun Li",
        "Ada Roe",
        "Jun Li",
    ]
    assert column(
        workspace, "MATCH ()-[r:INDEXED_WITH]->(d:Mesh:Descriptor) RETURN [d.name, r.major, r.qualifiers]"
    ) == [["Dementia", True, []]]
    assert column(workspace, "MATCH ()-[:PUBLISHED_IN]->(j:Journal) RETURN [j.nlm_id, j.name]") == [
        ["J1", "Journal of tests"]
    ]


def test_loading_again_changes_nothing(workspace, topic_files, tmp_path):
    workspace.load(topic_files)
    before = dump(workspace)
    report = workspace.load(topic_files)
    assert (report.files_already_loaded, report.added) == (3, 0)
    assert dump(workspace) == before
    report = workspace.load(write(tmp_path, "copy.xml", (topic_files / "papers.xml").read_bytes()))
    assert (report.unchanged, report.revised, report.added) == (120, 0, 0)
    assert column(workspace, "MATCH (p:Paper) RETURN count(p.stale)") == [0]


def test_a_revision_replaces(workspace, tmp_path):
    old = article(1, "Old", "Gone", ["Ada Roe", "Jun Li"], ["D000002"], [8], 1999, ("J9", "Other", "O"))
    workspace.load(write(tmp_path, "pubmed26n0001.xml", article_set(old)))
    new = write(tmp_path, "pubmed26n0002.xml", article_set(article(1, "New", None, ["Jun Li"], ["D000005"], [9])))
    assert workspace.load(new).revised == 1
    assert column(workspace, "MATCH (p:Paper) RETURN p.stale") == [True]
    revised = dump(workspace)
    workspace.query("MATCH (n) WHERE NOT n:Medgraph DETACH DELETE n", write=True)
    workspace.load(new)
    assert dump(workspace) == revised


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"pubmed26n0001.xml": article(1, "v2", version=2), "pubmed26n0002.xml": article(1, "v1")}, ["v2"]),
        ({"pubmed25n1500.xml": article(1, "a", revised="2024-01-01"), "pubmed26n0001.xml": article(1, "b")}, ["b"]),
        ({"a.xml": article(1, "newer", revised="2024-01-01"), "pubmed26n0001.xml": article(1, "older")}, ["newer"]),
        ({"pubmed26n0001.xml": article(1), "pubmed26n0002.xml": deletion(1)}, []),
        ({"pubmed26n0001.xml": deletion(1), "pubmed26n0002.xml": article(1, "back")}, ["back"]),
        ({"mine.xml": deletion(1), "search.xml": article(1)}, []),
        ({"pubmed26n0001.xml": article(1, "v2", version=2), "pubmed26n0002.xml": deletion(1, version=1)}, ["v2"]),
        (
            {
                "pubmed26n0001.xml": article(1, version=2) + deletion(1, version=2),
                "pubmed26n0002.xml": article(1, "v1"),
            },
            ["v1"],
        ),
        ({"a.xml": article(1, "first") + article(1, "second")}, ["second"]),
    ],
)
def test_which_copy_stands(workspace, address, tmp_path, files, expected):
    paths = [write(tmp_path, name, article_set(records)) for name, records in files.items()]
    for loads in ([[path] for path in paths], [[path] for path in paths[::-1]], [paths]):
        wipe(address)
        for load in loads:
            workspace.load(*load)
        assert titles(workspace) == expected


def test_deletion_leaves_a_bare_work_where_it_is_cited(workspace, tmp_path):
    records = article(1, authors=["Ada Roe"], references=[7]), article(2, references=[1]), article(3)
    workspace.load(write(tmp_path, "a.xml", article_set(*records)))
    workspace.query("MATCH (p:Paper) SET p.graph_embedding = [1.0]", write=True)
    report = workspace.load(write(tmp_path, "pubmed26n0009.xml", article_set(deletion(1, 3, 50))))
    assert (report.deletions, report.deleted) == (3, 2)
    assert column(workspace, "MATCH (w:Work) WHERE NOT w:Paper RETURN properties(w)") == [{"id": "1", "pmid": 1}]
    assert (targets(workspace, 2, "CITES"), targets(workspace, 1, "CITES")) == (["1"], [])
    assert column(workspace, "MATCH (a:Author) RETURN a") == []
    report = workspace.load(write(tmp_path, "late.xml", article_set(article(50))))
    assert report.skipped == {"NLM has deleted the paper": 1}


def test_poorer_copies_erase_nothing(workspace, address, tmp_path):
    paths = [
        write(tmp_path, "a.xml", article_set(article(5, "From XML", "Old.", references=[8], revised="2019-01-01"))),
        write(tmp_path, "b.nbib", NBIB),
        write(tmp_path, "c.csv", "PMID,Title,Authors\n5,From CSV,Roe A\n"),
    ]
    graphs = []
    for order in itertools.permutations(paths):
        wipe(address)
        for path in order:
            workspace.load(path)
        graphs.append(dump(workspace))
    assert all(graph == graphs[0] for graph in graphs)
    assert column(workspace, "MATCH (p:Paper) RETURN [p.abstract, p.indexing_method]") == [["Café text.", "Automated"]]
    assert targets(workspace, 5, "CITES") == ["8"]


def test_names_meet_mesh_in_either_order(workspace, address, tmp_path):
    papers = [
        write(tmp_path, "a.nbib", NBIB),
        write(tmp_path, "b.csv", "pmid,mesh,journal\n6,SENILITY.; *Dementia; Unheard Of,j test\n"),
    ]
    mesh = [write(tmp_path, "desc.xml", descriptor_set()), write(tmp_path, "supp.xml", supplement_set())]
    graphs = []
    for first, second in ((papers, mesh), (mesh, papers)):
        wipe(address)
        workspace.load(*first)
        assert workspace.load(*second).unresolved_terms == 1
        graphs.append(dump(workspace))
    assert graphs[0] == graphs[1]
    assert targets(workspace, 5, "INDEXED_WITH") == ["D000002", "D000006"]
    assert targets(workspace, 5, "HAS_CONCEPT") == ["C000001", "D000008"]
    assert targets(workspace, 6, "INDEXED_WITH") == ["D000002", "name:heading:unheard of"]
    assert column(workspace, "MATCH ({id: '6'})-[r]->({ui: 'D000002'}) RETURN r.major") == [True]
    assert targets(workspace, 6, "PUBLISHED_IN") == ["J1"]


def test_mesh_fills_in_and_follows_editions(workspace, tmp_path):
    workspace.load(write(tmp_path, "a.xml", article_set(article(1, mesh=["D000003"]))))
    workspace.load(write(tmp_path, "desc2025.xml", descriptor_set()), write(tmp_path, "supp2025.xml", supplement_set()))
    parents = "MATCH (:Paper)-->(d:Descriptor)-[:BROADER]->(b) RETURN [d.scope_note, b.ui]"
    assert column(workspace, parents) == [["About alzheimer disease.", "D000002"]]
    moved = MESH | {"D000003": ("AD", ["C14.9"], [])}
    report = workspace.load(
        write(tmp_path, "desc2026.xml", descriptor_set(moved)),
        write(tmp_path, "supp2026.xml", supplement_set("D000007")),
    )
    assert report.terms_revised == 2
    workspace.load(write(tmp_path, "desc2024.xml", descriptor_set()))
    assert column(workspace, parents) == [["About ad.", "D000004"]]
    assert column(workspace, "MATCH (:Supplement)-[:MAPPED_TO]->(d) RETURN d.ui") == ["D000007"]


def test_an_id_is_one_work_in_every_table(workspace, address, tmp_path):
    paths = [
        write(
            tmp_path,
            "a.jsonl",
            '{"id": "W1", "text": "Body", "authors": ["Ada Roe"]}\n{"id": 5, "text": "B", "references": ["W1"]}',
        ),
        write(tmp_path, "b.csv", "id,pmid,title,references\nW1,5,Title,6\n"),
    ]
    graphs = []
    for order in (paths, paths[::-1]):
        wipe(address)
        for path in order:
            workspace.load(path)
        graphs.append(dump(workspace))
    assert graphs[0] == graphs[1]
    assert column(workspace, "MATCH (p:Paper) RETURN [p.id, p.title, p.abstract] ORDER BY p.id") == [
        ["5", "Title", "Body"],
        ["doc:5", None, "B"],
    ]
    assert (targets(workspace, "doc:5", "CITES"), targets(workspace, 5, "CITES")) == (["5"], ["6"])


def test_an_edited_table_is_read_again(workspace, tmp_path):
    for second, title in enumerate(["One", "Two", "One"]):
        path = write(tmp_path, "mine.csv", f"id,title\na,{title}\n")
        os.utime(path, (second, second))
        workspace.load(path)
        assert titles(workspace) == [title]


def test_an_orcid_stands_while_papers_agree(workspace, tmp_path):
    orcids = "MATCH (a:Author) RETURN a.orcid"
    workspace.load(write(tmp_path, "a.xml", article_set(article(1, authors=[ORCID(1)]))))
    assert column(workspace, orcids) == ["0000-0000-0000-0001"]
    workspace.load(write(tmp_path, "b.xml", article_set(article(2, authors=[ORCID(2)]))))
    assert column(workspace, orcids) == [None]
    workspace.load(write(tmp_path, "c.xml", article_set(deletion(1))))
    assert column(workspace, orcids) == ["0000-0000-0000-0002"]


def test_a_list_reports_what_is_not_loaded(workspace, tmp_path):
    listing = write(tmp_path, "list.txt", "1\n2\n")
    assert workspace.load(listing).not_found == ["1", "2"]
    workspace.load(write(tmp_path, "a.xml", article_set(article(1))))
    assert workspace.load(listing).not_found == ["2"]


def test_bad_files_are_named_and_good_ones_load(workspace, tmp_path):
    folder = tmp_path / "in [1] 'x'"
    write(folder, "good.xml", article_set(article(1)))
    write(folder, "good.xml.md5", "MD5(good.xml)= 0")
    write(folder, "cut.xml", article_set(*map(article, range(2, 9000)))[:-500])
    write(folder, "none.xml", article_set())
    result = cli("load", folder, tmp_path / "missing.xml", "--json")
    assert result.returncode == 1
    assert "cut.xml: the XML is truncated" in result.stderr
    assert "missing.xml: no such file" in result.stderr
    assert "none.xml: the file holds no records" in result.stderr
    assert "Traceback" not in result.stderr
    assert json.loads(result.stdout)["added"] == 1
    before = dump(workspace)
    with pytest.raises(LoadError):
        workspace.load(folder / "cut.xml")
    assert dump(workspace) == before
    assert len(titles(workspace)) == 1


def test_dry_run_counts_and_touches_nothing(own, tmp_path):
    workspace = own()
    report = workspace.load(
        write(tmp_path, "a.xml", article_set(article(1), article(1), article(2), deletion(3))), dry_run=True
    )
    assert (report.papers, report.deletions, report.added) == (2, 1, 0)
    assert not workspace.folder.exists()


def test_a_foreign_database_is_refused(workspace, address, topic_files):
    with Database(address) as database, database.session() as session:
        session.run("CREATE (:Paper {title: 'theirs'})").consume()
        with pytest.raises(DatabaseError, match=":Paper nodes that medgraph did not make"):
            workspace.load(topic_files)
        assert session.run("MATCH (n) RETURN count(n)").single()[0] == 1


def test_bulk_and_transactions_give_the_same_graph(workspace, own, topic_files, tmp_path, monkeypatch, caplog):
    odd = article(
        500,
        'A "b"; c\\ é',
        "x;y",
        [ORCID(1), "Jun Li", "Jun Li"],
        inside="<Language>eng</Language>" + grants(("R1", "AG", "NIA", "USA"), ("", "", "Trust", "")),
        citation="<KeywordList><Keyword>a;b</Keyword></KeywordList>",
    )
    files = [
        topic_files,
        write(
            tmp_path,
            "pubmed26n0001.xml",
            article_set(
                odd,
                article(7, "Revised", version=2, inside=grants(("R1", "AG", "NIA", "United States"))),
                deletion(8, 700),
            ),
        ),
        write(tmp_path, "a.nbib", NBIB.replace("PMID- 5", "PMID- 600")),
        write(tmp_path, "a.csv", "id,pmid,title,references,mesh\nx,,Doc,y; 1,D999999\ny,9,,,\n"),
    ]
    monkeypatch.setattr("medgraph.graph.loader.BULK_FROM", 1)
    monkeypatch.setattr("medgraph.graph.loader.PAPERS_PER_TRANSACTION", 16)
    bulk = own("a folder with 'quotes' and é")
    bulk.db_start()
    caplog.set_level("INFO", "medgraph")
    assert bulk.load(*files) == workspace.load(*files)
    assert caplog.messages.count("Importing into Neo4j") == 1
    assert dump(bulk) == dump(workspace)
    assert (bulk.paper(1), bulk.term("C000001")) == (workspace.paper(1), workspace.term("C000001"))
    row = write(tmp_path, "row.csv", "pmid,title\n1,Another\n")
    assert [it.load(row, topic_files, force=True).revised for it in (bulk, workspace)] == [0, 0]
    later = write(tmp_path, "later.xml", article_set(article(700), article(9, "Again", revised="2030-01-01")))
    assert bulk.load(later) == workspace.load(later)
    assert dump(bulk) == dump(workspace)


PMIDS = st.integers(1, 4)
RECORDS = st.builds(
    article,
    PMIDS,
    st.sampled_from(["a", "b"]),
    authors=st.lists(st.sampled_from(["Ada Roe", "Jun Li", ORCID(1), ORCID(2)]), max_size=2),
    mesh=st.lists(st.sampled_from(["D000002", "*D000005"]), max_size=2),
    references=st.lists(st.integers(1, 6), max_size=3),
    year=st.integers(2000, 2001),
    inside=st.lists(st.sampled_from([("1", "", "A", "UK"), ("", "", "B", "")]), max_size=2).map(lambda it: grants(*it)),
    version=st.integers(1, 2),
) | st.builds(deletion, PMIDS, version=st.integers(1, 2))


@settings(max_examples=25)
@given(files=st.lists(st.lists(RECORDS, min_size=1, max_size=4), min_size=2, max_size=4), lots=st.randoms())
def test_the_order_of_loading_never_matters(workspace, address, tmp_path, files, lots):
    paths = [write(tmp_path, f"pubmed26n000{n}.xml", article_set(*records)) for n, records in enumerate(files)]
    wipe(address)
    workspace.load(*paths)
    together = dump(workspace)
    wipe(address)
    for path in lots.sample(paths, len(paths)):
        workspace.load(path)
    assert dump(workspace) == together
