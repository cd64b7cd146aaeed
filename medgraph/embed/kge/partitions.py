"""Partitions of a graph, for a table of vectors that is larger than memory."""

from collections.abc import Iterator

import numpy as np

from medgraph.common.arrays import Ints
from medgraph.common.triples import TYPES, Triples


def split(triples: Triples, max_nodes: int, random: np.random.Generator) -> Iterator[tuple[Ints, Triples]]:
    """Partition the triples by random heads, into graphs of at most `max_nodes` nodes.

    Yields each one's rows in the full table, and its renumbered triples. The rows are sorted, so that they are read and
    written sequentially.
    """
    order = random.permutation(triples.text_nodes).astype(np.int32)
    start, width = 0, max(triples.text_nodes * max_nodes // triples.nodes, 1)
    while start < triples.text_nodes:
        chosen = (start <= order) & (order < start + width)
        partition = triples.where({name: chosen[links[0]] for name, links in triples.links.items()})
        used = np.zeros(triples.nodes, bool)
        for links in partition.links.values():
            used[links] = True
        if used.sum() > max_nodes and width > 1:
            width = width * 2 // 3
            continue
        numbers = used.cumsum(dtype=np.int32) - 1
        counts = {name: int(used[triples.span(name)].sum()) for name in TYPES}
        renumbered = {name: numbers[links] for name, links in partition.links.items()}
        yield np.flatnonzero(used), Triples(counts, triples.keys[:0], triples.years[:0], renumbered)
        start += width
