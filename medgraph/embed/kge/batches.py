"""Training batches: one relation and one pair of node types each, with negatives of those types."""

from dataclasses import dataclass

import torch
from torch import Tensor

from medgraph.common.triples import Triples
from medgraph.schema import RELATIONS

CHUNK_SIZE = 1024  # triples that share one draw of negatives, at most
MAX_REPEATS = 8


@dataclass(frozen=True)
class Group:
    relation: int
    links: Tensor  # (2, count)
    spans: tuple[slice, slice]  # the rows that negative heads and tails are drawn from


@dataclass(frozen=True)
class Batch:
    relation: int
    ends: Tensor  # (2, chunks, size): heads and tails
    negatives: Tensor  # (2, chunks, negatives): negative heads and tails, shared by a chunk


def groups(triples: Triples, device: str) -> list[Group]:
    found = []
    for relation in RELATIONS.values():
        for tail in relation.tails:
            links, span = triples.links[relation.name], triples.span(tail.name)
            if len(relation.tails) > 1:
                links = links[:, (span.start <= links[1]) & (links[1] < span.stop)]
            if links.size:
                spans = triples.span(relation.head.name), span
                found.append(Group(relation.number, torch.from_numpy(links).to(device), spans))
    return found


def oversampled(found: list[Group], triples: Triples) -> list[Group]:
    """Oversample citations between loaded papers, to about 40% of an epoch.

    They say most about the papers, but in a graph of one topic most citations are of works that are not loaded.
    """
    papers = triples.span("paper")
    inside = [group for group in found if group.spans == (papers, papers)]
    times = min(round(0.6 * triples.size / inside[0].links.shape[1]), MAX_REPEATS) if inside else 1
    return found + inside * (times - 1)


def round_to_chunks(size: int) -> int:
    """The largest valid batch size up to `size`: at most CHUNK_SIZE, or a multiple of it."""
    return size // CHUNK_SIZE * CHUNK_SIZE or size


def draw(group: Group, rows: Tensor, negatives: int, generator: torch.Generator) -> Batch:
    """The batch of these rows of a group, with uniform negatives. Their number is a valid batch size."""
    chunks = max(len(rows) // CHUNK_SIZE, 1)
    corrupted = [
        torch.randint(span.start, span.stop, (chunks, negatives), generator=generator, device=rows.device)
        for span in group.spans
    ]
    return Batch(group.relation, group.links[:, rows].long().view(2, chunks, -1), torch.stack(corrupted))


def epoch(found: list[Group], size: int, generator: torch.Generator) -> list[tuple[Group, Tensor]]:
    """The group and rows of each batch: every triple once, in random order."""
    device = generator.device
    size = round_to_chunks(size)
    work = []
    for group in found:
        order = torch.randperm(group.links.shape[1], generator=generator, device=device, dtype=torch.int32)
        *full, rest = order.split(size)
        even = len(rest) // CHUNK_SIZE * CHUNK_SIZE
        work += [(group, rows) for rows in (*full, rest[:even], rest[even:]) if len(rows)]
    return [work[position] for position in torch.randperm(len(work), generator=generator, device=device).tolist()]


def generator(seed: int, epoch: int, device: str) -> torch.Generator:
    """A generator seeded for one epoch, so that a resumed run draws what an unbroken one would."""
    return torch.Generator(device).manual_seed((seed * 1_000_003 + epoch) % (1 << 63))
