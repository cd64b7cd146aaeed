"""Neighbour sampling in plain torch. PyG's own sampler needs extensions that pip often cannot install."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from medgraph.common.triples import Triples


@dataclass(frozen=True)
class Block:
    """The sampled edges of one layer. Its first `outputs` nodes are the targets."""

    edge_index: Tensor  # with a loop on each target
    weights: Tensor  # GCN's 1 / sqrt(degree x degree), scaled up where neighbours were left out
    outputs: int


class NeighbourSampler:
    def __init__(self, triples: Triples, device: str) -> None:
        links = np.concatenate(list(triples.links.values()), axis=1)
        sources = links.ravel()
        self.degrees = torch.from_numpy(np.bincount(sources, minlength=triples.nodes)).to(device)
        self._starts = self.degrees.cumsum(0) - self.degrees
        self._lists = torch.from_numpy(links[::-1].ravel()[np.argsort(sources, kind="stable")]).to(device)

    def sample(
        self,
        nodes: Tensor,
        fanouts: tuple[int, ...],
        generator: torch.Generator,
        held_out: Tensor | None = None,
    ) -> tuple[Tensor, list[Block]]:
        """Sample a neighbourhood, as GraphSAGE does.

        Args:
            nodes: The distinct seed nodes, (seeds,).
            fanouts: Neighbours to draw at each hop.
            generator: On the graph's device.
            held_out: Edges to leave out since they are to be predicted, (2, edges).

        Returns:
            The nodes whose features are needed, and a block for each layer in the order they run.
        """
        blocks = []
        for fanout in fanouts:
            degrees = self.degrees[nodes]
            taken = degrees.clamp(max=fanout)
            targets = torch.repeat_interleave(taken)
            nth = torch.arange(len(targets), device=nodes.device) - (taken.cumsum(0) - taken)[targets]
            # Evenly spaced from a random start: distinct, and each neighbour is as likely as any other.
            offsets = (torch.rand(len(nodes), generator=generator, device=nodes.device) * degrees).long()
            places = (offsets[targets] + nth * degrees[targets] // taken[targets]) % degrees[targets]
            sources = self._lists[self._starts[nodes][targets] + places].long()
            if held_out is not None:
                keep = ~torch.isin(self._pairs(sources, nodes[targets]), self._pairs(*held_out))
                sources, targets = sources[keep], targets[keep]
            scale = degrees[targets] / taken[targets]
            loops = torch.arange(len(nodes), device=nodes.device)
            sources, targets = torch.cat([nodes, sources]), torch.cat([loops, targets])
            weights = torch.cat([torch.ones_like(loops), scale])
            weights *= ((degrees[targets] + 1) * (self.degrees[sources] + 1)).float().rsqrt()
            nodes, local = _renumber(nodes, sources)
            blocks.append(Block(torch.stack([local, targets]), weights, len(loops)))
        return nodes, blocks[::-1]

    def _pairs(self, first: Tensor, second: Tensor) -> Tensor:
        return torch.minimum(first, second) * len(self.degrees) + torch.maximum(first, second)


def _renumber(nodes: Tensor, sources: Tensor) -> tuple[Tensor, Tensor]:
    """`nodes` followed by the other distinct sources, and each source's place there. `sources` start with `nodes`."""
    distinct, inverse = sources.unique(return_inverse=True)
    places = torch.full_like(distinct, -1)
    places[inverse[: len(nodes)]] = torch.arange(len(nodes), device=nodes.device)
    others = places < 0
    places[others] = torch.arange(len(nodes), len(distinct), device=nodes.device)
    return torch.cat([nodes, distinct[others]]), places[inverse]
