"""Papers that a user takes out of the graph."""

from medgraph.graph import nodes
from medgraph.graph.database import Database
from medgraph.graph.upgrade import upgrade


def count_cited(database: Database, ids: list[str]) -> int:
    """How many of the papers are cited by a paper that is not among them."""
    return database.value("count_cited", ids=ids, removed=dict.fromkeys(ids, True))


def remove(database: Database, ids: list[str]) -> None:
    """Nothing is remembered of them, so no file counts as loaded any longer."""
    upgrade(database)
    database.touch()
    database.run("forget_files", tables_only=False)
    nodes.remove_papers(database, ids)
    database.run("forget_aliases", ids=dict.fromkeys(ids, True))
