"""The RIS that medgraph writes, as rows of a document table."""

import re
from collections.abc import Iterable

from medgraph.common.identifiers import DOCUMENT
from medgraph.errors import InputError
from medgraph.ingest.table_rows import Columns, Rows
from medgraph.results import Row

START = re.compile(r"^TY  - ", re.MULTILINE)

_TAGGED = re.compile(r"([A-Z][A-Z0-9])  -(?: (.*))?")
_COLUMNS = {"ID": "id", "TI": "title", "AB": "abstract", "PY": "year", "JO": "journal", "DO": "doi", "N1": "labels"}


def rows(lines: Iterable[str], columns: Columns) -> Rows:
    record: Row = {}
    start = 0
    for number, line in enumerate(lines, 1):
        if not (match := _TAGGED.match(line)):
            if record and line.strip():
                raise InputError(_foreign(number))
            continue
        tag, value = match[1], (match[2] or "").strip()
        if tag == "TY":
            record, start = {"authors": []}, number
        elif tag == "ER":
            yield columns.record(start, _keyed(record, start))
            record = {}
        elif tag == "AU":
            record.setdefault("authors", []).append(value)
        elif tag in (*_COLUMNS, "UR"):
            record[_COLUMNS.get(tag, "url")] = value
    if record:
        raise InputError(f"the file is truncated: the record from line {start} has no ER line")


def _keyed(record: Row, line: int) -> Row:
    """Other programs put numbers of their own in ID, which must never be taken for PMIDs."""
    id = record.get("id", "")
    if record.pop("url", None) == f"https://pubmed.ncbi.nlm.nih.gov/{id}/":
        return {"pmid": record.pop("id"), **record}
    if not id.startswith(DOCUMENT):
        raise InputError(_foreign(line))
    return record


def _foreign(line: int) -> str:
    return f"line {line}: of RIS, medgraph reads only what it has written. Save these records as a CSV table"
