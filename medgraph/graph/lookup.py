"""Find the papers and terms that a user names."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from medgraph.common.identifiers import DOCUMENT, MESH_UI, absent, parse_pmid, plain_name, work_ids
from medgraph.errors import InputError
from medgraph.graph.database import Database
from medgraph.results import Row


class Found(NamedTuple):
    """A paper or a term that a user has named."""

    kind: Literal["paper", "mesh"]
    key: str  # a work's id or a term's UI
    name: str | None  # of a term
    text: str  # that is encoded


def papers(database: Database, names: Iterable[str | int], missing_ok: bool = False) -> list[Found]:
    """In the given order. Fails with all that are not loaded, unless `missing_ok`."""
    names = list(names)
    return _in_order(names, _papers(database, names), missing_ok)


def papers_and_terms(database: Database, names: Iterable[str | int]) -> list[Found]:
    """Papers by PMID or id, and terms by UI, name or entry term."""
    names = list(dict.fromkeys(names))
    found = _papers(database, names)
    for name in names:
        if name not in found and not parse_pmid(str(name)) and (match := _term(database, str(name))):
            found[name] = match
    return _in_order(names, found, missing_ok=False)


def _in_order(names: list[str | int], found: dict[str | int, Found], missing_ok: bool) -> list[Found]:
    if (missing := [name for name in names if name not in found]) and not missing_ok:
        raise InputError(absent(missing))
    return [found[name] for name in names if name in found]


def term(database: Database, name: str) -> Found:
    if not (found := _term(database, name)):
        raise InputError(f"No MeSH term {name!r} is in the graph. Give its UI or name; `medgraph fetch mesh` adds all.")
    return found


def subtree(database: Database, ui: str) -> list[str]:
    """The UIs of a term and of all descriptors under it."""
    return database.value("term_subtree", ui=ui)


def journals(database: Database, name: str) -> list[str]:
    """The NLM ids of those with that name, abbreviation or id."""
    return database.value("find_journals", name=name.strip())


def work(database: Database, name: str | int) -> str:
    """The id of a paper, or of a work that is only cited."""
    if not (found := database.run("find_work", ids=work_ids(name))):
        raise InputError(absent([name]))
    return found[0]["id"]


def absent_papers(database: Database, ids: list[str]) -> list[str]:
    return database.value("absent_papers", ids=ids)


def current_ids(database: Database | None, ids: Iterable[str]) -> dict[str, str]:
    """For those documents that have since got a PMID."""
    documents = [id for id in ids if id.startswith(DOCUMENT)]
    return dict(database.value("current_ids", ids=documents)) if database and documents else {}


def _papers(database: Database, names: list[str | int]) -> dict[str | int, Found]:
    ids = {name: work_ids(name) for name in names}
    rows = database.run("find_papers", ids=list({id for choices in ids.values() for id in choices}))
    found = {row["asked"]: Found("paper", row["id"], None, row["text"]) for row in rows}
    return {name: found[loaded[0]] for name in names if (loaded := [id for id in ids[name] if id in found])}


def _term(database: Database, name: str) -> Found | None:
    name = " ".join(name.split())
    rows = database.run("find_term", ui=name.upper() if MESH_UI.fullmatch(name) else name, name=name)
    for label in () if rows or MESH_UI.fullmatch(name) else ("Descriptor", "Supplement"):
        if ui := match_names(database, "terms_by_name", [plain_name(name)], label).get(plain_name(name)):
            rows = database.run("find_term", ui=ui, name=None)
            break
    return Found("mesh", rows[0]["ui"], rows[0]["name"], rows[0]["text"]) if rows else None


def match_names(database: Database, query: str, names: list[str], label: str) -> dict[str, str]:
    """Keys for the lower-case names that mean exactly one node. A node's own name beats an entry term."""
    matches: dict[str, list[Row]] = {}
    for row in database.run(query, {"label": label}, wanted=dict.fromkeys(names, True)) if names else ():
        matches.setdefault(row["name"], []).append(row)
    best = {name: [row for row in rows if row["preferred"]] or rows for name, rows in matches.items()}
    return {name: rows[0]["key"] for name, rows in best.items() if len(rows) == 1}
