"""One interface for every method: train, predict with evidence, score, save and load."""

import importlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from medgraph.classify import metrics, serialization
from medgraph.classify.corpus import FOLDS, Corpus, Document, LabelledCorpus, Task
from medgraph.classify.ensemble import model as ensemble
from medgraph.classify.labels import sought
from medgraph.classify.options import METHODS, Options
from medgraph.classify.vocabulary import Vocabulary
from medgraph.common import arrays
from medgraph.common.arrays import Flags, Floats, Ints
from medgraph.common.identifiers import DOCUMENT
from medgraph.errors import InputError
from medgraph.results import Metrics, NearExample, Scored

_SHOWN = 8  # words and terms in a prediction's evidence
_NEIGHBOURS = 3


class Model(Protocol):
    def probabilities(self, corpus: Corpus) -> Floats:
        """(documents, labels). A document's row does not depend on the rest of the batch."""

    def evidence(self, corpus: Corpus, labels: Ints) -> list[Counter[tuple[str, str]]]:
        """For each document, the weight of each (kind, name) of evidence for its label in `labels`."""


@dataclass(frozen=True)
class Examples(serialization.Stored):
    """The training examples, kept to explain predictions and to notice test documents that were trained on."""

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
class Classifier(serialization.Stored):
    task: Task
    model: Model
    baseline: ensemble.Ensemble | None  # of the text alone; the default method has its own
    thresholds: list[float]  # of the model and the baseline, where several labels can apply
    vocabulary: Vocabulary
    examples: Examples

    @classmethod
    def train(cls, examples: LabelledCorpus, dev: Flags, others: Corpus, options: Options) -> "Classifier":
        """The default method cross-validates on all examples. The others learn from those that are not `dev`."""
        corpus, baseline = examples.corpus, None
        model: Model
        if options.method == "default":
            model, *probabilities = ensemble.fit(examples, options.seed)
            held_out = np.stack(probabilities)
        else:
            dev = dev if dev.any() else examples.folds(options.seed) == FOLDS - 1
            if dev.all() or not dev.any():
                raise InputError(f"The method {options.method} needs at least {FOLDS} different documents.")
            train, validation = examples.take(np.flatnonzero(~dev)), examples.take(np.flatnonzero(dev))
            model = _module(options.method).fit(train, validation, others, options)
            baseline = ensemble.fit(train, options.seed, text_only=True)[0]
            held_out = np.full((2, *examples.truth.shape), np.nan)
            held_out[:, dev] = model.probabilities(validation.corpus), baseline.probabilities(validation.corpus)
        scored = ~np.isnan(held_out[0, :, 0])
        thresholds = [metrics.best_threshold(scores[scored], examples.truth[scored]) for scores in held_out]
        columns = zip(
            *((document.key, document.headline, document.digest) for document in corpus.documents), strict=True
        )
        keys, titles, digests = map(list, columns)
        kept = Examples(keys, titles, digests, np.array(corpus.vectors), examples.truth, held_out)
        return cls(examples.task, model, baseline, thresholds, corpus.sources.vocabulary, kept)

    @classmethod
    def load(cls, folder: Path, method: str, migrate: serialization.Migration) -> "Classifier":
        _module(method)
        classifier: Classifier = serialization.load(folder, migrate)
        return classifier

    @cached_property
    def sought(self) -> int | None:
        return sought(self.task, self.examples.truth.sum(0))

    def priority(self, row: Scored) -> float:
        """The sort key of a prediction: the score of the sought label, or else the highest."""
        return float(
            max(row["scores"].values()) if self.sought is None else row["scores"][self.task.labels[self.sought]]
        )

    def predict(self, corpus: Corpus, explain: bool = False) -> list[Scored]:
        """`labels`, likeliest first, and `scores`; with `explain`, also `evidence` and `neighbours`."""
        probabilities, labels = self.model.probabilities(corpus), self.task.labels
        given = metrics.decide(self.task, probabilities, self.thresholds[0])
        rows: list[Scored] = [
            {
                "labels": [labels[column] for column in np.argsort(-row_scores, kind="stable") if flags[column]],
                "scores": {label: float(f"{score:.7g}") for label, score in zip(labels, row_scores, strict=True)},
            }
            for row_scores, flags in zip(probabilities, given, strict=True)
        ]
        if explain:
            reasons = zip(self.model.evidence(corpus, probabilities.argmax(1)), self._neighbours(corpus), strict=True)
            for row, (weights, neighbours) in zip(rows, reasons, strict=True):
                best = [(kind, name, weight) for (kind, name), weight in weights.most_common(_SHOWN) if weight > 0]
                row["evidence"] = [
                    {"kind": kind, "name": name, "weight": round(weight, 4)} for kind, name, weight in best
                ]
                row["neighbours"] = neighbours
        return rows

    def with_baseline(self, corpus: Corpus) -> Floats:
        """The model's and the text-only baseline's probabilities, (2, documents, labels)."""
        if isinstance(self.model, ensemble.Ensemble):
            return np.stack(self.model.with_text_only(corpus))
        assert self.baseline is not None
        return np.stack([self.model.probabilities(corpus), self.baseline.probabilities(corpus)])

    def report(self, truth: Flags, probabilities: Floats) -> Metrics:
        """Metrics for the result of `with_baseline`, leaving out rows that are NaN."""
        scored = ~np.isnan(probabilities[0, :, 0])
        model, baseline = zip(probabilities[:, scored], self.thresholds, strict=True)
        return metrics.report(self.task, truth[scored], self.sought, model, baseline)

    def _neighbours(self, corpus: Corpus) -> list[list[NearExample]]:
        """The examples with the nearest texts, and some that a document cites or is cited by."""
        examples = self.examples
        found: list[list[NearExample]] = []
        places = {key: row for row, key in enumerate(examples.keys)}
        nearest, _ = arrays.nearest(corpus.vectors, examples.vectors, _NEIGHBOURS + 1)
        for document, vector, near in zip(corpus.documents, corpus.vectors, nearest.tolist(), strict=True):
            links = dict.fromkeys(document.references, "reference") | dict.fromkeys(document.citers, "citer")
            linked = {places[key]: link for key, link in links.items() if key in places}
            chosen = dict.fromkeys(
                [row for row in near if row != examples.find(document)][:_NEIGHBOURS], "similar text"
            )
            chosen |= {
                row: linked[row]
                for row in sorted(linked, key=lambda example: -examples.vectors[example] @ vector)[:_NEIGHBOURS]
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
