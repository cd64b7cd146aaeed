"""PyKEEN's interaction functions, in a form that scores shared negatives in one matrix product.

Each applies a relation to a head to get a query, and compares queries with tails by dot product or squared distance.
The same code serves numpy arrays and torch tensors. A complex vector has its real parts, then its imaginary parts.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from medgraph.common.arrays import Floats

Array = Any  # numpy.ndarray or torch.Tensor


@dataclass(frozen=True)
class Interaction:
    name: str
    operator: str  # of a relation: "sum", "real" or "complex"
    by_distance: bool
    logit_scale: float = 10  # multiplies scores in the softmax; suits vectors that start at length 1
    learning_rate: float = 0.01
    relation_rate: float = 1  # as a share of the learning rate
    decay: float = 0.05  # weight decay on the nodes of each triple

    def apply(self, x: Array, relation: Array, inverse: bool = False) -> Array:
        """Apply a relation to heads, or its inverse to tails. `x` is (..., dimension)."""
        if self.operator == "sum":
            return x - relation if inverse else x + relation
        if self.operator == "real":
            return x * relation
        half = x.shape[-1] // 2
        a, b, c, d = x[..., :half], x[..., half:], relation[..., :half], relation[..., half:]
        parts = (a * c + b * d, b * c - a * d) if inverse else (a * c - b * d, b * c + a * d)
        if isinstance(x, np.ndarray):
            return np.concatenate(parts, -1)
        import torch

        return torch.cat(parts, -1)

    def scores(self, heads: Array, relation: Array, tails: Array) -> Array:
        """(heads, tails): PyKEEN's score of every pair."""
        queries = self.apply(heads, relation)
        products = queries @ tails.T
        if not self.by_distance:
            return products
        squares = (tails[:, None, :] @ tails[:, :, None])[:, 0, 0]
        distances = (squares - 2 * products + (queries * queries).sum(-1)[:, None]).clip(0)
        # PyKEEN's RotatE takes the root. Training uses its square, which ranks the same.
        return -(distances**0.5) if self.name == "RotatE" else -distances

    def identity(self, relations: int, dimension: int) -> Floats:
        """Identity relations, (relations, dimension), so that training starts from the similarity of the texts."""
        table = np.zeros((relations, dimension), np.float32)
        table[:, : {"sum": 0, "real": dimension, "complex": dimension // 2}[self.operator]] = 1
        return table

    def to_pykeen(self) -> Any:
        """The PyKEEN module whose scores these are."""
        from pykeen.nn.modules import interaction_resolver

        return interaction_resolver.make(self.name, {"p": 2, "power_norm": True} if self.name == "TransE" else {})


INTERACTIONS = {
    interaction.name: interaction
    for interaction in (
        Interaction("TransE", "sum", by_distance=True, relation_rate=3),
        Interaction("RotatE", "complex", by_distance=True, relation_rate=10, decay=0.1),
        Interaction("DistMult", "real", by_distance=False, relation_rate=10, decay=0.1),
        Interaction("ComplEx", "complex", by_distance=False, relation_rate=10, decay=0.1),
    )
}


def interaction_of(model: str) -> Interaction:
    """GCN and GAT score their output vectors as TransE does."""
    return INTERACTIONS.get(model, INTERACTIONS["TransE"])
