"""Stacking with calibration: a logistic regression from learners' held-out scores to probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, special

from medgraph.classify.corpus import Task
from medgraph.classify.serialization import Stored
from medgraph.common.arrays import Floats

_SLOPE_DEVIATION = 0.15  # of the logarithm of a label's own slope


@dataclass(frozen=True)
class Calibrator(Stored):
    task: Task
    weights: Floats  # (learners, labels)
    bias: Floats

    @classmethod
    def fit(cls, task: Task, scores: Sequence[Floats], targets: Floats) -> "Calibrator":
        """Fit with non-negative weights, and an L2 penalty towards equal ones.

        Args:
            task: Decides between a softmax and a sigmoid for each label.
            scores: For each learner, its held-out scores, (documents, labels).
            targets: (documents, labels), of 0 and 1.
        """
        raw = np.stack(scores).astype(np.float64)
        means = raw.mean(1)
        deviations = np.maximum((raw - means[:, None]).std((1, 2)), 0.02)
        standard = (raw - means[:, None]) / deviations[:, None, None]
        learners, labels = means.shape
        rates = (targets.sum(0) + 0.5) / (len(targets) + 1)
        start = np.concatenate([np.full(learners, 1.5 / learners), np.zeros(labels)])
        start = np.append(start, np.log(rates) if task.softmax else special.logit(rates))
        penalty = np.repeat([2 * learners, _SLOPE_DEVIATION**-2, 0.1], [learners, labels, labels])

        def loss(values: Any) -> tuple[float, Any]:
            weights, slopes, bias = np.split(values, [learners, learners + labels])
            mixed = np.tensordot(weights, standard, 1) * np.exp(slopes)
            logits = mixed + bias
            total = special.logsumexp(logits, 1) if task.softmax else np.logaddexp(0, logits)
            residuals = _probabilities(task, logits) - targets
            gradient = [
                np.tensordot(standard, residuals * np.exp(slopes), 2),
                (residuals * mixed).sum(0),
                residuals.sum(0),
            ]
            grad_penalty = penalty * (values - start)
            return total.sum() - (logits * targets).sum() + grad_penalty @ (values - start) / 2, np.concatenate(
                gradient
            ) + grad_penalty

        # The last learner keeps a little weight, so that documents are ranked even by two examples.
        bounds = [(0, None)] * (learners - 1) + [(0.05, None)] + [(-2, 2)] * labels + [(None, None)] * labels
        found = optimize.minimize(loss, start, jac=True, bounds=bounds).x
        weights, slopes, bias = np.split(found, [learners, learners + labels])
        weights = np.outer(weights / deviations, np.exp(slopes))
        return cls(task, weights.astype(np.float32), (bias - (weights * means).sum(0)).astype(np.float32))

    def __call__(self, scores: Sequence[Floats]) -> Floats:
        """Probabilities, (documents, labels)."""
        logits = (np.stack(scores) * self.weights[:, None]).sum(0, dtype=np.float64) + self.bias
        probabilities = _probabilities(self.task, logits)
        return np.asarray(np.hstack([probabilities, 1 - probabilities]) if self.task.binary else probabilities)


def _probabilities(task: Task, logits: Any) -> Any:
    return special.softmax(logits, 1) if task.softmax else special.expit(logits)
