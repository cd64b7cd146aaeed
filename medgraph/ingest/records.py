"""The rows that every reader produces, and their Arrow form."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import pyarrow as pa

from medgraph import schema
from medgraph.common.identifiers import DOCUMENT
from medgraph.ingest.markup import plain
from medgraph.ingest.source import Source
from medgraph.ingest.stamps import READER, Stamp, digest, field_mask
from medgraph.results import Row

Author = tuple[str, str | None, str | None]  # name, ORCID, surname
Grant = tuple[str, str | None, str | None, str | None]  # id, number, agency, country
Heading = tuple[str, str, bool, list[str]]  # UI, name, major, qualifiers

_TEXT, _INTEGER, _TEXTS = pa.string(), pa.int64(), pa.list_(pa.string())
_ARROW: dict[object, pa.DataType] = {str: _TEXT, int: _INTEGER, bool: pa.bool_(), list[str]: _TEXTS}


def _columns(properties: Iterable[schema.Property]) -> dict[str, pa.DataType]:
    return {column.name: _ARROW[column.type] for column in properties}


def _link_type(relation: schema.Relation) -> pa.DataType:
    item = pa.struct(_columns(relation.item)) if len(relation.item) > 1 else _ARROW[relation.item[0].type]
    return pa.list_(item) if relation.many else item


FIELDS = _columns(schema.PAPER.properties) | {name: _link_type(link) for name, link in schema.PAPER_LINKS.items()}
SCHEMAS = {
    # A deletion is a row of this table too, with the format "deletion" and no fields.
    "papers": pa.schema({"id": _TEXT, **FIELDS, **_columns(schema.PAPER.derived), "provenance": _TEXTS}),
    "terms": pa.schema(
        _columns([schema.DESCRIPTOR.key, *schema.DESCRIPTOR.properties, *schema.MESH_RECORD])
        | {"mapped_to": _link_type(schema.RELATIONS["MAPPED_TO"]), "modified": _INTEGER}
    ),
    "mentions": pa.schema({"id": _TEXT}),  # rows that only refer to a paper
    # Each use of a table's own id, with the PMID beside it and what tells its paper from another.
    "keys": pa.schema(
        {"id": _TEXT, "same_as": _TEXT, "line": _INTEGER, "has_fields": pa.bool_()}
        | {name: FIELDS[name] for name in ("title", "abstract", "year", "doi")}
    ),
}

_COUNTED = {"papers": ["id", "format"], "terms": ["ui"]}

_YEAR = re.compile(r"(?<![0-9])[12][0-9]{3}(?![0-9])")
_ORCID = re.compile(r"([0-9]{4})\W?([0-9]{4})\W?([0-9]{4})\W?([0-9]{3}[0-9Xx])")
_TRUNCATED = re.compile(r" ?\(?ABSTRACT TRUNCATED(?: AT [0-9]+ WORDS)?\)?")
_NOTICES = {"Retraction of Publication", "Retraction Notice"}


@dataclass
class Batch:
    """Rows read from one stretch of a file. `start` orders them among the file's other rows."""

    source: Source
    start: int = 0
    rows: dict[str, list[Row]] = field(default_factory=lambda: {name: [] for name in SCHEMAS})
    skipped: Counter[str] = field(default_factory=Counter)
    columns: dict[str, list[str]] = field(default_factory=dict)  # of a table: those "used" and those "ignored"

    def add_paper(self, id: str, form: str, fields: Row, version: int = 1, revised: str = "") -> None:
        """Add one copy of a paper. It carries every field in `fields`, and so erases those that are empty there."""
        papers, source = self.rows["papers"], self.source
        position, table = self.start + len(papers), source.table if form == "table" else ""
        carries = field_mask(*fields)
        stamp = Stamp(
            form, version, revised, source.name, source.modified, position, carries, digest(fields), READER, table
        )
        fields["id"] = id
        fields["pmid"] = None if id.startswith(DOCUMENT) else int(id)
        fields["version"] = version
        fields["revised"] = revised or None
        fields["format"] = form
        fields["source_file"] = source.name
        fields["provenance"] = [stamp.stored]
        papers.append(fields)

    def finish(self, keys_only: bool = False) -> "Parsed":
        tables = {name: to_table(name, rows, keys_only) for name, rows in self.rows.items() if rows}
        return Parsed(tables, self.skipped, self.columns)


@dataclass(frozen=True)
class Parsed:
    tables: dict[str, pa.Table]
    skipped: Counter[str]
    columns: dict[str, list[str]]


def to_table(name: str, rows: list[Row], keys_only: bool = False) -> pa.Table:
    """With `keys_only`, just the columns that are needed for counting."""
    schema = SCHEMAS[name]
    if keys_only and name in _COUNTED:
        schema = pa.schema(map(schema.field, _COUNTED[name]))
    return pa.Table.from_pylist(rows, schema)


def tidy(text: str | None) -> str:
    """Text with single spaces."""
    if not text:
        return ""
    # The usual case, and much quicker to tell than to split.
    if text.isascii() and "\n" not in text and "\t" not in text and "\r" not in text and "  " not in text:
        return text.strip()
    return " ".join(text.split())


def prose(text: str) -> str:
    """Tidy text without its markup."""
    return text if (cleaned := plain(text)) == text else tidy(cleaned)


def first_year(text: str) -> int | None:
    match = _YEAR.search(text)
    return int(match[0]) if match else None


def orcid(text: str) -> str | None:
    match = _ORCID.search(text)
    return "-".join(match.groups()).upper() if match else None


def best_title(title: str, vernacular: str) -> str | None:
    if vernacular and title.strip("[]. ").lower() in ("", "not available"):
        return vernacular
    return title or None


def clean_abstract(text: str) -> str | None:
    if "ABSTRACT TRUNCATED" in text:
        text = _TRUNCATED.sub("", text)
    return text or None


def is_retracted(types: list[str], has_retraction: bool) -> bool:
    return (has_retraction or "Retracted Publication" in types) and _NOTICES.isdisjoint(types)


def distinct_headings(headings: list[Heading]) -> list[Heading]:
    """One heading a descriptor: major if any mention is, with the qualifiers of all."""
    found: dict[str, Heading] = {}
    for heading in headings:
        if earlier := found.get(heading[0]):
            heading = (*earlier[:2], earlier[2] or heading[2], list(dict.fromkeys(earlier[3] + heading[3])))
        found[heading[0]] = heading
    return list(found.values())


def citations(own_id: str, ids: Iterable[str | None]) -> list[str]:
    return [id for id in dict.fromkeys(ids) if id and id != own_id]
