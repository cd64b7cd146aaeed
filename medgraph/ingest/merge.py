"""Which of several copies of a paper stands, field by field, whatever the order they arrive in.

Every copy has a stamp. A paper keeps, as its `provenance`, the stamps that still matter, so a copy
that arrives later is ranked without reading the earlier ones again.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from medgraph.ingest.records import FIELDS, READER, Row, digest

_NLM_FILE = re.compile(r"(?:pubmed|medline)([0-9]{2})n([0-9]+)", re.IGNORECASE)
_RICHNESS = {"table": 0, "medline": 1, "xml": 2}


class Stamp(NamedTuple):
    format: str
    version: int
    revised: str
    source: str
    modified: int
    position: int
    carries: int  # a bit for each of FIELDS
    digest: str
    reader: int = 1  # the records.READER that read it
    table: str = ""  # where a table lies, which the first reader did not keep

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


@dataclass(frozen=True)
class Verdict:
    """`owners` has the stamp whose value each field takes; `best` is None for a deleted paper."""

    best: Stamp | None
    owners: dict[str, Stamp]
    provenance: list[str]

    @property
    def content(self) -> dict[str, str]:
        return {name: stamp.digest for name, stamp in self.owners.items()}


def release_of(file_name: str) -> tuple[int, ...]:
    """Year and number of a baseline or update file; empty for any other file."""
    match = _NLM_FILE.match(file_name)
    return (int(match[1]), int(match[2])) if match else ()


def stamps(provenance: Iterable[str]) -> set[Stamp]:
    return {Stamp(*orjson.loads(text)) for text in provenance}


def texts(found: Iterable[Stamp]) -> list[str]:
    return sorted(orjson.dumps(tuple(stamp)).decode() for stamp in found)


def is_mixed(held: list[str], row: Row) -> bool:
    """Whether a table or an earlier reader has a part in a paper, or in the copy that arrives."""
    return any(stamp.origin or stamp.reader < READER for stamp in stamps([*held, *row["provenance"]]))


def judge(found: set[Stamp]) -> Verdict:
    deletions = {stamp for stamp in found if stamp.format == "deletion"}
    copies = {stamp for stamp in found - deletions if not stamp.is_empty}
    # NLM's files rank by name, so only its latest copy competes with the others by date.
    released = {stamp for stamp in copies if stamp.release}
    latest = sorted(released, key=lambda stamp: (stamp.version, stamp.release, _rank(stamp)))[-1:]
    binding = [
        deletion.version
        for deletion in deletions
        if not (deletion.release and any(copy.release > deletion.release for copy in latest))
    ]
    standing = [copy for copy in (*latest, *(copies - released)) if copy.version > max(binding, default=-1)]
    standing = sorted((copy for copy in standing if copy.carries or not copy.origin), key=_rank)
    owners = {name: copy for copy in standing for bit, name in enumerate(FIELDS) if copy.carries >> bit & 1}
    kept = deletions | set(owners.values()) | set(latest).intersection(standing)
    kept |= {stamp for stamp in copies if stamp.origin}  # so that a table knows its papers when it is edited
    return Verdict(standing[-1] if standing else None, owners, texts(kept))


def revise(old: set[Stamp], new: set[Stamp], replaced: Mapping[str, set[str]]) -> tuple[Verdict, bool]:
    """The verdict when copies arrive. A table's copy takes the place of those from the origins that it has `replaced`.

    That may uncover another table's value, which the graph no longer has. The flag says so.
    """
    gone = {origin for stamp in new for origin in replaced.get(stamp.table, ())}
    before, kept = judge(old), {stamp for stamp in old - new if stamp.origin not in gone}
    after = judge(kept | new)
    if all(stamp in new or before.owners.get(name) == stamp for name, stamp in after.owners.items()):
        return after, False

    def with_owned_fields(stamp: Stamp) -> Stamp:
        return stamp._replace(carries=sum(1 << bit for bit, it in enumerate(FIELDS) if before.owners.get(it) == stamp))

    return judge({*map(with_owned_fields, kept), *new}), True


def _rank(stamp: Stamp) -> tuple[object, ...]:
    # Of two readings of one record, the later reader's is the right one.
    reader, richness = 0 if stamp.origin else stamp.reader, _RICHNESS[stamp.format]
    order = stamp.modified, stamp.source, stamp.position, stamp.reader
    return stamp.version, stamp.revised, richness, stamp.release, reader, *order, *stamp[6:]


def combine(rows: list[Row], verdict: Verdict) -> Row:
    """One row with those fields that `rows` own under the verdict. Other fields are absent."""
    merged: Row = {"id": rows[0]["id"], "pmid": rows[0]["pmid"], "provenance": verdict.provenance}
    if (best := verdict.best) is None:
        return merged | {"format": "deletion"}
    for row in rows:
        own = stamps(row["provenance"])
        merged |= {name: row[name] for name, stamp in verdict.owners.items() if stamp in own}
    origin = {"version": best.version, "revised": best.revised or None}
    return merged | origin | {"format": best.format, "source_file": best.source}
