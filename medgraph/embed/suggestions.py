"""Rank a paper's likely missing links by a log-linear model over vectors, neighbours' links and dates.

The weights in suggestion_weights.json come from benchmarks/fit_suggestions.py.
"""

import json
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from medgraph.common import arrays
from medgraph.common.arrays import Floats
from medgraph.embed.evaluation import adjacency
from medgraph.embed.run import Run

# The relation, and the type of node that is ranked.
TARGETS = {
    "cites": ("CITES", "paper"),
    "mesh": ("INDEXED_WITH", "descriptor"),
    "journal": ("PUBLISHED_IN", "journal"),
}
WEIGHTS = Path(__file__).with_name("suggestion_weights.json")

_NEIGHBOURS = 50
TEMPERATURE = 0.05  # of the softmax over neighbours' cosines


@cache
def _weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return weights


class Ranker:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._papers = run.triples.span("paper")
        self._matrices: dict[tuple[str, ...], sparse.csr_array] = {}

    def scores(self, relation: str, row: int) -> Floats:
        """For the paper in that row, a score for each node of the target type; higher is likelier."""
        features = self.features(relation, row)
        return np.asarray(sum(weight * features[name] for name, weight in _weights()[relation].items()))

    def features(self, relation: str, row: int) -> dict[str, Floats]:
        run, (name, kind) = self.run, TARGETS[relation]
        targets, links = run.triples.span(kind), self._links(name, kind)
        model = run.scores(name, np.array([row]), targets)[0]
        features = {
            "model": (model - model.mean()) / max(model.std(), 1e-6),
            "popularity": np.log1p(links.sum(0)),
        }
        graph = self._graph_cosines(row)
        related = self._related(row, graph)
        for source, weights in related.items():
            votes = weights @ links / max(weights.sum(), 1e-9)
            features[f"votes of {source}"] = np.log1p(100 * votes)
        if kind != "journal":
            features["text"] = 10 * (run.text_embedding[targets] @ run.text_embedding[row])
        if relation == "cites":
            features |= {source: np.log1p(30 * related[source]) for source in self._profiles}
            features["graph"] = 10 * graph
            years = run.triples.years
            year = years[row - self._papers.start]
            age = np.where((years > 0) & (year > 0), year - years, 5)
            features |= {"later": age < 0, "same year": age == 0, "last year": age == 1}
            features["age"] = np.log1p(np.maximum(age, 0))
            features["cited by the coupled"] = np.log1p(1000 * related["coupled"] ** 2 @ links)
            features["cites back"] = related["citers"]
        return {name: np.asarray(values, np.float32) for name, values in features.items()}

    def _related(self, row: int, graph: Floats) -> dict[str, Floats]:
        """A weight for each other paper, by each measure of relatedness."""
        run, papers, paper = self.run, self._papers, row - self._papers.start
        inside = self._links("CITES", "paper")
        years = run.triples.years
        related = {
            "similar texts": _nearest(run.text_embedding[papers] @ run.text_embedding[row], paper),
            "similar vectors": _nearest(graph.copy(), paper),
            "contemporaries": np.exp(-np.abs(years - years[paper]) / 2),
            "references": inside[[paper]].toarray()[0],
            "citers": self._citers[[paper]].toarray()[0],
        }
        for name, matrix in self._profiles.items():
            related[name] = matrix @ matrix[[paper]].toarray()[0]
        for weights in related.values():
            weights[paper] = 0
        return related

    def _graph_cosines(self, row: int) -> Floats:
        table = self.run.graph_embedding
        return np.asarray(table[self._papers] @ table[row] / self._lengths / self._lengths[row - self._papers.start])

    def _links(self, relation: str, *types: str) -> sparse.csr_array:
        """The adjacency matrix, (papers, nodes of those types)."""
        if (key := (relation, *types)) not in self._matrices:
            triples = self.run.triples
            self._matrices[key] = adjacency(triples.links[relation], triples.nodes)[self._papers, triples.span(*types)]
        return self._matrices[key]

    @cached_property
    def _lengths(self) -> Floats:
        return arrays.norms(self.run.graph_embedding[self._papers])

    @cached_property
    def _citers(self) -> sparse.csr_array:
        return self._links("CITES", "paper").T.tocsr()

    @cached_property
    def _profiles(self) -> dict[str, sparse.csr_array]:
        return {
            "coupled": _weighted(self._links("CITES", "paper", "work")),
            "cocited": _weighted(self._citers),
            "coauthored": _weighted(self._links("WRITTEN_BY", "author")),
            "indexed alike": _weighted(self._links("INDEXED_WITH", "descriptor")),
        }


def _nearest(cosines: Floats, paper: int) -> Floats:
    cosines[paper] = -np.inf
    best = arrays.top_k(cosines, _NEIGHBOURS)
    weights = np.zeros_like(cosines)
    weights[best] = np.exp((cosines[best] - 1) / TEMPERATURE)
    return weights / max(weights.max(), 1e-30)


def _weighted(matrix: sparse.csr_array) -> sparse.csr_array:
    """L2-normalised TF-IDF rows, whose dot products are cosines."""
    matrix = matrix * np.log1p(matrix.shape[0] / np.maximum(matrix.sum(0), 1)).astype(np.float32)
    return (matrix * (1 / np.sqrt(np.maximum((matrix * matrix).sum(1), 1e-9)))[:, None]).tocsr()
