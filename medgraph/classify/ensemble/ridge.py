"""Ridge regression over weighted blocks of features, with the weights chosen by leave-one-out error."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse
from scipy.linalg import lapack

from medgraph.classify.corpus import FOLDS
from medgraph.classify.features import Block
from medgraph.common.arrays import Floats, Ints

SAMPLE = 1500  # documents that the weights are chosen on; the cost grows with its cube
GRAM_UP_TO = 5000  # documents; past this, memory and time grow only with their number
_PENALTY = 0.3  # at the start, as a share of the blocks' weights


def gram(block: Block) -> Floats:
    """The Gram matrix, (rows, rows)."""
    if not sparse.issparse(block):
        return np.asarray(block @ block.T)
    frequent = np.bincount(block.indices, minlength=block.shape[1]) > block.shape[0] / 25
    dense, rare = block[:, frequent].toarray(), block[:, ~frequent]
    return np.asarray(dense @ dense.T + (rare @ rare.T).toarray())


def error(kernel: Floats, targets: Floats) -> float:
    """The leave-one-out error of one block."""
    return float(np.square(_leave_one_out(kernel / _PENALTY, targets - targets.mean(0))[2]).sum())


def kernel_weights(kernels: Sequence[Floats], priors: Sequence[float], targets: Floats) -> Floats:
    """Multiple kernel learning: each block's weight at a penalty of 1, by leave-one-out error, shrunk to the priors."""
    stack = np.stack(kernels).reshape(len(kernels), -1)
    start = np.log(np.array(priors) / sum(priors) / _PENALTY)
    examples = min(np.minimum(targets.sum(0), (1 - targets).sum(0)).sum(), len(targets))
    centred = targets - targets.mean(0)

    def loss(logs: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights = np.exp(logs).astype(np.float32)
        inverse, dual, residuals = _leave_one_out((weights @ stack).reshape(len(targets), -1), centred)
        squares, diagonal = np.square(residuals).sum(1), inverse.diagonal()
        slope = (inverse * (squares / diagonal)) @ inverse - inverse @ (residuals / diagonal[:, None]) @ dual.T
        total = float(squares.sum()) + 1e-9
        gradient = 2 * examples / total * weights * (stack @ slope.ravel()) + logs - start
        return examples * np.log(total) + np.square(logs - start).sum() / 2, gradient

    bounds = [(log - 5, log + 2) for log in start]
    found = optimize.minimize(loss, start, jac=True, bounds=bounds, options={"maxfun": 12, "ftol": 1e-4})
    return np.asarray(np.exp(found.x), np.float32)


def _leave_one_out(kernel: Floats, targets: Floats) -> tuple[Floats, Floats, Floats]:
    """The inverse of the regularised kernel, the dual coefficients, and the leave-one-out residuals."""
    factor, _ = lapack.spotrf((kernel + np.eye(len(kernel), dtype=np.float32)).T, overwrite_a=True)
    upper, _ = lapack.spotri(factor, overwrite_c=True)
    inverse = upper + np.triu(upper, 1).T
    dual = inverse @ targets
    return inverse, dual, dual / inverse.diagonal()[:, None]


def fit(blocks: Sequence[Block], weights: Floats, targets: Floats, folds: Ints) -> tuple[list[Floats], Floats]:
    """Each block's coefficients, and the out-of-fold scores.

    All folds and labels are solved together, by conjugate gradients.
    """
    count, labels = targets.shape
    pairs = list(zip(weights, blocks, strict=True))
    kernel = sum(weight * gram(block) for weight, block in pairs) if count <= GRAM_UP_TO else None

    def product(dual: Floats) -> Floats:
        return np.asarray(sum(w * (x @ (x.T @ dual)) for w, x in pairs) if kernel is None else kernel @ dual)

    seen = np.repeat(folds[:, None] != np.arange(FOLDS + 1), labels, axis=1)  # the last "fold" leaves nothing out
    residual = np.tile(targets - targets.mean(0), FOLDS + 1) * seen
    dual, direction, size = np.zeros_like(residual), residual.copy(), np.square(residual).sum(0) + 1e-20
    goal = 1e-5 * size + 1e-12
    for _ in range(300):
        if (size < goal).all():
            break
        applied = product(direction) * seen + direction
        step = size / ((direction * applied).sum(0) + 1e-20)
        dual += step * direction
        residual -= step * applied
        size, before = np.square(residual).sum(0) + 1e-20, size
        direction = residual + size / before * direction
    held_out = product(dual).reshape(count, FOLDS + 1, labels)[np.arange(count), folds]
    return [weight * (block.T @ dual[:, -labels:]) for weight, block in pairs], held_out
