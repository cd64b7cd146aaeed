"""Documents to learn from or to classify, each with its id as it was given and with its labels."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from medgraph.common import data_frames
from medgraph.common.identifiers import DOCUMENT, work_ids
from medgraph.errors import InputError
from medgraph.ingest import document_table, readers, records, table_rows
from medgraph.ingest.source import Source
from medgraph.results import SCORE, Row


@dataclass(frozen=True)
class Entry:
    id: str | int
    keys: list[str]  # the works that it may be, in order of preference
    fields: Row = field(default_factory=dict)  # what the file says of it, named as in `classify.corpus.Document`
    labels: list[str] | None = None  # None where the cell is blank; [] where it says that none applies
    columns: Row | None = None  # a table's row as it was given, to be written beside its prediction

    @classmethod
    def named(cls, name: str | int) -> "Entry":
        return cls(name, work_ids(name))

    @classmethod
    def of_text(cls, text: str) -> "Entry":
        if not (text := records.tidy(text)):
            raise InputError("The text is empty.")
        id = document_table.text_id({"abstract": text})
        return cls(id, [DOCUMENT + id], {"abstract": text})


def read(path: Path, keep_rows: bool = False) -> list[Entry]:
    """A document table, a list of PMIDs, or PubMed records, which have no labels.

    With `keep_rows`, every row of a table is an entry, and keeps its columns.
    """
    found: list[Entry] = []
    try:
        for part in readers.parts(Source.of(path)):
            if isinstance(part, readers.Table):
                found += _entries(partial(part.rows, table_rows.EXAMPLES), keep_rows)
            elif (papers := part().tables.get("papers")) is not None:
                found += _records(papers.to_pylist())
        if not found:
            raise InputError("it holds no documents")
    except InputError as error:
        raise InputError(f"{path}: {error}.") from None
    return found


def headers(path: Path) -> dict[str, str | None]:
    """Those of a table's first row, with what each is read as."""
    part = next(readers.parts(Source.of(path)), None)
    first = next(part.rows(table_rows.EXAMPLES), None) if isinstance(part, readers.Table) else None
    return {header: table_rows.EXAMPLES.name(header) for header in (first.given if first else ())}


def from_rows(rows: Iterable[Mapping[str, Any]], keep_rows: bool = False) -> list[Entry]:
    """Rows of a document table that are in memory. They count as lines from 1."""
    found = [table_rows.EXAMPLES.record(number, row) for number, row in enumerate(data_frames.plain_rows(rows), 1)]
    return list(_entries(lambda: iter(found), keep_rows))


def _entries(rows: Callable[[], table_rows.Rows], keep_rows: bool) -> Iterator[Entry]:
    table = document_table.Table(rows())
    labels = "given labels" if "given labels" in map(table_rows.EXAMPLES.name, table.headers) else "labels"
    for record in rows():
        if record.cells or keep_rows:
            with document_table.naming_line(record.line):
                cell_labels = document_table.labels(record.cells.get(labels))
            if cell_labels is None and labels == "labels" and _is_prediction(record.given):
                cell_labels = []
            entry = _entry(record.cells, table.parse(record))
            if not (entry.keys or keep_rows or cell_labels is None):
                raise InputError(f"line {record.line}: the row has no PMID, id or text")
            yield replace(entry, labels=cell_labels, columns=record.given if keep_rows else None)


def _is_prediction(row: Row) -> bool:
    """In a row that `predict` has scored, a blank says that no label applies."""
    return any(header.startswith(SCORE) and not table_rows.is_blank(cell) for header, cell in row.items())


def _entry(cells: Row, document: document_table.Document) -> Entry:
    if document.id is None:
        return Entry("", [])
    own_id, fields = (document.own_id or "").removeprefix(DOCUMENT), document.fields
    given = cells["pmid"] if not own_id else own_id if str(cells.get("id", "")) in table_rows.NULLS else cells["id"]
    id = int(given) if isinstance(given, float) and given.is_integer() else given
    # Beside a PMID and no text, a number is too often that of the row to name a document.
    named = document.own_id not in (None, document.id) and (not own_id.isdigit() or {"title", "abstract"} & {*fields})
    plain = {
        "journal": fields.get("journal", ("", ""))[1],
        "authors": [name for name, *_ in fields.get("authors", ())],
        "headings": [name or ui for ui, name, *_ in fields.get("headings", ())],
    }
    keys = [document.id, DOCUMENT + own_id] if named else [document.id]
    return Entry(id if isinstance(id, int) else str(id), keys, _present(fields | plain))


def _records(rows: list[Row]) -> Iterator[Entry]:
    for row in rows:
        if row["format"] != "deletion":
            plain = {
                "journal": (row["journal"] or {}).get("name"),
                "authors": [author["name"] for author in row["authors"] or ()],
                "headings": [term["name"] for term in (*(row["headings"] or ()), *(row["concepts"] or ()))],
                "types": row["publication_types"],
            }
            yield Entry(row["id"], [row["id"]], _present(row | plain))


def _present(fields: Row) -> Row:
    names = ("title", "abstract", "year", "doi", "journal", "authors", "headings", "references", "types")
    return {name: fields[name] for name in names if fields.get(name)}
