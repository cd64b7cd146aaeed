"""Excel and OpenDocument workbooks."""

import io
from itertools import islice

from medgraph.errors import InputError
from medgraph.ingest.table_rows import HEADER_WITHIN, Columns, Rows, under_header


def rows(content: bytes, columns: Columns) -> Rows:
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
        yield from under_header(islice(enumerate(sheet, 1), known.index(max(known)), None), columns)
