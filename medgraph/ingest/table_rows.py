"""Rows of a CSV, TSV, Excel or JSON Lines table, under the column names of a document table."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

import orjson

from medgraph.errors import InputError
from medgraph.identifiers import parse_pmid
from medgraph.ingest.records import Row

Rows = Iterator[tuple[int, Row]]  # line number, cells that are not empty

HEADER_WITHIN = 50  # lines
MAX_CELL = 16 << 20
_SEPARATORS = ",\t;|"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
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


class Columns:
    """The columns that a job reads. A header has at least one of the `keys`."""

    def __init__(self, spellings: dict[str, tuple[str, ...]], keys: tuple[str, ...]) -> None:
        self._names = {spelling: name for name, own in spellings.items() for spelling in own}
        self._keys = keys
        self.wanted = f"{', '.join(map(repr, keys[:-1]))} or {keys[-1]!r} column"

    def name(self, header: object) -> str | None:
        return self._names.get(re.sub(r"[\W_]", "", str(header).lower()))

    def is_header(self, cells: Iterable[object]) -> bool:
        return any(self.name(cell) in self._keys for cell in cells)


DOCUMENTS = Columns(_SPELLINGS, ("pmid", "id"))
EXAMPLES = Columns(_SPELLINGS | {"labels": ("labels", "label")}, ("pmid", "id", "text", "title", "abstract"))


def _row(names: Iterable[str | None], cells: Iterable[object]) -> Row:
    return {
        name: cell
        for name, cell in zip(names, cells, strict=False)
        if name and cell is not None and cell != [] and not (isinstance(cell, str) and not cell.strip())
    }


def cells_of(record: Mapping[str, object], columns: Columns) -> Row:
    return _row(map(columns.name, record), record.values())


def _under_header(lines: Iterable[tuple[int, Sequence[object]]], columns: Columns) -> Rows:
    """Skip what stands above the header, empty rows, and repeats of the header."""
    lines = iter(lines)
    header = next((cells for _, cells in lines if columns.is_header(cells)), [])
    names = [columns.name(cell) for cell in header]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"two columns are both read as {twice[0]!r}; rename or remove one")
    for number, cells in lines:
        if any(str(cell).strip() for cell in cells[len(header) :]):
            raise InputError(f"line {number} has more cells than the header; quote cells that hold a separator")
        if cells not in (header, ["```"]) and (row := _row(names, cells)):
            yield number, row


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
        yield from _pmid_list(lines(), columns)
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


def _pmid_list(lines: Iterable[str], columns: Columns) -> Rows:
    """PMIDs alone, in lines or with any separator. One line of title and `#` comments are passed over."""
    found = titled = False
    for number, line in enumerate(lines, 1):
        words = re.findall(r"""[^\s,;|"']+""", re.sub(r"(?i)pmid\s*:?\s*|#.*|^```.*", "", line))
        if wrong := [word for word in words if not parse_pmid(word)]:
            if found:
                raise InputError(f"line {number}: {wrong[0][:40]!r} is not a PMID")
            if titled:
                break
            titled = True
            continue
        for word in words:
            found = True
            yield number, {"pmid": word}
    if not found:
        raise InputError(_NO_HEADER.format(columns.wanted))


def json_lines(lines: Iterable[str], columns: Columns) -> Rows:
    keyed = False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError as error:
            raise InputError(f"line {number} is not one whole JSON object ({error.msg})") from None
        if not isinstance(record, dict):
            raise InputError(f"line {number} is not a JSON object")
        keyed = keyed or columns.is_header(record)
        if row := cells_of(record, columns):
            yield number, row
    if not keyed:
        raise InputError(_NO_HEADER.format(columns.wanted))


def excel(content: bytes, columns: Columns) -> Rows:
    """Every sheet that has a header, which is the row with the most known columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names]
    except CalamineError as error:
        raise InputError(f"not a whole Excel workbook ({error}); if it is an archive, unpack it") from None
    tables = [sheet for sheet in sheets if any(map(columns.is_header, sheet[:HEADER_WITHIN]))]
    if not tables:
        raise InputError(f"no sheet has a {columns.wanted}")
    for sheet in tables:
        known = [columns.is_header(row) * sum(map(bool, map(columns.name, row))) for row in sheet[:HEADER_WITHIN]]
        yield from _under_header(islice(enumerate(sheet, 1), known.index(max(known)), None), columns)
