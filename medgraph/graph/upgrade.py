"""Bring a graph of an earlier schema version up to date. What is new is optional, so no node changes."""

from medgraph import schema
from medgraph.errors import DatabaseError
from medgraph.graph.database import Database


def upgrade(database: Database) -> None:
    """Claim the database, before anything that the schema declares is written, removed or exported."""
    if (version := database.claim()["schema_version"]) == schema.VERSION:
        return
    for what, pattern in _newer_names(version).items():
        if database.value("is_in_use", {"pattern": pattern}):
            raise DatabaseError(
                f"The graph has {what} of yours, and this medgraph needs that name for its own. "
                "Rename yours with `medgraph query --write`, as the changelog shows."
            )
    database.create_schema()
    database.mark(schema_version=schema.VERSION)


def _newer_names(version: int) -> dict[str, str]:
    """Each with a pattern that finds a user's own use of it."""
    links = [link for link in schema.RELATIONS.values() if link.since > version]
    known = {link.tail.label for link in schema.RELATIONS.values() if link.since <= version}
    fields = [field.name for field in schema.PAPER.properties if field.since > version]
    return (
        {f"a property Paper.{name}": f"(p:Paper) WHERE p.{name} IS NOT NULL" for name in fields}
        | {f":{link.name} links": f"(:{link.head.label})-[:{link.name}]->()" for link in links}
        | {f":{label} nodes": f"(:{label})" for label in {link.tail.label for link in links} - known}
    )
