"""A connection to Neo4j, with its failures turned into messages, and medgraph's claim on the database."""

import logging
import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Self, TypedDict, TypeVar
from urllib.parse import urlsplit

import neo4j
from neo4j import exceptions

from medgraph import schema
from medgraph.errors import BusyError, DatabaseError, InputError
from medgraph.graph import queries
from medgraph.graph.address import Address
from medgraph.graph.queries.schema_slots import LABELS
from medgraph.progress import log

OLDEST_SERVER = (2026, 1)  # the first with the SEARCH clause

_BROKEN = re.compile("critical error|Could not append transaction|Could not apply the transaction|No space left")

T = TypeVar("T")

# The driver logs each retry and lost connection; what matters arrives as an exception.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class BrokenError(DatabaseError):
    """Neo4j failed to write, and takes no more work until it is restarted."""


class Marker(TypedDict, total=False):
    """The properties of the node that claims the database."""

    schema_version: int
    database_id: str
    indexed: bool
    revision: str  # changes whenever the graph does
    sizes: list[int]  # after the last load, to notice deletions by hand
    baseline_files: list[int]  # the year and the last number that NLM lists
    baseline_settled: int
    # The last complete run, and the revision that it was made from.
    embedding_run: str
    embedding_folder: str
    embedded_revision: str
    model: str
    dimension: int
    encoder: str
    pooling: str
    encoder_id: str
    prompts: list[str]
    # A run that is being written.
    pending_run: str
    pending_folder: str
    pending_revision: str


class _QuietList(list[Any]):
    """The driver formats all parameters for its log, even with logging off, in a third of its time."""

    def __repr__(self) -> str:
        return f"<{len(self)} items>"


class Runner(ABC):
    """Runs the queries in `graph/queries` by name. Only the functions of this package call it."""

    @abstractmethod
    def run(self, name: str, slots: Mapping[str, str] | None = None, /, **parameters: Any) -> list[Any]:
        """A dictionary for each row."""

    def value(self, name: str, slots: Mapping[str, str] | None = None, /, **parameters: Any) -> Any:
        """Of a query that returns one row with one column."""
        (row,) = self.run(name, slots, **parameters)
        (value,) = row.values()
        return value


class Transaction(Runner):
    def __init__(self, transaction: neo4j.ManagedTransaction) -> None:
        self._transaction = transaction

    def run(self, name: str, slots: Mapping[str, str] | None = None, /, **parameters: Any) -> list[Any]:
        parameters = {key: _QuietList(value) if isinstance(value, list) else value for key, value in parameters.items()}
        result = self._transaction.run(queries.text(name, **(slots or {})), parameters)
        keys = result.keys()
        return [dict(zip(keys, record, strict=True)) for record in result]


