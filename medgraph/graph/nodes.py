"""What on a node is medgraph's, and taking that away. All else is the user's, and is never dropped."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

from more_itertools import sliced

from medgraph.graph.database import Database, Transaction
from medgraph.results import Row
from medgraph.schema import NODE_TYPES, ORIGIN, PAPER, PAPER_LINKS, NodeType

_PAGE = 1000  # papers
_BOOKKEEPING = ["provenance", "stale", "embedding_run", "text_embedding", "graph_embedding"]
_PAPER_CONTENT = [field.name for field in (*PAPER.properties, *ORIGIN)] + _BOOKKEEPING


def _ours(label: str) -> Row:
    types = [node for node in NODE_TYPES.values() if node.label == label]
    fields = {field.name for node in types for field in (node.key, *node.properties, *node.derived)}
    return {"properties": [*fields, *_BOOKKEEPING], "labels": [*{label for node in types for label in node.labels}]}


OURS = {node.label: _ours(node.label) for node in NODE_TYPES.values()}


def last_spellings(node: NodeType, spellings: Iterable[tuple[Any, ...]]) -> dict[Any, Row]:
    """From tuples of a key and the node's properties: by key, each property's last value in sort order."""
    best: dict[Any, Row] = defaultdict(dict)
    for key, *values in spellings:
        found = best[key]
        for field, value in zip(node.properties, values, strict=True):
            if value and value > found.get(field.name, ""):
                found[field.name] = value
    return best


def remove_papers(database: Database, ids: list[str]) -> None:
    for page in sliced(ids, _PAGE):
        database.transact(partial(clear_papers, ids=page))


def clear_papers(transaction: Transaction, ids: list[str]) -> None:
    """Take away papers' content and outgoing links. A work stays if it is cited, or has anything of the user's."""
    types = [link.name for link in PAPER_LINKS.values()]
    released = transaction.value("unlink_papers", rows=[{"id": id, "types": types} for id in ids])
    released += demote_papers(transaction, ids)
    transaction.run("author_orcids", nodes=released)
    prune(transaction, released)


def demote_papers(transaction: Transaction, ids: list[str]) -> list[int]:
    """Turn papers into bare works, and return Neo4j's numbers of them."""
    return transaction.value("demote_papers", ids=ids, content=_PAPER_CONTENT)


def prune(transaction: Transaction, nodes: list[int]) -> None:
    """Remove those of the nodes that only existed for a link that is gone."""
    if nodes:
        transaction.run("prune_nodes", nodes=list(set(nodes)), ours=OURS)
