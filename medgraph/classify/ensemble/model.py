"""The default method: ridge regressions over blocks of features, and keyword models, stacked in stages."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from medgraph.classify import words
from medgraph.classify.blocks import SOURCES, STAGES, Source, Vectorizer
from medgraph.classify.calibration import Calibrator
from medgraph.classify.corpus import Corpus, LabelledCorpus
from medgraph.classify.ensemble import keywords, ridge
from medgraph.classify.ensemble.keywords import KeywordModels
from medgraph.classify.ensemble.mesh_branches import MeshBranch, mentioned
from medgraph.classify.features import Block, Tfidf, TfidfWeights
from medgraph.classify.serialization import Stored
from medgraph.common.arrays import Floats, Ints
from medgraph.progress import progress

BRANCHES = 2  # of MeSH, that get sources of their own


@dataclass(frozen=True)
class Stage(Stored):
    name: str
    weights: dict[str, float]  # of its sources
    coefficients: dict[str, Floats]
    keywords: KeywordModels | None
    calibrator: Calibrator  # over the scores of the stages before this one, and its own


@dataclass(frozen=True)
class Ensemble(Stored):
    branches: list[MeshBranch]
    vectorizers: dict[str, Vectorizer]
    stages: list[Stage]

    @cached_property
    def _sources(self) -> dict[str, Source]:
        return _with_branches(self.branches)

    def probabilities(self, corpus: Corpus) -> Floats:
        return self.with_text_only(corpus)[0]

    def with_text_only(self, corpus: Corpus) -> tuple[Floats, Floats]:
        """The probabilities, and those from the text alone."""
        last = self._last_stages(corpus)
        blocks, scores, probabilities = self._blocks(corpus, last.max()), [], []
        for stage in self.stages[: last.max() + 1]:
            scores += stage.keywords.scores(corpus) if stage.keywords else []
            scores.append(np.sum([blocks[name] @ table for name, table in stage.coefficients.items()], 0))
            probabilities.append(stage.calibrator(scores))
        return np.stack(probabilities)[last, np.arange(len(corpus))], probabilities[0]

    def evidence(self, corpus: Corpus, labels: Ints) -> list[Counter[tuple[str, str]]]:
        """For each document, what each word, term and link adds to the linear score of one label."""
        last, task = self._last_stages(corpus), self.stages[0].calibrator.task
        blocks, found = self._blocks(corpus, last.max()), []
        for row, label in enumerate(labels):
            sums: Any = Counter()
            spellings = _spellings(corpus.documents[row].text)
            for name, table in self.stages[last[row]].coefficients.items():
                if kind := self._sources[name].evidence:
                    vectorizer, x = self.vectorizers[name], blocks[name][[row]]
                    keys = vectorizer.keys if isinstance(vectorizer, Tfidf) else corpus.sources.vocabulary.names
                    slopes = table[x.indices, 0] * (1 - 2 * label) if task.binary else table[x.indices, label]
                    for column, value in zip(x.indices, (x.data * slopes).tolist(), strict=True):
                        key = keys[column]
                        shown = " ".join(map(spellings.__getitem__, key.split())) if kind == "word" else key
                        sums[kind, shown] += value
            sums.pop(("citation", corpus.documents[row].key), None)
            found.append(sums)
        return found

    def _last_stages(self, corpus: Corpus) -> Ints:
        names = [stage.name for stage in self.stages]
        plain = sum(name in ("text", "terms") for name in names) - 1
        whole = len(names) - 1 - (names[-1] == "vectors" and corpus.sources.run is None)
        return np.where([document.linked for document in corpus.documents], whole, plain)

    def _blocks(self, corpus: Corpus, stage: int) -> dict[str, Block]:
        names = self.stages[stage].coefficients
        return {name: self.vectorizers[name](self._sources[name].read(corpus)) for name in names}


def fit(examples: LabelledCorpus, seed: int, text_only: bool = False) -> tuple[Ensemble, Floats, Floats]:
    """The model, and the examples' cross-validated probabilities: its own, and those from the text alone."""
    corpus, targets, folds = examples.corpus, examples.targets, examples.folds(seed)
    wanted = {"text": True} if text_only else _stages_with_data(corpus)
    sample = _sample(examples, seed)
    branches = _best_branches(examples.take(np.sort(sample))) if wanted.get("terms") else []
    sources = {name: source for name, source in _with_branches(branches).items() if wanted.get(source.stage)}
    vectorizers, blocks = {}, {}
    for name, source in sources.items():
        raw = source.read(corpus)
        vectorizer = source.fit(raw)
        block: Block = vectorizer(raw)
        if not sparse.issparse(block) or block.nnz:
            vectorizers[name], blocks[name] = vectorizer, block
    kernels = {name: ridge.gram(block[sample]) for name, block in blocks.items()}
    with_keywords = [stage for stage in STAGES[:2] if wanted.get(stage)]
    keyword_models = {
        stage: keywords.fit(corpus, targets, folds, seed, with_terms=stage == "terms") for stage in with_keywords
    }
    stages, scores, probabilities, names = [], [], [], []
    with progress("Weighing the sources", len(blocks), "sources") as advance:
        for stage in STAGES:
            if added := [name for name in blocks if sources[name].stage == stage]:
                names += added
                priors = [sources[name].prior for name in names]
                weights = ridge.kernel_weights([kernels[name] for name in names], priors, targets[sample])
                tables, held_out = ridge.fit([blocks[name] for name in names], weights, targets, folds)
                fitted, keyword_scores = keyword_models.get(stage, (None, []))
                scores += [*keyword_scores, held_out]
                calibrator = Calibrator.fit(examples.task, scores, targets)
                shares = dict(zip(names, (weights / weights.sum()).tolist(), strict=True))
                stages.append(Stage(stage, shares, dict(zip(names, tables, strict=True)), fitted, calibrator))
                probabilities.append(calibrator(scores))
                advance(len(added))
    ensemble = Ensemble(branches, vectorizers, stages)
    return ensemble, np.stack(probabilities)[ensemble._last_stages(corpus), np.arange(len(corpus))], probabilities[0]


