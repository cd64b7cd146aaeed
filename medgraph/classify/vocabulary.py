"""MeSH terms with their ancestors, and where a text mentions them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
from ahocorasick_rs import AhoCorasick, Implementation
from scipy import sparse

from medgraph.classify import words
from medgraph.classify.serialization import Stored
from medgraph.common.arrays import Floats, Ints

_COMMON = {"all", "and", "are", "but", "can", "for", "had", "has", "her", "his", "its", "may", "not", "per"}
_COMMON |= {"the", "use", "via", "was", "who", "will", "with"}


class Term(NamedTuple):
    ui: str
    name: str
    entry_terms: Sequence[str] = ()
    tree_numbers: Sequence[str] = ()
    mapped_to: Sequence[str] = ()


class Mention(NamedTuple):
    start: int
    end: int
    term: int


@dataclass(frozen=True)
class Vocabulary(Stored):
    uis: list[str]
    names: list[str]
    phrases: list[str]
    phrase_terms: Ints
    ancestors: sparse.csr_array  # (terms, terms), with each term as its own
    branches: dict[str, Ints]  # the descriptors under each letter of the tree, such as C for diseases

    @classmethod
    def of(cls, terms: Sequence[Term]) -> "Vocabulary":
        # Later entries win: a name over an entry term, and a descriptor (D) over a supplement (C).
        terms = sorted(terms)
        spellings = [(text, row) for row, term in enumerate(terms) for text in term.entry_terms]
        spellings += [(term.name, row) for row, term in enumerate(terms)]
        phrases = {phrase: row for text, row in spellings for phrase in _phrases(text)}
        letters = [{number[0] for number in term.tree_numbers} for term in terms]
        return cls(
            [term.ui for term in terms],
            [term.name for term in terms],
            list(phrases),
            np.fromiter(phrases.values(), np.int32),
            _ancestors(terms),
            {
                letter: np.flatnonzero([letter in term_letters for term_letters in letters])
                for letter in sorted(set().union(*letters))
            },
        )

    @cached_property
    def rows(self) -> dict[str, int]:
        """By UI, and by name in lower case."""
        return {key: row for keys in (map(str.lower, self.names), self.uis) for row, key in enumerate(keys)}

    @cached_property
    def _automaton(self) -> AhoCorasick:
        return AhoCorasick(self.phrases, store_patterns=False, implementation=Implementation.ContiguousNFA)

    def counts(self, texts: Sequence[list[str]], weigh: Callable[[Floats], Floats] | None = None) -> sparse.csr_array:
        """(texts, terms): mentions in lists of tokens, also those inside longer ones.

        `weigh` gives a mention's weight from its place in the text, which goes from 0 to 1.
        """
        found = [np.array(self._find(text), np.int64).reshape(-1, 3) for text in texts]
        places = (matches[:, 1] / (sum(map(len, text)) + len(text)) for matches, text in zip(found, texts, strict=True))
        return self.matrix(
            [self.phrase_terms[matches[:, 0]] for matches in found], weigh(np.concatenate([*places])) if weigh else 1
        )

    def matrix(self, rows: Sequence[Any], weights: Any = 1) -> sparse.csr_array:
        """(lists, terms): how often each list has each term's row."""
        columns = np.fromiter(chain.from_iterable(rows), np.int32)
        owners = np.repeat(np.arange(len(rows), dtype=np.int32), [len(items) for items in rows])
        return sparse.csr_array(
            (np.full(len(columns), weights, np.float32), (owners, columns)), (len(rows), len(self.uis))
        )

    def mentions(self, text: str) -> list[Mention]:
        """From left to right, the longest that do not overlap."""
        found = list(words.TOKEN.finditer(text))
        stems = [words.stem(match[0]) for match in found]
        token_at = {place: nth for nth, place in enumerate(accumulate((len(stem) + 1 for stem in stems), initial=0))}
        mentions: list[Mention] = []
        for phrase, start, end in sorted(self._find(stems), key=lambda match: (match[1], -match[2])):
            first, last = found[token_at[start]], found[token_at[end - 1] - 1]
            if not mentions or first.start() >= mentions[-1].end:
                mentions.append(Mention(first.start(), last.end(), int(self.phrase_terms[phrase])))
        return mentions

    def _find(self, stems: list[str]) -> list[tuple[int, int, int]]:
        # Phrases start and end with a space too, so only whole words match.
        return self._automaton.find_matches_as_indexes(f" {' '.join(stems)} ", overlapping=True)


def _phrases(name: str) -> list[str]:
    """ "Lymphoma, B-Cell" as it stands, and as "B-Cell Lymphoma"."""
    forms = [name, " ".join(reversed(name.split(", ")))] if ", " in name else [name]
    phrases = [" ".join(words.tokens(form)) for form in forms]
    return [f" {phrase} " for phrase in phrases if len(phrase) > 2 and phrase not in _COMMON and not phrase.isdigit()]


def _ancestors(terms: Sequence[Term]) -> sparse.csr_array:
    """By tree-number prefix: following parents twice would give false ancestors."""
    rows = {number: row for row, term in enumerate(terms) for number in term.tree_numbers}
    numbers = {term.ui: term.tree_numbers for term in terms}
    above = []
    for row, term in enumerate(terms):
        term_numbers = [number for ui in (term.ui, *term.mapped_to) for number in numbers.get(ui, ())]
        prefixes = {prefix for number in term_numbers for prefix in accumulate(number.split("."), "{}.{}".format)}
        above.append(sorted({row, *(rows[prefix] for prefix in prefixes if prefix in rows)}))
    columns = np.fromiter(chain.from_iterable(above), np.int32)
    starts = np.cumsum([0, *map(len, above)], dtype=np.int32)
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), (len(terms), len(terms)))
