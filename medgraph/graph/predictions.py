"""A classifier's predictions as properties of the papers."""

from collections.abc import Mapping

from medgraph.graph.database import Database
from medgraph.results import Scored

_PAGE = 10_000


def write(database: Database, name: str, rows: Mapping[str, Scored]) -> int:
    """By the works' ids. Returns how many are loaded papers; other documents have no node to carry them."""
    labels, prefix = _properties(name)
    values = [
        {
            "id": id,
            "values": {labels: row["labels"]} | {prefix + label: score for label, score in row["scores"].items()},
        }
        for id, row in rows.items()
    ]
    return int(database.value("write_predictions", rows=values, prefix=prefix))


def remove(database: Database, name: str) -> int:
    """Returns how many papers had one."""
    (labels, prefix), total = _properties(name), 0
    while removed := database.value("remove_predictions", labels=labels, prefix=prefix, limit=_PAGE):
        total += removed
    return total


def _properties(name: str) -> tuple[str, str]:
    return f"predicted_{name}", f"score_{name}:"