def _stages_with_data(corpus: Corpus) -> dict[str, bool]:
    linked = any(document.linked for document in corpus.documents)
    return {
        "text": True,
        "terms": corpus.terms.nnz > 0,
        "links": linked,
        "vectors": linked and bool(corpus.sources.run),
    }


def _with_branches(branches: list[MeshBranch]) -> dict[str, Source]:
    return SOURCES | {name: source for branch in branches for name, source in branch.sources().items()}


def _sample(examples: LabelledCorpus, seed: int) -> Ints:
    """A sample of distinct texts, with rare labels oversampled."""
    rows = np.unique([document.digest for document in examples.corpus.documents], return_index=True)[1]
    truth = examples.truth[rows]
    rarest = np.where(truth, truth.sum(0), len(rows)).min(1)
    draws = np.random.default_rng(seed).exponential(size=len(rows)) * np.sqrt(rarest)
    return np.sort(rows[np.argsort(draws)[: ridge.SAMPLE]])


def _best_branches(sample: LabelledCorpus) -> list[MeshBranch]:
    """By the leave-one-out error of their matched terms alone, so that only the chosen branches' names are encoded."""
    corpus, vocabulary = sample.corpus, sample.corpus.sources.vocabulary
    errors = {}
    for letter in vocabulary.branches:
        if (counts := mentioned(corpus, letter)).nnz:
            errors[letter] = ridge.error(ridge.gram(TfidfWeights.fit(counts)(counts)), sample.targets)
    return [MeshBranch.of(letter, corpus.sources) for letter in sorted(errors, key=errors.__getitem__)[:BRANCHES]]


def _spellings(text: str) -> dict[str, str]:
    return {words.stem(word): word.lower() for word in reversed(words.TOKEN.findall(text))}
