"""What all parts of the API share: the folder, the connection, and what is kept in memory."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from medgraph.errors import InputError
from medgraph.store import Store

if TYPE_CHECKING:
    from medgraph.classify.vocabulary import Vocabulary
    from medgraph.embed.run import Run
    from medgraph.graph.connection import Connection
    from medgraph.graph.database import Database

Row = dict[str, Any]
PathLike = str | os.PathLike[str]
T = TypeVar("T")

MAX_RESULTS = 10_000


class Base:
    def __init__(self, folder: PathLike | None = None) -> None:
        self.folder = Path(folder or os.environ.get("MEDGRAPH_WORKSPACE") or "medgraph-data").expanduser().resolve()
        self._store = Store(self.folder)
        self._memory: dict[str, tuple[object, Any]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. The server stays up until `db_stop`."""
        if "_connection" in self.__dict__:
            self._connection.close()

    @cached_property
    def _connection(self) -> "Connection":
        from medgraph.graph.connection import Connection

        return Connection(self._store.neo4j, self._store.check_whole)

    def _database(self) -> "Database":
        if not (self._store.exists or self._connection.external):
            raise InputError(
                f"There is no workspace at {self.folder}. Start one with `medgraph load`, `fetch` or `demo`, "
                "or name yours with --workspace."
            )
        return self._connection.open()

    def _database_if_any(self) -> "Database | None":
        return self._connection.open() if self._connection.has_store else None

    @contextmanager
    def _writing(self, wait: bool = True) -> Iterator[None]:
        """The locks for changing the graph."""
        with self._store.writing(wait), self._connection.exclusive(wait):
            yield

    def _kept(self, name: str, version: object, make: Callable[[], T]) -> T:
        """Something slow to make, made again only when its version changes."""
        if (kept := self._memory.get(name)) is None or kept[0] != version:
            kept = self._memory[name] = version, make()
        value: T = kept[1]
        return value

    def _run(self) -> "Run":
        from medgraph.embed.run import Run

        folder = self._run_folder()
        return self._kept("run", folder, lambda: Run.load(folder))

    def _vocabulary(self) -> "Vocabulary":
        from medgraph import gathering

        database = self._database_if_any()
        revision = database and database.marker().get("revision")
        return self._kept("vocabulary", revision, lambda: gathering.vocabulary(database))

    def _run_folder(self) -> Path:
        from medgraph.space import NO_VECTORS

        if not (name := self._database().marker().get("embedding_folder")):
            raise InputError(NO_VECTORS)
        return self._store.runs / str(name)


def check_count(k: int) -> None:
    if not 1 <= k <= MAX_RESULTS:
        raise InputError(f"k must be from 1 to {MAX_RESULTS:,}, not {k}.")
