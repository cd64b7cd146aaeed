"""Find the papers and terms that a user names."""

from collections.abc import Iterable
from typing import Any

from medgraph.errors import InputError
from medgraph.graph.database import Database, Row
from medgraph.identifiers import MESH_UI, absent, parse_pmid, plain_name, work_ids


def papers(database: Database, names: Iterable[str | int]) -> list[Row]:
    """Each as `id`, `pmid`, `title` and so on, in the given order. Fails with all that are not loaded."""
    names = list(names)
    found = _papers(database, names)
    if missing := [name for name in names if name not in found]:
        raise InputError(absent(missing))
    return [found[name] for name in names]


def seeds(database: Database, names: Iterable[str | int]) -> list[Row]:
    """Papers by PMID or id, and terms by UI, name or entry term. A term has a `ui` where a paper has an `id`."""
    names = list(dict.fromkeys(names))
    found = _papers(database, names)
    for name in names:
        if name not in found and not parse_pmid(str(name)) and (row := _term(database, str(name))):
            found[name] = row
    if missing := [name for name in names if name not in found]:
        raise InputError(absent(missing))
    return [found[name] for name in names]


def term(database: Database, name: str) -> Row:
    if not (row := _term(database, name)):
        raise InputError(f"No MeSH term {name!r} is in the graph. Give its UI or name; `medgraph fetch mesh` adds all.")
    return row


def argument(database: Database, kind: str, value: Any) -> Any:
    """The key that a named query takes for a work or a descriptor; any other value as it is."""
    if kind == "descriptor":
        return term(database, value)["ui"]
    if kind != "work":
        return value
    found = database.run("find_work", ids=work_ids(value))
    if not found:
        raise InputError(absent([value]))
    return found[0]["id"]


def _papers(database: Database, names: list[str | int]) -> dict[str | int, Row]:
    ids = {name: work_ids(name) for name in names}
    rows = database.run("find_papers", ids=list({id for choices in ids.values() for id in choices}))
    found = {row.pop("asked"): row for row in rows}
    return {name: found[own[0]] for name in names if (own := [id for id in ids[name] if id in found])}


def _term(database: Database, name: str) -> Row | None:
    name = " ".join(name.split())
    rows = database.run("find_term", ui=name.upper() if MESH_UI.fullmatch(name) else name, name=name)
    for label in () if rows or MESH_UI.fullmatch(name) else ("Descriptor", "Supplement"):
        if ui := match_names(database, "terms_by_name", [plain_name(name)], label).get(plain_name(name)):
            return database.run("find_term", ui=ui, name=None)[0]
    return rows[0] if rows else None


def match_names(database: Database, query: str, names: list[str], label: str) -> dict[str, str]:
    """Keys for the lower-case names that mean exactly one node. A node's own name beats an entry term."""
    matches: dict[str, list[Row]] = {}
    for row in database.run(query, {"label": label}, wanted=dict.fromkeys(names, True)) if names else ():
        matches.setdefault(row["name"], []).append(row)
    best = {name: [row for row in rows if row["preferred"]] or rows for name, rows in matches.items()}
    return {name: rows[0]["key"] for name, rows in best.items() if len(rows) == 1}
