"""Where a Neo4j server is, and how to log in."""

import os
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Address:
    uri: str
    username: str
    password: str = field(repr=False)
    database: str | None = "neo4j"
    pid: int | None = None  # of an own server, so that a restarted one is a new address

    @classmethod
    def from_environment(cls) -> "Address | None":
        get = os.environ.get
        if not (uri := get("NEO4J_URI")):
            return None
        return cls(uri, get("NEO4J_USERNAME") or "neo4j", get("NEO4J_PASSWORD", ""), get("NEO4J_DATABASE") or None)
