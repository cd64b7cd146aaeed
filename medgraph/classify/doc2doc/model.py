"""Classification over a graph of documents (Koloski and others): transductive GCN and GAT, inductive NetMF."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from medgraph.classify.calibration import Calibrator
from medgraph.classify.corpus import Corpus, LabelledCorpus
from medgraph.classify.doc2doc.graph import Candidates, GraphSettings, Nodes
from medgraph.classify.options import Options
from medgraph.classify.serialization import Stored
from medgraph.common.arrays import Floats, Ints
from medgraph.progress import log, progress

NEIGHBOURS = (10, 5, 30)  # the search starts from the first of each
THRESHOLDS = (0.1, 0.5, 0.7)
DIMENSION = 128  # of NetMF

Fitted = tuple[dict[str, Floats], Calibrator, float]  # parameters, calibration, and the loss on the dev documents


@dataclass(frozen=True)
class Doc2Doc(Stored):
    method: str
    nodes: Nodes
    settings: GraphSettings
    edges: sparse.csr_array  # among the nodes
    parameters: dict[str, Floats]
    calibrator: Calibrator

    def probabilities(self, corpus: Corpus) -> Floats:
        edges = self.nodes.candidates(corpus, self.settings.neighbours).edges(self.settings)
        if self.method == "netmf":
            return self.calibrator([_mean(edges, self.parameters["scores"])])
        from medgraph.classify.doc2doc import gnn

        features = np.concatenate([self.nodes.vectors, corpus.vectors])
        logits = gnn.logits(self.method, self.parameters, features, sparse.vstack([self.edges, edges]))
        return self.calibrator([logits[-len(corpus) :]])

    def evidence(self, corpus: Corpus, labels: Ints) -> list[Counter[tuple[str, str]]]:
        """Empty: the model reads no words, so its neighbours are the only evidence."""
        return [Counter() for _ in labels]


def fit(train: LabelledCorpus, dev: LabelledCorpus, others: Corpus, options: Options) -> Doc2Doc:
    """The networks have the dev documents and `others` in their graph, without labels. NetMF has neither."""
    inductive = options.method == "netmf"
    members = [*train.corpus.documents, *(() if inductive else (*dev.corpus.documents, *others.documents))]
    corpus = Corpus(list({document.digest: document for document in members}.values()), train.corpus.sources)
    nodes = Nodes.of(corpus)
    places = {digest: row for row, digest in enumerate(nodes.digests)}
    grid: dict[str, Any] = {
        "neighbours": NEIGHBOURS if options.neighbours is None else [options.neighbours],
        "threshold": THRESHOLDS if options.threshold is None else [options.threshold],
        "links": [True, False] if nodes.profiles else [False],
    }
    inner = nodes.candidates(corpus, max(grid["neighbours"]))

    def rows(examples: LabelledCorpus) -> Ints:
        return np.array([places[document.digest] for document in examples.corpus.documents])

    @cache
    def fit_on(settings: GraphSettings) -> Fitted:
        if inductive:
            fitted = _fit_netmf(
                inner.edges(settings), rows(train), train, dev_candidates().edges(settings), dev, options.seed
            )
        else:
            from medgraph.classify.doc2doc import gnn

            splits = (rows(train), train), (rows(dev), dev)
            fitted = gnn.fit(options.method, nodes.vectors, inner.edges(settings), *splits, options.seed)
        log.debug("%s: dev loss %.4f", settings, fitted[2])
        advance(1)
        return fitted

    dev_candidates: Callable[[], Candidates] = cache(lambda: nodes.candidates(dev.corpus, max(grid["neighbours"])))
    settings = GraphSettings(**{name: values[0] for name, values in grid.items()})
    with progress("Choosing the graph", sum(map(len, grid.values())) - 2, "graphs") as advance:
        for name, values in grid.items():  # one setting at a time
            settings = min(
                (replace(settings, **{name: value}) for value in values), key=lambda candidate: fit_on(candidate)[2]
            )
    return Doc2Doc(options.method, nodes, settings, inner.edges(settings), *fit_on(settings)[:2])


def netmf(edges: sparse.csr_array, dimension: int, seed: int) -> Floats:
    """The factors of DeepWalk's matrix, for a window of 2 and one negative (Qiu and others 2018, algorithm 3)."""
    from sklearn.utils.extmath import randomized_svd

    adjacency = (edges + edges.T).sign().tocsr()
    inverse = sparse.diags_array(1 / np.maximum(adjacency.sum(1), 1))
    step = inverse @ adjacency
    matrix = sparse.csr_array((step + step @ step) @ inverse * (adjacency.sum() / 2))
    matrix.data = np.log(np.maximum(matrix.data, 1))
    matrix.eliminate_zeros()
    left, values, _ = randomized_svd(matrix, min(dimension, matrix.shape[0]), n_iter=2, random_state=seed)
    return np.asarray(left * np.sqrt(values), np.float32)


def _fit_netmf(
    edges: sparse.csr_array,
    rows: Ints,
    train: LabelledCorpus,
    dev_edges: sparse.csr_array,
    dev: LabelledCorpus,
    seed: int,
) -> Fitted:
    """The regression is linear, so a mean of neighbours' vectors scores as the mean of their scores."""
    from sklearn.linear_model import LogisticRegression

    vectors = netmf(edges, DIMENSION, seed)
    features = _mean(edges, vectors)[rows]
    scores = np.zeros((len(vectors), train.targets.shape[1]), np.float32)
    for label, truth in enumerate(train.targets.T):
        if truth.any() and not truth.all():
            scores[:, label] = LogisticRegression(C=1, max_iter=500).fit(features, truth).decision_function(vectors)
    logits = [_mean(dev_edges, scores)]
    calibrator = Calibrator.fit(train.task, logits, dev.targets)
    return {"scores": scores}, calibrator, dev.log_loss(calibrator(logits))


def _mean(edges: sparse.csr_array, table: Floats) -> Floats:
    return np.asarray(edges @ table / np.maximum(edges.sum(1), 1)[:, None])
