"""Counts over the whole graph."""

from typing import cast

from medgraph import cypher
from medgraph.graph.database import Database
from medgraph.results import CitedPaper, Overview, Status


def counts(database: Database) -> Status:
    return database.run("graph_counts")[0]


def paper_count(database: Database) -> int:
    return database.value("count_papers")


def unembedded_count(database: Database) -> int:
    return database.value("count_unembedded")


def has_papers_beyond(database: Database, file_name: str) -> bool:
    return database.value("has_other_papers", file=file_name)


def overview(database: Database, k: int) -> Overview:
    return database.run("graph_overview", k=k)[0]


def most_cited(database: Database, k: int) -> list[CitedPaper]:
    with database.session(read_only=True) as session:
        return cast(list[CitedPaper], session.run(cypher.named()["most_cited"].text, loaded=True, limit=k).data())
