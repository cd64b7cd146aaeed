"""Vectors as Neo4j has them: their properties and indexes."""

from dataclasses import dataclass

from medgraph.graph.database import Database
from medgraph.graph.queries.schema_slots import of_node
from medgraph.progress import progress
from medgraph.schema import DESCRIPTOR, PAPER

_NODES = {"paper": (PAPER, "Paper"), "mesh": (DESCRIPTOR, "Mesh")}
# Only what is searched is indexed: building an index takes far longer than writing its vectors.
_INDEXES = {
    f"{kind}_{by}": {"name": f"{kind}_{by}", "label": label, "property": f"{by}_embedding"}
    for kind, (_, label) in _NODES.items()
    for by in ("text", "graph")
}


@dataclass(frozen=True)
class VectorIndex:
    """One run's "text" or "graph" vectors of "paper" or "mesh" nodes. A key is a work's id or a term's UI."""

    database: Database
    run: str
    kind: str
    by: str

    @property
    def _slots(self) -> dict[str, str]:
        return of_node(_NODES[self.kind][0]) | {"property": f"{self.by}_embedding", "index": f"{self.kind}_{self.by}"}

    def vectors(self, keys: list[str]) -> dict[str, list[float]]:
        return {
            row["key"]: row["vector"] for row in self.database.run("read_vectors", self._slots, run=self.run, keys=keys)
        }

    def nearest(self, vector: list[float], k: int) -> list[str]:
        # The index is approximate; 50 candidates bring recall at 10 to above 0.99.
        rows = self.database.run("nearest_keys", self._slots, run=self.run, vector=vector, k=max(k, 50))
        return [row["key"] for row in rows[:k]]

    def cosines(self, vector: list[float], keys: list[str]) -> dict[str, float]:
        return dict(self.database.value("read_cosines", self._slots, run=self.run, vector=vector, keys=keys))


def drop_indexes(database: Database) -> None:
    for slots in _INDEXES.values():
        database.run("drop_vector_index", slots)


def build_indexes(database: Database, dimension: int) -> None:
    with progress("Building vector indexes", len(_INDEXES), "indexes") as advance:
        for slots in _INDEXES.values():
            database.run("create_vector_index", slots | {"dimension": str(dimension)})
        for name in _INDEXES:
            database.run("await_index", name=name)
            advance(1)
