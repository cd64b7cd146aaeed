"""Tables that share ids, are edited or moved, or were written by medgraph."""

import csv
import io
import os

import pandas as pd
import pytest

from medgraph.downloads import to_csv, to_ris
from medgraph.errors import LoadError
from tests.conftest import wipe
from tests.fixtures import article, article_set, cli, column, deletion, dump, write

CATS, DOGS = "id,title,abstract\n1,Sleep in cats,They nap.\n", "id,title\n1,Memory in dogs\n2,Other dogs\n"


def papers(workspace, *fields):
    values = ", ".join(f"p.{name}" for name in fields or ("id", "title"))
    return column(workspace, f"MATCH (p:Paper) RETURN [{values}] ORDER BY p.title, p.year, p.id")


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("second", [DOGS, "id,pmid,title\n1,9,Memory in dogs\n"])
def test_one_id_for_two_papers_is_refused(workspace, tmp_path, together, second):
    paths = [write(tmp_path, "a/export.csv", CATS), write(tmp_path, "b/export.csv", second)]
    with pytest.raises(LoadError, match=r"'1' is 'Memory in dogs'.* in line 2, but 'Sleep in cats' in .*export\.csv"):
        for load in [paths] if together else [[path] for path in paths]:
            workspace.load(*load)
    assert papers(workspace, "id", "title", "abstract") == [["doc:1", "Sleep in cats", "They nap."]]
    with pytest.raises(LoadError, match="Memory in dogs"):
        workspace.load(*paths, dry_run=True)


def test_one_id_twice_in_a_table(workspace, tmp_path):
    with pytest.raises(LoadError, match=r"'Dogs' in line 3, but 'Cats' in line 2"):
        workspace.load(write(tmp_path, "a.csv", "id,title\n1,Cats\n1,Dogs\n"))
    assert papers(workspace) == []


def test_row_numbers_beside_pmids_swallow_no_document(workspace, address, tmp_path):
    paths = [
        write(tmp_path, "cats.csv", CATS),
        write(tmp_path, "dogs.xml", article_set(article(9, "Memory in dogs"))),
        write(tmp_path, "sheet.csv", "id,pmid,labels\n1,9,included\n"),
    ]
    for loads in ([paths], [[path] for path in paths]):
        wipe(address)
        with pytest.raises(LoadError, match=r"sheet\.csv: the id '1' is 'Memory in dogs'"):
            for load in loads:
                workspace.load(*load)
        assert papers(workspace) == [["9", "Memory in dogs"], ["doc:1", "Sleep in cats"]]


def test_tables_that_number_their_pmids_both_load(workspace, tmp_path):
    for name, first in (("a.csv", 10), ("b.csv", 20)):
        workspace.load(write(tmp_path, name, f"id,pmid,title,references\n1,{first},One,2\n2,{first + 1},Two,\n"))
    assert column(workspace, "MATCH (a)-[:CITES]->(b) RETURN [a.id, b.id] ORDER BY a.id") == [
        ["10", "11"],
        ["20", "21"],
    ]
    assert workspace.load(write(tmp_path, "ids.csv", "id\n1\n")).not_found == ["doc:1"]


def test_another_table_may_spell_a_title_its_own_way(workspace, tmp_path):
    workspace.load(write(tmp_path, "a.csv", "id,title\n1,Hipocampal sleep in <i>aged</i> cats.\n"))
    workspace.load(write(tmp_path, "b.csv", "id,title,year\n1,HIPPOCAMPAL SLEEP IN AGED CATS: a review,2001\n"))
    assert papers(workspace, "id", "year") == [["doc:1", 2001]]


def test_rows_without_a_key(workspace, tmp_path):
    table = "id,title,doi,year,authors\n,Editorial,10.1/a,2001,\n,Editorial,10.1/b,2002,\n,Editorial,,2003,{}\n".format
    assert workspace.load(write(tmp_path, "a.csv", table("Ada Roe"))).added == 3
    ids = papers(workspace, "id")
    report = workspace.load(write(tmp_path, "a.csv", table("Jun Li")))
    assert (report.added, report.revised, papers(workspace, "id")) == (0, 1, ids)
    assert column(workspace, "MATCH (a:Author) RETURN a.name") == ["Jun Li"]
    workspace.load(write(tmp_path, "a.csv", "id,pmid,title,doi,year\n,7,Editorial,10.1/a,2001\n,,Editorial,,2004\n"))
    assert papers(workspace, "pmid", "year") == [[7, 2001], [None, 2002], [None, 2003], [None, 2004]]


def test_an_emptied_cell_goes(workspace, address, tmp_path):
    header = "id,pmid,title,abstract,year,authors,journal,mesh,references\n"
    workspace.load(write(tmp_path, "a.csv", header + "a,,T,A,2001,Ada Roe,J,Stroke,b\nb,,Only,,,,,,\n,5,Five,,,,,,\n"))
    edited = write(tmp_path, "a.csv", header + "a,,T,,,,,,\nb,,,,,,,,\n,5,Five,,,,,,\n")
    os.utime(edited, (1, 1))  # as a copy from an archive is older
    report = workspace.load(edited)
    assert (report.revised, report.deleted, report.unchanged) == (1, 1, 1)
    after = dump(workspace)
    wipe(address)
    workspace.load(edited)
    assert after == dump(workspace)


