"""What a page shows of a paper, a term, an author or a journal."""

import math
from itertools import accumulate, chain, zip_longest

from medgraph.errors import InputError
from medgraph.graph import lookup
from medgraph.graph.database import Database, Row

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


def paper(database: Database, name: str | int, k: int) -> Row:
    """A work that is only cited has its citers and nothing else."""
    id = lookup.argument(database, "work", name)
    found = database.run("papers_in_full", ids=[id])[0] | database.run("paper_page", id=id, k=k)[0]
    return found | {side: database.run("listed", ids=found[side]) for side in ("references", "citers")}


def term(database: Database, name: str, subtree: bool, k: int, skip: int) -> Row:
    (found,) = database.run("term_page", ui=lookup.term(database, name)["ui"])
    above = {number: {"ui": it["ui"], "name": it["name"]} for it in found.pop("above") for number in it["tree_numbers"]}
    found["paths"] = [
        [above[prefix] for prefix in accumulate(number.split(".")[:-1], "{}.{}".format) if prefix in above]
        for number in found["tree_numbers"]
    ]
    keys = database.run("subtree", ui=found["ui"])[0]["uis"] if subtree and found["tree_numbers"] else [found["ui"]]
    return found | _papers_of(database, "term", keys, k, skip)


def author(database: Database, name: str, k: int, skip: int) -> Row:
    return _named(database, "author", name, name, k, skip)


def journal(database: Database, name: str, k: int, skip: int) -> Row:
    return _named(
        database, "journal", name, min(database.run("find_journals", name=name)[0]["keys"], default=name), k, skip
    )


def find(database: Database, kind: str, words: str, k: int) -> list[Row]:
    parts = words.lower().split()[:20]
    slots = KINDS[kind] | _FOUND_BY[kind]
    return database.run("find_names", slots, words=[part.strip(",") for part in parts], whole=" ".join(parts), k=k)


def neighbourhood(database: Database, name: str | int, most: int) -> Row:
    (centre,) = database.run("listed", ids=[lookup.argument(database, "work", name)])
    kinds = database.run("neighbours", id=centre["id"], k=most)
    # The kinds take turns, and works get two turns each: they are what links the others.
    turns = []
    for kind in kinds:
        own = [node | {"kind": kind["kind"]} for node in kind["nodes"]]
        turns += [own[::2], own[1::2]] if kind["kind"] in ("citer", "reference") else [own]
    nodes = [node for node in chain.from_iterable(zip_longest(*turns)) if node][:most]
    places = {node.pop("node"): place for place, node in enumerate(nodes, 1)}
    among = database.run("links_among", nodes=list(places))
    first = {"key": centre["id"], "name": centre["title"] or centre["id"], "year": centre["year"], "kind": "this paper"}
    return {
        "nodes": [first, *nodes],
        "links": [[place, 0] if node["kind"] == "citer" else [0, place] for place, node in enumerate(nodes, 1)]
        + [[places[link["start"]], places[link["end"]]] for link in among],
        "hidden": sum(kind["count"] for kind in kinds) - len(nodes),
    }


def _named(database: Database, kind: str, name: str, key: str, k: int, skip: int) -> Row:
    if not (rows := database.run("properties_of", KINDS[kind], key=key)):
        raise InputError(f"No {kind} {name!r} is in the graph.")
    own = {field: value for field, value in rows[0]["found"].items() if value}
    return {"name": key} | own | _papers_of(database, kind, [key], k, skip)


def _papers_of(database: Database, kind: str, keys: list[str], k: int, skip: int) -> Row:
    (found,) = database.run(
        "papers_of", KINDS[kind], keys=keys, k=k, skip=skip, counted=_COUNTED, depth=max(skip + k, _COUNTED)
    )
    total, own = database.run("count_papers")[0]["papers"], set(keys)
    count = sum(year["papers"] for year in found["years"])

    def surprise(term: Row) -> float:
        """Frequent here and rare elsewhere; by count alone, "Humans" would lead everywhere."""
        return float(term["papers"] * math.log(term["papers"] / min(count, _COUNTED) * total / term.pop("overall")))

    terms = sorted((it for it in found["terms"] if it["ui"] not in own), key=surprise, reverse=True)[:_RELATED]
    return {
        "paper_count": count,
        "years": [year for year in reversed(found["years"]) if year["year"]],
        "papers": database.run("listed", ids=found["ids"]),
        "terms": sorted(terms, key=lambda it: -it["papers"]),
        "authors": [it for it in found["authors"] if it["name"] not in own][:_RELATED],
    }
