"""What the ids of tables stand for. Two tables may both have an id 1, and their papers must not become one."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from more_itertools import chunked

from medgraph.common.identifiers import DOCUMENT, parse_pmid
from medgraph.ingest import stamps
from medgraph.ingest.catalog import connect, parquet
from medgraph.ingest.identity import agree, differ
from medgraph.ingest.source import Source
from medgraph.ingest.staging import Staged
from medgraph.results import Row

_PAGE = 2000
_MANY = 10  # rows

# By id: its alias's `claims`, `same_as` and `was_document`, and the `paper` that it leads to. By PMID: the `paper`.
LookUp = Callable[[list[str]], dict[str, Row]]


class Claim(NamedTuple):
    """A table's word that its id stands for a paper."""

    table: str  # empty if that is not known
    same_as: str
    titled: bool = False  # whether the row said which paper it meant

    @property
    def stored(self) -> str:
        return orjson.dumps(tuple(self)).decode()


@dataclass(frozen=True)
class Origins:
    """A table's earlier copies in the graph."""

    in_place: set[str]  # from its present place, so that any change is an edit
    replaced: set[str]  # those too that it has moved from


@dataclass
class ResolvedIds:
    aliases: dict[str, str] = field(default_factory=dict)  # of the ids in this load
    changed: list[Row] = field(default_factory=list)  # aliases to write
    withdrawn: dict[Source, list[str]] = field(default_factory=lambda: defaultdict(list))
    mixed: dict[Source, list[str]] = field(default_factory=lambda: defaultdict(list))  # by the first reader
    edits: dict[Source, list[str]] = field(default_factory=lambda: defaultdict(list))  # of each row: how it clashes
    conflicts: dict[Source, list[tuple[Source | None, str]]] = field(default_factory=lambda: defaultdict(list))


