"""GCN (Kipf and Welling 2017) and GAT (Veličković et al. 2018) from PyG, as encoders for link prediction.

Two layers add a residual to a node's text vector, and the decoder is TransE. The graph is undirected, and edges have no
types.
"""

import math
import warnings

import numpy as np
import torch
from torch import Tensor

from medgraph.common.arrays import Floats
from medgraph.common.triples import TYPES, Triples
from medgraph.embed.gnn.sampler import Block, NeighbourSampler
from medgraph.embed.interactions import interaction_of
from medgraph.embed.kge import batches, step
from medgraph.embed.settings import Settings
from medgraph.progress import progress
from medgraph.schema import RELATION_ROWS

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)  # PyG's use of torch.jit.script
    from torch_geometric.nn import GATConv, GCNConv

__all__ = ["GATConv", "GCNConv", "Model"]

HIDDEN = 128
FANOUTS = (10, 3)  # neighbours drawn at the first hop and at the second


class Network(torch.nn.Module):
    def __init__(self, model: str, dimension: int) -> None:
        super().__init__()
        self.lin_in = torch.nn.Linear(dimension, HIDDEN)
        self.lin_attr = torch.nn.Linear(len(TYPES) + 2, HIDDEN)  # a node's type, log degree and year
        self.layers = torch.nn.ModuleList(
            GCNConv(HIDDEN, HIDDEN, normalize=False, add_self_loops=False)
            if model == "GCN"
            else GATConv(HIDDEN, HIDDEN // 4, heads=4, add_self_loops=False)
            for _ in FANOUTS
        )
        self.lin_out = torch.nn.Linear(HIDDEN, dimension)
        torch.nn.init.zeros_(self.lin_out.weight)  # training starts from the similarity of the texts
        torch.nn.init.zeros_(self.lin_out.bias)
        self.relations = torch.nn.Parameter(torch.zeros(RELATION_ROWS, dimension))

    def forward(self, x: Tensor, node_attr: Tensor, blocks: list[Block]) -> Tensor:
        hidden = self.lin_in(x) * math.sqrt(x.shape[1]) / 4 + self.lin_attr(node_attr)
        for layer, block in zip(self.layers, blocks, strict=True):
            roots = hidden[: block.outputs]
            if isinstance(layer, GCNConv):
                messages = layer(hidden, block.edge_index, block.weights)[: block.outputs]
                # GCN's sum grows with the root of the degree, which would let a year or "Humans" swamp the rest.
                messages = torch.nn.functional.layer_norm(messages, (HIDDEN,)) / 2
            else:
                messages = layer((hidden, roots), block.edge_index)
            hidden = roots + torch.nn.functional.elu(messages)
        output: Tensor = x[: len(hidden)] + self.lin_out(hidden) / math.sqrt(HIDDEN)
        return output


class Model:
    """A network with the graph and the features that it runs on."""

    def __init__(self, triples: Triples, text: Floats, settings: Settings, device: str) -> None:
        with torch.random.fork_rng([]):
            torch.manual_seed(settings.seed)
            self.network = Network(settings.model, text.shape[1]).to(device)
        self.sampler = NeighbourSampler(triples, device)
        self._text = torch.from_numpy(text).to(device)
        self._type_ends = torch.tensor([triples.span(name).stop for name in TYPES], device=device)
        years = np.zeros(triples.nodes, np.float32)
        years[triples.span("paper")] = triples.years
        years[triples.span("year")] = [int(year) for year in triples.keys[triples.span("year")].to_pylist()]
        if (dated := years > 0).any():
            years[dated] = 2 * (years[dated] - years[dated].mean()) / max(years[dated].std(), 1)
        self._years = torch.from_numpy(years).to(device)
        self._interaction = interaction_of(settings.model)

    def features(self, nodes: Tensor) -> tuple[Tensor, Tensor]:
        x = self._text[nodes.clamp(max=len(self._text) - 1)].mul_((nodes < len(self._text))[:, None])
        types = torch.nn.functional.one_hot(torch.bucketize(nodes, self._type_ends, right=True), len(TYPES))
        degrees = self.sampler.degrees[nodes, None].float().log1p() / 2
        return x, torch.cat([types, degrees, self._years[nodes, None]], 1)

    def vectors(
        self,
        nodes: Tensor,
        fanouts: tuple[int, ...],
        generator: torch.Generator,
        held_out: Tensor | None = None,
    ) -> Tensor:
        needed, blocks = self.sampler.sample(nodes, fanouts, generator, held_out)
        vectors: Tensor = self.network(*self.features(needed), blocks)
        return vectors

    def loss(self, batch: batches.Batch, positives: Tensor, negatives: Tensor) -> Tensor:
        queries = step.queries_of(self._interaction, positives, self.network.relations[batch.relation])
        same = batch.ends[..., None] == batch.negatives[:, :, None]
        return -step.logits(self._interaction, queries, positives, negatives, same).log_softmax(-1)[..., 0].mean()

    def batch_loss(self, batch: batches.Batch, generator: torch.Generator) -> Tensor:
        nodes, places = torch.cat([batch.ends, batch.negatives], -1).unique(return_inverse=True)
        vectors = self.vectors(nodes, FANOUTS, generator, batch.ends.flatten(1))
        gathered = vectors.index_select(0, places.flatten()).view(*places.shape, -1)
        return self.loss(batch, *gathered.split([batch.ends.shape[-1], batch.negatives.shape[-1]], 2))

    @torch.no_grad()
    def infer(self, table: Floats, generator: torch.Generator) -> None:
        """Write every node's vector to `table`, sampling three times as many neighbours as in training."""
        with progress("Computing vectors", len(table), "nodes") as advance:
            for nodes in torch.arange(len(table), device=generator.device).split(1024):
                vectors = self.vectors(nodes, tuple(3 * fanout for fanout in FANOUTS), generator)
                table[int(nodes[0]) : int(nodes[-1]) + 1] = vectors.cpu().numpy()
                advance(len(nodes))
