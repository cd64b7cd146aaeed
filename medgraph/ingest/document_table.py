"""What the rows of a document table mean."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import xxhash

from medgraph.common import names
from medgraph.common.identifiers import DOCUMENT, MESH_UI, TEXT_KEY, document_id, named_key, parse_pmid
from medgraph.errors import InputError
from medgraph.ingest import records
from medgraph.ingest.formats import medline_text, pmid_list
from medgraph.ingest.identity import COMPARED
from medgraph.ingest.markup import plain
from medgraph.ingest.records import Batch, Heading, prose, tidy
from medgraph.ingest.table_rows import NULLS, Record
from medgraph.results import Row

MAX_ITEMS = 50_000  # in one cell; the longest lists of authors have about 15,000

_MISSING = {*map(str.lower, NULLS), "none", "n.d.", "-", "[no abstract available]", "[no title available]"}
_SEPARATOR = re.compile(r"[;|\n]")
_KEY = re.compile(r"[^\s()]*[0-9][^\s()]*|doc:\S+")
_DOI_PREFIX = re.compile(r"^(https?://(dx\.)?doi\.org/|doi: ?)", re.IGNORECASE)
_NAMED_PMID = re.compile(r"\bPMID:?\s*([0-9]+)", re.IGNORECASE)


@dataclass
class Document:
    id: str | None  # None for a row with no key and no text
    own_id: str | None = None  # the table's key, or one made from the text; where `id` is a PMID, it stands for that
    fields: Row = field(default_factory=dict)  # those that have a value


class Table:
    """Reads rows, after one pass over all of them that learns the table's columns, ids and habits."""

    def __init__(self, rows: Iterable[Record]) -> None:
        self.headers: dict[str, None] = {}
        self.skipped: Counter[str] = Counter()
        self._works: dict[str, str] = {}  # by the table's own key
        self._has_pmids = self._surname_first = False
        for line, cells, given in rows:
            self.headers.update(dict.fromkeys(given))
            with naming_line(line):
                key, pmid = _text(cells.get("id")), parse_pmid(_value(cells.get("pmid")))
                if isinstance(authors := cells.get("authors"), str) and ";" in authors:
                    self._surname_first = self._surname_first or names.is_surname_first(authors.partition(";")[0])
            self._has_pmids = self._has_pmids or bool(pmid)
            if key and self._works.setdefault(key, pmid or document_id(key)) != (pmid or document_id(key)):
                self._works[key] = document_id(key)

    def read(self, record: Record, batch: Batch) -> None:
        found = self.parse(record)
        if found.own_id:
            marks = {name: found.fields.get(name) for name in ("title", "year", "doi")}
            marks["abstract"] = found.fields.get("abstract", "")[:COMPARED] or None
            key = {"id": found.own_id, "same_as": None if found.id == found.own_id else found.id, "line": record.line}
            batch.rows["keys"].append(key | marks | {"has_fields": bool(found.fields)})
        if not found.id:
            batch.skipped["a row has no PMID, id or text"] += 1
        elif found.fields:
            batch.add_paper(found.id, "table", found.fields)
        else:
            batch.rows["mentions"].append({"id": found.id})

    def parse(self, record: Record) -> Document:
        with naming_line(record.line):
            return self._parse(record.cells)

    def _parse(self, row: Row) -> Document:
        key, written = _text(row.get("id")), _value(row.get("pmid"))
        pmid = parse_pmid(written)
        if written and not pmid:
            grouped = pmid_list.THOUSANDS.fullmatch(written)
            raise InputError(pmid_list.with_separators(written) if grouped else f"{written[:40]!r} is not a PMID")
        journal = prose(_value(row.get("journal"))).rstrip(".")
        fields: Row = {
            "title": prose(_text(row.get("title"))),
            "abstract": prose(_value(row.get("abstract")) or _cell(row.get("text"))),
            "year": _year(_value(row.get("year"))),
            "doi": _DOI_PREFIX.sub("", _value(row.get("doi"))),
            "journal": journal and (named_key("journal", journal), journal, None),
            "authors": [(name.full, None, name.last) for name in self._authors(row.get("authors"))],
            "headings": records.distinct_headings([_heading(text) for text in _items(row.get("mesh"))]),
        }
        if not (key or pmid):
            if not (fields["title"] or fields["abstract"]):
                return Document(None)
            key = text_id(fields)
        own_id = document_id(key) if key else None
        id = pmid or document_id(key)
        fields["references"] = records.citations(id, self._references(row.get("references")))
        return Document(id, own_id, {name: value for name, value in fields.items() if value})

    def _authors(self, cell: object) -> list[names.Name]:
        if isinstance(cell := _list(cell), list):
            return [names.one(plain(name)) for name in _items(cell)]
        return names.split(_items(plain(cell) if isinstance(cell, str) else cell), self._surname_first)

    def _references(self, cell: object) -> list[str | None]:
        """Citations in words are full of numbers, so in a cell that has any, only sure keys count."""
        items = _items(cell)
        lists = [self._keys(item) if " " in item or "," in item else [item] for item in items]
        if None not in lists:
            return [self._work(key) for keys in lists for key in keys or ()]
        sure = [self._sure_work(item) for item in items]
        self.skipped["a reference is in words, with no PMID or id"] += sure.count(None)
        return sure

    def _keys(self, item: str) -> list[str] | None:
        """The ids or PMIDs that an item consists of; None for a citation in words."""
        if item in self._works or parse_pmid(item):
            return [item]
        pieces = [
            piece for piece in re.split(r"[, ]" if re.fullmatch(r"[0-9, ]+", item) else r"\s*,\s*", item) if piece
        ]
        if self._has_pmids and pmid_list.MILLIONS.search(item) and not self._works.keys() >= set(pieces):
            raise InputError(pmid_list.with_separators(item[:40]))
        if len(pieces) == 1:
            return pieces if item.count(" ") < 3 else None  # such as `Roe 2020`
        known = all(piece in self._works or parse_pmid(piece) or _KEY.fullmatch(piece) for piece in pieces)
        alike = len({piece.isdigit() for piece in pieces if piece not in self._works}) == 1
        return pieces if known or (alike and not re.search(r"[ (]", "".join(pieces))) else None

    def _work(self, key: str) -> str | None:
        if key.isdigit():
            return self._works.get(key) or (parse_pmid(key) if self._has_pmids else DOCUMENT + key)
        return parse_pmid(key) or self._works.get(key) or document_id(key)

    def _sure_work(self, item: str) -> str | None:
        if match := _NAMED_PMID.search(item):
            return parse_pmid(match[1])
        named = item in self._works or item.startswith(DOCUMENT) or ("/" in item and parse_pmid(item))
        return self._work(item) if named and not item.isdigit() else None


