"""What classifiers read from the graph."""

from collections.abc import Sequence
from typing import TypedDict

from more_itertools import sliced

from medgraph.common.parallel import thread_map
from medgraph.graph.database import Database

_PAGE = 1000

MeshTerm = tuple[str, str, list[str], list[str], list[str]]  # UI, name, entry terms, tree numbers, and mapped UIs


class Work(TypedDict):
    """One that is only cited has its citers."""

    key: str
    loaded: bool
    title: str | None
    abstract: str | None
    year: int | None
    doi: str | None
    types: list[str] | None
    journal: str | None
    authors: list[str]
    headings: list[str]
    references: list[str]
    citers: list[str]


def works(database: Database, ids: Sequence[str]) -> dict[str, Work]:
    """By the id that was asked for, which may be an alias."""
    pages = thread_map(lambda page: database.run("read_documents", ids=page), sliced(list(ids), _PAGE), 2)
    return {row.pop("asked"): row for page in pages for row in page}


def vocabulary(database: Database) -> list[MeshTerm]:
    """All descriptors, and the supplementary records that papers use."""
    return [term for page in database.run("read_vocabulary") for term in page["terms"]]


def term_texts(database: Database, uis: list[str]) -> dict[str, str]:
    return {row["ui"]: row["text"] for row in database.run("term_texts", uis=uis)}


def known_tree_numbers(database: Database, candidates: list[str]) -> set[str]:
    return {row["number"] for row in database.run("known_tree_numbers", numbers=candidates)}


def paper_ids(database: Database, indexed_only: bool = False) -> list[str]:
    return sorted(id for page in database.run("paper_ids", indexed=indexed_only) for id in page["ids"])


def indexed_with(database: Database, uis: list[str]) -> list[str]:
    """The ids of the papers with any of these headings."""
    return database.value("papers_with_terms", uis=uis)
