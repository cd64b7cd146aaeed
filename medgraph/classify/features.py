"""Vectorisers. Their rows have a norm of about 1, so that a dot product is a similarity."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np
from scipy import sparse

from medgraph.classify.serialization import Stored
from medgraph.common.arrays import Floats

Block = Any  # (documents, features), dense or CSR

MAX_FEATURES = 500_000
LANDMARKS = 1024


@dataclass(frozen=True)
class Tfidf(Stored):
    """TF-IDF over lists of words, authors or anything else."""

    keys: list[str]
    weights: Floats  # one more than the keys: the last is for all others

    @classmethod
    def fit(cls, lists: Sequence[Sequence[str]], min_df: int = 1) -> "Tfidf":
        seen = Counter(chain.from_iterable(map(dict.fromkeys, lists))).most_common(MAX_FEATURES)
        kept = {key: count for key, count in seen if count >= min_df}
        return cls(list(kept), idf(np.array([*kept.values(), 1]), len(lists)))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {key: column for column, key in enumerate(self.keys)}

    def counts(self, lists: Sequence[Sequence[str]], weights: Iterable[Floats] | None = None) -> sparse.csr_array:
        columns = np.fromiter(map(self._columns.get, chain.from_iterable(lists), repeat(-1)), np.int32)
        rows, known = np.repeat(np.arange(len(lists), dtype=np.int32), [*map(len, lists)]), columns >= 0
        values = np.ones(len(columns), np.float32) if weights is None else np.concatenate(list(weights))
        return sparse.csr_array((values[known], (rows[known], columns[known])), (len(lists), len(self.keys)))

    def __call__(self, lists: Sequence[Sequence[str]]) -> sparse.csr_array:
        counts = self.counts(lists)
        # Unknown keys count towards the length, or a document with one known key would be all about it.
        unknown = (np.array([*map(len, lists)]) - counts.sum(1)) * (np.log(2) * self.weights[-1]) ** 2
        return normalize_rows(counts.log1p() * self.weights[:-1], unknown)


@dataclass(frozen=True)
class TfidfWeights(Stored):
    """TF-IDF over a matrix of counts."""

    weights: Floats

    @classmethod
    def fit(cls, counts: sparse.csr_array) -> "TfidfWeights":
        return cls(idf(np.bincount(counts.indices, minlength=counts.shape[1]), counts.shape[0]))

    def __call__(self, counts: sparse.csr_array) -> sparse.csr_array:
        return normalize_rows(counts * self.weights)


@dataclass(frozen=True)
class Nystroem(Stored):
    """The Nyström approximation of an RBF kernel (Williams and Seeger 2001)."""

    points: Floats
    spread: Floats  # of each column
    whitening: Floats

    @classmethod
    def fit(cls, vectors: Floats, by_column: bool = False) -> "Nystroem":
        points = _sample(vectors)
        variances = points.var(0) + 1e-9
        spread = np.sqrt(2 * len(variances) * (variances + 0.01 if by_column else variances.mean(keepdims=True)))
        return cls(points, spread, _whitening(_rbf_kernel(points, points, spread)))

    def __call__(self, vectors: Floats) -> Floats:
        return _rbf_kernel(vectors, self.points, self.spread) @ self.whitening


@dataclass(frozen=True)
class PolynomialNystroem(Stored):
    """The Nyström approximation of a quadratic kernel on TF-IDF, which has a feature for each pair of terms."""

    weighting: TfidfWeights
    points: sparse.csr_array  # (features, landmarks)
    whitening: Floats

    @classmethod
    def fit(cls, counts: sparse.csr_array) -> "PolynomialNystroem":
        weighting = TfidfWeights.fit(counts)
        points = weighting(_sample(counts))
        return cls(weighting, points.T.tocsr(), _whitening((points @ points.T).toarray() ** 2))

    def __call__(self, counts: sparse.csr_array) -> Floats:
        return np.asarray((self.weighting(counts) @ self.points).toarray() ** 2 @ self.whitening)


def _sample(block: Block) -> Block:
    return block[np.random.default_rng(0).permutation(block.shape[0])[:LANDMARKS]]


def _whitening(kernel: Floats) -> Floats:
    values, axes = np.linalg.eigh(kernel)
    return np.asarray(axes[:, values > 1e-3] / np.sqrt(values[values > 1e-3]))


def _rbf_kernel(vectors: Floats, points: Floats, spread: Floats) -> Floats:
    a, b = (vectors - points.mean(0)) / spread, (points - points.mean(0)) / spread
    return np.asarray(np.exp(1.5 * (2 * a @ b.T - (a * a).sum(1)[:, None] - (b * b).sum(1))), np.float32)


def idf(documents_with: Any, documents: int) -> Floats:
    return np.asarray(1 + np.log((1 + documents) / (1 + documents_with)), np.float32)


def normalize_rows(matrix: Block, more: Any = 0) -> sparse.csr_array:
    """L2-normalise the rows. `more` is added to each squared norm."""
    matrix = sparse.csr_array(matrix, dtype=np.float32)
    lengths = np.sqrt(np.maximum(matrix.power(2).sum(1) + more, 1e-12)).astype(np.float32)
    values = matrix.data / np.repeat(lengths, np.diff(matrix.indptr))
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
