"""`search`: full-text and vector search, fused by reciprocal rank (Cormack, Clarke and Büttcher 2009)."""

import re
from collections import defaultdict
from dataclasses import asdict, dataclass

from medgraph.errors import InputError, MedgraphError
from medgraph.graph import lookup
from medgraph.graph.database import Database, Row
from medgraph.progress import log
from medgraph.space import Space

MAX_WORDS = 300  # Lucene takes 1,024 clauses, and a word makes one for each of three fields
_DEPTH = 100
_FEW = 3000  # papers, which are quicker to compare exactly than to look for in the index
_SMOOTHING = 60  # the paper's constant


@dataclass(frozen=True)
class Filters:
    from_year: int | None = None
    to_year: int | None = None
    journal: str | None = None  # name, abbreviation or NLM id
    mesh: str | None = None  # a descriptor, with all under it
    publication_type: str | None = None

    def parameters(self, database: Database) -> Row:
        values = asdict(self) | {"journals": None, "terms": None}
        if self.journal:
            values["journals"] = database.run("find_journals", name=self.journal.strip())[0]["keys"]
            if not values["journals"]:
                raise InputError(f"No journal {self.journal!r} is in the graph. Give its name, abbreviation or NLM id.")
        if self.mesh:
            below = database.run("subtree", ui=lookup.term(database, self.mesh)["ui"])[0]["uis"]
            values["terms"] = dict.fromkeys(below, True)
        return values


def search(database: Database, space: Space | None, words: str, filters: Filters, k: int) -> list[Row]:
    """Without a space, by words alone."""
    depth, limits = max(k, _DEPTH), filters.parameters(database)
    rankings = {"words": _by_words(database, words, limits, depth)}
    if space and words.strip():
        rankings["meaning"] = _by_meaning(database, space, words, limits if filters != Filters() else None, depth)
    scores: dict[str, float] = defaultdict(float)
    for ranking in rankings.values():
        for rank, id in enumerate(ranking, 1):
            scores[id] += (_SMOOTHING + 1) / (_SMOOTHING + rank) / len(rankings)
    best = sorted(scores, key=lambda id: (-scores[id], id))
    rows = database.run("paper_cards", ids=best[: k + 20])[:k]
    for row in rows:
        row["score"] = round(scores[row["id"]], 4)
        row["found_by"] = [name for name, ranking in rankings.items() if row["id"] in ranking]
    return rows


def lucene(words: str) -> str:
    """Every run of characters between spaces as a quoted phrase, so that nothing in it is an operator."""
    parts = [part for part in re.split(r'[\s"\\]+', words) if re.search(r"[^\W_]", part)]
    return " ".join(f'"{part[:200]}"' for part in list(dict.fromkeys(parts))[:MAX_WORDS])


def _by_words(database: Database, words: str, limits: Row, depth: int) -> list[str]:
    if not (query := lucene(words)) or not database.run("count_papers")[0]["papers"]:
        return []
    try:
        database.run("await_index", name="paper_words")
        database.run("await_words")
        rows = database.run("search_words", query=query, k=depth, **limits)
    except MedgraphError:
        if database.run("has_word_index")[0]["found"]:
            raise
        log.info("A load is under way, or was interrupted. Until it ends, papers rank by how many words they have.")
        rows = database.run("scan_words", words=re.findall(r'"(.*?)"', query.lower()), k=depth, **limits)
    return [row["id"] for row in rows]


def _by_meaning(database: Database, space: Space, words: str, limits: Row | None, depth: int) -> list[str]:
    (vector,) = space.encode([words], query=True)
    if limits is None:
        return space.nearest("paper", "text", vector, depth)

    def passing(query: str, **parameters: object) -> list[str]:
        return list(database.run(query, **parameters, **limits)[0]["ids"])

    def exactly(ids: list[str]) -> list[str]:
        cosines = space.cosines("paper", "text", vector, ids)
        return sorted(cosines, key=lambda id: (-cosines[id], id))[:depth]

    if limits["terms"] and len(few := passing("filter_papers_of_terms", most=_FEW + 1)) <= _FEW:
        return exactly(few)
    if len(near := passing("filter_papers", ids=space.nearest("paper", "text", vector, 10 * depth))) >= depth:
        return near[:depth]
    # The filters are too narrow for the index.
    return exactly(passing("filter_papers_of_terms" if limits["terms"] else "filter_all_papers", most=1 << 62))
