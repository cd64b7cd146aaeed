"""Before tables are written: which papers their ids mean, and what their earlier versions said."""

from dataclasses import dataclass

from more_itertools import sliced

from medgraph.graph import reconcile
from medgraph.graph.database import Database
from medgraph.graph.history import History
from medgraph.ingest import edits, table_ids
from medgraph.ingest.source import Source
from medgraph.ingest.staging import Staged
from medgraph.results import Row

_PAGE = 2000


@dataclass(frozen=True)
class Plan:
    aliases: dict[str, str]
    changed: list[Row]  # aliases to write
    replaced: dict[str, set[str]]  # as for `merge.update`
    moved_paths: list[str]  # of earlier versions, which then no longer count as loaded


def plan(staged: Staged, database: Database | None, force: bool) -> Plan:
    """Refuses the tables whose ids clash, and stages what edited ones take back."""
    history = History.of(database if staged.columns else None)
    origins = {source: history.origins(source, columns["used"]) for source, columns in staged.columns.items()}
    found = table_ids.resolve(staged, origins, lambda ids: _held(database, ids), force)
    for source in origins:
        if database and source in staged.sources:
            found.withdrawn[source] += _emptied(staged, source, origins[source], database)
            for id, same_as in _successors(staged, source, origins[source], database).items():
                found.aliases[id] = paper = found.aliases.get(same_as, same_as)
                found.changed.append({"id": id, "same_as": paper, "claims": [table_ids.Claim("", paper).stored]})
    for source, ids in found.withdrawn.items():
        staged.withdraw(source, ids)
    replaced = {source.table: earlier.replaced for source, earlier in origins.items()}
    tables = [source for source in origins if source in staged.sources]
    moved = [path for source in tables for path in history.moved_paths(source, staged.columns[source]["used"])]
    return Plan(found.aliases, found.changed, replaced, moved)


def write_aliases(database: Database, plan: Plan) -> None:
    """Documents move before the new rows are written, so that those are the later word."""
    for page in sliced(plan.changed, _PAGE):
        database.run("write_aliases", rows=page)
    if plan.changed:
        database.run("shorten_aliases")
    reconcile.resolve_aliases(database)


def _held(database: Database | None, ids: list[str]) -> dict[str, Row]:
    return (
        {row["id"]: row for page in sliced(ids, _PAGE) for row in database.run("held_ids", ids=page)}
        if database
        else {}
    )


def _is_from(paper: Row, origins: table_ids.Origins) -> bool:
    return not table_ids.origins_of(paper).isdisjoint(origins.replaced)


def _emptied(staged: Staged, source: Source, origins: table_ids.Origins, database: Database) -> list[str]:
    """The papers of which the table gave fields, and now gives only the key."""
    if not (mentioned := {row["id"] for row in staged.rows(source, "mentions")}):
        return []
    held = _held(database, sorted(mentioned - {row["id"] for row in staged.rows(source, "papers", ["id"])}))
    return [found["paper"]["id"] for found in held.values() if found["paper"] and _is_from(found["paper"], origins)]


def _successors(staged: Staged, source: Source, origins: table_ids.Origins, database: Database) -> dict[str, str]:
    earlier = [row["paper"] for row in database.run("keyless_papers", prefix=edits.KEYLESS, name=source.name)]
    if not (earlier := [paper for paper in earlier if _is_from(paper, origins)]):
        return {}
    rows = staged.rows(source, "papers", ["id", "title", "abstract", "year", "doi"])
    held = {id: found["paper"] for id, found in _held(database, [row["id"] for row in rows]).items() if found["paper"]}
    standing = {paper["id"] for paper in held.values()}
    new = [row for row in rows if row["id"] not in held or not _is_from(held[row["id"]], origins)]
    return edits.aliases([paper for paper in earlier if paper["id"] not in standing], new)
