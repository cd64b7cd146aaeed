"""Classification metrics, with bootstrap intervals."""

import math
from typing import Any, cast

import numpy as np

from medgraph.classify.corpus import Task
from medgraph.common.arrays import Flags, Floats
from medgraph.results import ClassScores, Metrics, RecallPoint, Row

RESAMPLES = 500
RECALLS = (0.5, 0.8, 0.9, 0.95, 1.0)


def decide(task: Task, probabilities: Floats, threshold: float) -> Flags:
    """The predicted labels, (documents, labels)."""
    return np.asarray(
        probabilities >= threshold
        if task.multilabel
        else np.arange(len(task.labels)) == probabilities.argmax(1)[:, None]
    )


def best_threshold(probabilities: Floats, truth: Flags) -> float:
    """For calibrated probabilities, F1 is highest at half of its own best value (Lipton and others 2014)."""
    order = np.argsort(-probabilities, axis=None)
    found = truth.ravel()[order].cumsum()
    return round(float(np.clip((found / (np.arange(1, len(found) + 1) + found[-1])).max(), 0.25, 0.5)), 3)


def report(
    task: Task, truth: Flags, sought: int | None, model: tuple[Floats, float], baseline: tuple[Floats, float]
) -> Metrics:
    """`model` and `baseline` are probabilities with their threshold. `sought` is the label that screening looks for.

    `truth` may have more columns than the task has labels, for labels that training never saw.
    """
    probabilities, given = model[0], decide(task, *model)
    model_scores, baseline_scores = (_measures(task, truth, sought, *scores) for scores in (model, baseline))
    result: Row = {"documents": len(truth), **{name: _round(values[0]) for name, values in model_scores.items()}}
    result["intervals"] = {name: _interval(values) for name, values in model_scores.items()}
    result["text_only"] = {name: _round(values[0]) for name, values in baseline_scores.items()}
    result["gain_intervals"] = {
        name: _interval(values - baseline_scores[name]) for name, values in model_scores.items()
    }
    known = truth[:, : len(task.labels)]
    confidence, correct = (
        (probabilities.ravel(), known.ravel()) if task.multilabel else (probabilities[given], known[given])
    )
    bins = np.minimum(confidence * 10, 9).astype(int)
    result["calibration_error"] = _round(np.abs(np.bincount(bins, confidence - correct)).sum() / len(confidence))
    result["calibration"] = [
        {
            "probability": _round(confidence[in_bin].mean()),
            "share_right": _round(correct[in_bin].mean()),
            "cases": int(in_bin.sum()),
        }
        for in_bin in (bins == tenth for tenth in np.unique(bins))
    ]
    result["classes"] = [
        _one_class(label, known[:, column], given[:, column], probabilities[:, column])
        for column, label in enumerate(task.labels)
    ]
    if not task.multilabel:
        table = known.T.astype(int) @ given
        result["confusion"] = {
            label: dict(zip(task.labels, row, strict=True))
            for label, row in zip(task.labels, table.tolist(), strict=True)
        }
    if sought is not None and known[:, sought].any():
        result |= {"sought": task.labels[sought], "screening": _screening(known[:, sought], probabilities[:, sought])}
    return cast(Metrics, result)


def _measures(task: Task, truth: Flags, sought: int | None, probabilities: Floats, threshold: float) -> dict[str, Any]:
    """Each metric on the documents, and then on bootstrap resamples, which are the same in every call."""
    given = np.zeros_like(truth)
    given[:, : len(task.labels)] = decide(task, probabilities, threshold)
    hits, both, exact = (truth & given).astype(np.float32), truth.astype(np.float32) + given, (truth == given).all(1)
    random, rows = np.random.default_rng(0), []
    ranked = sought is not None and truth[:, sought].any()
    _, ranks = np.unique(-probabilities[:, sought or 0], return_inverse=True)
    for draw in range(RESAMPLES + 1):
        drawn = random.integers(len(truth), size=len(truth)) if draw else np.arange(len(truth))
        weights = np.bincount(drawn, minlength=len(truth)).astype(np.float32)
        found, total = 2 * weights @ hits, weights @ both
        row = {
            "accuracy": weights @ exact / len(truth),
            "micro_f1": found.sum() / total.sum() if total.any() else 1,
            "macro_f1": (found[total > 0] / total[total > 0]).mean() if total.any() else 1,
        }
        rows.append(
            row | {"average_precision": _average_precision(ranks, truth[:, sought], weights)} if ranked else row
        )
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


def _average_precision(ranks: Any, truth: Flags, weights: Any = None) -> float:
    """Average precision. Documents with the same score share a rank."""
    weights = np.ones(len(truth)) if weights is None else weights
    found, read = np.bincount(ranks, weights * truth), np.bincount(ranks, weights)
    return float(found @ (found.cumsum() / np.maximum(read.cumsum(), 1)) / found.sum()) if found.any() else math.nan


def _one_class(label: str, truth: Flags, given: Flags, probabilities: Floats) -> ClassScores:
    hits, support, predicted = int((truth & given).sum()), int(truth.sum()), int(given.sum())
    return {
        "label": label,
        "support": support,
        "precision": _round(hits / predicted) if predicted else None,
        "recall": _round(hits / support) if support else None,
        "f1": _round(2 * hits / (support + predicted)) if support + predicted else None,
        "average_precision": _round(_average_precision(np.unique(-probabilities, return_inverse=True)[1], truth)),
        "hits": hits,
        "false_alarms": predicted - hits,
        "misses": support - hits,
    }


def _screening(truth: Flags, probabilities: Floats) -> list[RecallPoint]:
    """How many papers must be read for each recall. Among equal scores the sought papers come last."""
    places = np.flatnonzero(truth[np.lexsort((truth, -probabilities))]) + 1
    read = [int(places[math.ceil(round(recall * len(places), 6)) - 1]) for recall in RECALLS]
    return [
        {"recall": recall, "papers_read": count, "share_read": _round(count / len(truth))}
        for recall, count in zip(RECALLS, read, strict=True)
    ]


def _interval(values: Any) -> list[float | None]:
    return [_round(bound) for bound in np.nanquantile(values[1:], [0.025, 0.975])]


def _round(value: Any) -> float | None:
    return None if math.isnan(value) else round(float(value), 4)