def test_an_emptied_cell_uncovers_another_tables(workspace, tmp_path):
    first = write(tmp_path, "a.csv", "pmid,title,year\n1,T,2001\n")
    os.utime(first, (1, 1))
    workspace.load(first, write(tmp_path, "b.csv", "pmid,title,year\n1,T,2002\n"))
    workspace.load(first, write(tmp_path, "b.csv", "pmid,title,year\n1,T,\n"))
    assert papers(workspace, "year") == [[2001]]
    assert column(workspace, "MATCH ()-[:IN_YEAR]->(y) RETURN y.year") == [2001]


def test_a_moved_table_is_the_same_table_and_a_namesake_is_not(workspace, tmp_path):
    table = "pmid,title,abstract\n1,T,{}\n".format
    workspace.load(first := write(tmp_path, "a/x.csv", table("Text")), second := write(tmp_path, "b/x.csv", table("")))
    assert papers(workspace, "abstract") == [["Text"]]
    first.unlink(), second.unlink()
    workspace.load(write(tmp_path, "c/x.csv", table("") + "2,U,\n"))
    assert papers(workspace, "abstract") == [[None], [None]]


def test_a_corrected_pmid_takes_the_row_along(workspace, tmp_path):
    for pmid in (11, 12):
        workspace.load(write(tmp_path, "a.csv", f"id,pmid,title\nx,{pmid},Sleep in cats\n"))
    assert (papers(workspace), workspace.paper("x")["pmid"]) == ([["12", "Sleep in cats"]], 12)


AUTHORS = (
    "<Author><LastName>van Roe</LastName><ForeName>Ada B</ForeName><Suffix>Jr</Suffix></Author>",
    "<Author><LastName>Poe Garcia</LastName><ForeName>Fay</ForeName></Author>",
    "<Author><LastName>LI</LastName><ForeName>Jun</ForeName></Author>",
    "<Author><CollectiveName>Friends of Sleep</CollectiveName></Author>",
)


@pytest.fixture
def mixed(workspace, tmp_path):
    table = (
        "id,title,authors,year,journal,references\n"
        'abc,=SUM(A1) &amp; -2,"Poe Garcia, Fay; Roe AB; Sleep Study Group",2001,J Test,5\n5,Not PMID 5,,,,\n'
    )
    workspace.load(write(tmp_path, "a.xml", article_set(article(5, authors=AUTHORS))), write(tmp_path, "a.csv", table))
    return workspace


@pytest.mark.parametrize("writer", [to_csv, to_ris])
def test_what_medgraph_writes_reads_back(mixed, address, tmp_path, writer):
    rows = mixed.papers(5, "abc", "doc:5")
    links = column(mixed, "MATCH ()-[r]->() RETURN count(r)")
    report = mixed.load(path := write(tmp_path, "out", writer(rows)))
    assert (report.added, report.revised, mixed.papers(5, "abc", "doc:5")) == (0, 0, rows)
    assert column(mixed, "MATCH ()-[r]->() RETURN count(r)") == links
    wipe(address)
    mixed.load(path)
    assert to_ris(mixed.papers(5, "abc", "doc:5")) == to_ris(rows)


def test_ris_has_the_surnames_that_the_source_gave(mixed):
    assert [line[6:] for line in to_ris(mixed.papers(5, "abc")).splitlines() if line.startswith("AU")] == [
        *("van Roe, Ada B, Jr", "Poe Garcia, Fay", "LI, Jun", "Friends of Sleep"),
        *("Poe Garcia, Fay", "Roe, AB", "Sleep Study Group"),
    ]
    guessed = to_ris([{"id": "doc:a", "authors": ["Ada van der Roe Jr", "Sleep Study Group"]}])
    assert "AU  - van der Roe, Ada, Jr\r\nAU  - Sleep Study Group" in guessed
    assert next(csv.DictReader(io.StringIO(to_csv(mixed.papers("abc")))))["authors"].startswith(
        "Poe Garcia, Fay; Roe AB"
    )


def test_the_summary_names_the_columns(workspace, tmp_path):
    path = write(tmp_path, "a.csv", "PMID,Article name,Notes\n5,Sleep,x\n")
    assert workspace.load(path).columns == {str(path): {"used": ["PMID"], "ignored": ["Article name", "Notes"]}}
    assert "a.csv: ignored Article name, Notes" in cli("load", "--dry-run", path).stdout


