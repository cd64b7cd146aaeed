"""One branch of MeSH on its own, so that a task about diseases is not drowned in methods and chemicals.

Besides the terms that a text spells out, it finds those that the text is about: by the vectors of their names, and by
the words of their names and scope notes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from medgraph.arrays import Floats
from medgraph.classify import words
from medgraph.classify.blocks import Source
from medgraph.classify.corpus import Corpus, Sources
from medgraph.classify.features import Bag, Pairs, Weighting, unit_rows
from medgraph.classify.state import Stored

_PAGE = 512  # documents


@dataclass(frozen=True)
class Branch(Stored):
    letter: str
    names: Floats  # a vector for each of its descriptors
    bag: Bag
    descriptions: sparse.csr_array  # (words, descriptors)

    @classmethod
    def of(cls, letter: str, sources: Sources) -> "Branch":
        vocabulary = sources.vocabulary
        spelled: dict[int, dict[str, None]] = {row: {} for row in vocabulary.branches[letter].tolist()}
        for phrase, row in zip(vocabulary.phrases, vocabulary.phrase_terms.tolist(), strict=True):
            if row in spelled:
                spelled[row] |= dict.fromkeys(phrase.split())
        notes = sources.term_texts([vocabulary.uis[row] for row in spelled])
        lists = [
            words.roots([*own, *own, *words.tokens(note)]) for own, note in zip(spelled.values(), notes, strict=True)
        ]
        names, bag = sources.encode([vocabulary.names[row] for row in spelled]), Bag.fit(lists)
        return cls(letter, np.array(names), bag, bag(lists).T.tocsr())

    def sources(self) -> dict[str, Source]:
        def near(way: str) -> Callable[[Corpus], sparse.csr_array]:
            return lambda corpus: within(corpus, self.letter, self._near(corpus)[way])

        def together(corpus: Corpus) -> sparse.csr_array:
            parts = (corpus.terms, corpus.head_terms, self._near(corpus)["all signs"])
            kept = [part * _mask(corpus, self.letter) for part in parts]
            return within(corpus, self.letter, sum(part / (part.sum(1)[:, None] + 1e-9) for part in kept))

        name = f"branch {self.letter}"
        priors = {"vector": 0.15, "title vector": 0.15, "wording": 0.2, "all signs": 0.2}
        return {
            f"{name}: terms": Source("terms", 0.35, lambda it: mentioned(it, self.letter), Weighting.fit, "term"),
            **{f"{name}: near by {way}": Source("terms", it, near(way), Weighting.fit) for way, it in priors.items()},
            f"{name}: pairs of terms": Source("terms", 0.35, together, Pairs.fit),
        }

    def _near(self, corpus: Corpus) -> dict[str, sparse.csr_array]:
        """(documents, all terms) for each way of finding them."""
        if self.letter not in corpus.memo:
            rows, pages = corpus.sources.vocabulary.branches[self.letter], []
            texts, heads = (self.bag([*map(words.roots, own)]) for own in (corpus.tokens, corpus.head_tokens))
            wording, spelled = unit_rows(texts + heads), (corpus.terms + 2 * corpus.head_terms)[:, rows].log1p()
            for page in (slice(start, start + _PAGE) for start in range(0, len(corpus), _PAGE)):
                text, head = corpus.vectors[page] @ self.names.T, corpus.head_vectors[page] @ self.names.T
                shared = (wording[page] @ self.descriptions).toarray()
                signs = 0.55 * (text + head) + 0.5 * shared + 0.08 * spelled[page].toarray()
                ways = {"vector": (text, 20, 0.07), "title vector": (head, 20, 0.07), "wording": (shared, 30, 0.05)}
                ways["all signs"] = signs, 50, 0.08
                pages.append({way: _best(*own, rows, corpus.terms.shape[1]) for way, own in ways.items()})
            corpus.memo[self.letter] = {way: sparse.vstack([page[way] for page in pages]) for way in pages[0]}
        found: dict[str, sparse.csr_array] = corpus.memo[self.letter]
        return found


def mentioned(corpus: Corpus, letter: str) -> sparse.csr_array:
    return within(corpus, letter, corpus.terms + 3 * corpus.head_terms)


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


def _best(scores: Floats, k: int, warmth: float, rows: Any, terms: int) -> sparse.csr_array:
    """The k best of each row. A weight falls by a factor of e with `warmth` less score."""
    k = min(k, scores.shape[1])
    best = np.argpartition(-scores, k - 1, 1)[:, :k]
    values = np.take_along_axis(scores, best, 1)
    weights = np.exp((values - values.max(1, keepdims=True)) / warmth) * (values > 0)
    return sparse.csr_array((weights.ravel(), rows[best.ravel()], np.arange(len(best) + 1) * k), (len(best), terms))
