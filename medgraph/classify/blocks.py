"""What the default method reads: each source as a block of features."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from medgraph import arrays
from medgraph.arrays import Floats
from medgraph.classify import words
from medgraph.classify.corpus import Corpus, Document
from medgraph.classify.features import Bag, Landmarks, Pairs, Weighting

Reader = Bag | Landmarks | Pairs | Weighting

# Each view adds sources to those before it. A document is scored by the last view that it has the data for.
VIEWS = ("text", "terms", "links", "vectors")


@dataclass(frozen=True)
class Source:
    view: str
    prior: float  # its weight before cross-validation has spoken
    read: Callable[[Corpus], Any]
    fit: Callable[[Any], Reader] = field(default=Bag.fit)
    evidence: str | None = None  # what a column is to a user


def _each(read: Callable[[Document], Any]) -> Callable[[Corpus], Any]:
    return lambda corpus: [read(document) for document in corpus.documents]


def _repeated(lists: Any) -> Bag:
    return Bag.fit(lists, least=2)


def _with_ancestors(corpus: Corpus, counts: sparse.csr_array) -> sparse.csr_array:
    return (counts @ corpus.sources.vocabulary.ancestors).log1p()


def _facts(corpus: Corpus) -> Floats:
    def of(it: Document) -> list[float]:
        sizes = [len(it.references), len(it.citers), len(it.authors), len(it.headings), len(it.abstract) / 100]
        return [*np.log1p(sizes), ((it.year or 2010) - 2010) / 10]

    return np.array([of(document) for document in corpus.documents], np.float32)


def _setting(it: Document) -> list[str]:
    years = [str(it.year), f"{it.year // 5 * 5} to {it.year // 5 * 5 + 4}"] if it.year else []
    return [*filter(None, [it.journal]), *it.types, *years]


SOURCES = {
    "words": Source("text", 2, lambda it: [*map(words.with_pairs, it.tokens)], _repeated, "word"),
    "title pieces": Source("text", 0.7, lambda it: [*map(words.pieces, it.head_tokens)], _repeated),
    "text vector": Source("text", 1, lambda it: it.vectors, Landmarks.fit),
    "title vector": Source("text", 0.7, lambda it: it.head_vectors, Landmarks.fit),
    "terms": Source("terms", 0.4, lambda it: _with_ancestors(it, it.terms), Weighting.fit, "term"),
    "title terms": Source("terms", 0.3, lambda it: _with_ancestors(it, it.head_terms), Weighting.fit, "term"),
    # With its own key, so that a citation between two documents is something that they share.
    "citations": Source("links", 1, _each(lambda it: [it.key, *it.references, *it.citers]), evidence="citation"),
    "references": Source("links", 0.5, _each(lambda it: it.references), evidence="citation"),
    "citers": Source("links", 1, _each(lambda it: it.citers), evidence="citation"),
    "authors": Source("links", 0.3, _each(lambda it: it.authors), evidence="author"),
    "headings": Source("links", 0.5, _each(lambda it: it.headings), evidence="heading"),
    "journal, type and year": Source("links", 0.2, _each(_setting), evidence="publication"),
    "numbers of links": Source("links", 1, _facts, lambda facts: Landmarks.fit(facts, by_column=True)),
    "graph vector": Source("vectors", 1, lambda it: arrays.unit(it.graph_vectors), Landmarks.fit),
}
