"""What all table formats share: finding the header, and rows under the column names of a document table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from medgraph.common.identifiers import parse_pmid
from medgraph.errors import InputError
from medgraph.ingest.markup import plain
from medgraph.ingest.records import tidy
from medgraph.results import Row

HEADER_WITHIN = 50  # lines
NULLS = {"", "NA", "N/A", "#N/A", "nan", "NaN", "NULL"}  # as R, pandas, spreadsheets and SQL write an empty cell
# What keeps a spreadsheet from reading a cell as a formula or a number: '=x, as medgraph writes it, and ="007".
_GUARDED = re.compile(r"""'('*\s*[-=+@].*)|="([^"]*)\"""", re.DOTALL)
NO_HEADER = (
    "not a kind of file that medgraph reads: expected PubMed or MeSH XML, a PubMed text export, "
    "a list of PMIDs, or a table with a {}"
)

# Spellings without case, spaces or punctuation. Some are those of PubMed's CSV export.
_SPELLINGS = {
    "pmid": ("pmid", "pmids", "pubmedid"),
    "id": ("id",),
    "text": ("text",),
    "title": ("title",),
    "abstract": ("abstract",),
    "authors": ("authors", "author"),
    "journal": ("journal", "journalbook"),
    "year": ("year", "publicationyear"),
    "doi": ("doi",),
    "mesh": ("mesh", "meshterms", "meshheadings"),
    "references": ("references",),
}


class Record(NamedTuple):
    line: int
    cells: Row  # those that are read and not empty, by what they mean
    given: Row  # all, by their header


Rows = Iterator[Record]


class Columns:
    """The columns that a job reads. A header has at least one of the `keys`."""

    def __init__(self, spellings: dict[str, tuple[str, ...]], keys: tuple[str, ...]) -> None:
        self._names = {spelling: name for name, forms in spellings.items() for spelling in forms}
        self._keys = keys
        self.name = lru_cache(maxsize=4096)(self._name)
        self.wanted = f"{', '.join(map(repr, keys[:-1]))} or {keys[-1]!r} column"

    def _name(self, header: object) -> str | None:
        return self._names.get(re.sub(r"[\W_]", "", str(header).lower()))

    def is_header(self, cells: Iterable[object]) -> bool:
        return any(self.name(cell) in self._keys for cell in cells)

    def record(self, line: int, given: Row) -> Record:
        cells: Row = {}
        for header, cell in given.items():
            if (name := self.name(header)) and not is_blank(cell):
                if name not in cells or str(cells[name]) in NULLS:
                    cells[name] = cell
                elif str(cell) not in NULLS and _comparable(cells[name]) != _comparable(cell):
                    raise InputError(f"two columns are both read as {name!r} and differ in line {line}; remove one")
        return Record(line, cells, given)


DOCUMENTS = Columns(_SPELLINGS, ("pmid", "id"))
# `predict` saves a table's own labels as "given labels", beside those that it predicts.
EXAMPLES = Columns(
    _SPELLINGS | {"labels": ("labels", "label"), "given labels": ("givenlabels",)},
    ("pmid", "id", "text", "title", "abstract"),
)


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _comparable(cell: object) -> str:
    return parse_pmid(str(cell)) or tidy(plain(str(cell)))


def _plain_cell(cell: object) -> object:
    if isinstance(cell, str):
        return match[1] or match[2] if cell[:1] in "'=" and (match := _GUARDED.fullmatch(cell)) else cell
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell if isinstance(cell, int | float) else str(cell)  # a workbook has dates too


def _is_total(cells: Sequence[object]) -> bool:
    is_named = isinstance(cells[0], str) and cells[0].lower().rstrip(": ") in ("total", "grand total", "sum")
    return is_named and not any(character.isalpha() for cell in cells[1:] for character in str(cell))


def under_header(lines: Iterable[tuple[int, Sequence[object]]], columns: Columns) -> Rows:
    """Skip what stands above the header, empty rows, totals, and repeats of the header."""
    lines = iter(lines)
    header = next((cells for _, cells in lines if columns.is_header(cells)), [])
    names: dict[str, int] = {}
    for place, cell in enumerate(header):
        name = tidy(str(cell))
        while name in names:
            name += "_"
        names[name] = place
    unnamed = [name for name in names if not name.strip("_")]
    for number, cells in lines:
        if not all(map(is_blank, cells[len(header) :])):
            raise InputError(f"line {number} has more cells than the header; quote cells that hold a separator")
        if cells not in (header, ["```"]) and not (all(map(is_blank, cells)) or _is_total(cells)):
            given = {name: _plain_cell(cells[place]) if place < len(cells) else "" for name, place in names.items()}
            for name in unnamed:
                if given[name] == "":
                    del given[name]
            yield columns.record(number, given)
