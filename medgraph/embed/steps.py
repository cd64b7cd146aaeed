"""One training step, which reads and writes only the rows of its batch.

The loss is PyKEEN's cross entropy over the true node and the negatives, for tails and for heads. Its
gradient is written out, which spares the copies that autograd would keep.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from medgraph.embed.interactions import Interaction

_EPSILON = 1e-10

Ids = tuple[Tensor, Tensor, Tensor]  # a batch's relation, true ends and negatives
_TABLES = ("relations", "nodes", "nodes")  # that each of those refers to


@dataclass(frozen=True)
class Steps:
    """A step of row-wise Adagrad in three parts, of which the middle one does not touch the tables."""

    interaction: Interaction
    state: dict[str, Tensor]
    rate: float

    def take(self, ids: Ids) -> None:
        self.write(self.work(self.read(ids)))

    def read(self, ids: Ids) -> tuple[Ids, list[Tensor]]:
        tables = (self.state[name] for name in _TABLES)
        return ids, [table.index_select(0, rows.flatten()) for table, rows in zip(tables, ids, strict=True)]

    def work(self, taken: tuple[Ids, list[Tensor]]) -> list[tuple[Tensor, Tensor, Tensor]]:
        """For each of _TABLES: rows, their gradients, and the mean square of each gradient."""
        ids, vectors = taken
        relation, true, false = (own.view(*rows.shape, -1) for rows, own in zip(ids, vectors, strict=True))
        same = ids[1][..., None] == ids[2][:, :, None]
        for_true, for_false, for_relation = gradients(self.interaction, true, relation[0], false, same)
        for_true.add_(true, alpha=self.interaction.decay)
        flat = [gradient.view(-1, true.shape[-1]) for gradient in (for_relation, for_true, for_false)]
        return [(rows.flatten(), gradient, mean_squares(gradient)) for rows, gradient in zip(ids, flat, strict=True)]

    def write(self, updates: list[tuple[Tensor, Tensor, Tensor]]) -> None:
        rates = (self.rate * self.interaction.relation_rate, self.rate, self.rate)
        for name, rate, (rows, gradient, squares) in zip(_TABLES, rates, updates, strict=True):
            sums = self.state[f"{name}_squares"].index_add_(0, rows, squares).index_select(0, rows)
            self.state[name].index_add_(0, rows, gradient.mul_(sums.add_(_EPSILON).rsqrt_().mul_(-rate)[:, None]))
        if self.interaction.name == "RotatE":  # rotations have modulus 1; frozen ones stay bit for bit
            parts = self.state["relations"].unflatten(1, (2, -1))
            frozen = self.state["relations_squares"].isinf()[:, None, None]
            parts /= torch.where(frozen, 1, parts.square().sum(1, keepdim=True).sqrt())


def mean_squares(gradient: Tensor) -> Tensor:
    squares: Tensor = torch.linalg.vector_norm(gradient, dim=1).square_().div_(gradient.shape[1])
    return squares


def logits(interaction: Interaction, queries: Tensor, true: Tensor, false: Tensor, same: Tensor) -> Tensor:
    """(sides, chunks, size, 1 + negatives), the true node first. A query's own length cancels in the softmax."""
    first, rest = torch.linalg.vecdot(queries, true), queries @ false.mT
    if interaction.by_distance:
        first = first - torch.linalg.vector_norm(true, dim=-1).square() / 2
        rest = rest - false.square().sum(-1)[:, :, None] / 2
    return torch.cat([first[..., None], rest.masked_fill(same, -torch.inf)], -1) * interaction.sharpness


def queries_of(interaction: Interaction, true: Tensor, relation: Tensor) -> Tensor:
    """Where the tails put the heads, and where the heads put the tails."""
    return torch.stack([interaction.move(true[1], relation, backwards=True), interaction.move(true[0], relation)])


def gradients(
    interaction: Interaction, true: Tensor, relation: Tensor, false: Tensor, same: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Of the summed loss, divided by the sharpness, with respect to `true`, `false` and `relation`.

    true: (2, chunks, size, dimension), heads and tails. false: (2, chunks, negatives, dimension).
    same: (2, chunks, size, negatives), where a negative is the true node itself.
    """
    queries = queries_of(interaction, true, relation)
    chances = logits(interaction, queries, true, false, same).softmax(-1)
    missed, wrong = chances[..., :1] - 1, chances[..., 1:]
    for_queries = (wrong @ false).addcmul_(missed, true)
    for_false = wrong.mT @ queries
    if interaction.by_distance:
        for_false.addcmul_(wrong.sum(2)[..., None], false, value=-1)
        queries -= true
    for_true = queries.mul_(missed)
    if interaction.algebra == "sum":
        for_true[0] += for_queries[1]
        for_true[1] += for_queries[0]
        backwards, forwards = for_queries.sum((1, 2))
        return for_true, for_false, forwards - backwards
    move = interaction.move
    for_true[0] += move(for_queries[1], relation, backwards=True)
    for_true[1] += move(for_queries[0], relation)
    for_relation = move(for_queries[1], true[0], backwards=True) + move(true[1], for_queries[0], backwards=True)
    return for_true, for_false, for_relation.sum((0, 1))
