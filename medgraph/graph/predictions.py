"""A classifier's predictions as properties of the papers."""

from medgraph.graph.database import Database, Row

_PAGE = 10_000


def write(database: Database, name: str, rows: dict[str, Row]) -> int:
    """By the works' ids. Returns how many are loaded papers; other documents have no node to carry them."""
    labels, prefix = _properties(name)
    values = [
        {"id": id, "values": {labels: row["labels"]} | {prefix + label: it for label, it in row["scores"].items()}}
        for id, row in rows.items()
    ]
    return int(database.run("write_predictions", rows=values, prefix=prefix)[0]["papers"])


def remove(database: Database, name: str) -> None:
    labels, prefix = _properties(name)
    while database.run("remove_predictions", labels=labels, prefix=prefix, limit=_PAGE)[0]["papers"] == _PAGE:
        pass


def _properties(name: str) -> tuple[str, str]:
    return f"predicted_{name}", f"score_{name}:"
