"""The rows that every reader produces, and their Arrow form."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import orjson
import pyarrow as pa
import xxhash

from medgraph.identifiers import DOCUMENT
from medgraph.ingest.markup import plain
from medgraph.ingest.source import Source

READER = 2  # goes up when files would be read differently, so that loading them again mends the graph

Row = dict[str, Any]
Author = tuple[str, str | None, str | None]  # name, ORCID, surname
Heading = tuple[str, str, bool, list[str]]  # UI, name, major, qualifiers

_TEXT = pa.string()
_TEXTS = pa.list_(_TEXT)
_TERM = [("ui", _TEXT), ("name", _TEXT)]

PROPERTIES = {
    "title": _TEXT,
    "abstract": _TEXT,
    "year": pa.int64(),
    "doi": _TEXT,
    "publication_types": _TEXTS,
    "keywords": _TEXTS,
    "retracted": pa.bool_(),
    "indexing_method": _TEXT,
}
LINKS = {
    "journal": pa.struct([("nlm_id", _TEXT), ("name", _TEXT), ("abbreviation", _TEXT)]),
    "authors": pa.list_(pa.struct([("name", _TEXT), ("orcid", _TEXT), ("last_name", _TEXT)])),
    "headings": pa.list_(pa.struct([*_TERM, ("major", pa.bool_()), ("qualifiers", _TEXTS)])),
    "concepts": pa.list_(pa.struct(_TERM)),
    "references": _TEXTS,
}
FIELDS = PROPERTIES | LINKS
ORIGIN = {"version": pa.int64(), "revised": _TEXT, "format": _TEXT, "source_file": _TEXT}

SCHEMAS = {
    # A deletion is a row of this table too, with the format "deletion" and no fields.
    "papers": pa.schema({"id": _TEXT, "pmid": pa.int64(), **FIELDS, **ORIGIN, "provenance": _TEXTS}),
    "terms": pa.schema(
        [
            *_TERM,
            ("terms", _TEXTS),
            ("scope_note", _TEXT),
            ("tree_numbers", _TEXTS),
            ("mapped_to", pa.list_(pa.struct(_TERM))),
            ("edition", pa.int64()),
            ("modified", pa.int64()),
        ]
    ),
    "mentions": pa.schema({"id": _TEXT}),  # rows that only refer to a paper
    # Each use of a table's own id, with the PMID beside it and what tells its paper from another.
    "keys": pa.schema(
        {"id": _TEXT, "same_as": _TEXT, "line": pa.int64(), "has_fields": pa.bool_()}
        | {name: PROPERTIES[name] for name in ("title", "abstract", "year", "doi")}
    ),
}

_COUNTED = {"papers": ["id", "format"], "terms": ["ui"]}

# A field outside this table is carried by a copy only where it has a value.
_ALWAYS_CARRIED = {"xml": set(FIELDS), "medline": set(FIELDS) - {"references", "indexing_method"}}
_MASKS = {
    form: sum(1 << bit for bit, name in enumerate(FIELDS) if name in names) for form, names in _ALWAYS_CARRIED.items()
}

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
        """Add one copy of a paper, stamped with all that ranks it against other copies."""
        papers, source = self.rows["papers"], self.source
        carries = _MASKS.get(form) or sum(1 << bit for bit, name in enumerate(FIELDS) if fields.get(name) is not None)
        stamp = (
            form,
            version,
            revised,
            source.name,
            source.modified,
            self.start + len(papers),
            carries,
            digest(fields),
            READER,
            source.table if form == "table" else "",
        )
        fields["id"] = id
        fields["pmid"] = None if id.startswith(DOCUMENT) else int(id)
        fields["version"] = version
        fields["revised"] = revised or None
        fields["format"] = form
        fields["source_file"] = source.name
        fields["provenance"] = [orjson.dumps(stamp).decode()]
        papers.append(fields)

    def finish(self, keys_only: bool = False) -> "Parsed":
        tables = {name: to_table(name, rows, keys_only) for name, rows in self.rows.items() if rows}
        return Parsed(tables, self.skipped, self.columns)


@dataclass(frozen=True)
class Parsed:
    tables: dict[str, pa.Table]
    skipped: Counter[str]
    columns: dict[str, list[str]]


def digest(fields: Row) -> str:
    return xxhash.xxh3_64_hexdigest(orjson.dumps(fields))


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
