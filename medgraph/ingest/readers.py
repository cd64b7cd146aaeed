"""Recognise a file by its content, and divide it into jobs that each give Arrow tables."""

import codecs
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeVar

from more_itertools import chunked

from medgraph.errors import InputError
from medgraph.ingest import document_table, table_rows, xml_stream
from medgraph.ingest.formats import delimited, excel, json_lines, medline_text, mesh_xml, pubmed_xml, ris
from medgraph.ingest.records import Batch, Parsed
from medgraph.ingest.source import BLOCK, Source
from medgraph.progress import Advance

MAX_IN_MEMORY = 256 << 20  # of formats that are held in memory while they are read: all but XML in UTF-8
_PIECES_PER_JOB = 16
_ROWS_PER_JOB = 4000
_EXCEL = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENCODINGS = {"utf_16": "utf_16", "utf_8": "utf_8_sig", "cp1252": "cp1252"}

T = TypeVar("T")


@dataclass(frozen=True)
class XmlJob:
    """A few megabytes of XML, which another process can parse."""

    source: Source
    number: int
    root: str
    pieces: list[xml_stream.Piece]

    def __call__(self, keys_only: bool = False) -> Parsed:
        batch = Batch(self.source, start=self.number << 24)
        read = mesh_xml.read if self.root in mesh_xml.ROOTS else pubmed_xml.read
        for piece in self.pieces:
            read(piece.parse(), batch)
        return batch.finish(keys_only)


@dataclass(frozen=True)
class Table:
    rows: Callable[[table_rows.Columns], table_rows.Rows]


Job = Callable[..., Parsed]  # takes `keys_only`, as `Batch.finish` does


def jobs(source: Source, advance: Advance = lambda _: None) -> Iterator[Job]:
    """The work of reading one file, in order. Formats that are quick to read come as rows already."""
    for part in parts(source, advance):
        if isinstance(part, Table):
            yield from _table(source, part)
        else:
            yield part


def parts(source: Source, advance: Advance = lambda _: None) -> Iterator[Job | Table]:
    """As `jobs`, but a table is left unread."""
    blocks = source.blocks(advance)
    first = next(blocks, b"")
    if (start := first.removeprefix(codecs.BOM_UTF8).lstrip()).startswith(b"<") and b"\0" not in start[:4]:
        yield from _xml(source, start, blocks)
        return
    content = _read_all(chain([first], blocks))
    if content.startswith(_EXCEL):
        yield Table(partial(excel.rows, content))
        return
    lines = partial(_lines, content, _encoding(content))
    head = lines().read(BLOCK).lstrip()
    if not head:
        raise InputError("the file is empty")
    if head.startswith("<"):  # XML in UTF-16, which cannot be cut as bytes
        text = re.sub(r"^<\?xml.*?\?>", "", lines().read().lstrip())
        stream = io.BytesIO(text.encode())
        yield from _xml(source, stream.read(BLOCK), iter(partial(stream.read, BLOCK), b""))
    elif re.match(r"(?:(?:```|#|//).*\s+)*+\{", head):
        yield Table(lambda columns: json_lines.rows(lines(), columns))
    elif re.match(r"\[\s*\{", head):
        raise InputError("this is one JSON array; save it as JSON Lines, with one object on each line")
    elif medline_text.START.search(head):
        yield from _batches(source, medline_text.entries(lines()), medline_text.read)
    elif ris.START.search(head):
        yield Table(lambda columns: ris.rows(lines(), columns))
    else:
        yield Table(partial(delimited.rows, lines))


def _table(source: Source, part: Table) -> Iterator[Job]:
    columns = table_rows.DOCUMENTS
    table = document_table.Table(part.rows(columns))
    yield from _batches(source, part.rows(columns), table.read)
    used = [header for header in table.headers if columns.name(header)]
    ignored = [header for header in table.headers if header not in used]
    yield Batch(source, skipped=+table.skipped, columns={"used": used, "ignored": ignored} if used else {}).finish


def _xml(source: Source, first: bytes, blocks: Iterator[bytes]) -> Iterator[XmlJob]:
    root, pieces = xml_stream.cut(first, blocks)
    for number, group in enumerate(chunked(pieces, _PIECES_PER_JOB)):
        yield XmlJob(source, number, root, group)


def _batches(source: Source, entries: Iterable[T], read: Callable[[T, Batch], None]) -> Iterator[Job]:
    for number, group in enumerate(chunked(entries, _ROWS_PER_JOB)):
        batch = Batch(source, start=number * _ROWS_PER_JOB)
        for entry in group:
            read(entry, batch)
        yield batch.finish


def _read_all(blocks: Iterable[bytes]) -> bytes:
    content = io.BytesIO()
    for block in blocks:
        if content.write(block) and content.tell() > MAX_IN_MEMORY:
            raise InputError(f"larger than the limit of {MAX_IN_MEMORY >> 20} MB for text and tables; split it")
    return content.getvalue()


def _encoding(content: bytes) -> str:
    import charset_normalizer

    matches = charset_normalizer.from_bytes(content, cp_isolation=list(_ENCODINGS), threshold=math.inf)
    # In our own order, since the library would take unusual characters in UTF-8 for Windows-1252.
    for name, codec in _ENCODINGS.items():
        if any(name in match.could_be_from_charset for match in matches):
            return codec
    raise InputError("not a kind of file that medgraph reads: it is not text in UTF-8, UTF-16 or Windows-1252")


def _lines(content: bytes, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), encoding)
