"""Refit the weights of `suggest` on a dev split: python -m benchmarks.fit_suggestions WORKSPACE"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import Inputs
from benchmarks.quality import hide_citations, hide_indexing
from medgraph import Workspace
from medgraph.common.files import write_json
from medgraph.common.triples import Links
from medgraph.embed import training
from medgraph.embed.settings import Settings
from medgraph.embed.suggestions import TARGETS, WEIGHTS, Ranker

DEV_SEED = 101
RIDGE = 0.001


def fit(ranker: Ranker, relation: str, hidden: Links) -> dict[str, float]:
    """Maximise the softmax probability of each hidden link among the paper's unlinked candidates."""
    name, kind = TARGETS[relation]
    known, start = ranker.run.triples.links[name], ranker.run.triples.span(kind).start
    heads, which = np.unique(hidden[0], return_inverse=True)
    rows = [ranker.features(relation, head) for head in heads]
    features = torch.from_numpy(np.array([list(row.values()) for row in rows]))
    barred = torch.zeros(features[:, 0].shape, dtype=torch.bool)
    for position, head in enumerate(heads):
        linked = np.append(known[1, known[0] == head], head) - start
        barred[position, linked[(linked >= 0) & (linked < barred.shape[1])]] = True
    weights = torch.zeros(features.shape[1], requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=80, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        probabilities = (weights @ features).masked_fill(barred, -1e9).log_softmax(1)
        value = RIDGE * weights.square().sum() - probabilities[which, hidden[1] - start].mean()
        value.backward()
        return value

    optimizer.step(loss)
    return {feature: round(weight, 3) for feature, weight in zip(rows[0], weights.tolist(), strict=True)}


def main(folder: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = Inputs(Path(scratch), []).data(Workspace(folder))
    shown, hidden = hide_citations(data.triples, DEV_SEED)
    weights = {"cites": fit(Ranker(training.train(replace(data, triples=shown), Settings())), "cites", hidden)}
    shown, by_relation = hide_indexing(data.triples, DEV_SEED)
    ranker = Ranker(training.train(replace(data, triples=shown), Settings()))
    weights |= {relation: fit(ranker, relation, by_relation[TARGETS[relation][0]]) for relation in ("mesh", "journal")}
    write_json(WEIGHTS, weights)


if __name__ == "__main__":
    main(sys.argv[1])
