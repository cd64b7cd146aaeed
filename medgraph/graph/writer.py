"""Write batches of papers and terms, each batch in one transaction."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from medgraph.graph.database import Database, Row, Transaction
from medgraph.identifiers import NAMED
from medgraph.ingest import merge, values
from medgraph.ingest.records import LINKS, ORIGIN, PROPERTIES

LINK_TYPES = {
    "references": "CITES",
    "authors": "WRITTEN_BY",
    "journal": "PUBLISHED_IN",
    "year": "IN_YEAR",
    "headings": "INDEXED_WITH",
    "concepts": "HAS_CONCEPT",
}
_CONTENT = [*PROPERTIES, *ORIGIN, "provenance", "stale", "embedding_run", "text_embedding", "graph_embedding"]
# All else on medgraph's nodes is the user's, and is never dropped.
OURS = {
    "properties": [
        *_CONTENT,
        *("id", "pmid", "name", "orcid", "nlm_id", "abbreviation"),
        *("ui", "terms", "scope_note", "tree_numbers", "edition", "first_edition", "retired"),
    ],
    "labels": ["Work", "Paper", "Author", "Journal", "Year", "Mesh", "Descriptor", "Supplement"],
}


class PaperBatch:
    """Ranks rows against what the graph holds. Built apart from `write`, so that the two can overlap."""

    def __init__(
        self, graph: Database | Transaction, rows: list[Row], replaced: Mapping[str, set[str]], force: bool = False
    ) -> None:
        """`replaced` is as for `merge.revise`. `force` writes a paper's fields although they seem to be there."""
        self.size, self._replaced, self._force = len(rows), replaced, force
        self._revised: list[str] = []
        self._outcomes: Counter[str] = Counter()
        self._papers: list[Row] = []
        self._deleted: list[Row] = []
        self._unlinked: list[Row] = []
        self._reinstated: list[str] = []
        # By target, so that each is looked up once. A paper is its position in `_papers`.
        self._links: dict[str, dict[Any, list[Any]]] = {name: defaultdict(list) for name in LINK_TYPES}
        self._names: dict[str, str] = {}
        held = {row["id"]: row for row in graph.run("held", ids=[row["id"] for row in rows])}
        # Digests tell whether one reader's copies of a record differ. For tables and other readers, values must.
        unsure = [row["id"] for row in rows if row["id"] in held and merge.is_mixed(held[row["id"]]["provenance"], row)]
        for paper in graph.run("paper_rows", ids=unsure) if unsure else ():
            held[paper["id"]]["values"] = paper
        for row in rows:
            if row["id"] in held or row["format"] == "deletion":
                self._rank(row, held.get(row["id"], {"provenance": []}))
            else:
                self._outcomes["added"] += 1
                self._add({name: value for name, value in row.items() if value is not None})
        self._targets = {
            name: sorted(links.items(), key=lambda item: item[0]) for name, links in self._links.items() if links
        }
        self._references = self._targets.pop("references", [])

    def _rank(self, row: Row, held: Row) -> None:
        old, new = merge.stamps(held["provenance"]), merge.stamps(row["provenance"])
        before, (after, uncovered) = merge.judge(old), merge.revise(old, new, self._replaced)
        was, now = before.content, after.content
        result = dict.fromkeys(was.keys() - now.keys()) | merge.combine([row], after)
        written = {name for name in was | now if was.get(name) != now.get(name)}
        same = {name for name in written if "values" in held and values.same(name, held["values"][name], result[name])}
        changed = written - same
        self._outcomes.update([_outcome(before, after, new, bool(changed))], uncovered=int(uncovered))
        # So that an export which is read back leaves the spellings that it was made from.
        written -= {name for name in same if name in was and name in now and _is_retold(before, after, name)}
        written |= {name for name in now if name in result and (self._force or _lacks(held, name, result))}
        if after.provenance == before.provenance and not written:
            return
        if before.best and written:
            self._unlinked.append({"id": row["id"], "types": [LINK_TYPES[it] for it in LINK_TYPES if it in written]})
        if after.best is None:
            self._deleted.append(result)
            return
        if before.best is None:
            self._reinstated.append(row["id"])
        elif changed:
            self._revised.append(row["id"])
        self._add({name: value for name, value in result.items() if name in written or name not in now})

    def _add(self, row: Row) -> None:
        paper, links = len(self._papers), self._links
        self._papers.append({name: value for name, value in row.items() if name not in LINKS})
        for cited in row.get("references") or ():
            links["references"][cited].append(paper)
        for position, author in enumerate(row.get("authors") or (), 1):
            links["authors"][author["name"]].append([paper, position, author["orcid"], author["last_name"]])
        for heading in row.get("headings") or ():
            links["headings"][heading["ui"]].append([paper, heading["major"], heading["qualifiers"]])
        for concept in row.get("concepts") or ():
            links["concepts"][concept["ui"]].append(paper)
        _spell(self._names, (row.get("headings") or []) + (row.get("concepts") or []))
        if row.get("year") is not None:
            links["year"][row["year"]].append(paper)
        if journal := row.get("journal"):
            links["journal"][journal["nlm_id"], journal["name"] or "", journal["abbreviation"] or ""].append(paper)

    def write(self, transaction: Transaction) -> Counter[str]:
        released: list[int] = []
        authors: list[int] = []
        if self._unlinked:
            released += transaction.run("unlink", rows=self._unlinked)[0]["released"]
        if self._deleted:
            transaction.run("record_deletions", rows=self._deleted)
            released += _demote(transaction, [row["id"] for row in self._deleted])
        if self._revised:
            transaction.run("mark_revised", ids=self._revised)
        if self._reinstated:
            transaction.run("forget_deletions", ids=self._reinstated)
        papers = transaction.run("write_papers", rows=self._papers)[0]["nodes"]
        if self._references:
            transaction.run("link_references", targets=self._references, papers=papers)
        transaction.run("barrier")  # what follows reads nodes that the batch before may still be committing
        _mention(transaction, self._names)
        for name, targets in self._targets.items():
            result = transaction.run(f"link_{name}", targets=targets, papers=papers)
            authors += result[0]["nodes"] if name == "authors" else []
        if authors or released:
            transaction.run("author_orcids", nodes=list({*authors, *released}))
        prune(transaction, released)
        return self._outcomes


