"""JSON Lines: one object on each line."""

from collections.abc import Iterable

import orjson

from medgraph.errors import InputError
from medgraph.ingest.table_rows import NO_HEADER, Columns, Rows, is_blank


def rows(lines: Iterable[str], columns: Columns) -> Rows:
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
        raise InputError(NO_HEADER.format(columns.wanted))
