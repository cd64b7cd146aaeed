"""Cut a stream of XML at record ends into small documents that parse on their own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from lxml import etree

from medgraph.errors import InputError

MAX_RECORD = 64 << 20  # papers with thousands of authors reach a few megabytes

# Root element: the elements that a piece may end with.
RECORDS = {
    "PubmedArticleSet": ("PubmedArticle", "PubmedBookArticle"),
    "PubmedBookArticleSet": ("PubmedBookArticle",),
    "MedlineCitationSet": ("MedlineCitation",),
    "PubmedArticle": (),
    "PubmedBookArticle": (),
    "MedlineCitation": (),
    "DescriptorRecordSet": ("DescriptorRecord",),
    "SupplementalRecordSet": ("SupplementalRecord",),
}

_PROLOG = re.compile(
    rb"""(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+
    (?P<tag><(?P<root>[\w:.-]+)(?:[^>"']|"[^"]*"|'[^']*')*+>)""",
    re.DOTALL | re.VERBOSE | re.IGNORECASE,
)
_DEFAULT_NAMESPACE = re.compile(rb"""\sxmlns\s*=\s*("[^"]*"|'[^']*')""")
# Stretches in which an end tag is only text. An unfinished one runs to the end of the buffer.
_OPAQUE = re.compile(rb"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<\?.*?(?:\?>|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Piece:
    xml: bytes
    line_offset: int
    last: bool

    def parse(self) -> etree._Element:
        # libxml2 itself refuses nesting past 256 levels and runaway entities.
        parser = etree.XMLParser(
            resolve_entities="internal",
            load_dtd=False,
            no_network=True,
            remove_comments=True,
            remove_pis=True,
        )
        try:
            return etree.fromstring(self.xml, parser)
        except etree.XMLSyntaxError as error:
            cause = re.sub(r",? (line \d+|column \d+|use XML_PARSE_HUGE option)", "", error.msg).strip()
            state = "truncated or damaged" if self.last else "damaged"
            raise InputError(f"the XML is {state} at line {error.lineno + self.line_offset}: {cause}") from None


def cut(first: bytes, rest: Iterator[bytes]) -> tuple[str, Iterator[Piece]]:
    """The name of the root element, and the pieces."""
    match = _PROLOG.match(first)
    if not match:
        raise InputError("the XML is truncated or damaged before its first element")
    root = match["root"].decode()
    if root.lower() in ("html", "head", "body"):
        raise InputError("this is an HTML page, probably from a download that failed")
    if root not in RECORDS:
        raise InputError(f"XML with the root <{root}> holds no PubMed records, descriptors or supplements")
    header = first[: match.start("tag")] + _DEFAULT_NAMESPACE.sub(b"", match["tag"])
    return root, _pieces(header, root, chain([first[match.end() :]], rest))


def _pieces(header: bytes, root: str, blocks: Iterator[bytes]) -> Iterator[Piece]:
    ends = [f"</{name}>".encode() for name in RECORDS[root]]
    footer = f"</{root}>".encode()
    buffer = bytearray()
    lines = look_at = 0
    for block in blocks:
        buffer += block
        if len(buffer) < look_at:
            continue
        if end := _last_end(buffer, ends):
            body = buffer[:end]
            yield Piece(b"".join((header, body, footer)), lines, last=False)
            lines += int(np.count_nonzero(np.frombuffer(body, np.uint8) == 10))  # ten times bytes.count
            del buffer[:end]
        elif len(buffer) > MAX_RECORD:
            raise InputError(f"a record is larger than the limit of {MAX_RECORD >> 20} MB")
        look_at = min(2 * len(buffer), MAX_RECORD)  # so that a huge record is not searched at every block
    yield Piece(header + buffer, lines, last=True)


def _last_end(buffer: bytearray, ends: list[bytes]) -> int:
    """The position after the last real end tag of a record, or 0."""
    view: bytes | bytearray = buffer
    if _opens(buffer, b"!") or _opens(buffer, b"?"):
        view = _OPAQUE.sub(lambda match: b" " * len(match[0]), buffer)
    for end in ends:
        if (position := view.rfind(end)) >= 0:
            return position + len(end)
    return 0


def _opens(buffer: bytearray, mark: bytes) -> bool:
    """Whether `<` and `mark` occur together. The rare byte is found many times faster than the pair."""
    position = 0
    while (position := buffer.find(mark, position + 1)) > 0:
        if buffer[position - 1] == ord("<"):
            return True
    return False