class Database(Runner):
    def __init__(self, address: Address, on_broken: Callable[[], None] = lambda: None) -> None:
        self.address, self._on_broken = address, on_broken
        with self._translating_errors():
            self._driver = neo4j.GraphDatabase.driver(
                address.uri,
                auth=(address.username, address.password),
                connection_timeout=10,
                max_transaction_retry_time=10,
                initial_retry_delay=0.05,
                notifications_min_severity="OFF",
                warn_notification_severity="OFF",
                telemetry_disabled=True,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._driver.close()

    @classmethod
    def answers(cls, address: Address) -> bool:
        """Whether a starting server takes queries yet."""
        with cls(address) as database, database.session() as session:
            try:
                session.run("RETURN 1").consume()
            except (exceptions.DriverError, exceptions.TransientError):
                return False
        return True

    @contextmanager
    def session(self, read_only: bool = False, warnings: bool = False) -> Iterator[neo4j.Session]:
        with (
            self._translating_errors(),
            self._driver.session(
                database=self.address.database,
                default_access_mode=neo4j.READ_ACCESS if read_only else neo4j.WRITE_ACCESS,
                notifications_min_severity="WARNING" if warnings else None,
                bookmark_manager=self._driver.execute_query_bookmark_manager,
            ) as session,
        ):
            yield session

    def transact(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in one transaction, again if that meets a deadlock."""
        with self.session() as session:
            return session.execute_write(lambda transaction: work(Transaction(transaction)))

    def run(self, name: str, slots: Mapping[str, str] | None = None, /, **parameters: Any) -> list[Any]:
        """In a transaction of its own."""
        return self.transact(lambda transaction: transaction.run(name, slots, **parameters))

    def marker(self) -> Marker:
        """The properties of the marker node; none if the database is not claimed yet."""
        with self.session(read_only=True) as session:
            result = session.run(queries.text("read_marker"))
            marker: Marker | None = result.single(strict=True)["marker"]
            self._check_server(result.consume().server.agent)
        if marker is None and (labels := self.value("foreign_labels")):
            # A claim by another process may have landed between the two queries.
            if not self.value("read_marker"):
                raise DatabaseError(
                    f"The database at {self.where} has :{labels[0]} nodes that medgraph did not make. "
                    "Choose an empty one with NEO4J_DATABASE, or unset NEO4J_URI."
                )
            return self.marker()
        if marker and marker["schema_version"] > schema.VERSION:
            raise DatabaseError(
                f"The graph has schema version {marker['schema_version']}, and this medgraph knows "
                f"{schema.VERSION}. Upgrade medgraph."
            )
        return marker or {}

    def claim(self) -> Marker:
        """Mark the database as medgraph's and give it its constraints and indexes, if that is still to do."""
        if not (marker := self.marker()).get("indexed"):
            self.create_schema()
        elif "database_id" in marker:
            return marker
        self.run("claim_database", version=schema.VERSION)
        return self.marker()

    @contextmanager
    def exclusive(self, wait: bool) -> Iterator[None]:
        """One writer at a time, from any workspace. The lock is a node that is never committed."""
        self.claim()
        if self.value("other_writers"):
            if not wait:
                raise BusyError(f"Another workspace is writing to {self.where}. Try later, or add --wait.")
            log.info("Waiting for another workspace that is writing to the database")
        with self.session() as session:
            transaction = session.begin_transaction({"medgraph": "writer"}, timeout=0)
            transaction.run(queries.text("write_lock")).consume()
            try:
                yield
            finally:
                with suppress(exceptions.DriverError, exceptions.Neo4jError):  # then the lock is gone already
                    transaction.rollback()

    def create_schema(self) -> None:
        if taken := self.value("foreign_indexes", labels=LABELS):
            raise DatabaseError(
                f"The database at {self.where} has an index or constraint {taken[0]!r} that medgraph did not make, "
                "and medgraph needs that name. Rename it, or choose another database with NEO4J_DATABASE."
            )
        with self.session() as session, session.begin_transaction() as transaction:
            for statement in queries.text("create_schema").split(";")[:-1]:
                transaction.run(statement).consume()

    def mark(self, **properties: object) -> None:
        """Set properties of the marker, or remove those that are None."""
        self.run("set_marker", version=schema.VERSION, properties=properties)

    def touch(self, **properties: object) -> None:
        """Note that the graph is about to change, so that the next `embed` looks at it."""
        self.mark(revision=str(uuid.uuid4()), **properties)

    def _check_server(self, agent: str) -> None:
        version = agent.partition("/")[2]
        if version.endswith("aura"):  # always current, under an old number
            return
        if tuple(int(part) for part in version.split(".")[:2] if part.isdigit()) < OLDEST_SERVER:
            raise DatabaseError(f"{self.where} runs Neo4j {version}; medgraph needs 2026.01 or later.")

    @property
    def where(self) -> str:
        parts = urlsplit(self.address.uri)
        return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except exceptions.AuthError as error:
            raise DatabaseError(
                f"Neo4j at {self.where} refused the user {self.address.username!r}. "
                "Check NEO4J_USERNAME and NEO4J_PASSWORD, or the workspace's neo4j/password."
            ) from error
        except exceptions.ConfigurationError as error:
            if old := re.search(r"Neo4j/[\w.-]+", str(error)):  # too old for the driver's settings
                self._check_server(old[0])
            raise DatabaseError(f"NEO4J_URI is not an address such as bolt://host:7687: {error}") from error
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired) as error:
            raise DatabaseError(
                f"Cannot reach Neo4j at {self.where}. Check that it is running and that NEO4J_URI, "
                "if set, is right; then run the command again."
            ) from error
        except exceptions.Neo4jError as error:
            if ".DatabaseError." in (error.code or "") and _BROKEN.search(error.message or ""):
                self._on_broken()
                restart = "" if self.address.pid else ", restart Neo4j"
                raise BrokenError(
                    f"Neo4j could not write, most likely because its disk is full. Make room{restart}, "
                    "and run the command again."
                ) from error
            kind = InputError if ".ClientError.Statement." in (error.code or "") else DatabaseError
            raise kind(f"Neo4j: {error.message}") from error
        except (OverflowError, UnicodeEncodeError) as error:  # from packing the parameters
            raise InputError(f"Neo4j takes 64-bit integers and valid Unicode text only: {error}") from error
        except exceptions.DriverError as error:
            raise DatabaseError(f"The connection to Neo4j at {self.where} failed: {error}") from error
