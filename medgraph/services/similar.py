"""`similar`: the papers or terms nearest to some seeds, and what they have in common."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np

from medgraph.common.arrays import Floats, normalize
from medgraph.errors import InputError, choose, listing
from medgraph.graph import lookup, search
from medgraph.graph.database import Database
from medgraph.graph.lookup import Found
from medgraph.progress import log
from medgraph.results import Row, Rows, SimilarPaper, SimilarTerm
from medgraph.services import arguments
from medgraph.services.context import Context
from medgraph.services.vector_search import VectorSearch, with_one_run

_VECTORS = {"both": ("text", "graph"), "text": ("text",), "graph": ("graph",)}
_MIN_CANDIDATES = 100


def similar(
    context: Context, named: Iterable[object], text: str | None, k: int, by: str, find: str | None
) -> Rows[SimilarPaper | SimilarTerm]:
    arguments.check_count(k)
    names, by, text = arguments.ids(named), choose("comparison", by, _VECTORS), (text or "").strip() or None
    if not (names or text):
        raise InputError("Give at least one PMID, document id or MeSH term, or some --text.")
    database = context.database()
    seeds = lookup.papers_and_terms(database, names)
    find = find or ("terms" if not text and all(seed.kind == "mesh" for seed in seeds) else "papers")
    kind = "paper" if choose("kind of result", find, ("papers", "terms")) == "papers" else "mesh"
    return with_one_run(context, database, lambda vectors: _nearest(database, vectors, seeds, text, kind, by, k))


def _nearest(
    database: Database, vectors: VectorSearch, seeds: list[Found], text: str | None, kind: str, by: str, k: int
) -> Rows[Any]:
    """A score is the cosine with the seeds' mean vector; by both kinds of vector, the mean of the two cosines."""
    keys = {name: [seed.key for seed in seeds if seed.kind == name] for name in ("paper", "mesh")}
    queries = _queries(vectors, seeds, keys, text, by)
    wanted = max(2 * k, _MIN_CANDIDATES) + len(seeds)
    found = {key for space, query in queries.items() for key in vectors.nearest(kind, space, query, wanted)}
    candidates = sorted(found - set(keys[kind]))
    cosines = [vectors.cosines(kind, space, query, candidates) for space, query in queries.items()]
    scores = {key: sum(part[key] for part in cosines) / len(cosines) for key in set(cosines[0]) & set(cosines[-1])}
    best = sorted(scores, key=lambda key: (-scores[key], key))
    rows = Rows[Any]()
    while best and (missing := k - len(rows)):  # a saved run may have papers that were deleted since
        rows += search.overlaps(database, kind, best[:missing], keys["paper"], keys["mesh"])
        del best[:missing]
    for row in rows:
        row["score"] = round(scores[row["id" if kind == "paper" else "ui"]], 4)
        row["reasons"] = _paper_reasons(row) if kind == "paper" else _term_reasons(row)
    return rows


def _queries(
    vectors: VectorSearch, seeds: list[Found], keys: dict[str, list[str]], text: str | None, by: str
) -> dict[str, Floats]:
    """The seeds' mean "text" vector, "graph" vector, or both."""
    stored: dict[str, dict[str, Floats]] = {space: {} for space in _VECTORS[by]}
    for space, kind in product(stored, filter(keys.get, keys)):
        stored[space] |= vectors.vectors(kind, space, keys[kind])
    # Terms that no paper touches, and papers loaded since the last `embed`, have only their text.
    unembedded = [seed for seed in seeds if seed.key not in stored[_VECTORS[by][0]]]
    if by == "graph" and (unembedded or text):
        what = listing([seed.key for seed in unembedded] or ["free text"])
        raise InputError(f"No graph vector for {what}. Compare by text, or run `medgraph embed` after a load.")
    if any(seed.kind == "paper" for seed in unembedded):
        log.warning("Some seeds came after the last `medgraph embed`, so papers are compared by text alone.")
    lists = {space: list(found.values()) for space, found in stored.items()}
    if texts := [seed.text for seed in unembedded] + ([text] if text else []):
        lists = {"text": [*lists["text"], *vectors.encode(texts)]}
    return {space: normalize(np.mean(found, axis=0)) for space, found in lists.items()}


def _count(number: int, what: str) -> str:
    return f"{number} {what}{'s' * (number != 1)}"


def _paper_reasons(row: Row) -> list[str]:
    reasons = {
        "cites a seed": row.pop("cites_seed"),
        "cited by a seed": row.pop("cited_by_seed"),
        _count(row["shared_references"], "shared reference"): row["shared_references"],
        f"cited together by {_count(row['shared_citers'], 'paper')}": row["shared_citers"],
        f"authors: {listing(row['shared_authors'], 3)}": row["shared_authors"],
        f"terms: {'; '.join(row['shared_terms'][:3])}": row["shared_terms"],
    }
    return [reason for reason, holds in reasons.items() if holds] or ["similar wording"]


def _term_reasons(row: Row) -> list[str]:
    reasons = {
        "indexes a seed": row.pop("indexes_seed"),
        "next to a seed in the tree": row.pop("adjacent"),
        f"together on {_count(row['shared_papers'], 'paper')}": row["shared_papers"],
    }
    return [reason for reason, holds in reasons.items() if holds] or ["similar wording"]
