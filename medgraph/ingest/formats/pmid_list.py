"""PMIDs alone, in lines or with any separator. Numbers that may be something else are refused."""

import re
from collections.abc import Iterable

from medgraph.common.identifiers import parse_pmid
from medgraph.errors import InputError

_NOISE = re.compile(r"(?i)pmid\s*:?\s*|#.*|^```.*")
_WORD = re.compile(r"""[^\s,;|"']+""")
THOUSANDS = re.compile(r"[0-9]{1,3}([,.'\u2019\s])[0-9]{3}(?:\1[0-9]{3})?")
MILLIONS = re.compile(r"(?<![0-9.,])[0-9]{1,2}([,'\s])[0-9]{3}\1[0-9]{3}(?![0-9]|,[0-9])")
_OTHER_NUMBERS = re.compile(r"\W*(years?|counts?|n|no|nr|number|index|rank|scores?|rows?|volume|pages?)\W*", re.I)
_REMEDY = "If one column holds PMIDs, head it 'pmid'"


def read(lines: Iterable[str]) -> list[tuple[int, str]]:
    """Each PMID with its line; none if this is no list. One line of title and `#` comments are passed over."""
    title: list[str] = []
    rows: dict[int, list[str]] = {}
    for number, line in enumerate(lines, 1):
        words = _WORD.findall(text := _NOISE.sub("", line).strip())
        grouped = THOUSANDS.fullmatch(text.strip("\"';,")) or MILLIONS.search(text)
        if grouped and all(word.replace(".", "").isdigit() for word in words):
            raise InputError(f"line {number}: {with_separators(grouped[0])}")
        if not (wrong := [word for word in words if not parse_pmid(word)]):
            rows |= {number: words} if words else {}
        elif rows:
            raise InputError(f"line {number}: {wrong[0][:40]!r} is not a PMID")
        elif title:
            return []
        else:
            title = words
    _refuse_table(title, list(rows.values()))
    return [(number, word) for number, words in rows.items() for word in words]


def with_separators(number: str) -> str:
    return f"{number!r} may be one number with thousands separators, or several PMIDs; write PMIDs in plain digits"


def _refuse_table(title: list[str], rows: list[list[str]]) -> None:
    widths = {len(row) for row in rows}
    if title and widths == {len(title)} and (len(title) > 1 or _OTHER_NUMBERS.fullmatch(title[0])):
        raise InputError(f"its columns ({', '.join(title[:10])}) include no 'pmid' or 'id' column. {_REMEDY}")
    if len(rows) > 1 and len(widths) == 1 and widths != {1}:
        for place, column in enumerate(zip(*rows, strict=True), 1):
            if max(map(len, column)) <= 4:
                raise InputError(f"this is a table with no header, and its column {place} holds no PMIDs. {_REMEDY}")