def resolve(staged: Staged, origins: dict[Source, Origins], look_up: LookUp, force: bool = False) -> ResolvedIds:
    """Refuses each table that uses an id for another paper than the graph, or an earlier file of the load, does.

    A table may change its own papers. But if many change, it is more likely another that has taken the file's name.
    """
    unmixed: dict[Source, list[str]] = {}
    while True:
        keys = ResolvedIds()
        for page in _pages(staged):
            held = look_up(list({key for rows in page for row in rows for key in (row["id"], row["same_as"]) if key}))
            for rows in page:
                if len(rows) > 1 or rows[0]["same_as"] or rows[0]["id"] in held:
                    _IdClaims(rows[0]["id"], held, origins, keys).take(rows)
        for source, edits in () if force else keys.edits.items():
            if len(clashes := [*filter(None, edits)]) >= max(_MANY, len(edits) // 4):
                keys.conflicts[source] += [(None, clash) for clash in clashes]
        if not keys.conflicts:
            keys.withdrawn |= unmixed
            return keys
        for source in [source for source in staged.sources if source in keys.conflicts]:
            if causes := [cause for other, cause in keys.conflicts[source] if other is None or other in staged.sources]:
                more = f", and {len(causes) - 1:,} more ids clash" if causes[1:] else ""
                edit = "if it is an edit, add --force" if source in keys.edits else "correct a paper in its own table"
                staged.refuse(source, f"{causes[0]}{more}. Give this table ids of its own, as with a prefix; or {edit}")
                unmixed[source] = keys.mixed[source]


def _pages(staged: Staged) -> Iterator[list[list[Row]]]:
    """The rows of each id, in the order of the load. One with just a PMID has the paper `named`, if that is staged."""
    sources = {folder.name: source for source, folder in staged.sources.items()}
    if not (files := staged.files("keys")):
        return
    sql = f"SELECT *, parse_path(filename)[-2] AS file FROM {parquet(files)}"
    if not staged.keys_only and staged.files("papers"):
        named = f"""SELECT id AS same_as, any_value({{title: title, abstract: abstract, doi: doi, year: year}}) AS named
            FROM {parquet(staged.files("papers"))}
            WHERE title IS NOT NULL AND id IN (SELECT same_as FROM ({sql}) WHERE title IS NULL) GROUP BY id"""
        sql = f"FROM ({sql}) LEFT JOIN ({named}) USING (same_as)"
    sql += " ORDER BY id, file, line"
    with connect(staged.folder) as db:
        batches: Any = db.sql(sql).to_arrow_reader(_PAGE)
        rows = (row for batch in batches for row in batch.to_pylist())
        groups = groupby(rows, itemgetter("id"))
        yield from chunked(([row | {"source": sources[row["file"]]} for row in group] for _, group in groups), _PAGE)


class _IdClaims:
    """One id, as the graph and the rows so far use it."""

    def __init__(self, id: str, held: dict[str, Row], origins: dict[Source, Origins], keys: ResolvedIds) -> None:
        self._id, self._name, self._held, self._origins, self._keys = id, id.removeprefix(DOCUMENT), held, origins, keys
        stored = held.get(id, {})
        self._paper: Row | None = stored.get("paper")
        self._claims = {Claim(*orjson.loads(text)) for text in stored.get("claims") or ()}
        if stored.get("same_as") and not self._claims:
            self._claims = {Claim("", stored["same_as"])}
        # A document's labels and citations go by its id, which must then keep standing for one paper.
        self._was_document = bool(stored.get("was_document") or (self._paper and self._paper["id"] == id))
        self._before = self._alias()
        self._accepted: list[Row] = []

    def take(self, rows: list[Row]) -> None:
        rows = [row for row in rows if row["same_as"] or row["has_fields"]]
        for row in rows:
            self._retract(row)
            if not row["same_as"] and self._paper and self._was_document and self._is_edit(row):
                self._keys.edits[row["source"]].append(
                    self._clash(row, self._paper) if differ(row, self._paper) else ""
                )
        with_document = {row["source"] for row in rows if not row["same_as"]}
        for row in rows:
            if not row["same_as"]:
                self._use(row)
            elif row["source"] not in with_document or row["same_as"] != parse_pmid(self._name):
                self._claim(row)
        if same_as := (alias := self._alias())["same_as"]:
            self._keys.aliases[self._id] = same_as
        if alias != self._before:
            self._keys.changed.append(alias)

    def _alias(self) -> Row:
        """An id that tables give to several papers, as they do a row number, stands for none."""
        targets, claims = {claim.same_as for claim in self._claims}, sorted(claim.stored for claim in self._claims)
        same_as = targets.pop() if len(targets) == 1 else None
        return {
            "id": self._id,
            "same_as": same_as,
            "claims": claims,
            "was_document": self._was_document and any(claims),
        }

    def _retract(self, row: Row) -> None:
        """An edited table speaks anew. If it corrects a PMID, the paper that was named loses the row's fields."""
        replaced = self._origins[row["source"]].replaced | ({""} if row["same_as"] else set())
        former = {claim for claim in self._claims if claim.table in replaced}
        self._claims -= former
        if self._paper and self._paper["id"] in {claim.same_as for claim in former} - {row["same_as"]}:
            if row["has_fields"] and self._is_edit(row) and not differ(row, self._paper):
                self._keys.withdrawn[row["source"]].append(self._paper["id"])
            if self._paper["id"] not in {claim.same_as for claim in self._claims}:
                self._paper = None

    def _claim(self, row: Row) -> None:
        """Of a row with a PMID."""
        claim = Claim(row["source"].table, row["same_as"], bool(row["title"]))
        named = row.get("named") or self._held.get(row["same_as"], {}).get("paper")
        if not (row["title"] or row["abstract"]) and named and self._name.isdigit():
            row = row | {name: named[name] for name in ("title", "abstract", "doi", "year")}
        # medgraph's own tables repeat the PMID as the id, which says nothing of a document with that id.
        repeated = parse_pmid(self._name) == row["same_as"]
        documents = [other for other in self._accepted if not other["same_as"]]
        if (paper := self._paper) and paper["id"] == self._id:
            edited = self._is_edit(row) and (not repeated or agree(row, paper))
            documents += [] if edited else [paper]
        if documents and repeated:
            return
        if rival := next((other for other in documents if differ(row, other)), None):
            self._refuse(row, rival)
        elif self._was_document and any(other.same_as != row["same_as"] for other in self._claims):
            self._refuse_claimed(row)
        else:
            self._claims.add(claim)
            self._accepted.append(row)

    def _use(self, row: Row) -> None:
        """Of a row without a PMID."""
        repeated = {claim.same_as for claim in self._claims} == {parse_pmid(self._name)} and not self._was_document
        known = [*self._accepted, *filter(None, [self._paper])]
        if repeated and (row["title"] or row["abstract"]) and not any(agree(row, other) for other in known):
            self._claims, self._paper, self._accepted = set(), None, []
        # A table of nothing but ids and PMIDs is taken at its word, unless the ids may be row numbers.
        trusted = self._claims and not self._name.isdigit() and not any(claim.titled for claim in self._claims)
        if self._was_document and self._is_edit(row):
            rivals = [other for other in self._accepted if other["source"] == row["source"]]
        else:
            rivals = self._accepted + ([self._paper] if self._paper and not trusted else [])
        if rival := next((other for other in rivals if differ(row, other)), None):
            self._refuse(row, rival)
        elif len({claim.same_as for claim in self._claims}) > 1:
            self._refuse_claimed(row)
        else:
            self._accepted.append(row)
            self._was_document = True

    def _is_edit(self, row: Row) -> bool:
        origins = origins_of(self._paper) if self._paper else set()
        # The first reader mixed the papers of two tables, so its copies vouch only where they stand alone.
        return row["source"].table in origins or (bool(origins) and origins <= self._origins[row["source"]].in_place)

    def _clash(self, row: Row, rival: Row) -> str:
        other = rival.get("source")
        place = f"line {rival['line']} of {other.path}" if other else f"the graph, from {rival['source_file']}"
        return f"the id {self._name!r} is {_describe(row)} in line {row['line']}, but {_describe(rival)} in {place}"

    def _refuse(self, row: Row, rival: Row) -> None:
        source, other = row["source"], rival.get("source")
        self._keys.conflicts[source].append((None if other == source else other, self._clash(row, rival)))
        if not other and source.name in origins_of(rival):
            self._keys.mixed[source].append(rival["id"])

    def _refuse_claimed(self, row: Row) -> None:
        others = " and ".join(sorted({claim.same_as for claim in self._claims} - {row["same_as"]})[:2])
        cause = f"the id {self._name!r} is {_describe(row)} in line {row['line']}, but elsewhere it is PMID {others}"
        self._keys.conflicts[row["source"]].append((None, cause))


def origins_of(paper: Row) -> set[str]:
    return {stamp.origin for stamp in stamps.parse(paper["provenance"]) if stamp.origin}


def _describe(paper: Row) -> str:
    details = [
        str(fact) for fact in (paper["year"], paper["doi"], paper.get("same_as") and f"PMID {paper['same_as']}") if fact
    ]
    return repr((paper["title"] or paper["abstract"] or "")[:60]) + (f" ({', '.join(details)})" if details else "")
