"""Any sequence of loads, against a small model of the right graph."""

import os
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from medgraph.downloads import to_csv, to_ris
from medgraph.errors import LoadError
from tests.conftest import wipe
from tests.fixtures import article, article_set, deletion, write

PMIDS = st.integers(1, 3)
TITLES = st.sampled_from(["Sleep in cats", "Memory in dogs"])
YEARS = st.sampled_from([None, 2001, 2002])
AUTHORS = st.lists(st.sampled_from(["Ada Roe", "Jun Li"]), max_size=2)
GRAPH = """MATCH (p:Paper) RETURN p.id AS id, p.title AS title, p.year AS year,
  COLLECT { MATCH (p)-[link:WRITTEN_BY]->(a) RETURN a.name ORDER BY link.position } AS authors,
  COLLECT { MATCH (p)-[:CITES]->(w) RETURN w.id ORDER BY w.id } AS references,
  head([(p)-[:IN_YEAR]->(y) | y.year]) AS linked_year"""
ORPHANS = "MATCH (n:Author|Year|Work) WHERE NOT n:Paper AND NOT EXISTS { (n)--() } RETURN n"
EMPTY = {"title": None, "year": None, "authors": [], "references": []}


class Loads(RuleBasedStateMachine):
    """The model keeps every source's latest word on each paper. Each file is later than the one before."""

    def __init__(self, workspace, address, folder):
        super().__init__()
        wipe(address)
        self.workspace, self.folder, self.clock = workspace, Path(tempfile.mkdtemp(dir=folder)), 0
        self.records, self.deleted, self.tables = {}, set(), {}

    def expected(self):
        papers = {}
        for rows in self.tables.values():
            for id, fields in rows.items():
                papers[id] = papers.get(id, EMPTY) | {name: value for name, value in fields.items() if value}
        for id, fields in self.records.items():
            papers[id] = papers.get(id, EMPTY) | fields
        return {id: fields for id, fields in papers.items() if id not in self.deleted}

    def load(self, name, content):
        """With all tables, as one loads a folder, so that a value which an edit uncovers is read again."""
        self.clock += 1
        os.utime(path := write(self.folder, name, content), (self.clock, self.clock))
        self.workspace.load(*(self.folder / name for name in self.tables), path)

    @rule(pmid=PMIDS, title=TITLES, authors=AUTHORS, cited=st.sets(st.integers(1, 5)), year=st.integers(2001, 2002))
    def revise(self, pmid, title, authors, cited, year):
        record = article(pmid, title, None, authors, (), cited, year, revised=f"{2000 + self.clock}-01-01")
        self.load(f"pubmed26n{self.clock + 1:04}.xml", article_set(record))
        references = sorted(str(other) for other in cited - {pmid})
        self.records[str(pmid)] = {"title": title, "year": year, "authors": authors, "references": references}
        self.deleted.discard(str(pmid))

    @rule(pmid=PMIDS)
    def delete(self, pmid):
        self.load(f"pubmed26n{self.clock + 1:04}.xml", article_set(deletion(pmid)))
        self.deleted.add(str(pmid))

    @precondition(lambda self: self.records.keys() - self.deleted)
    @rule(title=TITLES, lots=st.randoms())
    def load_an_older_text_export(self, title, lots):
        pmid = lots.choice(sorted(self.records.keys() - self.deleted))
        self.load(f"{self.clock}.nbib", f"PMID- {pmid}\nLR  - 19990101\nTI  - {title}\n")

    @rule(
        name=st.sampled_from(["a.csv", "b.csv"]),
        rows=st.dictionaries(
            st.sampled_from(["1", "2", "doc:1", "doc:2"]), st.tuples(TITLES, YEARS, AUTHORS), min_size=1
        ),
    )
    def save_a_table(self, name, rows):
        """An edit keeps the table's other rows. Two tables' ids collide where their titles differ."""
        earlier, before = self.tables.get(name, {}), self.expected()
        table = earlier | {id: dict(zip(("title", "year", "authors"), row, strict=True)) for id, row in rows.items()}
        for id in rows.keys() & {"doc:1", "doc:2"}:  # so that none is taken for the PMID that an export gives as id
            table[id]["title"] = table[id]["title"].replace(" in ", " of ")
        lines = ["id,pmid,title,year,authors", " " * self.clock]
        for id, row in table.items():
            keys = f"{id[4:]}," if "doc" in id else f",{id}"
            lines.append(f"{keys},{row['title']},{row['year'] or ''},{'; '.join(row['authors'])}")
        content = "\n".join(lines)
        clashes = [
            id for id in table.keys() - earlier if "doc" in id and id in before and self.clash(id, table, before)
        ]
        previous = (self.folder / name).read_bytes() if earlier else None
        stat = (self.folder / name).stat() if earlier else None
        try:
            self.load(name, content)
        except LoadError as error:
            assert any(table[id]["title"] in str(error) and before[id]["title"] in str(error) for id in clashes)
            if earlier:
                os.utime(write(self.folder, name, previous), ns=(stat.st_mtime_ns, stat.st_mtime_ns))
        else:
            assert not clashes
            self.tables.pop(name, None)
            self.tables[name] = table

    @staticmethod
    def clash(id, table, before):
        """A title of three words may be that of many papers, so then the years count too."""
        years = {table[id]["year"], before[id]["year"]} - {None}
        return table[id]["title"] != before[id]["title"] or len(years) > 1

    @precondition(lambda self: self.expected())
    @rule(writer=st.sampled_from([to_csv, to_ris]))
    def read_an_export_back(self, writer):
        papers = self.expected()
        self.load(name := f"export-{self.clock}", writer(self.workspace.papers(*papers)))
        self.tables[name] = {id: fields | {"references": []} for id, fields in papers.items()}

    @precondition(lambda self: any(id.startswith("doc") for id in self.expected()) and len(self.tables) == 1)
    @rule()
    def delete_by_hand_and_load_again(self):
        self.workspace.query(
            "MATCH (p:Paper) WHERE p.pmid IS NULL OPTIONAL MATCH (p)-->(n) WITH collect(p) + collect(n) AS nodes "
            "UNWIND nodes AS n WITH DISTINCT n WHERE n:Paper OR NOT EXISTS { (n)<--(q) WHERE q.pmid > 0 } "
            "DETACH DELETE n",
            write=True,
        )
        self.workspace.load(*(self.folder / name for name in self.tables))

    @invariant()
    def the_graph_is_the_models(self):
        found = {row.pop("id"): row for row in self.workspace.query(GRAPH)}
        assert found == {id: fields | {"linked_year": fields["year"]} for id, fields in self.expected().items()}
        assert self.workspace.query(ORPHANS) == []


def test_any_sequence_of_loads(workspace, address, tmp_path):
    examples = settings(
        max_examples=int(os.environ.get("MEDGRAPH_TEST_EXAMPLES", 20)), stateful_step_count=12, phases=["generate"]
    )
    run_state_machine_as_test(lambda: Loads(workspace, address, tmp_path), settings=examples)
