"""What a page shows of a paper, a term, an author or a journal."""

import math
from itertools import accumulate, chain, zip_longest
from typing import cast

from medgraph.errors import InputError
from medgraph.graph import lookup, summary
from medgraph.graph.database import Database
from medgraph.results import (
    AuthorPage,
    JournalPage,
    NameMatch,
    Neighbourhood,
    NeighbourNode,
    Paper,
    PaperCard,
    PaperList,
    PaperPage,
    Row,
    TermPage,
)

# The label, the key, and the links from papers.
KINDS = {
    "term": {"label": "Mesh", "key": "ui", "types": "INDEXED_WITH|HAS_CONCEPT"},
    "author": {"label": "Author", "key": "name", "types": "WRITTEN_BY"},
    "journal": {"label": "Journal", "key": "nlm_id", "types": "PUBLISHED_IN"},
}
_FOUND_BY = {
    "term": {"label": "Descriptor", "names": "coalesce(n.terms, [n.name])"},
    "author": {"names": "[n.name]"},
    "journal": {"names": "[n.name, n.abbreviation]"},
}
_RELATED = 12
_COUNTED = 1000  # newest papers, on which terms and authors are counted


def cards(database: Database, ids: list[str]) -> list[PaperCard]:
    """Of those that are loaded, in the order given."""
    return database.run("paper_cards", ids=ids)


def papers(database: Database, ids: list[str]) -> list[Paper]:
    return database.run("papers_in_full", ids=ids)


def paper(database: Database, name: str | int, k: int) -> PaperPage:
    """A work that is only cited has its citers and nothing else."""
    id = lookup.work(database, name)
    found = database.run("papers_in_full", ids=[id])[0] | database.run("paper_page", id=id, k=k)[0]
    return found | {side: database.run("listed_papers", ids=found[side]) for side in ("references", "citers")}


def term(database: Database, name: str, subtree: bool, k: int, skip: int) -> TermPage:
    (found,) = database.run("term_page", ui=lookup.term(database, name).key)
    above = {
        number: {"ui": ancestor["ui"], "name": ancestor["name"]}
        for ancestor in found.pop("above")
        for number in ancestor["tree_numbers"]
    }
    found["paths"] = [
        [above[prefix] for prefix in accumulate(number.split(".")[:-1], "{}.{}".format) if prefix in above]
        for number in found["tree_numbers"]
    ]
    keys = lookup.subtree(database, found["ui"]) if subtree and found["tree_numbers"] else [found["ui"]]
    return found | _papers_of(database, "term", keys, k, skip)


def author(database: Database, name: str, k: int, skip: int) -> AuthorPage:
    return cast(AuthorPage, _named(database, "author", name, name, k, skip))


def journal(database: Database, name: str, k: int, skip: int) -> JournalPage:
    nlm_id = min(lookup.journals(database, name), default=name)
    return cast(JournalPage, _named(database, "journal", name, nlm_id, k, skip))


def find(database: Database, kind: str, words: str, k: int) -> list[NameMatch]:
    parts = words.lower().split()[:20]
    slots = KINDS[kind] | _FOUND_BY[kind]
    return database.run("find_names", slots, words=[part.strip(",") for part in parts], whole=" ".join(parts), k=k)


def neighbourhood(database: Database, name: str | int, k: int) -> Neighbourhood:
    (centre,) = database.run("listed_papers", ids=[lookup.work(database, name)])
    kinds = database.run("paper_neighbours", id=centre["id"], k=k)
    # The kinds take turns, and works get two turns each: they are what links the others.
    turns = []
    for kind in kinds:
        of_kind = [node | {"kind": kind["kind"]} for node in kind["nodes"]]
        turns += [of_kind[::2], of_kind[1::2]] if kind["kind"] in ("citer", "reference") else [of_kind]
    nodes = [node for node in chain.from_iterable(zip_longest(*turns)) if node][:k]
    places = {node.pop("node"): place for place, node in enumerate(nodes, 1)}
    among = database.run("links_among", nodes=list(places))
    first = {"key": centre["id"], "name": centre["title"] or centre["id"], "year": centre["year"], "kind": "this paper"}
    return {
        "nodes": [cast(NeighbourNode, first), *nodes],
        "links": [[place, 0] if node["kind"] == "citer" else [0, place] for place, node in enumerate(nodes, 1)]
        + [[places[link["start"]], places[link["end"]]] for link in among],
        "hidden": sum(kind["count"] for kind in kinds) - len(nodes),
    }


def _named(database: Database, kind: str, name: str, key: str, k: int, skip: int) -> Row:
    if not (rows := database.run("properties_of", KINDS[kind], key=key)):
        raise InputError(f"No {kind} {name!r} is in the graph.")
    properties = {field: value for field, value in rows[0]["found"].items() if value}
    return {"name": key, **properties, **_papers_of(database, kind, [key], k, skip)}


def _papers_of(database: Database, kind: str, keys: list[str], k: int, skip: int) -> PaperList:
    (found,) = database.run(
        "papers_of", KINDS[kind], keys=keys, k=k, skip=skip, counted=_COUNTED, depth=max(skip + k, _COUNTED)
    )
    total, shown = summary.paper_count(database), set(keys)
    count = sum(year["papers"] for year in found["years"])

    def enrichment(term: Row) -> float:
        """Frequent here and rare elsewhere; by count alone, "Humans" would lead everywhere."""
        return float(term["papers"] * math.log(term["papers"] / min(count, _COUNTED) * total / term.pop("overall")))

    terms = sorted((term for term in found["terms"] if term["ui"] not in shown), key=enrichment, reverse=True)[
        :_RELATED
    ]
    return {
        "paper_count": count,
        "years": [year for year in reversed(found["years"]) if year["year"]],
        "papers": database.run("listed_papers", ids=found["ids"]),
        "terms": sorted(terms, key=lambda term: -term["papers"]),
        "authors": [author for author in found["authors"] if author["name"] not in shown][:_RELATED],
    }
