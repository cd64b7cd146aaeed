"""Link prediction by the protocol of Ida, Miwa and Sasaki (2023), section 4.1."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from medgraph.common.arrays import Floats, Ints, normalize
from medgraph.common.triples import Links, Triples
from medgraph.embed.run import Run
from medgraph.progress import progress
from medgraph.results import LinkScores
from medgraph.schema import RELATIONS

MAX_SCORED = 10_000  # hidden links of a relation; more would not change the second decimal

Scorer = Callable[[Ints], NDArray[Any]]  # heads to (heads, candidates)


@dataclass(frozen=True)
class Split:
    train: Triples
    dev: dict[str, Links]
    test: dict[str, Links]


def split(triples: Triples, share: float = 0.01, seed: int = 0) -> Split:
    """Hide `share` of each relation for dev and as much for test. Every node keeps a link in training."""
    random = np.random.default_rng(seed)
    links = np.concatenate(list(triples.links.values()), axis=1)
    # Each node protects one neighbour, since all the links between a pair are hidden together.
    order = random.permutation(links.shape[1])
    partner = np.zeros(triples.nodes, np.int64)
    partner[links[:, order].T.ravel()] = links[::-1, order].T.ravel()
    dev, test = {}, {}
    for name, (heads, tails) in triples.links.items():
        free = random.permutation(np.flatnonzero((partner[heads] != tails) & (partner[tails] != heads)))
        count = min(round(share * len(heads)), len(free) // 2)
        dev[name], test[name] = (triples.links[name][:, free[start : start + count]] for start in (0, count))
    return Split(triples.without([*dev.values(), *test.values()]), dev, test)


def adjacency(links: Links, nodes: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(links.shape[1], np.float32), tuple(links)), shape=(nodes, nodes))


def ranks(score: Scorer, hidden: Links, known: sparse.csr_array, candidates: slice) -> NDArray[np.float64]:
    """The filtered rank of each hidden tail. Ties share their mean rank, as in PyKEEN's realistic rank."""
    found = [np.empty(0)]
    size = max((1 << 24) // max(candidates.stop - candidates.start, 1), 1)
    for start in range(0, hidden.shape[1], size):
        heads, tails = hidden[:, start : start + size]
        scores = np.array(score(heads), np.float32)
        rows = np.arange(len(heads))
        pos_score = scores[rows, tails - candidates.start][:, None]
        scores[known[heads][:, candidates].nonzero()] = -np.inf
        scores[rows, tails - candidates.start] = -np.inf
        itself = (candidates.start <= heads) & (heads < candidates.stop)
        scores[rows[itself], heads[itself] - candidates.start] = -np.inf
        found.append(1 + (scores > pos_score).sum(1) + (scores == pos_score).sum(1) / 2)
    return np.concatenate(found)


def metrics(heads: Ints, found: NDArray[np.float64]) -> dict[str, float]:
    """MAP@30 is over heads, each with all its hidden tails; the others are over hidden links."""
    order = np.lexsort((found, heads))
    _, first, head, count = np.unique(heads[order], return_index=True, return_inverse=True, return_counts=True)
    nth = np.arange(len(order)) - first[head] + 1
    place = found[order] + nth - 1
    precision = np.bincount(head, np.where(place <= 30, nth / place, 0)) / np.minimum(count, 30)
    values = {"map@30": precision.mean(), "mrr": (1 / found).mean()}
    values |= {f"hits@{k}": (found <= k).mean() for k in (1, 3, 10)}
    return {name: round(float(value), 4) for name, value in values.items()}


def evaluate(run: Run, full: Triples, hidden: dict[str, Links]) -> list[LinkScores]:
    """A row for each relation and method, and each method's macro average. `run` has not seen `hidden`."""
    rows: list[Any] = []
    with progress("Ranking hidden links", len(RELATIONS), "relations") as advance:
        for name, relation in RELATIONS.items():
            if (links := hidden[name][:, :MAX_SCORED]).size:
                known, candidates = adjacency(full.links[name], full.nodes), full.span_of(relation.tails)
                for method, score in _methods(run, name, candidates).items():
                    scores = metrics(links[0], ranks(score, links, known, candidates))
                    rows.append({"relation": name, "method": method, "links": links.shape[1], **scores})
            advance(1)
    for method in dict.fromkeys(row["method"] for row in rows):
        of_method = [row for row in rows if row["method"] == method]
        means = {key: round(float(np.mean([row[key] for row in of_method])), 4) for key in list(of_method[0])[3:]}
        rows.append({"relation": "average", "method": method, "links": sum(row["links"] for row in of_method), **means})
    return rows


def _methods(run: Run, relation: str, candidates: slice) -> dict[str, Scorer]:
    triples, text = run.triples, run.text_embedding
    incoming = adjacency(triples.links[relation], triples.nodes)[: len(text), candidates].T.tocsr()
    popularity = incoming.sum(1)
    # A node with no text of its own has the mean text of the papers that link to it.
    targets: Floats = normalize(incoming @ text)
    targets[: len(text[candidates])] = text[candidates]
    return {
        run.settings.model: lambda heads: run.scores(relation, heads, candidates),
        "text cosine": lambda heads: text[heads] @ targets.T,
        "popularity": lambda heads: np.tile(popularity, (len(heads), 1)),
    }
