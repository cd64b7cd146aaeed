"""The vectors of the last complete run, for searching. Never mixes them with those of another run."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from medgraph import arrays
from medgraph.arrays import Floats
from medgraph.errors import InputError
from medgraph.graph.database import Database, Row

NO_VECTORS = "The graph has no vectors yet. Run `medgraph embed`."
_LABELS = {"paper": {"label": "Work", "key": "id"}, "mesh": {"label": "Mesh", "key": "ui"}}
_TYPES = {"paper": ("paper",), "mesh": ("descriptor", "supplement")}

T = TypeVar("T")


class Space(ABC):
    """`among` is "paper" or "mesh", `kind` is "text" or "graph", and a key is a work's id or a term's UI."""

    def __init__(self, marker: Row) -> None:
        self.marker = marker

    def encode(self, texts: list[str], query: bool = False) -> Floats:
        from medgraph.embed.encoder import encoder_of

        return encoder_of(self.marker).encode(texts, query=query)

    @abstractmethod
    def vectors(self, among: str, kind: str, keys: list[str]) -> dict[str, Floats]:
        """Of length 1, for those keys that have one."""

    @abstractmethod
    def nearest(self, among: str, kind: str, vector: Floats, k: int) -> list[str]:
        """Best first."""

    @abstractmethod
    def cosines(self, among: str, kind: str, vector: Floats, keys: list[str]) -> dict[str, float]:
        """With a vector of length 1, for those keys that have a vector."""


class _Indexed(Space):
    """Neo4j's properties and vector indexes."""

    def __init__(self, marker: Row, database: Database) -> None:
        super().__init__(marker)
        self._database = database

    def _run(self, query: str, among: str, kind: str, **parameters: object) -> list[Row]:
        slots = _LABELS[among] | {"property": f"{kind}_embedding", "index": f"{among}_{kind}"}
        return self._database.run(query, slots, run=self.marker["embedding_run"], **parameters)

    def vectors(self, among: str, kind: str, keys: list[str]) -> dict[str, Floats]:
        rows = self._run("read_vectors", among, kind, keys=keys)
        return {row["key"]: arrays.unit(np.array(row["vector"])) for row in rows}

    def nearest(self, among: str, kind: str, vector: Floats, k: int) -> list[str]:
        # The index is approximate; 50 candidates bring recall at 10 to above 0.99.
        return [row["key"] for row in self._run("nearest", among, kind, vector=vector.tolist(), k=max(k, 50))][:k]

    def cosines(self, among: str, kind: str, vector: Floats, keys: list[str]) -> dict[str, float]:
        return dict(self._run("cosines", among, kind, vector=vector.tolist(), keys=keys)[0]["cosines"])


class _Saved(Space):
    """The run's own files, searched exactly, while another run is being written to the graph."""

    def __init__(self, marker: Row, folder: Path) -> None:
        from medgraph.embed.run import Run

        super().__init__(marker)
        self._saved = Run.load(folder)

    def _table(self, kind: str) -> Floats:
        return self._saved.text_embedding if kind == "text" else self._saved.graph_embedding

    def vectors(self, among: str, kind: str, keys: list[str]) -> dict[str, Floats]:
        rows = self._saved.triples.rows_of(keys, *_TYPES[among])
        return {key: arrays.unit(self._table(kind)[row]) for key, row in zip(keys, rows, strict=True) if row >= 0}

    def nearest(self, among: str, kind: str, vector: Floats, k: int) -> list[str]:
        span = self._saved.triples.span(*_TYPES[among])
        table = self._table(kind)[span]
        return self._saved.triples.keys_at(arrays.top(table @ vector / arrays.lengths(table), k) + span.start)

    def cosines(self, among: str, kind: str, vector: Floats, keys: list[str]) -> dict[str, float]:
        return {key: float(own @ vector) for key, own in self.vectors(among, kind, keys).items()}


def consult(database: Database, runs: Path, question: Callable[[Space], T]) -> T:
    """Answer from one run. If another run's write-back starts or ends meanwhile, ask again."""
    while True:
        marker = database.marker()
        run, pending = state = _state(marker)
        if run is None:
            raise InputError(NO_VECTORS)
        try:
            space = _Indexed(marker, database) if pending == run else _Saved(marker, runs / marker["embedding_folder"])
            answer = question(space)
        except Exception:
            if _state(database.marker()) == state:
                raise
        else:
            if _state(database.marker()) == state:
                return answer


def _state(marker: Row) -> tuple[str | None, str | None]:
    return marker.get("embedding_run"), marker.get("pending_run", marker.get("embedding_run"))
