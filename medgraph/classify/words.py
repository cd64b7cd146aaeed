"""Tokenising and light stemming, which evens out case, plurals and British spelling."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

# Punctuation is kept, so that no phrase is found across it.
TOKEN = re.compile(r"[^\W_]+(?:['\u2019][sS]\b)?|[,.;:?!](?=\s)")
_ACCENT_OR_POSSESSIVE = re.compile(r"[\u0300-\u036f]|['\u2019]s$")


def tokens(text: str) -> list[str]:
    return list(map(stem, TOKEN.findall(text)))


@lru_cache(1 << 18)
def stem(word: str) -> str:
    word = _ACCENT_OR_POSSESSIVE.sub("", unicodedata.normalize("NFKD", word).lower()).replace(" ", "") or "_"
    if len(word) <= 4:
        return word
    word = word.replace("ae", "e").replace("oe", "e").replace("our", "or")
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us", "is")) else word


def prefixes(words: list[str]) -> list[str]:
    """Truncation stemming to six letters, so that "apoptosis" and "apoptotic" are one."""
    return [word[:6] for word in words if word[0].isalnum()]


def with_bigrams(words: list[str]) -> list[str]:
    """Unigrams without punctuation, then bigrams."""
    words = [word for word in words if word[0].isalnum()]
    return words + list(map(" ".join, pairwise(words)))


def char_ngrams(words: list[str]) -> list[str]:
    """Character 3- to 5-grams, which catch "-itis" and "cardio-"."""
    return [piece for word in words for piece in _char_ngrams(word)]


@lru_cache(1 << 16)
def _char_ngrams(word: str) -> list[str]:
    word = f" {word[:40]} "
    return [word[start : start + size] for size in (3, 4, 5) for start in range(len(word) - size + 1)]
