"""What the rows of a document table mean."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import xxhash

from medgraph.errors import InputError
from medgraph.identifiers import DOCUMENT, MESH_UI, named_key, parse_pmid
from medgraph.ingest import medline_text, records
from medgraph.ingest.records import Batch, Heading, Row, tidy
from medgraph.ingest.table_rows import Rows

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "n.d.", "-"}
_INITIALS = re.compile(r"(?:[A-Z]\.?[ -]?){1,3}")

Entry = tuple[int, Row, Callable[[str], bool]]  # line, cells, whether bare digits in `references` are a PMID


def entries(rows: Callable[[], Rows]) -> Iterator[Entry]:
    """The rows, after one pass that learns which numbers this table uses as its own ids."""
    ids, has_pmids = set(), False
    for _, row in rows():
        ids.add(_cell(row.get("id")))
        has_pmids = has_pmids or "pmid" in row
    for number, row in rows():
        yield number, row, lambda digits: has_pmids and digits not in ids


def read(entry: Entry, batch: Batch) -> None:
    id, alias, fields = parse(entry)
    if alias:
        batch.rows["aliases"].append({"id": alias, "same_as": id})
    if not id:
        batch.skipped["a row has no PMID, id or text"] += 1
    elif fields:
        batch.add_paper(id, "table", fields)
    else:
        batch.rows["mentions"].append({"id": id})


def parse(entry: Entry) -> tuple[str | None, str | None, Row]:
    """The work's id, the table's own id where that stands for a PMID, and the fields that have a value."""
    with naming_line(entry[0]):
        return _parse(*entry[1:])


@contextmanager
def naming_line(number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"line {number}: {error}") from None


def labels(cell: object) -> list[str]:
    """As for other lists, but "none" and "-" can be the names of classes, and a spreadsheet's 1.0 is 1."""
    texts = (re.sub(r"^(-?[0-9]+)\.0+$", r"\1", _cell(part)) for part in _parts(cell))
    return [text for text in texts if text.lower() not in _MISSING - {"none", "-"}]


def text_id(title: str, abstract: str) -> str:
    return "text-" + xxhash.xxh3_64_hexdigest(f"{title}\n{abstract}".encode())


def _parse(row: Row, is_pmid: Callable[[str], bool]) -> tuple[str | None, str | None, Row]:
    own_id, written = _cell(row.get("id")), _value(row.get("pmid"))
    pmid = parse_pmid(written)
    if written and not pmid:
        raise InputError(f"{written[:40]!r} is not a PMID")
    title = _cell(row.get("title"))
    abstract = _value(row.get("abstract")) or _cell(row.get("text"))
    if not (own_id or pmid):
        if not (title or abstract):
            return None, None, {}
        own_id = text_id(title, abstract)
    id = pmid or DOCUMENT + own_id
    journal = _value(row.get("journal")).rstrip(".")
    cited = [part for item in _items(row.get("references")) for part in _split_references(item)]
    fields = {
        "title": title,
        "abstract": abstract,
        "year": _year(_value(row.get("year"))),
        "doi": re.sub(r"(?i)^(https?://(dx\.)?doi\.org/|doi: ?)", "", _value(row.get("doi"))),
        "journal": journal and (named_key("journal", journal), journal, None),
        "authors": [(name, None) for name in _authors(row.get("authors"))],
        "headings": records.distinct_headings([_heading(text) for text in _items(row.get("mesh"))]),
        "references": records.citations(id, (_reference(text, is_pmid) for text in cited)),
    }
    alias = DOCUMENT + own_id if pmid and own_id else None
    return id, alias, {name: value for name, value in fields.items() if value}


def _cell(cell: object) -> str:
    if isinstance(cell, dict):
        raise InputError("a cell holds a JSON object where text is expected")
    if isinstance(cell, list):
        return " ".join(map(_cell, cell))
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if cell is None else tidy(str(cell))


def _value(cell: object) -> str:
    """A cell, or nothing where it holds a spelling of 'missing'."""
    text = _cell(cell)
    return "" if text.lower() in _MISSING else text


def _list(cell: object) -> object:
    """A list that was written into a text cell as JSON or Python; any other cell as it is."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(cell.strip())
    return cell


def _parts(cell: object) -> Sequence[object]:
    cell = _list(cell)
    return cell if isinstance(cell, list) else re.split(r"[;|\n]", cell) if isinstance(cell, str) else [cell]


def _items(cell: object) -> list[str]:
    return [text for part in _parts(cell) if (text := _value(part))]


def _year(text: str) -> int | None:
    year = records.first_year(re.sub(r"^([12])[,. ']([0-9]{3})$", r"\1\2", text))
    if text and year is None and text.lower() not in ("0", "in press", "unknown"):
        raise InputError(f"the year {text[:40]!r} has no four-digit year in it")
    return year


def _authors(cell: object) -> list[str]:
    names = _items(cell)
    if len(names) == 1 and not isinstance(_list(cell), list):
        names = _split_authors(names[0])
    return [records.person(name) for name in names]


def _split_authors(text: str) -> list[str]:
    """One cell with no semicolons: `Li J, Roe AB.`, `Li, J., & Roe, A. B.`, `A and B`, or `Li, Jun`."""
    if re.search(r" [A-Z]+\.$", text) and "." not in text[:-1]:  # the full stop that ends PubMed's list
        text = text[:-1]
    parts = [part for part in re.split(r"\s*,\s*(?:& |and )?| & ", text) if part and part != "et al."]
    if len(parts) % 2 == 0 and all(map(_INITIALS.fullmatch, parts[1::2])):
        return [f"{last}, {fore}" for last, fore in zip(parts[::2], parts[1::2], strict=True)]
    if all(part.count(",") == 1 for part in text.split(" and ")) and not all(" " in part for part in parts):
        return text.split(" and ")
    return parts


def _heading(text: str) -> Heading:
    key, name, major, qualifiers = medline_text.heading(text)
    if MESH_UI.fullmatch(name):
        if name[0] in "Cc":
            raise InputError(f"{name} is a supplementary record; the 'mesh' column takes descriptors")
        return name.upper(), "", major, qualifiers
    return key, name, major, qualifiers


def _split_references(text: str) -> list[str]:
    parts = [part.strip() for part in text.split(",")]
    return text.split() if re.fullmatch(r"[0-9 ]+", text) else [part for part in parts if part]


def _reference(text: str, is_pmid: Callable[[str], bool]) -> str | None:
    if text.isdigit():
        return parse_pmid(text) if is_pmid(text) else DOCUMENT + text
    return parse_pmid(text) or DOCUMENT + text
