"""Run a user's Cypher. Unless writing is asked for, it can only read the graph."""

import logging
import re
import secrets
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import neo4j
from neo4j.graph import Node, Path, Relationship
from neo4j.vector import Vector

from medgraph.errors import InputError
from medgraph.graph.database import Database
from medgraph.results import QueryRows

MAX_QUERY = 1 << 20  # characters

# READ mode still runs these: they count as reading.
_FORBIDDEN = {"LoadCSV": "read files or URLs", "TerminateTransactions": "stop transactions"}
_SAFE_PROCEDURES = (
    "db.labels",
    "db.relationshipTypes",
    "db.propertyKeys",
    "db.schema.",
    "db.index.fulltext.query",
    "db.index.vector.query",
)
_MODE = re.compile(r"(?:\s|//.*|/\*(?s:.*?)\*/|CYPHER\b|[0-9]+\b|\w+\s*=\s*\w+)*+(EXPLAIN|PROFILE)\b", re.IGNORECASE)
_QUOTED_MODE = re.compile(r"\bEXPLAIN\b")
_PLACE = re.compile(r"line (\d+), column (\d+) \(offset: \d+\)")
_HIDDEN = {"text_embedding", "graph_embedding", "provenance"}
_THREAD = "medgraph-query"

# Warnings come back with the rows, and the driver would log them too.
logging.getLogger("neo4j.notifications").addFilter(lambda record: not str(record.threadName).startswith(_THREAD))


@dataclass(frozen=True)
class Limits:
    seconds: float | None = None
    rows: int | None = None


def run(database: Database, text: str, parameters: dict[str, Any], write: bool, limits: Limits) -> QueryRows:
    """The query runs in a thread, so that Ctrl-C finds this one free to stop it on the server."""
    if len(text) > MAX_QUERY:
        raise InputError(f"The query is longer than the limit of {MAX_QUERY:,} characters; use parameters.")
    query = _Query(database, text, parameters, write, limits)
    with ThreadPoolExecutor(1, _THREAD) as pool:
        result = pool.submit(query.run)
        try:
            return result.result()
        except KeyboardInterrupt:
            query.cancelled = True
            while not result.done():
                if ids := database.value("tagged_transactions", tag=query.tag):
                    database.run("terminate_transactions", ids=ids)
                wait([result], 0.1)
            raise


@dataclass
class _Query:
    database: Database
    text: str
    parameters: dict[str, Any]
    write: bool
    limits: Limits
    tag: str = field(default_factory=lambda: secrets.token_hex(8))
    cancelled: bool = False

    def run(self) -> QueryRows:
        metadata = {"medgraph": self.tag}
        with self.database.session(read_only=not self.write, warnings=True) as session:
            explained = self._explain(session)
            if not self.write:
                _check(explained)
            if (mode := _MODE.match(self.text)) and mode[1].upper() == "EXPLAIN":
                return _plan(explained.plan or {})
            if any(_name(operator).startswith("Transaction") for operator in _operators(explained.plan or {})):
                # CALL ... IN TRANSACTIONS commits as it goes.
                query = neo4j.Query(self.text, metadata, self.limits.seconds)
                return self._rows(session.run(query, self.parameters), explained)
            with session.begin_transaction(metadata, self.limits.seconds) as transaction:
                rows = self._rows(transaction.run(self.text, self.parameters), explained)
                if self.cancelled:
                    transaction.rollback()
                return rows

    def _explain(self, session: neo4j.Session) -> neo4j.ResultSummary:
        """A mistake is reported in the user's own text, line and column."""
        mode = _MODE.match(self.text)
        text = f"{self.text[: mode.start(1)]}EXPLAIN{self.text[mode.end(1) :]}" if mode else f"EXPLAIN\n{self.text}"
        try:
            return session.run(neo4j.Query(text, timeout=self.limits.seconds), self.parameters).consume()
        except neo4j.exceptions.ClientError as error:
            if ".Statement." not in (error.code or ""):
                raise
            message = str(error.message)
        if mode:
            raise InputError(f"Neo4j: {re.sub(_QUOTED_MODE, mode[1], message)}")
        raise InputError(f"Neo4j: {_PLACE.sub(lambda at: f'line {int(at[1]) - 1}, column {at[2]}', message)}")

    def _rows(self, result: neo4j.Result, explained: neo4j.ResultSummary) -> QueryRows:
        records = islice(result, self.limits.rows)
        rows = QueryRows({name: _plain(value) for name, value in record.items()} for record in records)
        rows.columns, rows.truncated = list(result.keys()), result.peek() is not None
        profile = result.consume().profile  # also raises what fails after the last row that is shown
        notices = (status for status in explained.gql_status_objects if status.is_notification)
        rows.warnings = [status.status_description.removeprefix("warn: ") for status in notices]
        return _plan(profile) if profile else rows


def _plan(plan: dict[str, Any]) -> QueryRows:
    """A row for each operator, the last first."""
    rows = QueryRows()
    for operator in _operators(plan):
        arguments = operator.get("args", {})
        row = {"operator": _name(operator), "details": arguments.get("Details", "")}
        row["estimated_rows"] = round(arguments.get("EstimatedRows", 0))
        rows.append(row | ({"rows": operator["rows"], "db_hits": operator["dbHits"]} if "rows" in operator else {}))
    rows.columns = list(rows[0])
    return rows


def _name(operator: dict[str, Any]) -> str:
    return str(operator.get("operatorType", "")).partition("@")[0]


def _check(summary: neo4j.ResultSummary) -> None:
    causes = [] if summary.query_type == "r" else ["change the graph or administer the server"]
    for operator in _operators(summary.plan or {}):
        name = _name(operator)
        if name in _FORBIDDEN:
            causes.append(_FORBIDDEN[name])
        elif name == "ProcedureCall" and not (call := operator["args"]["Details"]).startswith(_SAFE_PROCEDURES):
            causes.append(f"call {call.partition('(')[0]}")  # a plug-in's procedure can do anything
    if causes:
        raise InputError(f"Queries are read-only, and this one would {causes[0]}. `medgraph query --write` allows it.")


def _operators(plan: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield plan
    for child in plan.get("children", ()):
        yield from _operators(child)


def _plain(value: Any) -> Any:
    """A value that JSON can hold. Whole nodes come without their vectors; ask for those by name."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Node):
        properties = {name: _plain(item) for name, item in value.items() if name not in _HIDDEN}
        return {"_id": value.element_id, "_labels": sorted(value.labels), **properties}
    if isinstance(value, Relationship):
        start, end = (node.element_id if node is not None else None for node in value.nodes)
        return {"_type": value.type, "_start": start, "_end": end, **_plain(dict(value))}
    if isinstance(value, Path):
        return {"nodes": _plain(list(value.nodes)), "relationships": _plain(list(value.relationships))}
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | bytes):
        return [_plain(item) for item in value]
    return value.to_native() if isinstance(value, Vector) else str(value)
