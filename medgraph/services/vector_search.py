"""Searching the vectors of the last complete run, and never mixing them with those of another."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from medgraph.common import arrays
from medgraph.common.arrays import Floats
from medgraph.errors import InputError
from medgraph.graph.database import Database, Marker
from medgraph.graph.vector_index import VectorIndex
from medgraph.services.context import NO_VECTORS, Context

_TYPES = {"paper": ("paper",), "mesh": ("descriptor", "supplement")}

T = TypeVar("T")


class VectorSearch(ABC):
    """`kind` is "paper" or "mesh", `by` is "text" or "graph", and a key is a work's id or a term's UI."""

    def __init__(self, marker: Marker) -> None:
        self.marker = marker

    def encode(self, texts: list[str], query: bool = False) -> Floats:
        from medgraph.embed.text.encoder import encoder_of

        return encoder_of(self.marker).encode(texts, query=query)

    @abstractmethod
    def vectors(self, kind: str, by: str, keys: list[str]) -> dict[str, Floats]:
        """Of length 1, for those keys that have one."""

    @abstractmethod
    def nearest(self, kind: str, by: str, vector: Floats, k: int) -> list[str]:
        """Best first."""

    @abstractmethod
    def cosines(self, kind: str, by: str, vector: Floats, keys: list[str]) -> dict[str, float]:
        """With a vector of length 1, for those keys that have a vector."""


class _IndexSearch(VectorSearch):
    """In Neo4j's properties and vector indexes."""

    def __init__(self, marker: Marker, database: Database) -> None:
        super().__init__(marker)
        self._index = partial(VectorIndex, database, marker["embedding_run"])

    def vectors(self, kind: str, by: str, keys: list[str]) -> dict[str, Floats]:
        return {key: arrays.normalize(np.array(vector)) for key, vector in self._index(kind, by).vectors(keys).items()}

    def nearest(self, kind: str, by: str, vector: Floats, k: int) -> list[str]:
        return self._index(kind, by).nearest(vector.tolist(), k)

    def cosines(self, kind: str, by: str, vector: Floats, keys: list[str]) -> dict[str, float]:
        return self._index(kind, by).cosines(vector.tolist(), keys)


class _ExactSearch(VectorSearch):
    """In the run's own files, while another run is being written to the graph."""

    def __init__(self, marker: Marker, folder: Path) -> None:
        from medgraph.embed.run import Run

        super().__init__(marker)
        run = Run.load(folder)
        self._triples, self._tables = run.triples, {"text": run.text_embedding, "graph": run.graph_embedding}

    def vectors(self, kind: str, by: str, keys: list[str]) -> dict[str, Floats]:
        rows = self._triples.rows_of(keys, *_TYPES[kind])
        return {key: arrays.normalize(self._tables[by][row]) for key, row in zip(keys, rows, strict=True) if row >= 0}

    def nearest(self, kind: str, by: str, vector: Floats, k: int) -> list[str]:
        span = self._triples.span(*_TYPES[kind])
        table = self._tables[by][span]
        return self._triples.keys_at(arrays.top_k(table @ vector / arrays.norms(table), k) + span.start)

    def cosines(self, kind: str, by: str, vector: Floats, keys: list[str]) -> dict[str, float]:
        return {key: float(other @ vector) for key, other in self.vectors(kind, by, keys).items()}


def with_one_run(context: Context, database: Database, question: Callable[[VectorSearch], T]) -> T:
    """Answer from one run. If another run's write-back starts or ends meanwhile, ask again."""
    while True:
        marker = database.marker()
        run, pending = state = _state(marker)
        if run is None:
            raise InputError(NO_VECTORS)
        try:
            folder = context.runs.folder / marker["embedding_folder"]
            answer = question(_IndexSearch(marker, database) if pending == run else _ExactSearch(marker, folder))
        except Exception:
            if _state(database.marker()) == state:
                raise
        else:
            if _state(database.marker()) == state:
                return answer


def _state(marker: Marker) -> tuple[str | None, str | None]:
    return marker.get("embedding_run"), marker.get("pending_run", marker.get("embedding_run"))
