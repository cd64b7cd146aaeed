"""Stream the graph out of Neo4j into integer arrays, in pages of bounded size."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medgraph.common.arrays import Flags, Ints
from medgraph.common.parallel import thread_map
from medgraph.common.triples import TYPES, Links, Triples
from medgraph.graph.database import Database
from medgraph.progress import progress
from medgraph.schema import DESCRIPTOR, NODE_TYPES, PAPER, RELATIONS, WORK

PAGE = 5000  # nodes; a page of papers has some 100,000 to 300,000 links


@dataclass(frozen=True)
class Export:
    triples: Triples
    ids: Ints  # Neo4j's own number of each node

    def texts(self, database: Database) -> Iterator[list[str]]:
        pages = _pages(self.ids[: self.triples.text_nodes])
        return thread_map(lambda page: database.value("export_texts", nodes=page), pages, 1)


def export(
    database: Database,
    with_papers: bool = True,
    major_topics_only: bool = False,
    min_author_papers: int = 1,
    skip_relations: Collection[str] = (),
) -> Export:
    """Papers with all that they link to and those terms' ancestors; or, without papers, all of MeSH.

    Nodes of a type are in the order of their keys, and links are sorted, so the result does not depend on
    the order of loading.
    """
    links: dict[str, list[Ints]] = {name: [np.empty((2, 0), np.int64)] for name in RELATIONS}
    skipped = {*skip_relations, *(["HAS_CONCEPT"] if major_topics_only else [])}
    followed = [relation for name, relation in RELATIONS.items() if name not in skipped]

    def follow(heads: Ints, label: str) -> None:
        names = [relation.name for relation in followed if relation.head.label == label]
        for page in links_of(database, names, heads, major_topics_only) if names else ():
            for name, found in page.items():
                links[name].append(found)
                advance(found.shape[1])

    def tails(label: str) -> Ints:
        names = [name for name, relation in RELATIONS.items() if relation.tail.label == label]
        return _unique(np.concatenate([part[1] for name in names for part in links[name]]))

    with progress("Reading triples", None, "triples") as advance:
        nothing = np.empty(0, np.int64)
        papers = _all(database, "Paper") if with_papers else nothing
        follow(papers, PAPER.label)
        terms, frontier = nothing, tails(DESCRIPTOR.label) if with_papers else _all(database, DESCRIPTOR.label)
        while len(frontier):
            follow(frontier, DESCRIPTOR.label)
            terms = np.union1d(terms, frontier)
            frontier = np.setdiff1d(tails(DESCRIPTOR.label), terms)
        authors, written = np.unique(np.concatenate(links["WRITTEN_BY"], axis=1)[1], return_counts=True)
        descriptors = np.intersect1d(terms, _all(database, "Descriptor"))
        members = {
            "descriptor": descriptors,
            "supplement": np.setdiff1d(terms, descriptors),
            "paper": papers,
            "work": np.setdiff1d(tails(WORK.label), papers, assume_unique=True),
            "author": authors[written >= min_author_papers],
        }
        members |= {name: tails(node.label) for name, node in NODE_TYPES.items() if name not in members}
        sorted_members = list(thread_map(lambda name: _by_key(database, name, members[name]), TYPES, 2))

    ids = np.concatenate([ids for ids, _ in sorted_members])
    rows = np.full(max(ids.max(initial=0), authors.max(initial=0)) + 1, -1, np.int32)
    rows[ids] = np.arange(len(ids))
    numbered = {name: _distinct(rows[np.concatenate(links.pop(name), axis=1)]) for name in RELATIONS}
    keys = pa.concat_arrays([keys for _, keys in sorted_members])
    triples = Triples({name: len(members[name]) for name in TYPES}, keys, np.zeros(len(papers), np.int32), numbered)
    heads, years = numbered["IN_YEAR"]
    span = triples.span("year")
    triples.years[heads - triples.span("paper").start] = keys[span].cast(pa.int32()).to_numpy()[years - span.start]
    return Export(triples, ids)


def links_of(
    database: Database, relations: list[str], heads: Ints, major_only: bool = False
) -> Iterator[dict[str, Ints]]:
    """Pages of links by relation, in Neo4j's own numbers."""

    def read(nodes: list[int]) -> dict[str, Ints]:
        rows = database.run("export_links", {"types": "|".join(relations)}, nodes=nodes, major_only=major_only)
        return {row["type"]: _unpack(np.array(row["pairs"], np.int64)) for row in rows}

    return thread_map(read, _pages(heads), 2)


def unwritten(database: Database, found: Export, run: str) -> Flags:
    """Which nodes lack the vectors of that run, or are marked as stale."""
    wanted = np.ones(len(found.ids), bool)
    wanted[found.triples.span("work")] = False
    pages = thread_map(
        lambda page: database.value("export_unwritten", nodes=page, run=run),
        _pages(found.ids[wanted]),
        2,
    )
    return np.isin(found.ids, [node for page in pages for node in page])


def _pages(ids: Ints, size: int = PAGE) -> Iterator[list[int]]:
    return (ids[start : start + size].tolist() for start in range(0, len(ids), size))


def _all(database: Database, label: str) -> Ints:
    rows = database.run("export_ids", {"label": label})
    return np.sort(np.array([node for row in rows for node in row["nodes"]], np.int64))


def _by_key(database: Database, kind: str, ids: Ints) -> tuple[Ints, pa.Array]:
    def read(page: list[int]) -> pa.Array:
        return pa.array(
            database.value("export_keys", {"key": NODE_TYPES[kind].key.name}, nodes=page), pa.large_string()
        )

    keys = pa.concat_arrays([pa.array([], pa.large_string()), *thread_map(read, _pages(ids, 4 * PAGE), 2)])
    order = pc.sort_indices(keys)
    return ids[order.to_numpy()], keys.take(order)


def _unique(values: Ints) -> Ints:
    """Ten times quicker than np.unique, which hashes."""
    values = np.sort(values)
    return np.asarray(values[np.diff(values, prepend=-1) != 0])


def _distinct(links: Links) -> Links:
    pairs = links[0].astype(np.int64) << 32 | links[1]  # negative where the tail is left out
    return _unpack(_unique(pairs[pairs >= 0])).astype(np.int32)


def _unpack(pairs: Ints) -> Ints:
    return np.stack([pairs >> 32, pairs & 0xFFFFFFFF])