class TermBatch:
    def __init__(self, rows: list[Row]) -> None:
        self.size = len(rows)
        self._mapped = {row["ui"]: row["mapped_to"] for row in rows}
        self._rows = {row["ui"]: row | {"mapped_to": sorted(term["ui"] for term in row["mapped_to"])} for row in rows}

    def write(self, transaction: Transaction) -> Counter[str]:
        transaction.run("barrier")
        outcomes: Counter[str] = Counter()
        for label, uis in _by_label(self._rows).items():
            (result,) = transaction.run("write_terms", {"label": label}, rows=[self._rows[ui] for ui in uis])
            outcomes.update(
                terms_added=result["added"], terms_revised=result["revised"], outdated=len(uis) - result["current"]
            )
            if remapped := result["remapped"]:
                _mention(transaction, _spell({}, (term for ui in remapped for term in self._mapped[ui])))
                pairs = [[ui, self._rows[ui]["mapped_to"]] for ui in remapped]
                prune(transaction, transaction.run("map_terms", rows=pairs)[0]["released"])
        return outcomes


def remove(transaction: Transaction, ids: list[str]) -> None:
    """Take away papers' content and own links. A work stays if it is cited, or has anything of the user's."""
    rows = [{"id": id, "types": list(LINK_TYPES.values())} for id in ids]
    released = transaction.run("unlink", rows=rows)[0]["released"] + _demote(transaction, ids)
    transaction.run("author_orcids", nodes=released)
    prune(transaction, released)


def prune(transaction: Transaction, nodes: list[int]) -> None:
    if nodes:
        transaction.run("prune", nodes=list(set(nodes)), ours=OURS)


def _demote(transaction: Transaction, ids: list[str]) -> list[int]:
    return list(transaction.run("demote_papers", ids=ids, content=_CONTENT)[0]["released"])


def _is_retold(before: merge.Verdict, after: merge.Verdict, name: str) -> bool:
    old, new = before.owners[name], after.owners[name]
    return bool(new.table) and old.table not in ("", new.table)


def _lacks(held: Row, name: str, row: Row) -> bool:
    """Whether some of a paper's links have been deleted by hand."""
    if name not in LINK_TYPES or not row[name] or not held.get("links"):
        return False
    return bool(held["links"][name] < (len(row[name]) if isinstance(row[name], list) else 1))


def _outcome(before: merge.Verdict, after: merge.Verdict, new: set[merge.Stamp], changed: bool) -> str:
    digests = {stamp.digest for stamp in new if stamp.format != "deletion"}
    if after.best is None:
        return "deleted" if before.best else "withdrawn" if digests else "noted"
    if before.best is None:
        return "added"
    if changed:
        return "revised"
    return "outranked" if digests and digests.isdisjoint(after.content.values()) else "unchanged"


def _spell(names: dict[str, str], terms: Iterable[Row]) -> dict[str, str]:
    """Keep each term's last spelling in sort order."""
    for term in terms:
        if (name := term["name"] or "") >= names.get(term["ui"], ""):
            names[term["ui"]] = name
    return names


def _mention(transaction: Transaction, names: dict[str, str]) -> None:
    for label, uis in _by_label(names).items():
        transaction.run("mention_terms", {"label": label}, terms=[[ui, names[ui]] for ui in uis])


def _by_label(uis: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for ui in sorted(uis):
        groups["Descriptor" if ui.startswith(("D", f"{NAMED}heading:")) else "Supplement"].append(ui)
    return groups
