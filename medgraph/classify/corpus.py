"""Documents, their labels, and the tokens, terms and vectors that the methods read."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import xxhash
from scipy import sparse

from medgraph.classify import words
from medgraph.classify.serialization import Stored
from medgraph.classify.vocabulary import Vocabulary
from medgraph.common import arrays
from medgraph.common.arrays import Flags, Floats, Ints
from medgraph.embed.run import Run

FOLDS = 5
MAX_CHARACTERS = 100_000  # of a document; what follows is not read
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z])")


@dataclass(frozen=True)
class Document:
    key: str  # a work's id
    title: str = ""
    abstract: str = ""
    year: int | None = None
    journal: str = ""
    authors: Sequence[str] = ()
    headings: Sequence[str] = ()  # names in lower case, of substances too
    references: Sequence[str] = ()
    citers: Sequence[str] = ()
    types: Sequence[str] = ()

    @cached_property
    def text(self) -> str:
        return f"{self.title} {self.abstract}".strip()[:MAX_CHARACTERS]

    @property
    def headline(self) -> str:
        """The title, or else the first sentence."""
        return (self.title or _SENTENCE_END.split(self.text[:400], 1)[0])[:400]

    @property
    def digest(self) -> str:
        """A hash of the text, to find duplicates."""
        return xxhash.xxh3_64_hexdigest((self.text.lower() or self.key).encode())

    def without_indexing(self) -> "Document":
        """Without the MeSH terms that NLM gave it, of which publication types are some."""
        return replace(self, headings=(), types=())

    @property
    def linked(self) -> bool:
        return bool(self.authors or self.headings or self.references or self.citers)


@dataclass(frozen=True)
class Sources:
    """The vocabulary, encoders and embedding runs that features are computed with."""

    vocabulary: Vocabulary
    encode: Callable[[Sequence[str]], Floats]
    encode_as: Callable[[Run, Sequence[str]], Floats]  # with a run's encoder
    term_texts: Callable[[list[str]], list[str]]  # by UI
    run: Run | None = None  # of the literature graph
    entity_run: Run | None = None


@dataclass(frozen=True)
class Corpus:
    documents: Sequence[Document]
    sources: Sources

    def __len__(self) -> int:
        return len(self.documents)

    @cached_property
    def cache(self) -> dict[str, Any]:
        """A cache for features that several sources share."""
        return {}

    def take(self, rows: Ints) -> "Corpus":
        return self if len(rows) == len(self) else Corpus([self.documents[row] for row in rows], self.sources)

    @cached_property
    def tokens(self) -> list[list[str]]:
        return [words.tokens(document.text) for document in self.documents]

    @cached_property
    def title_tokens(self) -> list[list[str]]:
        return [words.tokens(document.headline) for document in self.documents]

    @cached_property
    def terms(self) -> sparse.csr_array:
        return self.sources.vocabulary.counts(self.tokens)

    @cached_property
    def title_terms(self) -> sparse.csr_array:
        return self.sources.vocabulary.counts(self.title_tokens)

    @cached_property
    def vectors(self) -> Floats:
        return self.sources.encode([document.text for document in self.documents])

    @cached_property
    def title_vectors(self) -> Floats:
        return self.sources.encode([document.headline for document in self.documents])

    @cached_property
    def graph_vectors(self) -> Floats:
        """(documents, dimension). One that the run lacks gets the mean of its nearest texts and its linked papers."""
        run = self.sources.run
        assert run is not None
        rows = run.triples.rows_of([document.key for document in self.documents], "paper")
        vectors, unembedded = run.graph_embedding[rows], np.flatnonzero(rows < 0)
        if len(unembedded):
            span, others = run.triples.span("paper"), self.take(unembedded)
            texts = self.sources.encode_as(run, [document.text for document in others.documents])
            nearest, _ = arrays.nearest(texts, run.text_embedding[span], 10)
            lists = [[*document.references, *document.citers] for document in others.documents]
            linked = run.triples.rows_of([key for keys in lists for key in keys], "paper")
            for row, near, links in zip(
                unembedded, nearest, np.split(linked, np.cumsum([*map(len, lists)])), strict=False
            ):
                vectors[row] = run.graph_embedding[np.concatenate([near + span.start, links[links >= 0]])].mean(0)
        return vectors


@dataclass(frozen=True)
class Task(Stored):
    labels: list[str]
    multilabel: bool

    @property
    def binary(self) -> bool:
        """Whether there are two labels that exclude each other. Only the first is then learned."""
        return not self.multilabel and len(self.labels) == 2

    @property
    def softmax(self) -> bool:
        return not (self.multilabel or self.binary)

    def targets(self, truth: Flags) -> Floats:
        """(documents, the columns that are learned)."""
        return (truth[:, :1] if self.binary else truth).astype(np.float32)


@dataclass(frozen=True)
class LabelledCorpus:
    corpus: Corpus
    truth: Flags  # (documents, labels)
    task: Task

    @property
    def targets(self) -> Floats:
        return self.task.targets(self.truth)

    def take(self, rows: Ints) -> "LabelledCorpus":
        return LabelledCorpus(self.corpus.take(rows), self.truth[rows], self.task)

    def log_loss(self, probabilities: Floats) -> float:
        right = (
            np.where(self.truth, probabilities, 1 - probabilities)
            if self.task.multilabel
            else probabilities[self.truth]
        )
        return float(-np.log(right + 1e-12).mean())

    def folds(self, seed: int) -> Ints:
        """Each document's cross-validation fold: stratified by its rarest label, and with duplicates together."""
        digests = [document.digest for document in self.corpus.documents]
        _, first, groups = np.unique(digests, return_index=True, return_inverse=True)
        rarest = np.where(self.truth[first], self.truth.sum(0) + np.linspace(0, 0.5, self.truth.shape[1]), np.inf)
        order = np.lexsort((np.random.default_rng(seed).random(len(first)), rarest.min(1)))
        return np.asarray(np.argsort(order)[groups] % FOLDS)
