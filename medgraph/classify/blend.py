"""The default method: words, vectors, MeSH terms and links, each weighted by cross-validation."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from medgraph.arrays import Floats, Ints
from medgraph.classify import cues, ridge, words
from medgraph.classify.blocks import SOURCES, VIEWS, Reader, Source
from medgraph.classify.branches import Branch, mentioned
from medgraph.classify.corpus import Corpus, Labelled
from medgraph.classify.features import Bag, Block, Weighting
from medgraph.classify.stack import Stack
from medgraph.classify.state import Stored
from medgraph.progress import progress

BRANCHES = 2  # of MeSH, that get sources of their own


@dataclass(frozen=True)
class View(Stored):
    name: str
    weights: dict[str, float]  # of its sources
    coefficients: dict[str, Floats]
    cues: cues.Cues | None
    stack: Stack  # over the scores of the views before this one, and its own


@dataclass(frozen=True)
class Blend(Stored):
    branches: list[Branch]
    readers: dict[str, Reader]
    views: list[View]

    @cached_property
    def _sources(self) -> dict[str, Source]:
        return _with_branches(self.branches)

    def probabilities(self, corpus: Corpus) -> Floats:
        return self.both(corpus)[0]

    def both(self, corpus: Corpus) -> tuple[Floats, Floats]:
        """The probabilities, and those from the text alone."""
        last = self._last_views(corpus)
        blocks, scores, chances = self._blocks(corpus, last.max()), [], []
        for view in self.views[: last.max() + 1]:
            scores += view.cues.scores(corpus) if view.cues else []
            scores.append(np.sum([blocks[name] @ table for name, table in view.coefficients.items()], 0))
            chances.append(view.stack(scores))
        return np.stack(chances)[last, np.arange(len(corpus))], chances[0]

    def evidence(self, corpus: Corpus, labels: Ints) -> list[Counter[tuple[str, str]]]:
        """For each document, what each word, term and link adds to the linear score of one label."""
        last, task = self._last_views(corpus), self.views[0].stack.task
        blocks, found = self._blocks(corpus, last.max()), []
        for row, label in enumerate(labels):
            sums: Any = Counter()
            spellings = _spellings(corpus.documents[row].text)
            for name, table in self.views[last[row]].coefficients.items():
                if kind := self._sources[name].evidence:
                    reader, own = self.readers[name], blocks[name][[row]]
                    keys = reader.keys if isinstance(reader, Bag) else corpus.sources.vocabulary.names
                    slopes = table[own.indices, 0] * (1 - 2 * label) if task.mirrored else table[own.indices, label]
                    for column, value in zip(own.indices, (own.data * slopes).tolist(), strict=True):
                        key = keys[column]
                        sums[kind, " ".join(map(spellings.__getitem__, key.split())) if kind == "word" else key] += (
                            value
                        )
            sums.pop(("citation", corpus.documents[row].key), None)
            found.append(sums)
        return found

    def _last_views(self, corpus: Corpus) -> Ints:
        names = [view.name for view in self.views]
        plain = sum(name in ("text", "terms") for name in names) - 1
        whole = len(names) - 1 - (names[-1] == "vectors" and corpus.sources.run is None)
        return np.where([document.linked for document in corpus.documents], whole, plain)

    def _blocks(self, corpus: Corpus, view: int) -> dict[str, Block]:
        names = self.views[view].coefficients
        return {name: self.readers[name](self._sources[name].read(corpus)) for name in names}


def fit(examples: Labelled, seed: int, text_only: bool = False) -> tuple[Blend, Floats, Floats]:
    """The model, and the examples' cross-validated probabilities: its own, and those from the text alone."""
    corpus, targets, folds = examples.corpus, examples.targets, examples.folds(seed)
    wanted = {"text": True} if text_only else _views_with_data(corpus)
    sample = _sample(examples, seed)
    branches = _best_branches(examples.take(np.sort(sample))) if wanted.get("terms") else []
    sources = {name: source for name, source in _with_branches(branches).items() if wanted.get(source.view)}
    readers, blocks = {}, {}
    for name, source in sources.items():
        raw = source.read(corpus)
        reader = source.fit(raw)
        block: Block = reader(raw)
        if not sparse.issparse(block) or block.nnz:
            readers[name], blocks[name] = reader, block
    kernels = {name: ridge.gram(block[sample]) for name, block in blocks.items()}
    worded = [view for view in VIEWS[:2] if wanted.get(view)]
    cued = {view: cues.fit(corpus, targets, folds, seed, with_terms=view == "terms") for view in worded}
    views, scores, chances, names = [], [], [], []
    with progress("Weighing the sources", len(blocks), "sources") as advance:
        for view in VIEWS:
            if added := [name for name in blocks if sources[name].view == view]:
                names += added
                priors = [sources[name].prior for name in names]
                weights = ridge.weigh([kernels[name] for name in names], priors, targets[sample])
                tables, held_out = ridge.fit([blocks[name] for name in names], weights, targets, folds)
                learned, cue_scores = cued.get(view, (None, []))
                scores += [*cue_scores, held_out]
                stack = Stack.fit(examples.task, scores, targets)
                shares = dict(zip(names, (weights / weights.sum()).tolist(), strict=True))
                views.append(View(view, shares, dict(zip(names, tables, strict=True)), learned, stack))
                chances.append(stack(scores))
                advance(len(added))
    blend = Blend(branches, readers, views)
    return blend, np.stack(chances)[blend._last_views(corpus), np.arange(len(corpus))], chances[0]


def _views_with_data(corpus: Corpus) -> dict[str, bool]:
    linked = any(document.linked for document in corpus.documents)
    return {
        "text": True,
        "terms": corpus.terms.nnz > 0,
        "links": linked,
        "vectors": linked and bool(corpus.sources.run),
    }


def _with_branches(branches: list[Branch]) -> dict[str, Source]:
    return SOURCES | {name: source for branch in branches for name, source in branch.sources().items()}


def _sample(examples: Labelled, seed: int) -> Ints:
    """Distinct texts, with the rare labels better represented than chance would have them."""
    rows = np.unique([document.digest for document in examples.corpus.documents], return_index=True)[1]
    truth = examples.truth[rows]
    rarest = np.where(truth, truth.sum(0), len(rows)).min(1)
    draws = np.random.default_rng(seed).exponential(size=len(rows)) * np.sqrt(rarest)
    return np.sort(rows[np.argsort(draws)[: ridge.SAMPLE]])


def _best_branches(sample: Labelled) -> list[Branch]:
    """By their matched terms alone, so that only the chosen branches' names are encoded."""
    corpus, vocabulary = sample.corpus, sample.corpus.sources.vocabulary
    errors = {}
    for letter in vocabulary.branches:
        if (counts := mentioned(corpus, letter)).nnz:
            errors[letter] = ridge.error(ridge.gram(Weighting.fit(counts)(counts)), sample.targets)
    return [Branch.of(letter, corpus.sources) for letter in sorted(errors, key=errors.__getitem__)[:BRANCHES]]


def _spellings(text: str) -> dict[str, str]:
    return {words.stem(word): word.lower() for word in reversed(words.TOKEN.findall(text))}
