"""What all services share: the workspace's folder, its connection, and what is kept in memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from medgraph.errors import InputError
from medgraph.storage.classifier_store import ClassifierStore
from medgraph.storage.folder import WorkspaceFolder
from medgraph.storage.runs import RunStore

if TYPE_CHECKING:
    from medgraph.embed.run import Run
    from medgraph.graph.connection import Connection
    from medgraph.graph.database import Database

NO_VECTORS = "The graph has no vectors yet. Run `medgraph embed`."

T = TypeVar("T")


class Context:
    def __init__(self, path: Path) -> None:
        self.folder = WorkspaceFolder(path)
        self.runs = RunStore(self.folder.runs)
        self.classifiers = ClassifierStore(self.folder)
        self._cache: dict[str, tuple[object, Any]] = {}

    @cached_property
    def connection(self) -> "Connection":
        from medgraph.graph.connection import Connection

        return Connection(self.folder.neo4j, self.folder.check_not_restoring)

    def close(self) -> None:
        if "connection" in self.__dict__:
            self.connection.close()

    def database(self) -> "Database":
        if not (self.folder.exists or self.connection.external):
            raise InputError(
                f"There is no workspace at {self.folder.path}. Start one with `medgraph load`, `fetch` or `demo`, "
                "or name yours with --workspace."
            )
        return self.connection.open()

    def database_if_any(self) -> "Database | None":
        return self.connection.open() if self.connection.has_store else None

    @contextmanager
    def writing(self, wait: bool = True) -> Iterator[None]:
        """The locks for changing the graph."""
        with self.folder.writing(wait), self.connection.exclusive(wait):
            yield

    def cached(self, name: str, version: object, make: Callable[[], T]) -> T:
        """Something slow to make, made again only when its version changes."""
        if (entry := self._cache.get(name)) is None or entry[0] != version:
            entry = self._cache[name] = version, make()
        value: T = entry[1]
        return value

    def clear_cache(self) -> None:
        self._cache.clear()

    def run_folder(self) -> Path:
        if not (name := self.database().marker().get("embedding_folder")):
            raise InputError(NO_VECTORS)
        return self.runs.folder / name

    def run(self) -> "Run":
        """The last complete run."""
        from medgraph.embed.run import Run

        folder = self.run_folder()
        return self.cached("run", folder, lambda: Run.load(folder))
