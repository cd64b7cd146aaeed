"""Rows of a CSV, TSV, Excel or JSON Lines table, under the column names of a document table."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import orjson

from medgraph.errors import InputError
from medgraph.identifiers import parse_pmid
from medgraph.ingest import pmid_list
from medgraph.ingest.markup import plain
from medgraph.ingest.records import Row, tidy

HEADER_WITHIN = 50  # lines
MAX_CELL = 16 << 20
NULLS = {"", "NA", "N/A", "#N/A", "nan", "NaN", "NULL"}  # as R, pandas, spreadsheets and SQL write an empty cell
_SEPARATORS = ",\t;|"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
# What keeps a spreadsheet from reading a cell as a formula or a number: '=x, as medgraph writes it, and ="007".
_GUARDED = re.compile(r"""'('*\s*[-=+@].*)|="([^"]*)\"""", re.DOTALL)
_NO_HEADER = (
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
        self._names = {spelling: name for name, own in spellings.items() for spelling in own}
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


def _under_header(lines: Iterable[tuple[int, Sequence[object]]], columns: Columns) -> Rows:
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


def delimited(lines: Callable[[], Iterable[str]], columns: Columns) -> Rows:
    """The separator is the one that makes a header of the most known columns."""
    csv.field_size_limit(MAX_CELL)
    candidates = [
        (sum(columns.name(cell) is not None for cell in cells), len(cells), -number, -choice)
        for number, line in enumerate(islice(lines(), HEADER_WITHIN))
        for choice, separator in enumerate(_SEPARATORS)
        if columns.is_header(cells := line[:10_000].split(separator))
    ]
    if not candidates:
        if not (listed := pmid_list.read(lines())):
            raise InputError(_NO_HEADER.format(columns.wanted))
        yield from (Record(number, {"pmid": word}, {}) for number, word in listed)
        return
    _, width, above, choice = map(abs, max(candidates))
    separator = _SEPARATORS[choice]
    # Many programs write TSV with no quoting, and a title may well start with a quotation mark.
    unquoted = separator == "\t" and not _is_quoted(islice(lines(), above, None), width)
    reader = csv.reader(
        islice(lines(), above, None),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    try:
        yield from _under_header(((reader.line_num + above, cells) for cells in reader), columns)
    except csv.Error as error:
        line = reader.line_num + above
        if "field limit" in str(error):
            raise InputError(f"line {line} has a cell larger than the limit of {MAX_CELL >> 20} MB") from None
        raise InputError(f"the table is truncated or wrongly quoted at line {line}: {error}") from None


def _is_quoted(lines: Iterable[str], width: int) -> bool:
    """False if each line is a whole row and some cell opens a quotation that is not the whole cell."""
    stray = False
    for line in lines:
        cells = line.rstrip("\r\n").split("\t")
        if line.strip() and len(cells) != width:
            return True
        stray = stray or any(cell[:1] == '"' and not _QUOTED.fullmatch(cell) for cell in cells)
    return not stray


def json_lines(lines: Iterable[str], columns: Columns) -> Rows:
    keyed = False
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith(("```", "#", "//")):
            continue
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError as error:
            raise InputError(f"line {number} is not one whole JSON object ({error.msg})") from None
        if not isinstance(record, dict):
            raise InputError(f"line {number} is not a JSON object")
        keyed = keyed or columns.is_header(record)
        if not all(map(is_blank, record.values())):
            yield columns.record(number, record)
    if not keyed:
        raise InputError(_NO_HEADER.format(columns.wanted))


def excel(content: bytes, columns: Columns) -> Rows:
    """Every sheet that has a header, which is the row with the most known columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        ]
    except CalamineError as error:
        raise InputError(f"not a whole Excel workbook ({error}); if it is an archive, unpack it") from None
    tables = [sheet for sheet in sheets if any(map(columns.is_header, sheet[:HEADER_WITHIN]))]
    if not tables:
        raise InputError(f"no sheet has a {columns.wanted}")
    for sheet in tables:
        known = [columns.is_header(row) * sum(map(bool, map(columns.name, row))) for row in sheet[:HEADER_WITHIN]]
        yield from _under_header(islice(enumerate(sheet, 1), known.index(max(known)), None), columns)
