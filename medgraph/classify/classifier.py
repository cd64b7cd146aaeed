"""One interface for every method: train, predict with evidence, score, save and load."""

import importlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from medgraph import arrays
from medgraph.arrays import Flags, Floats, Ints
from medgraph.classify import blend, scores, state
from medgraph.classify.corpus import FOLDS, Corpus, Document, Labelled, Task
from medgraph.classify.labels import sought
from medgraph.classify.options import METHODS, Options
from medgraph.classify.vocabulary import Vocabulary
from medgraph.errors import InputError
from medgraph.identifiers import DOCUMENT

Row = dict[str, Any]

_SHOWN = 8  # words and terms in a prediction's evidence
_NEIGHBOURS = 3


class Model(Protocol):
    def probabilities(self, corpus: Corpus) -> Floats:
        """(documents, labels). A document's row does not depend on the others."""

    def evidence(self, corpus: Corpus, labels: Ints) -> list[Counter[tuple[str, str]]]:
        """For each document, the kinds and names of what speaks for one label, with their weights."""


@dataclass(frozen=True)
class Examples(state.Stored):
    """What a classifier learned from."""

    keys: list[str]
    titles: list[str]
    digests: list[str]
    vectors: Floats
    truth: Flags
    held_out: Floats  # (2, examples, labels): from the model and the baseline while not seeing each; else NaN

    @cached_property
    def _rows(self) -> dict[str, int]:
        pmids = {key: row for row, key in enumerate(self.keys) if not key.startswith(DOCUMENT)}
        return pmids | {digest: row for row, digest in enumerate(self.digests)}

    def find(self, document: Document) -> int:
        """The example with the same text or PMID, or -1. Other ids are too often just row numbers."""
        return self._rows.get(document.digest, self._rows.get(document.key, -1))


@dataclass(frozen=True)
class Classifier(state.Stored):
    task: Task
    model: Model
    baseline: blend.Blend | None  # of the text alone; the default method has its own
    thresholds: list[float]  # of the model and the baseline, where several labels can apply
    vocabulary: Vocabulary
    examples: Examples

    @classmethod
    def train(cls, examples: Labelled, dev: Flags, others: Corpus, options: Options) -> "Classifier":
        """The default method cross-validates on all examples. The others learn from those that are not `dev`."""
        corpus, baseline = examples.corpus, None
        model: Model
        if options.method == "default":
            model, *chances = blend.fit(examples, options.seed)
            held_out = np.stack(chances)
        else:
            dev = dev if dev.any() else examples.folds(options.seed) == FOLDS - 1
            if dev.all() or not dev.any():
                raise InputError(f"The method {options.method} needs at least {FOLDS} different documents.")
            learned, tried = examples.take(np.flatnonzero(~dev)), examples.take(np.flatnonzero(dev))
            model = _module(options.method).fit(learned, tried, others, options)
            baseline = blend.fit(learned, options.seed, text_only=True)[0]
            held_out = np.full((2, *examples.truth.shape), np.nan)
            held_out[:, dev] = model.probabilities(tried.corpus), baseline.probabilities(tried.corpus)
        scored = ~np.isnan(held_out[0, :, 0])
        thresholds = [scores.best_threshold(own[scored], examples.truth[scored]) for own in held_out]
        columns = zip(*((it.key, it.head, it.digest) for it in corpus.documents), strict=True)
        keys, titles, digests = map(list, columns)
        kept = Examples(keys, titles, digests, np.array(corpus.vectors), examples.truth, held_out)
        return cls(examples.task, model, baseline, thresholds, corpus.sources.vocabulary, kept)

    @classmethod
    def load(cls, folder: Path, method: str) -> "Classifier":
        _module(method)
        classifier: Classifier = state.load(folder)
        return classifier

    @cached_property
    def sought(self) -> int | None:
        return sought(self.task, self.examples.truth.sum(0))

    def priority(self, row: Row) -> float:
        """What ranks predictions: the score of the label that is sought, or else the highest."""
        return float(
            max(row["scores"].values()) if self.sought is None else row["scores"][self.task.labels[self.sought]]
        )

    def predict(self, corpus: Corpus, explain: bool = False) -> list[Row]:
        """`labels`, likeliest first, and `scores`; with `explain`, also `evidence` and `neighbours`."""
        chances, labels = self.model.probabilities(corpus), self.task.labels
        given = scores.decide(self.task, chances, self.thresholds[0])
        rows: list[Row] = [
            {
                "labels": [labels[column] for column in np.argsort(-own, kind="stable") if flags[column]],
                "scores": {label: float(f"{chance:.7g}") for label, chance in zip(labels, own, strict=True)},
            }
            for own, flags in zip(chances, given, strict=True)
        ]
        if explain:
            reasons = zip(self.model.evidence(corpus, chances.argmax(1)), self._neighbours(corpus), strict=True)
            for row, (weights, neighbours) in zip(rows, reasons, strict=True):
                best = [(kind, name, weight) for (kind, name), weight in weights.most_common(_SHOWN) if weight > 0]
                row["evidence"] = [{"kind": kind, "name": name, "weight": round(it, 4)} for kind, name, it in best]
                row["neighbours"] = neighbours
        return rows

    def with_baseline(self, corpus: Corpus) -> Floats:
        """(2, documents, labels)."""
        if isinstance(self.model, blend.Blend):
            return np.stack(self.model.both(corpus))
        assert self.baseline is not None
        return np.stack([self.model.probabilities(corpus), self.baseline.probabilities(corpus)])

    def report(self, truth: Flags, chances: Floats) -> Row:
        """Of the rows of `with_baseline` that are not NaN."""
        scored = ~np.isnan(chances[0, :, 0])
        model, baseline = zip(chances[:, scored], self.thresholds, strict=True)
        return scores.report(self.task, truth[scored], self.sought, model, baseline)

    def _neighbours(self, corpus: Corpus) -> list[list[Row]]:
        """The examples with the nearest texts, and some that a document cites or is cited by."""
        examples, found = self.examples, []
        places = {key: row for row, key in enumerate(examples.keys)}
        nearest, _ = arrays.nearest(corpus.vectors, examples.vectors, _NEIGHBOURS + 1)
        for document, vector, near in zip(corpus.documents, corpus.vectors, nearest.tolist(), strict=True):
            links = dict.fromkeys(document.references, "reference") | dict.fromkeys(document.citers, "citer")
            linked = {places[key]: link for key, link in links.items() if key in places}
            chosen = dict.fromkeys(
                [row for row in near if row != examples.find(document)][:_NEIGHBOURS], "similar text"
            )
            chosen |= {
                row: linked[row] for row in sorted(linked, key=lambda it: -examples.vectors[it] @ vector)[:_NEIGHBOURS]
            }
            found.append(
                [
                    {
                        "id": examples.keys[row],
                        "title": examples.titles[row],
                        "labels": [self.task.labels[column] for column in np.flatnonzero(examples.truth[row])],
                        "cosine": round(float(examples.vectors[row] @ vector), 3),
                        "relation": relation,
                    }
                    for row, relation in chosen.items()
                ]
            )
        return found


def _module(method: str) -> Any:
    return importlib.import_module(f"medgraph.classify.{METHODS[method][0]}")
