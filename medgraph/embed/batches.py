"""Training batches: one relation and one pair of node types each, with negatives of those types."""

from dataclasses import dataclass

import torch
from torch import Tensor

from medgraph.triples import RELATIONS, Triples

SHARED_BY = 1024  # triples that share one draw of negatives, at most
MOST_REPEATS = 8


@dataclass(frozen=True)
class Group:
    relation: int
    links: Tensor  # (2, count)
    spans: tuple[slice, slice]  # the rows that can stand in for a head, and for a tail


@dataclass(frozen=True)
class Batch:
    relation: int
    ends: Tensor  # (2, chunks, size): heads and tails
    negatives: Tensor  # (2, chunks, negatives): false heads and false tails, shared by a chunk


def groups(triples: Triples, device: str) -> list[Group]:
    found = []
    for relation, (name, (heads, tails)) in enumerate(RELATIONS.items()):
        for kind in tails:
            links, span = triples.links[name], triples.span(kind)
            if len(tails) > 1:
                links = links[:, (span.start <= links[1]) & (links[1] < span.stop)]
            if links.size:
                found.append(Group(relation, torch.from_numpy(links).to(device), (triples.span(*heads), span)))
    return found


def repeated(found: list[Group], triples: Triples) -> list[Group]:
    """An epoch's groups. Citations between loaded papers say most about them, but in a graph of one topic
    they are few among the links to works that are only cited, so they are repeated to about 40% of an epoch."""
    papers = triples.span("paper")
    inside = [group for group in found if group.spans == (papers, papers)]
    times = min(round(0.6 * triples.size / inside[0].links.shape[1]), MOST_REPEATS) if inside else 1
    return found + inside * (times - 1)


def whole_chunks(size: int) -> int:
    """The largest valid batch size up to `size`: at most SHARED_BY, or a multiple of it."""
    return size // SHARED_BY * SHARED_BY or size


def draw(group: Group, rows: Tensor, negatives: int, generator: torch.Generator) -> Batch:
    """The batch of these rows of a group. Their number is a valid batch size."""
    chunks = max(len(rows) // SHARED_BY, 1)
    false = [
        torch.randint(span.start, span.stop, (chunks, negatives), generator=generator, device=rows.device)
        for span in group.spans
    ]
    return Batch(group.relation, group.links[:, rows].long().view(2, chunks, -1), torch.stack(false))


def epoch(found: list[Group], size: int, generator: torch.Generator) -> list[tuple[Group, Tensor]]:
    """The group and rows of each batch: every triple once, in random order."""
    device = generator.device
    size = whole_chunks(size)
    work = []
    for group in found:
        order = torch.randperm(group.links.shape[1], generator=generator, device=device, dtype=torch.int32)
        *whole, rest = order.split(size)
        even = len(rest) // SHARED_BY * SHARED_BY
        work += [(group, rows) for rows in (*whole, rest[:even], rest[even:]) if len(rows)]
    return [work[position] for position in torch.randperm(len(work), generator=generator, device=device).tolist()]


def generator(seed: int, epoch: int, device: str) -> torch.Generator:
    """One for each epoch, so that a resumed run draws what an unbroken one would."""
    return torch.Generator(device).manual_seed((seed * 1_000_003 + epoch) % (1 << 63))
