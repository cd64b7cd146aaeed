"""The full-text index, filters on papers, and what results have in common with seeds."""

import re
from typing import TypedDict

from medgraph.errors import InputError, MedgraphError
from medgraph.graph import lookup, summary
from medgraph.graph.database import Database
from medgraph.graph.queries.schema_slots import of_node
from medgraph.progress import log
from medgraph.results import Row
from medgraph.schema import Relation

MAX_WORDS = 300  # Lucene takes 1,024 clauses, and a word makes one for each of three fields


class Filters(TypedDict):
    from_year: int | None
    to_year: int | None
    publication_type: str | None
    journals: list[str] | None
    terms: dict[str, bool] | None  # a map, for look-up in constant time


def filters(
    database: Database,
    from_year: int | None,
    to_year: int | None,
    journal: str | None,
    mesh: str | None,
    publication_type: str | None,
) -> Filters:
    if (journals := lookup.journals(database, journal) if journal else None) == []:
        raise InputError(f"No journal {journal!r} is in the graph. Give its name, abbreviation or NLM id.")
    terms = dict.fromkeys(lookup.subtree(database, lookup.term(database, mesh).key), True) if mesh else None
    return Filters(
        from_year=from_year, to_year=to_year, publication_type=publication_type, journals=journals, terms=terms
    )


def create_word_index(database: Database) -> None:
    database.run("create_word_index")


def drop_word_index(database: Database) -> None:
    database.run("drop_word_index")


def has_word_index(database: Database) -> bool:
    return database.value("has_word_index")


def lucene(words: str) -> str:
    """Every run of characters between spaces as a quoted phrase, so that nothing in it is an operator."""
    parts = [part for part in re.split(r'[\s"\\]+', words) if re.search(r"[^\W_]", part)]
    return " ".join(f'"{part[:200]}"' for part in list(dict.fromkeys(parts))[:MAX_WORDS])


def by_words(database: Database, words: str, filters: Filters, k: int) -> list[str]:
    """The ids of the best papers by BM25."""
    if not (query := lucene(words)) or not summary.paper_count(database):
        return []
    try:
        database.run("await_index", name="paper_words")
        database.run("await_words")
        rows = database.run("search_words", query=query, k=k, **filters)
    except MedgraphError:
        if has_word_index(database):
            raise
        log.info("A load is under way, or was interrupted. Until it ends, papers rank by how many words they have.")
        rows = database.run("scan_words", words=re.findall(r'"(.*?)"', query.lower()), k=k, **filters)
    return [row["id"] for row in rows]


def passing(database: Database, filters: Filters, ids: list[str]) -> list[str]:
    """Those of the papers that pass the filters, in their order."""
    return database.value("filter_papers", ids=ids, **filters)


def all_passing(database: Database, filters: Filters, limit: int = 1 << 62) -> list[str]:
    """`limit` holds only where the filters have terms."""
    return database.value("filter_papers_of_terms" if filters["terms"] else "filter_all_papers", most=limit, **filters)


def overlaps(database: Database, kind: str, keys: list[str], papers: list[str], terms: list[str]) -> list[Row]:
    """Each "paper" or "mesh" term that is still there, with what it shares with some papers and terms."""
    return database.run("explain_paper" if kind == "paper" else "explain_mesh", keys=keys, papers=papers, terms=terms)


def link_tails(database: Database, relation: Relation, ids: list[str]) -> dict[str, list[str]]:
    """The keys of what each paper links to."""
    rows = database.run("link_tails", of_node(relation.tail) | {"type": relation.name}, ids=ids)
    return {row["id"]: row["targets"] for row in rows}


def tail_names(database: Database, relation: Relation, keys: list[str]) -> dict[str, str | None]:
    """Titles or names, of those nodes that are still there."""
    return {row["key"]: row["name"] for row in database.run("node_names", of_node(relation.tail), keys=keys)}
