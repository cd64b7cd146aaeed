"""Whether two records that share a table's id are different papers."""

import re
import unicodedata
from difflib import SequenceMatcher
from itertools import pairwise

from medgraph.ingest.markup import plain
from medgraph.results import AnyRow

COMPARED = 1000  # characters of a text

Paper = AnyRow  # with any of title, abstract, year and doi


def differ(one: Paper, other: Paper) -> bool:
    """False where they have nothing to compare, as when one table has titles and another abstracts."""
    if one.get("doi") and other.get("doi"):
        return bool(one["doi"].lower() != other["doi"].lower())
    titles, abstracts = ([words(paper.get(name)) for paper in (one, other)] for name in ("title", "abstract"))
    years = [paper["year"] for paper in (one, other) if paper.get("year")]
    apart = abs(years[0] - years[1]) if len(years) == 2 else 0
    if all(titles) and _same_title(*titles):
        generic = len(titles[0]) <= 3  # such as "Editorial"
        return generic and (not _same_text(*abstracts) if all(abstracts) else apart > 0)
    if all(abstracts):
        return not _same_text(*abstracts) or (all(titles) and len(abstracts[0]) < 20)
    return all(titles) or (any(titles) and any(abstracts) and apart > 1)  # online and in print may be a year apart


def agree(one: Paper, other: Paper) -> bool:
    return any(one.get(name) and other.get(name) for name in ("title", "abstract", "doi")) and not differ(one, other)


def words(text: str | None) -> tuple[str, ...]:
    """Without case, accents, punctuation or markup."""
    letters = unicodedata.normalize("NFKD", plain((text or "")[:COMPARED]).casefold())
    return tuple(re.findall(r"\w+", re.sub("[\u0300-\u036f^]", "", letters)))


def _same_title(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Apart from typing errors, and a subtitle that one of them lacks."""
    if "".join(one) == "".join(other):
        return True
    return (len(one) == len(other) or min(len(one), len(other)) >= 5) and all(map(_same_word, one, other))


def _same_word(one: str, other: str) -> bool:
    return one == other or (one.isalpha() and len(one) > 4 and SequenceMatcher(None, one, other).ratio() > 0.8)


def _same_text(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    pairs = [set(pairwise(("", *text))) for text in (one, other)]
    return len(pairs[0] & pairs[1]) > 0.75 * min(map(len, pairs))
