"""One training step, which reads and writes only the rows of its batch.

The loss is PyKEEN's cross entropy over the positive and the negatives, for tails and for heads. Its
gradient is written out, which spares the copies that autograd would keep.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from medgraph.embed.interactions import Interaction

_EPSILON = 1e-10

BatchIds = tuple[Tensor, Tensor, Tensor]  # a batch's relation, positives and negatives
_TABLES = ("relations", "nodes", "nodes")  # that each of those refers to


@dataclass(frozen=True)
class SparseAdagrad:
    """Row-wise Adagrad. `backward` does not touch the tables, so it can run beside other steps."""

    interaction: Interaction
    state: dict[str, Tensor]
    rate: float

    def step(self, ids: BatchIds) -> None:
        self.update(self.backward(self.gather(ids)))

    def gather(self, ids: BatchIds) -> tuple[BatchIds, list[Tensor]]:
        tables = (self.state[name] for name in _TABLES)
        return ids, [table.index_select(0, rows.flatten()) for table, rows in zip(tables, ids, strict=True)]

    def backward(self, gathered: tuple[BatchIds, list[Tensor]]) -> list[tuple[Tensor, Tensor, Tensor]]:
        """For each of _TABLES: rows, their gradients, and the mean square of each gradient."""
        ids, vectors = gathered
        relation, positives, negatives = (table.view(*rows.shape, -1) for rows, table in zip(ids, vectors, strict=True))
        is_positive = ids[1][..., None] == ids[2][:, :, None]
        grad_pos, grad_neg, grad_relation = gradients(self.interaction, positives, relation[0], negatives, is_positive)
        grad_pos.add_(positives, alpha=self.interaction.decay)
        flat = [gradient.view(-1, positives.shape[-1]) for gradient in (grad_relation, grad_pos, grad_neg)]
        return [(rows.flatten(), gradient, mean_squares(gradient)) for rows, gradient in zip(ids, flat, strict=True)]

    def update(self, updates: list[tuple[Tensor, Tensor, Tensor]]) -> None:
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


def logits(
    interaction: Interaction, queries: Tensor, positives: Tensor, negatives: Tensor, is_positive: Tensor
) -> Tensor:
    """The scaled scores, (2, chunks, size, 1 + negatives), the positive first. A query's norm is left out."""
    pos_score, neg_score = torch.linalg.vecdot(queries, positives), queries @ negatives.mT
    if interaction.by_distance:
        pos_score = pos_score - torch.linalg.vector_norm(positives, dim=-1).square() / 2
        neg_score = neg_score - negatives.square().sum(-1)[:, :, None] / 2
    scores = torch.cat([pos_score[..., None], neg_score.masked_fill(is_positive, -torch.inf)], -1)
    return scores * interaction.logit_scale


def queries_of(interaction: Interaction, positives: Tensor, relation: Tensor) -> Tensor:
    """The queries for predicting heads and for predicting tails, in the shape of `positives`."""
    heads, tails = positives
    return torch.stack([interaction.apply(tails, relation, inverse=True), interaction.apply(heads, relation)])


def gradients(
    interaction: Interaction, positives: Tensor, relation: Tensor, negatives: Tensor, is_positive: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of the summed loss, divided by `logit_scale`.

    Args:
        interaction: The model.
        positives: Heads and tails, (2, chunks, size, dimension).
        relation: (dimension,).
        negatives: Negative heads and tails, (2, chunks, negatives, dimension).
        is_positive: Where a negative is the positive itself, (2, chunks, size, negatives).

    Returns:
        Those with respect to `positives`, `negatives` and `relation`.
    """
    queries = queries_of(interaction, positives, relation)
    probabilities = logits(interaction, queries, positives, negatives, is_positive).softmax(-1)
    grad_pos_score, grad_neg_score = probabilities[..., :1] - 1, probabilities[..., 1:]
    grad_queries = (grad_neg_score @ negatives).addcmul_(grad_pos_score, positives)
    grad_neg = grad_neg_score.mT @ queries
    if interaction.by_distance:
        grad_neg.addcmul_(grad_neg_score.sum(2)[..., None], negatives, value=-1)
        queries -= positives
    grad_pos = queries.mul_(grad_pos_score)
    if interaction.operator == "sum":
        grad_pos[0] += grad_queries[1]
        grad_pos[1] += grad_queries[0]
        to_heads, to_tails = grad_queries.sum((1, 2))
        return grad_pos, grad_neg, to_tails - to_heads
    apply, (heads, tails) = interaction.apply, positives
    grad_pos[0] += apply(grad_queries[1], relation, inverse=True)
    grad_pos[1] += apply(grad_queries[0], relation)
    grad_relation = apply(grad_queries[1], heads, inverse=True) + apply(tails, grad_queries[0], inverse=True)
    return grad_pos, grad_neg, grad_relation.sum((0, 1))
