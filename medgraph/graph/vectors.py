"""Write a run's vectors to their nodes.

The marker says which run is complete and which is being written. A run is on disk before its write-back starts, so a
killed one is finished by the next `embed`, and readers keep to the complete one meanwhile.
"""

from collections.abc import Iterator

import numpy as np
from more_itertools import sliced
from neo4j.vector import Vector

from medgraph.common.arrays import Flags, Floats, Ints
from medgraph.common.parallel import thread_map
from medgraph.common.triples import Triples
from medgraph.graph import vector_index
from medgraph.graph.database import Database
from medgraph.graph.queries.schema_slots import KEYS, of_node
from medgraph.progress import progress
from medgraph.results import Row
from medgraph.schema import NODE_TYPES, WORK, NodeType

VECTORS_PER_TRANSACTION = 1000


def begin(database: Database, run: str, folder: str, revision: str | None) -> bool:
    """Announce a write-back. Returns whether the graph may have another run's vectors, to pass on to `finish`."""
    marker = database.marker()
    # Also when an earlier write-back of another run got part of the way.
    others = {marker.get("embedding_run"), marker.get("pending_run", run)} - {run}
    database.mark(pending_run=run, pending_folder=folder, pending_revision=revision)
    if others:
        vector_index.drop_indexes(database)
    return any(others)


def write(database: Database, run: str, triples: Triples, graph: Floats, text: Floats, rows: Flags) -> int:
    """Write the vectors of the flagged rows. Works that are only cited get none."""

    def pages() -> Iterator[tuple[NodeType, Ints]]:
        for node in NODE_TYPES.values():
            span = triples.span(node.name)
            flagged = np.flatnonzero(rows[span]) + span.start
            for start in range(0, len(flagged) if node is not WORK else 0, VECTORS_PER_TRANSACTION):
                yield node, flagged[start : start + VECTORS_PER_TRANSACTION]

    def send(job: tuple[NodeType, Ints]) -> int:
        node, page = job
        keys = triples.keys_at(page)
        database.run(
            "write_text_and_graph_vectors" if page[0] < len(text) else "write_graph_vectors",
            of_node(node),
            run=run,
            keys=[*map(int, keys)] if node.key.type is int else keys,
            graph=_packed(graph[page]),
            text=_packed(text[page[page < len(text)]]),
        )
        return len(page)

    total = int(rows.sum() - rows[triples.span(WORK.name)].sum())
    if total:
        with progress("Writing vectors", total, "nodes") as advance:
            for count in thread_map(send, pages(), 3):
                advance(count)
    return total


def finish(database: Database, model: str, dimension: int, encoding: Row, has_others: bool) -> None:
    """Make the announced run the complete one."""
    marker = database.marker()
    if has_others:
        _remove_others(database, marker["pending_run"])
    vector_index.build_indexes(database, dimension)
    database.mark(
        embedding_run=marker["pending_run"],
        embedding_folder=marker["pending_folder"],
        embedded_revision=marker.get("pending_revision"),
        model=model,
        dimension=dimension,
        **{"encoder_id": None, "prompts": None} | encoding,
        pending_run=None,
        pending_folder=None,
        pending_revision=None,
    )


def note_encoding(database: Database, encoding: Row) -> None:
    """For a complete run that did not know its encoder's fingerprint."""
    database.mark(**encoding)


def _packed(vectors: Floats) -> list[Vector]:
    """Bolt's own vector type: a list would travel and be parsed one float64 at a time."""
    return [Vector(row.tobytes(), "f32") for row in vectors.astype(">f4")]


def _remove_others(database: Database, run: str) -> None:
    """Remove vectors of other runs, from the nodes that this run does not have."""
    for label in KEYS:
        nodes = database.value("other_vectors", {"label": "Paper" if label == WORK.label else label}, run=run)
        for page in sliced(nodes, VECTORS_PER_TRANSACTION):
            database.run("remove_vectors", nodes=page)
