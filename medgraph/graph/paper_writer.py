"""The transactional writer of papers: a batch in each transaction. It gives the graph that `bulk_import` gives."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from operator import itemgetter
from typing import Any

from medgraph.graph import nodes, term_writer
from medgraph.graph.database import Runner, Transaction
from medgraph.graph.queries import schema_slots
from medgraph.ingest import merge
from medgraph.results import Row
from medgraph.schema import DESCRIPTOR, FIELD_BITS, PAPER, PAPER_LINKS, Relation

_ONLY_LINKS = PAPER_LINKS.keys() - {field.name for field in PAPER.properties}


class _Links:
    """The links of one relation, grouped by tail so that each tail is looked up once."""

    def __init__(self, relation: Relation) -> None:
        self.relation, key = relation, relation.tail.key.name
        self.by_tail: dict[Any, list[Any]] = defaultdict(list)
        self.spellings: set[tuple[Any, ...]] = set()  # each tail's key with its properties
        self._key = itemgetter(key) if len(relation.item) > 1 else None
        self._spelling = itemgetter(key, *(field.name for field in relation.tail.properties))
        self._properties = [field.name for field in relation.properties]

    def add(self, paper: int, value: Any) -> None:
        """`paper` is a position in the batch, and `value` its field."""
        relation, by_tail = self.relation, self.by_tail
        items = value if relation.many else [value]
        keys = map(self._key, items) if self._key else items
        if relation.properties or relation.ordered:
            for position, (key, item) in enumerate(zip(keys, items, strict=True), 1):
                by_tail[key].append([paper, position, *map(item.__getitem__, self._properties)])
        else:
            for key in keys:
                by_tail[key].append(paper)
        if relation.tail.properties:
            self.spellings.update(map(self._spelling, items))

    def tails(self) -> list[list[Any]]:
        """As `link_papers` takes them. Sorted, so that transactions lock them in one order."""
        tail, tails = self.relation.tail, sorted(self.by_tail.items(), key=itemgetter(0))
        if not tail.properties or tail.label == DESCRIPTOR.label:
            return [[key, links] for key, links in tails]
        properties = nodes.last_spellings(tail, self.spellings)
        return [[key, links, properties[key]] for key, links in tails]


class PaperBatch:
    """Rows merged with what the graph holds. It is built apart from `write`, so that the two can overlap."""

    def __init__(self, graph: Runner, rows: list[Row], replaced: Mapping[str, set[str]], force: bool = False) -> None:
        """`replaced` is as for `merge.update`. `force` writes a paper's fields although they seem to be there."""
        self.size = len(rows)
        self._outcomes: Counter[str] = Counter()
        self._papers: list[Row] = []
        self._deleted: list[Row] = []
        self._unlinked: list[Row] = []
        self._revised: list[str] = []
        self._reinstated: list[str] = []
        self._links = {name: _Links(relation) for name, relation in PAPER_LINKS.items()}
        held = {paper["id"]: paper for paper in graph.run("held_papers", ids=[row["id"] for row in rows])}
        unsure = [
            row["id"] for row in rows if row["id"] in held and merge.needs_values(held[row["id"]]["provenance"], row)
        ]
        values = {paper["id"]: paper for paper in graph.run("paper_rows", ids=unsure)} if unsure else {}
        for row in rows:
            if row["id"] in held or row["format"] == "deletion":
                paper = held.get(row["id"], {"provenance": [], "links": None})
                rewritten = FIELD_BITS if force else _fields_with_lost_links(paper["links"], row)
                self._apply(merge.update(paper["provenance"], values.get(row["id"]), row, replaced, rewritten))
            else:
                self._outcomes["added"] += 1
                self._add({name: value for name, value in row.items() if value is not None})
        self._tails = {links.relation.name: links.tails() for links in self._links.values()}
        spellings = (links.spellings for links in self._links.values() if links.relation.tail.label == DESCRIPTOR.label)
        self._terms = nodes.last_spellings(DESCRIPTOR, set().union(*spellings))

    def _apply(self, update: merge.Update) -> None:
        self._outcomes.update([update.outcome], uncovered=int(update.uncovered))
        if (row := update.row) is None:
            return
        if update.was_loaded and update.fields:
            types = [link.name for name, link in PAPER_LINKS.items() if name in update.fields]
            self._unlinked.append({"id": row["id"], "types": types})
        if row["format"] == "deletion":
            self._deleted.append(row)
            return
        if not update.was_loaded:
            self._reinstated.append(row["id"])
        elif update.outcome == "revised":
            self._revised.append(row["id"])
        self._add(row)

    def _add(self, row: Row) -> None:
        for name, links in self._links.items():
            if value := row.get(name):
                links.add(len(self._papers), value)
        self._papers.append({name: value for name, value in row.items() if name not in _ONLY_LINKS})

    def write(self, transaction: Transaction) -> Counter[str]:
        released: list[int] = []
        if self._unlinked:
            released += transaction.value("unlink_papers", rows=self._unlinked)
        if self._deleted:
            transaction.run("record_deletions", rows=self._deleted)
            released += nodes.demote_papers(transaction, [row["id"] for row in self._deleted])
        if self._revised:
            transaction.run("mark_revised", ids=self._revised)
        if self._reinstated:
            transaction.run("forget_deletions", ids=self._reinstated)
        papers = transaction.value("write_papers", rows=self._papers)

        def link(relation: Relation) -> list[int]:
            """Returns the authors whose ORCID may have changed."""
            if not (tails := self._tails[relation.name]):
                return []
            rows = transaction.run("link_papers", schema_slots.of_link(relation), tails=tails, papers=papers)
            return [node for row in rows for node in row["nodes"]]

        citations, *others = PAPER_LINKS.values()
        link(citations)
        transaction.run("batch_barrier")  # what follows reads nodes that the batch before may still be committing
        term_writer.merge_terms(transaction, self._terms)
        if authors := {*released, *(node for relation in others for node in link(relation))}:
            transaction.run("author_orcids", nodes=list(authors))
        nodes.prune(transaction, released)
        return self._outcomes


def _fields_with_lost_links(counts: dict[str, int] | None, row: Row) -> list[str]:
    """Those of which the graph has fewer links than the row, as after a deletion by hand."""
    if not counts:
        return []
    return [
        name for name, link in PAPER_LINKS.items() if row[name] and counts[name] < (len(row[name]) if link.many else 1)
    ]
