"""CSV and TSV, with any usual separator."""

import csv
import re
from collections.abc import Callable, Iterable
from itertools import islice

from medgraph.errors import InputError
from medgraph.ingest.formats import pmid_list
from medgraph.ingest.table_rows import HEADER_WITHIN, NO_HEADER, Columns, Record, Rows, under_header

MAX_CELL = 16 << 20

_SEPARATORS = ",\t;|"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def rows(lines: Callable[[], Iterable[str]], columns: Columns) -> Rows:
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
            raise InputError(NO_HEADER.format(columns.wanted))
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
        yield from under_header(((reader.line_num + above, cells) for cells in reader), columns)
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