@contextmanager
def naming_line(number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"line {number}: {error}") from None


def labels(cell: object) -> list[str] | None:
    """None for a blank cell, and [] where it says that none applies. A class may be called "none" or "null"."""
    texts = (re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", _cell(part)) for part in _parts(cell))
    found = [text for text in texts if text.lower() not in ("", "na", "n/a", "#n/a", "nan")]
    return found if found or isinstance(_list(cell), list) else None


def text_id(fields: Row) -> str:
    """The key of a row that has none. Many papers are titled "Editorial", so more than the text goes into it."""
    parts = [fields.get("title") or "", fields.get("abstract") or ""]
    if fields.get("doi"):
        parts.append(fields["doi"].lower())
    else:
        details = ("year",) if fields.get("abstract") else ("year", "journal", "authors")
        parts += [str(fields[name]).lower() for name in details if fields.get(name)]
    return TEXT_KEY + xxhash.xxh3_64_hexdigest("\n".join(parts).encode())


def _cell(cell: object) -> str:
    if isinstance(cell, dict):
        raise InputError("a cell holds a JSON object where text is expected")
    if isinstance(cell, list):
        return " ".join(map(_cell, cell))
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if cell is None else tidy(str(cell))


def _text(cell: object) -> str:
    """A key or a title, which may be any word but a program's for an empty cell."""
    return "" if (text := _cell(cell)) in NULLS else text


def _value(cell: object) -> str:
    """A cell, or nothing where it holds a spelling of 'missing'."""
    return "" if (text := _cell(cell)).lower() in _MISSING else text


def _list(cell: object) -> object:
    """A list that was written into a text cell as JSON or Python; any other cell as it is."""
    if isinstance(cell, list | str) and len(cell) > MAX_ITEMS and _size(cell) > MAX_ITEMS:
        raise InputError(f"a cell lists more than the limit of {MAX_ITEMS:,} items")
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return found if isinstance(found := ast.literal_eval(cell.strip()), list) else cell
    return cell


def _size(cell: str | list[object]) -> int:
    """Counted without cutting the cell up, which is what takes the memory."""
    if isinstance(cell, list):
        return max(len(cell), sum(_size(item) for item in cell if isinstance(item, str)))
    return max(*map(cell.count, ";|,\n"), cell.count(" ") if re.search(r"(?:[0-9]+ ){50}", cell[:2000]) else 0)


def _parts(cell: object) -> Sequence[object]:
    cell = _list(cell)
    return cell if isinstance(cell, list) else _SEPARATOR.split(cell) if isinstance(cell, str) else [cell]


def _items(cell: object) -> list[str]:
    texts = [" ".join(part.split()) if isinstance(part, str) else _cell(part) for part in _parts(cell)]
    return [text for text in texts if text.lower() not in _MISSING]


def _year(text: str) -> int | None:
    year = records.first_year(re.sub(r"^([12])[,. ']([0-9]{3})$", r"\1\2", text))
    if text and year is None and text.lower() not in ("0", "in press", "unknown"):
        raise InputError(f"the year {text[:40]!r} has no four-digit year in it")
    return year


def _heading(text: str) -> Heading:
    key, name, major, qualifiers = medline_text.heading(text)
    if MESH_UI.fullmatch(name):
        if name[0] in "Cc":
            raise InputError(f"{name} is a supplementary record; the 'mesh' column takes descriptors")
        return name.upper(), "", major, qualifiers
    return key, name, major, qualifiers
