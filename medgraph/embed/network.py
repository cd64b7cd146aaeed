"""GCN (Kipf and Welling 2017) and GAT (Veličković et al. 2018) from PyG, trained on sampled neighbourhoods.

The network adds what it gathers over two hops to a node's text vector, and links are scored from the
sums as TransE scores them. Links count in both directions, whatever their relation.
"""

import math
import warnings
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from medgraph.arrays import Floats
from medgraph.embed import batches, steps
from medgraph.embed.checkpoint import Checkpoint
from medgraph.embed.interactions import interaction_of
from medgraph.embed.settings import Settings
from medgraph.progress import progress
from medgraph.triples import RELATIONS, TYPES, Triples

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)  # PyG's use of torch.jit.script
    from torch_geometric.nn import GATConv, GCNConv

__all__ = ["GATConv", "GCNConv", "train"]

HIDDEN = 128
FANOUTS = (10, 3)  # neighbours drawn at the first hop and at the second
LEARNING_RATE = 0.004
STEPS_AN_EPOCH = 60  # a network's weights are shared, so it need not see every link


@dataclass(frozen=True)
class Block:
    """One layer's input. Its first `outputs` nodes are the layer's targets."""

    edge_index: Tensor  # with a loop on each target
    weights: Tensor  # GCN's 1 / sqrt(degree x degree), scaled up where neighbours were left out
    outputs: int


class Neighbours:
    """Adjacency lists in plain torch; PyG's own sampler needs extensions that pip often cannot install."""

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
        unseen: Tensor | None = None,
    ) -> tuple[Tensor, list[Block]]:
        """The nodes whose features are needed, and the layers in the order they run.

        `nodes` are distinct. The links in `unseen`, (2, count), are left out: they are to be predicted.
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
            if unseen is not None:
                keep = ~torch.isin(self._pairs(sources, nodes[targets]), self._pairs(*unseen))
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


class Network(torch.nn.Module):
    def __init__(self, model: str, dimension: int) -> None:
        super().__init__()
        self.narrow = torch.nn.Linear(dimension, HIDDEN)
        self.facts = torch.nn.Linear(len(TYPES) + 2, HIDDEN)  # a node's type, log degree and year
        self.layers = torch.nn.ModuleList(
            GCNConv(HIDDEN, HIDDEN, normalize=False, add_self_loops=False)
            if model == "GCN"
            else GATConv(HIDDEN, HIDDEN // 4, heads=4, add_self_loops=False)
            for _ in FANOUTS
        )
        self.widen = torch.nn.Linear(HIDDEN, dimension)
        torch.nn.init.zeros_(self.widen.weight)  # training starts from the similarity of the texts
        torch.nn.init.zeros_(self.widen.bias)
        self.relations = torch.nn.Parameter(torch.zeros(len(RELATIONS), dimension))

    def forward(self, x: Tensor, facts: Tensor, blocks: list[Block]) -> Tensor:
        hidden = self.narrow(x) * math.sqrt(x.shape[1]) / 4 + self.facts(facts)
        for layer, block in zip(self.layers, blocks, strict=True):
            own = hidden[: block.outputs]
            if isinstance(layer, GCNConv):
                gathered = layer(hidden, block.edge_index, block.weights)[: block.outputs]
                # GCN's sum grows with the root of the degree, which would let a year or "Humans" swamp the rest.
                gathered = torch.nn.functional.layer_norm(gathered, (HIDDEN,)) / 2
            else:
                gathered = layer((hidden, own), block.edge_index)
            hidden = own + torch.nn.functional.elu(gathered)
        output: Tensor = x[: len(hidden)] + self.widen(hidden) / math.sqrt(HIDDEN)
        return output


class Model:
    """A network with the graph and the features that it runs on."""

    def __init__(self, triples: Triples, text: Floats, settings: Settings, device: str) -> None:
        with torch.random.fork_rng([]):
            torch.manual_seed(settings.seed)
            self.network = Network(settings.model, text.shape[1]).to(device)
        self.neighbours = Neighbours(triples, device)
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
        degrees = self.neighbours.degrees[nodes, None].float().log1p() / 2
        return x, torch.cat([types, degrees, self._years[nodes, None]], 1)

    def vectors(
        self,
        nodes: Tensor,
        fanouts: tuple[int, ...],
        generator: torch.Generator,
        unseen: Tensor | None = None,
    ) -> Tensor:
        needed, blocks = self.neighbours.sample(nodes, fanouts, generator, unseen)
        vectors: Tensor = self.network(*self.features(needed), blocks)
        return vectors

    def loss(self, batch: batches.Batch, true: Tensor, false: Tensor) -> Tensor:
        queries = steps.queries_of(self._interaction, true, self.network.relations[batch.relation])
        same = batch.ends[..., None] == batch.negatives[:, :, None]
        return -steps.logits(self._interaction, queries, true, false, same).log_softmax(-1)[..., 0].mean()

    def batch_loss(self, batch: batches.Batch, generator: torch.Generator) -> Tensor:
        nodes, places = torch.cat([batch.ends, batch.negatives], -1).unique(return_inverse=True)
        vectors = self.vectors(nodes, FANOUTS, generator, batch.ends.flatten(1))
        gathered = vectors.index_select(0, places.flatten()).view(*places.shape, -1)
        return self.loss(batch, *gathered.split([batch.ends.shape[-1], batch.negatives.shape[-1]], 2))

    @torch.no_grad()
    def fill(self, table: Floats, generator: torch.Generator) -> None:
        """Every node's vector, from three times the neighbours that training draws."""
        with progress("Computing vectors", len(table), "nodes") as advance:
            for nodes in torch.arange(len(table), device=generator.device).split(1024):
                vectors = self.vectors(nodes, tuple(3 * fanout for fanout in FANOUTS), generator)
                table[int(nodes[0]) : int(nodes[-1]) + 1] = vectors.cpu().numpy()
                advance(len(nodes))


