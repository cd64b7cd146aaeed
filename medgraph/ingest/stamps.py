"""The stamp of one copy of a paper: where it came from, and which fields it carries.

A paper keeps, as its `provenance`, the stamps that still matter, so that a later copy is ranked without reading the
earlier ones again.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import orjson
import xxhash

from medgraph.results import Row
from medgraph.schema import FIELD_BITS

READER = 3  # goes up when files would be read differently, so that loading them again mends the graph

_NLM_FILE = re.compile(r"(?:pubmed|medline)([0-9]{2})n([0-9]+)", re.IGNORECASE)


class Stamp(NamedTuple):
    format: str
    version: int
    revised: str
    source: str
    modified: int
    position: int
    carries: int  # a mask of schema.FIELD_BITS
    digest: str
    reader: int = 1  # the READER that read it
    table: str = ""  # where a table lies, which the first reader did not keep

    @property
    def stored(self) -> str:
        return orjson.dumps(tuple(self)).decode()

    @property
    def release(self) -> tuple[int, ...]:
        return release_of(self.source) if self.format in ("xml", "deletion") else ()

    @property
    def is_empty(self) -> bool:
        """Whether a table's copy has no fields, and only takes back those of an earlier one."""
        return self.format == "table" and self.digest == digest({})

    @property
    def origin(self) -> str | None:
        """The table that it is from: its place, or else its name."""
        return self.table or self.source if self.format == "table" else None


def release_of(file_name: str) -> tuple[int, ...]:
    """Year and number of a baseline or update file; empty for any other file."""
    match = _NLM_FILE.match(file_name)
    return (int(match[1]), int(match[2])) if match else ()


def parse(provenance: Iterable[str]) -> set[Stamp]:
    return {Stamp(*orjson.loads(text)) for text in provenance}


def to_provenance(stamps: Iterable[Stamp]) -> list[str]:
    return sorted(stamp.stored for stamp in stamps)


@cache
def field_mask(*names: str) -> int:
    return sum(1 << FIELD_BITS[name] for name in names)


def digest(fields: Row) -> str:
    return xxhash.xxh3_64_hexdigest(orjson.dumps(fields))
