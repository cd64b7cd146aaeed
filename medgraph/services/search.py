"""`search`: full-text and vector search, joined by reciprocal rank fusion (Cormack, Clarke and Büttcher 2009)."""

from collections import defaultdict

from medgraph.graph import browse
from medgraph.graph import search as graph
from medgraph.graph.database import Database
from medgraph.progress import log
from medgraph.results import Rows, SearchHit
from medgraph.services.arguments import check_count
from medgraph.services.context import Context
from medgraph.services.vector_search import VectorSearch, with_one_run

_DEPTH = 100
_EXACT_UP_TO = 3000  # papers, which are quicker to compare exactly than to look for in the index
_RRF_K = 60  # the paper's constant


def search(
    context: Context,
    words: str,
    k: int,
    from_year: int | None,
    to_year: int | None,
    journal: str | None,
    mesh: str | None,
    publication_type: str | None,
    meaning: bool,
) -> Rows[SearchHit]:
    check_count(k)
    database = context.database()
    filters = graph.filters(database, from_year, to_year, journal, mesh, publication_type)
    if meaning and database.marker().get("embedding_run"):
        return with_one_run(context, database, lambda vectors: _fused(database, vectors, words, filters, k))
    if meaning:
        log.info("Searching by words alone; `medgraph embed` adds search by meaning.")
    return _fused(database, None, words, filters, k)


def _fused(
    database: Database, vectors: VectorSearch | None, words: str, filters: graph.Filters, k: int
) -> Rows[SearchHit]:
    depth = max(k, _DEPTH)
    rankings = {"words": graph.by_words(database, words, filters, depth)}
    if vectors and words.strip():
        rankings["meaning"] = _by_meaning(database, vectors, words, filters, depth)
    scores: dict[str, float] = defaultdict(float)
    for ranking in rankings.values():
        for rank, id in enumerate(ranking, 1):
            scores[id] += (_RRF_K + 1) / (_RRF_K + rank) / len(rankings)
    best = sorted(scores, key=lambda id: (-scores[id], id))
    hits = Rows[SearchHit]()
    for card in browse.cards(database, best[: k + 20])[:k]:
        found_by = [name for name, ranking in rankings.items() if card["id"] in ranking]
        hits.append({**card, "score": round(scores[card["id"]], 4), "found_by": found_by})
    return hits


def _by_meaning(database: Database, vectors: VectorSearch, words: str, filters: graph.Filters, depth: int) -> list[str]:
    (query,) = vectors.encode([words], query=True)
    if all(value is None for value in filters.values()):
        return vectors.nearest("paper", "text", query, depth)

    def exactly(ids: list[str]) -> list[str]:
        cosines = vectors.cosines("paper", "text", query, ids)
        return sorted(cosines, key=lambda id: (-cosines[id], id))[:depth]

    if filters["terms"] and len(few := graph.all_passing(database, filters, _EXACT_UP_TO + 1)) <= _EXACT_UP_TO:
        return exactly(few)
    if len(near := graph.passing(database, filters, vectors.nearest("paper", "text", query, 10 * depth))) >= depth:
        return near[:depth]
    return exactly(graph.all_passing(database, filters))  # the filters are too narrow for the index
