"""The database that a workspace uses: the one in NEO4J_URI, or its own server, started when first needed."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from medgraph.graph.address import Address
from medgraph.graph.database import BrokenError, Database
from medgraph.graph.server.control import Server


class Connection:
    def __init__(self, home: Path, check: Callable[[], None] = lambda: None) -> None:
        """`check` raises if the store must not be used just now."""
        self._check = check
        self.external = Address.from_environment()
        self.server = Server(home)
        self._database: Database | None = None
        self._lock = threading.Lock()
        self._is_exclusive = False

    @property
    def has_store(self) -> bool:
        self._check()
        return self.external is not None or self.server.has_store

    @property
    def is_up(self) -> bool:
        """Whether the database can be used without starting a server."""
        with suppress(PermissionError):  # as in another user's workspace
            return bool(self.external or self.server.address())
        return False

    def open(self) -> Database:
        """A checked connection. A server that has been stopped meanwhile is started again."""
        self._check()
        with self._lock:
            try:
                return self._open()
            except BrokenError:
                if self.external:
                    raise
                return self._open()

    @contextmanager
    def exclusive(self, wait: bool) -> Iterator[None]:
        """For the holder of the workspace's lock: other workspaces can reach a server in NEO4J_URI too."""
        if not self.external or self._is_exclusive:
            yield
            return
        with self.open().exclusive(wait):
            self._is_exclusive = True
            try:
                yield
            finally:
                self._is_exclusive = False

    def _open(self) -> Database:
        address = self.external or self.server.start()
        if self._database is None or self._database.address != address:
            self.close()
            database = Database(address) if self.external else Database(address, lambda: self.server.kill(address))
            try:
                database.marker()
            except BaseException:
                database.close()
                raise
            self._database = database
        return self._database

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None