@pytest.mark.parametrize("name", ["a.csv", "other.csv"])
def test_a_document_keeps_the_users_additions_when_it_gains_a_pmid(workspace, tmp_path, name):
    workspace.load(write(tmp_path, "a.csv", "id,title\nx,Sleep\n"), write(tmp_path, "a.xml", article_set(article(5))))
    workspace.query(
        "MATCH (x:Paper {id: 'doc:x'}), (p:Paper {id: '5'}) SET x:Mine, x.note = 'read', x.stars = 3, p.stars = 4 "
        "CREATE (x)-[:IN {since: 1}]->(:Box)-[:CITES {mine: true}]->(x), (x)-[:SELF]->(x)",
        write=True,
    )
    workspace.label("screen", "x", "included")
    workspace.load(write(tmp_path, name, "id,pmid,title\nx,5,Sleep\n"))
    additions = "MATCH (p:Work:Mine) RETURN [p.id, p.note, p.stars, p.`stars (doc:x)`, COUNT { (:Work) }]"
    links = "MATCH (:Work {id: '5'})-[r:IN|CITES|SELF]-() RETURN DISTINCT [type(r), properties(r)] AS r ORDER BY r[0]"
    expected = [["5", "read", 4, 3, 1]], [["CITES", {"mine": True}], ["IN", {"since": 1}], ["SELF", {}]]
    assert (column(workspace, additions), column(workspace, links)) == expected
    assert workspace.labels("screen") == [{"id": "5", "labels": ["included"]}]
    workspace.label("screen", 5, None)
    assert workspace.labels("screen") == []
    workspace.load(write(tmp_path, "gone.xml", article_set(deletion(5))))
    assert (papers(workspace), column(workspace, additions), column(workspace, links)) == ([], *expected)


def test_a_name_keeps_the_users_additions_when_it_meets_its_term(workspace, topic_files, tmp_path):
    workspace.load(write(tmp_path, "a.csv", "id,mesh,authors\nx,Senility,Ada Roe\n"))
    workspace.query("MATCH (n:Mesh|Author) SET n.note = 'mine'", write=True)
    workspace.load(topic_files / "desc2026.xml", write(tmp_path, "a.csv", "id,mesh,authors\nx,Senility,\n"))
    assert column(workspace, "MATCH (n {note: 'mine'}) RETURN n.name ORDER BY n.name") == ["Ada Roe", "Dementia"]


def test_another_table_under_the_same_name_is_no_edit(workspace, tmp_path):
    def table(animal):
        return write(tmp_path, "export.csv", "id,title\n" + "".join(f"{n},Sleep in {n} {animal}\n" for n in range(12)))

    workspace.load(table("cats"))
    with pytest.raises(LoadError, match=r"'Sleep in 0 dogs' in line 2, but 'Sleep in 0 cats'.* 11 more .* add --force"):
        workspace.load(table("dogs"))
    assert workspace.load(table("dogs"), force=True).revised == 12


def test_a_title_and_an_abstract_of_other_years_do_not_join(workspace, tmp_path):
    workspace.load(write(tmp_path, "a.csv", "id,title,year\n1,Sleep in cats,2001\n"))
    with pytest.raises(LoadError, match=r"'Dogs remember\.' \(2010\)"):
        workspace.load(write(tmp_path, "b.csv", "id,abstract,year\n1,Dogs remember.,2010\n"))


def test_loading_again_parts_the_papers_that_format_1_mixed(workspace, tmp_path):
    paths = write(tmp_path, "a.csv", CATS), write(tmp_path, "b.csv", DOGS)
    stamps = ['["table",1,"","a.csv",1,0,3,"a"]', '["table",1,"","b.csv",2,0,1,"b"]']
    workspace.query(
        "CREATE (:Work:Paper {id: 'doc:1', title: 'Memory in dogs', abstract: 'They nap.', provenance: $stamps})",
        {"stamps": stamps},
        write=True,
    )
    with pytest.raises(LoadError, match=r"a\.csv: the id '1' is 'Sleep in cats'"):
        workspace.load(*paths)
    assert papers(workspace, "title", "abstract") == [["Memory in dogs", None], ["Other dogs", None]]


def test_data_frames_load_and_replace_each_other(workspace, tmp_path):
    def papers():
        return column(workspace, "MATCH (p:Paper) RETURN [p.id, p.title, p.year] ORDER BY p.id")

    first = pd.DataFrame({"id": ["a", "b"], "pmid": [None, 7], "title": ["Tau", "Sugar"], "year": [2001, None]})
    edited = first.assign(year=[None, pd.Timestamp("2003-05-01")]).set_index("id")
    assert workspace.load([first, write(tmp_path, "c.csv", "id,title\nc,Nets\n")], dry_run=True).papers == 3
    for table, years in ((first, [None, 2001]), (edited, [2003, None]), (first, [None, 2001])):
        workspace.load(table)
        assert papers() == [["7", "Sugar", years[0]], ["doc:a", "Tau", years[1]]]
    with pytest.raises(LoadError, match="the id 'a' is 'Another paper'"):
        workspace.load([{"id": "a", "title": "Another paper"}])