def train(
    triples: Triples,
    nodes: Floats,
    relations: Floats,
    settings: Settings,
    device: str,
    checkpoint: Checkpoint | None = None,
) -> None:
    """Replace `nodes`, whose first rows are the text vectors, by the network's output, and fill `relations`."""
    model = Model(triples, nodes[: triples.with_text].copy(), settings, device)
    optimiser = torch.optim.Adam(model.network.parameters(), settings.learning_rate or LEARNING_RATE)
    state = dict(model.network.state_dict())
    for name, parameter in model.network.named_parameters():
        moments = {"exp_avg": torch.zeros_like(parameter), "exp_avg_sq": torch.zeros_like(parameter)}
        optimiser.state[parameter] = moments | {"step": torch.tensor(0.0)}
        state |= {f"{name}.{key}": value for key, value in optimiser.state[parameter].items()}
    done = checkpoint.restore(state) if checkpoint else 0

    groups = batches.repeated(batches.groups(triples, device), triples)
    # By the root of their size, so that small relations are learned too.
    shares = torch.tensor([group.links.shape[1] for group in groups], device=device).sqrt()
    size = batches.whole_chunks(settings.batch_size or (512 if device == "cpu" else 4096))
    with progress(f"Training {settings.model}", STEPS_AN_EPOCH * settings.epochs, "batches") as advance:
        advance(STEPS_AN_EPOCH * done)
        for epoch in range(done, settings.epochs if groups else 0):
            generator = batches.generator(settings.seed, epoch, device)
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * (1 - epoch / settings.epochs)
            for chosen in torch.multinomial(shares, STEPS_AN_EPOCH, True, generator=generator).tolist():
                count = groups[chosen].links.shape[1]
                # A small part of a relation at a time, since a batch's links are left out of its neighbourhoods.
                drawn = batches.whole_chunks(min(size, count // 8 + 1))
                rows = torch.randint(count, (drawn,), generator=generator, device=device)
                optimiser.zero_grad()
                model.batch_loss(
                    batches.draw(groups[chosen], rows, settings.negatives, generator), generator
                ).backward()
                optimiser.step()
                advance(1)
            if checkpoint:
                checkpoint.offer(state, epoch + 1)
    model.fill(nodes, batches.generator(settings.seed, settings.epochs, device))
    relations[:] = model.network.relations.detach().cpu().numpy()
