"""Keyword models: NB-SVM and extremely randomised trees.

They serve labels that depend on a few words, which a ridge regression over all words blurs. For each label there is a
linear SVM on features scaled by their log-count ratio (Wang and Manning 2012), and a forest (Geurts, Ernst and Wehenkel
2006) on the features with the highest G-test.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse, special

from medgraph.classify import words
from medgraph.classify.corpus import FOLDS, Corpus
from medgraph.classify.features import Tfidf, TfidfWeights
from medgraph.classify.serialization import Stored
from medgraph.common.arrays import Floats, Ints
from medgraph.common.parallel import cores, thread_map
from medgraph.progress import progress

KEYWORDS = 300  # words for each label
TREES = 640  # for each fold, shared out among the labels; together, the folds' trees are a label's forest
MAX_EXAMPLES = 2500  # for a tree, with a label and again without it


@dataclass(frozen=True)
class Forest(Stored):
    """Trees as arrays. A leaf has a negative `column`, and its share of positives as `threshold`."""

    features: Ints  # the feature that each column stands for
    roots: Ints
    column: Ints
    threshold: Floats
    right: Ints  # the left child follows its parent

    @classmethod
    def of(cls, trees: list[tuple[Ints, Any]]) -> "Forest":
        roots = np.cumsum([0, *(tree.node_count for _, tree in trees[:-1])])
        split_on = np.concatenate(
            [np.where(tree.feature < 0, -1, columns[tree.feature.clip(0)]) for columns, tree in trees]
        )
        features = np.unique(split_on[split_on >= 0])
        values = [np.where(tree.feature < 0, tree.value[:, 0, 0], tree.threshold) for _, tree in trees]
        right = [tree.children_right + root for root, (_, tree) in zip(roots, trees, strict=True)]
        column = np.where(split_on < 0, -1, np.searchsorted(features, split_on)).astype(np.int32)
        return cls(features, roots, column, np.concatenate(values, dtype="f4"), np.concatenate(right, dtype="i4"))

    def shares(self, counts: sparse.csr_array) -> Floats:
        table = counts[:, self.features].toarray()
        starts = np.repeat(np.arange(len(table)) * len(self.features), len(self.roots))
        leaves = np.tile(self.roots, len(table))
        walking, nodes = np.arange(len(leaves)), leaves.copy()
        while len(nodes):
            columns = self.column[nodes]
            if not (inner := columns >= 0).all():
                leaves[walking[~inner]] = nodes[~inner]
                walking, nodes, starts, columns = walking[inner], nodes[inner], starts[inner], columns[inner]
            nodes = np.where(table.take(starts + columns) <= self.threshold[nodes], nodes + 1, self.right[nodes])
        return np.asarray(self.threshold[leaves].reshape(len(table), -1).mean(1))


@dataclass(frozen=True)
class KeywordModels(Stored):
    tfidf: Tfidf
    with_terms: bool  # MeSH terms and their ancestors are features too
    weighting: TfidfWeights
    linear: Floats  # (features + 1, labels), the intercept last
    forests: list[Forest]

    def scores(self, corpus: Corpus) -> list[Floats]:
        counts = _counts(self.tfidf, corpus, _lists(corpus), self.with_terms)
        shares = np.stack([forest.shares(counts) for forest in self.forests], 1)
        return [self.weighting(counts) @ self.linear[:-1] + self.linear[-1], _logit(shares)]


def fit(
    corpus: Corpus, targets: Floats, folds: Ints, seed: int, with_terms: bool
) -> tuple[KeywordModels, list[Floats]]:
    """The models, and their out-of-fold scores, each (documents, labels)."""
    lists = _lists(corpus)
    tfidf = Tfidf.fit(
        [[*tokens, ""] for tokens in lists], min_df=min(3, len(lists) // 50 + 1)
    )  # "" keeps it from being empty
    counts = _counts(tfidf, corpus, lists, with_terms)
    weighting = TfidfWeights.fit(counts)
    linear, linear_scores = _fit_linear(weighting(counts), targets, folds)
    forests, shares = _fit_forests(counts, targets, folds, 2 * seed + with_terms)
    return KeywordModels(tfidf, with_terms, weighting, linear, forests), [linear_scores, _logit(shares)]


def _lists(corpus: Corpus) -> list[list[str]]:
    return [words.with_bigrams(words.prefixes(tokens)) for tokens in corpus.tokens]


def _position_weights(places: Floats) -> Floats:
    """A weight by position in the text. An abstract ends with its findings, so later words count more."""
    return np.asarray(0.1 + 2 * places**1.5, np.float32)


def _counts(tfidf: Tfidf, corpus: Corpus, lists: list[list[str]], with_terms: bool) -> sparse.csr_array:
    def weights(size: int, title: int) -> Floats:
        places = np.linspace(0, 1, (size + 1) // 2, dtype=np.float32)
        places[:title] = 1
        return _position_weights(np.concatenate([places, places[1:]]))

    titles = [
        len(headline) if document.title else 0
        for document, headline in zip(corpus.documents, corpus.title_tokens, strict=True)
    ]
    counts = tfidf.counts(lists, map(weights, map(len, lists), titles))
    if with_terms:
        vocabulary = corpus.sources.vocabulary
        in_titles = corpus.title_terms * 2 * np.sign(titles, dtype=np.float32)[:, None]
        terms = (vocabulary.counts(corpus.tokens, _position_weights) + in_titles) @ vocabulary.ancestors
        counts = sparse.hstack([counts, terms], "csr", np.float32)
    return counts.log1p()


def _logit(shares: Floats) -> Floats:
    return np.asarray(special.logit(shares * 0.96 + 0.02), np.float32)


def _fit_linear(features: sparse.csr_array, targets: Floats, folds: Ints) -> tuple[Floats, Floats]:
    from sklearn.svm import LinearSVC

    held_out = np.zeros_like(targets)
    table = np.zeros((features.shape[1] + 1, targets.shape[1]), np.float32)
    for fold in range(FOLDS + 1):  # the last leaves nothing out, and its table stays
        x, truth = features[folds != fold].astype(np.float64), targets[folds != fold]
        present = x.sign().T
        pos_counts, rates = present @ truth, truth.mean(0) if len(truth) else truth.sum(0)
        neg_counts, table[:] = present.sum(1)[:, None] - pos_counts, 0
        for label, rate in enumerate(rates):
            table[-1, label] = 2 * rate - 1
            if 0 < rate < 1:
                ratio = (pos_counts[:, label] / rate + 4) / (neg_counts[:, label] / (1 - rate) + 4)
                scale = np.abs(np.log(ratio))
                scaled = sparse.csr_array((x.data * scale[x.indices], x.indices, x.indptr), x.shape)
                svm = LinearSVC(dual=True, tol=0.05, random_state=0).fit(scaled, truth[:, label])
                table[:, label] = np.append(svm.coef_[0] * scale, svm.intercept_)
        held_out[folds == fold] = features[folds == fold] @ table[:-1] + table[-1]
    return table, held_out


def _fit_forests(counts: sparse.csr_array, targets: Floats, folds: Ints, seed: int) -> tuple[list[Forest], Floats]:
    from sklearn.tree import ExtraTreeRegressor

    by_column, per_fold = counts.tocsc(), min(max(TREES // targets.shape[1], 16), 64)

    def grow(job: tuple[int, int]) -> tuple[list[tuple[Ints, Any]], Floats]:
        label, fold = job
        truth, random = targets[:, label], np.random.RandomState([seed, label, fold])
        seen = folds != fold if (folds != fold).any() else folds == fold
        totals, pos_counts = counts.T @ seen.astype(np.float32), counts.T @ (truth * seen)
        rate = truth[seen].mean().clip(1e-6, 1 - 1e-6)
        neg_counts = (totals - pos_counts).clip(0)
        g_test = special.rel_entr(pos_counts, totals * rate) + special.rel_entr(neg_counts, totals * (1 - rate))
        keywords = np.argsort(-g_test, kind="stable")[:KEYWORDS]
        sides = [random.permutation(np.flatnonzero(seen & (truth == side)))[:MAX_EXAMPLES] for side in (0, 1)]
        rows, columns = np.concatenate(sides), by_column[:, keywords].tocsr()
        table, unseen = columns[rows].toarray("F"), columns[folds == fold].toarray()
        trees = [
            ExtraTreeRegressor(min_samples_leaf=2, max_features=0.25, max_depth=40, random_state=random)
            .fit(table, truth[rows], check_input=False)
            .tree_
            for _ in range(per_fold)
        ]
        return [(keywords, tree) for tree in trees], np.mean([tree.predict(unseen).ravel() for tree in trees], 0)

    forests, shares, trees = [], np.zeros_like(targets), []
    jobs = list(product(range(targets.shape[1]), range(FOLDS)))
    with progress("Growing trees", len(jobs) * per_fold, "trees") as advance:
        for (label, fold), (fold_trees, held_out) in zip(jobs, thread_map(grow, jobs, cores()), strict=True):
            shares[folds == fold, label] = held_out
            trees += fold_trees
            if fold == FOLDS - 1:
                forests.append(Forest.of(trees))
                trees = []
            advance(per_fold)
    return forests, shares
