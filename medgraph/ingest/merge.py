"""The merge rule: which copy of a paper wins, field by field, whatever the order in which copies arrive.

The offline import, the transactional writer and the moving of documents all go through `resolve`.
"""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import NamedTuple

from medgraph.ingest import compare, stamps
from medgraph.ingest.stamps import READER, Stamp
from medgraph.results import Row
from medgraph.schema import FIELD_BITS

_RICHNESS = {"table": 0, "medline": 1, "xml": 2}


@dataclass(frozen=True)
class Resolution:
    best: Stamp | None  # None for a deleted paper
    winners: dict[str, Stamp]  # by field
    provenance: list[str]

    @property
    def digests(self) -> dict[str, str]:
        return {name: stamp.digest for name, stamp in self.winners.items()}


class Update(NamedTuple):
    """What an arriving copy does to a paper in the graph."""

    outcome: str  # a count of the load's report
    uncovered: bool  # whether another table's value now wins, which the graph no longer has
    row: Row | None  # to be written, if anything is
    fields: set[str]  # those of it that replace the graph's
    was_loaded: bool


def resolve(found: Set[Stamp]) -> Resolution:
    deletions = {stamp for stamp in found if stamp.format == "deletion"}
    copies = {stamp for stamp in found - deletions if not stamp.is_empty}
    # NLM's files rank by name, so only its latest surviving copy competes with the others by date.
    released = {copy for copy in copies if copy.release}
    surviving = (copy for copy in released if copy.version > _deleted_version(deletions, copy.release))
    latest = sorted(surviving, key=lambda stamp: (stamp.version, stamp.release, _rank(stamp)))[-1:]
    deleted = _deleted_version(deletions, latest[0].release if latest else ())
    standing = [*latest, *(copy for copy in copies - released if copy.version > deleted)]
    standing = sorted((copy for copy in standing if copy.carries or not copy.origin), key=_rank)
    winners = {name: copy for copy in standing for name, bit in FIELD_BITS.items() if copy.carries >> bit & 1}
    kept = deletions | set(winners.values()) | set(latest)
    kept |= {stamp for stamp in copies if stamp.origin}  # so that a table knows its papers when it is edited
    return Resolution(standing[-1] if standing else None, winners, stamps.to_provenance(kept))


def _deleted_version(deletions: Set[Stamp], release: tuple[int, ...]) -> int:
    """The highest version that is deleted. A copy in the NLM file `release` undoes the deletions in earlier ones."""
    return max((stamp.version for stamp in deletions if not stamp.release or stamp.release >= release), default=-1)


def _rank(stamp: Stamp) -> tuple[object, ...]:
    # Of two readings of one record, the later reader's is the right one.
    reader, richness = 0 if stamp.origin else stamp.reader, _RICHNESS[stamp.format]
    order = stamp.modified, stamp.source, stamp.position, stamp.reader
    return stamp.version, stamp.revised, richness, stamp.release, reader, *order, *stamp[6:]


def merge_copies(rows: list[Row]) -> Row:
    """One row from all the copies of a paper. Empty copies stay in its provenance, to take back earlier ones."""
    found = stamps.parse(text for row in rows for text in row["provenance"])
    merged = _winning_fields(rows, resolve(found))
    merged["provenance"] += stamps.to_provenance(stamp for stamp in found if stamp.is_empty)
    return merged


def needs_values(provenance: list[str], row: Row) -> bool:
    """Whether `update` needs the graph's values. Digests only tell one reader's copies of a record apart."""
    return any(stamp.origin or stamp.reader < READER for stamp in stamps.parse([*provenance, *row["provenance"]]))


def update(
    provenance: list[str], values: Row | None, row: Row, replaced: Mapping[str, set[str]], rewritten: Iterable[str]
) -> Update:
    """Merge a copy into a paper of the graph.

    Args:
        provenance: The paper's stamps.
        values: Its fields, where `needs_values` asks for them.
        row: The copy, or the result of `merge_copies`.
        replaced: For each table, the origins whose copies it takes the place of.
        rewritten: Fields to write even if the graph seems to have them.
    """
    old, new = stamps.parse(provenance), stamps.parse(row["provenance"])
    before = resolve(old)
    after, uncovered = _with_arrivals(before, old, new, replaced)
    was, now = before.digests, after.digests
    result = dict.fromkeys(was.keys() - now.keys()) | _winning_fields([row], after)
    fields = {name for name in was | now if was.get(name) != now.get(name)}
    same = {name for name in fields if values and compare.same(name, values[name], result[name])}
    outcome = _outcome(before, after, new, changed=bool(fields - same))
    # So that an export which is read back leaves the spellings that it was made from.
    fields -= {name for name in same if name in was and name in now and _is_repeated(before, after, name)}
    fields |= {name for name in rewritten if name in now and name in result}
    written = {name: value for name, value in result.items() if name in fields or name not in now}
    needed = fields or after.provenance != before.provenance
    return Update(outcome, uncovered, written if needed else None, fields, before.best is not None)


def _with_arrivals(
    before: Resolution, old: set[Stamp], new: set[Stamp], replaced: Mapping[str, set[str]]
) -> tuple[Resolution, bool]:
    """The flag says that a replaced copy had hidden another's value. That copy then gives up the field."""
    gone = {origin for stamp in new for origin in replaced.get(stamp.table, ())}
    kept = {stamp for stamp in old - new if stamp.origin not in gone}
    after = resolve(kept | new)
    if all(stamp in new or before.winners.get(name) == stamp for name, stamp in after.winners.items()):
        return after, False

    def with_won_fields(stamp: Stamp) -> Stamp:
        won = (name for name, winner in before.winners.items() if winner == stamp)
        return stamp._replace(carries=stamps.field_mask(*won))

    return resolve({*map(with_won_fields, kept), *new}), True


def _winning_fields(rows: list[Row], resolution: Resolution) -> Row:
    """One row with the fields that `rows` win. Other fields are absent."""
    merged: Row = {"id": rows[0]["id"], "pmid": rows[0]["pmid"], "provenance": resolution.provenance}
    if (best := resolution.best) is None:
        return merged | {"format": "deletion"}
    for row in rows:
        found = stamps.parse(row["provenance"])
        merged |= {name: row[name] for name, stamp in resolution.winners.items() if stamp in found}
    origin = {"version": best.version, "revised": best.revised or None}
    return merged | origin | {"format": best.format, "source_file": best.source}


def _is_repeated(before: Resolution, after: Resolution, name: str) -> bool:
    """Whether a table wins a field from another table."""
    old, new = before.winners[name], after.winners[name]
    return bool(new.table) and old.table not in ("", new.table)


def _outcome(before: Resolution, after: Resolution, new: set[Stamp], changed: bool) -> str:
    digests = {stamp.digest for stamp in new if stamp.format != "deletion"}
    if after.best is None:
        return "deleted" if before.best else "withdrawn" if digests else "noted"
    if before.best is None:
        return "added"
    if changed:
        return "revised"
    return "outranked" if digests and digests.isdisjoint(after.digests.values()) else "unchanged"
