"""Features from one branch of MeSH, so that a task about diseases is not dominated by methods and chemicals.

Besides the terms that a text mentions, it has the nearest terms by the vectors of their names, and by TF-IDF over their
names and scope notes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from medgraph.classify import words
from medgraph.classify.blocks import Source
from medgraph.classify.corpus import Corpus, Sources
from medgraph.classify.features import PolynomialNystroem, Tfidf, TfidfWeights, normalize_rows
from medgraph.classify.serialization import Stored
from medgraph.common.arrays import Floats

_PAGE = 512  # documents


@dataclass(frozen=True)
class MeshBranch(Stored):
    letter: str
    names: Floats  # a vector for each of its descriptors
    tfidf: Tfidf
    descriptions: sparse.csr_array  # (words, descriptors)

    @classmethod
    def of(cls, letter: str, sources: Sources) -> "MeshBranch":
        vocabulary = sources.vocabulary
        mentions: dict[int, dict[str, None]] = {row: {} for row in vocabulary.branches[letter].tolist()}
        for phrase, row in zip(vocabulary.phrases, vocabulary.phrase_terms.tolist(), strict=True):
            if row in mentions:
                mentions[row] |= dict.fromkeys(phrase.split())
        notes = sources.term_texts([vocabulary.uis[row] for row in mentions])
        lists = [
            words.prefixes([*name_words, *name_words, *words.tokens(note)])
            for name_words, note in zip(mentions.values(), notes, strict=True)
        ]
        names, tfidf = sources.encode([vocabulary.names[row] for row in mentions]), Tfidf.fit(lists)
        return cls(letter, np.array(names), tfidf, tfidf(lists).T.tocsr())

    def sources(self) -> dict[str, Source]:
        def near(measure: str) -> Callable[[Corpus], sparse.csr_array]:
            return lambda corpus: within(corpus, self.letter, self._near(corpus)[measure])

        def together(corpus: Corpus) -> sparse.csr_array:
            parts = (corpus.terms, corpus.title_terms, self._near(corpus)["all signs"])
            kept = [part * _mask(corpus, self.letter) for part in parts]
            return within(corpus, self.letter, sum(part / (part.sum(1)[:, None] + 1e-9) for part in kept))

        name = f"branch {self.letter}"
        priors = {"vector": 0.15, "title vector": 0.15, "wording": 0.2, "all signs": 0.2}
        return {
            f"{name}: terms": Source(
                "terms", 0.35, lambda corpus: mentioned(corpus, self.letter), TfidfWeights.fit, "term"
            ),
            **{
                f"{name}: near by {measure}": Source("terms", prior, near(measure), TfidfWeights.fit)
                for measure, prior in priors.items()
            },
            f"{name}: pairs of terms": Source("terms", 0.35, together, PolynomialNystroem.fit),
        }

    def _near(self, corpus: Corpus) -> dict[str, sparse.csr_array]:
        """Weights of the nearest terms, (documents, all terms), for each measure of nearness."""
        if self.letter not in corpus.cache:
            rows, pages = corpus.sources.vocabulary.branches[self.letter], []
            texts, heads = (
                self.tfidf([*map(words.prefixes, tokens)]) for tokens in (corpus.tokens, corpus.title_tokens)
            )
            wording, mentions = normalize_rows(texts + heads), (corpus.terms + 2 * corpus.title_terms)[:, rows].log1p()
            for page in (slice(start, start + _PAGE) for start in range(0, len(corpus), _PAGE)):
                text, headline = corpus.vectors[page] @ self.names.T, corpus.title_vectors[page] @ self.names.T
                shared = (wording[page] @ self.descriptions).toarray()
                combined = 0.55 * (text + headline) + 0.5 * shared + 0.08 * mentions[page].toarray()
                measures = {
                    "vector": (text, 20, 0.07),
                    "title vector": (headline, 20, 0.07),
                    "wording": (shared, 30, 0.05),
                }
                measures["all signs"] = combined, 50, 0.08
                pages.append(
                    {
                        measure: _soft_top_k(*arguments, rows, corpus.terms.shape[1])
                        for measure, arguments in measures.items()
                    }
                )
            corpus.cache[self.letter] = {
                measure: sparse.vstack([page[measure] for page in pages]) for measure in pages[0]
            }
        found: dict[str, sparse.csr_array] = corpus.cache[self.letter]
        return found


def mentioned(corpus: Corpus, letter: str) -> sparse.csr_array:
    return within(corpus, letter, corpus.terms + 3 * corpus.title_terms)


def within(corpus: Corpus, letter: str, counts: Any) -> sparse.csr_array:
    """The terms and their ancestors, as far as they are in the branch."""
    counts = sparse.csr_array(counts @ corpus.sources.vocabulary.ancestors * _mask(corpus, letter)).sqrt()
    counts.eliminate_zeros()
    return counts


def _mask(corpus: Corpus, letter: str) -> Floats:
    vocabulary = corpus.sources.vocabulary
    kept = np.zeros(len(vocabulary.uis), np.float32)
    kept[vocabulary.branches[letter]] = 1
    return kept


def _soft_top_k(scores: Floats, k: int, temperature: float, rows: Any, terms: int) -> sparse.csr_array:
    """The top k of each row, weighted by a softmax at `temperature` that is scaled to a maximum of 1."""
    k = min(k, scores.shape[1])
    best = np.argpartition(-scores, k - 1, 1)[:, :k]
    values = np.take_along_axis(scores, best, 1)
    weights = np.exp((values - values.max(1, keepdims=True)) / temperature) * (values > 0)
    return sparse.csr_array((weights.ravel(), rows[best.ravel()], np.arange(len(best) + 1) * k), (len(best), terms))
