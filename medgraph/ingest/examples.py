"""Documents to learn from or to classify, each with its id as it was given and with its labels."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from medgraph.errors import InputError
from medgraph.identifiers import DOCUMENT, work_ids
from medgraph.ingest import documents, formats, records, table_rows
from medgraph.ingest.records import Row
from medgraph.ingest.source import Source


@dataclass(frozen=True)
class Entry:
    id: str | int
    keys: list[str]  # the works that it may be, in order of preference
    fields: Row = field(default_factory=dict)  # what the file says of it, named as in `classify.corpus.Document`
    labels: list[str] = field(default_factory=list)

    @classmethod
    def named(cls, name: str | int, labels: Iterable[str] = ()) -> "Entry":
        return cls(name, work_ids(name), labels=list(labels))

    @classmethod
    def of_text(cls, text: str) -> "Entry":
        if not (text := records.tidy(text)):
            raise InputError("The text is empty.")
        id = documents.text_id("", text)
        return cls(id, [DOCUMENT + id], {"abstract": text})


def read(path: Path) -> list[Entry]:
    """A document table, a list of PMIDs, or PubMed records, which have no labels."""
    found: list[Entry] = []
    try:
        for part in formats.parts(Source.of(path)):
            if isinstance(part, formats.Table):
                found += map(_entry, documents.entries(partial(part.rows, table_rows.EXAMPLES)))
            elif (papers := (part() if callable(part) else part).tables.get("papers")) is not None:
                found += _records(papers.to_pylist())
        if not found:
            raise InputError("it holds no documents")
    except InputError as error:
        raise InputError(f"{path}: {error}.") from None
    return found


def from_rows(rows: Iterable[Mapping[str, Any]]) -> list[Entry]:
    """Rows of a document table that are in memory. They count as lines from 1."""
    # pandas has NaN for an empty cell.
    filled = ({name: it for name, it in row.items() if not (isinstance(it, float) and math.isnan(it))} for row in rows)
    cells = [(number, table_rows.cells_of(row, table_rows.EXAMPLES)) for number, row in enumerate(filled, 1)]
    return [_entry(entry) for entry in documents.entries(lambda: iter(cells))]


def _entry(entry: documents.Entry) -> Entry:
    (number, row, _), (key, alias, fields) = entry, documents.parse(entry)
    with documents.naming_line(number):
        if key is None:
            raise InputError("the row has no PMID, id or text")
        given = row["id"] if alias or (key.startswith(DOCUMENT) and "id" in row) else row.get("pmid")
        if given is None or (key.startswith(DOCUMENT) and "id" not in row):
            given = key.removeprefix(DOCUMENT)
        id = int(given) if isinstance(given, float) and given.is_integer() else given
        found = Entry(id if isinstance(id, int) else str(id), [key, *filter(None, [alias])])
        plain = {
            "journal": fields.get("journal", ("", ""))[1],
            "authors": [name for name, _ in fields.get("authors", ())],
            "headings": [name or ui for ui, name, *_ in fields.get("headings", ())],
        }
        return replace(found, fields=_present(fields | plain), labels=documents.labels(row.get("labels")))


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
    names = ("title", "abstract", "year", "journal", "authors", "headings", "references", "types")
    return {name: fields[name] for name in names if fields.get(name)}
