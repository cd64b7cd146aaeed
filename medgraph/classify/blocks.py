"""The feature blocks of the default method: for each source, how it is read from a corpus and vectorised."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from medgraph.classify import words
from medgraph.classify.corpus import Corpus, Document
from medgraph.classify.features import Nystroem, PolynomialNystroem, Tfidf, TfidfWeights
from medgraph.common import arrays
from medgraph.common.arrays import Floats

Vectorizer = Tfidf | Nystroem | PolynomialNystroem | TfidfWeights

# Each stage adds sources to those before it. A document is scored by the last stage that it has the data for.
STAGES = ("text", "terms", "links", "vectors")


@dataclass(frozen=True)
class Source:
    stage: str
    prior: float  # its weight before cross-validation
    read: Callable[[Corpus], Any]
    fit: Callable[[Any], Vectorizer] = field(default=Tfidf.fit)
    evidence: str | None = None  # the kind of evidence that its features give


def _each(read: Callable[[Document], Any]) -> Callable[[Corpus], Any]:
    return lambda corpus: [read(document) for document in corpus.documents]


def _repeated(lists: Any) -> Tfidf:
    return Tfidf.fit(lists, min_df=2)


def _with_ancestors(corpus: Corpus, counts: sparse.csr_array) -> sparse.csr_array:
    return (counts @ corpus.sources.vocabulary.ancestors).log1p()


def _link_counts(corpus: Corpus) -> Floats:
    def of(document: Document) -> list[float]:
        sizes = [
            len(document.references),
            len(document.citers),
            len(document.authors),
            len(document.headings),
            len(document.abstract) / 100,
        ]
        return [*np.log1p(sizes), ((document.year or 2010) - 2010) / 10]

    return np.array([of(document) for document in corpus.documents], np.float32)


def _publication(document: Document) -> list[str]:
    years = [str(document.year), f"{document.year // 5 * 5} to {document.year // 5 * 5 + 4}"] if document.year else []
    return [*filter(None, [document.journal]), *document.types, *years]


SOURCES = {
    "words": Source("text", 2, lambda corpus: [*map(words.with_bigrams, corpus.tokens)], _repeated, "word"),
    "title pieces": Source("text", 0.7, lambda corpus: [*map(words.char_ngrams, corpus.title_tokens)], _repeated),
    "text vector": Source("text", 1, lambda corpus: corpus.vectors, Nystroem.fit),
    "title vector": Source("text", 0.7, lambda corpus: corpus.title_vectors, Nystroem.fit),
    "terms": Source("terms", 0.4, lambda corpus: _with_ancestors(corpus, corpus.terms), TfidfWeights.fit, "term"),
    "title terms": Source(
        "terms", 0.3, lambda corpus: _with_ancestors(corpus, corpus.title_terms), TfidfWeights.fit, "term"
    ),
    # With its own key, so that a citation between two documents is something that they share.
    "citations": Source(
        "links", 1, _each(lambda document: [document.key, *document.references, *document.citers]), evidence="citation"
    ),
    "references": Source("links", 0.5, _each(lambda document: document.references), evidence="citation"),
    "citers": Source("links", 1, _each(lambda document: document.citers), evidence="citation"),
    "authors": Source("links", 0.3, _each(lambda document: document.authors), evidence="author"),
    "headings": Source("links", 0.5, _each(lambda document: document.headings), evidence="heading"),
    "journal, type and year": Source("links", 0.2, _each(_publication), evidence="publication"),
    "numbers of links": Source("links", 1, _link_counts, lambda counts: Nystroem.fit(counts, by_column=True)),
    "graph vector": Source("vectors", 1, lambda corpus: arrays.normalize(corpus.graph_vectors), Nystroem.fit),
}
