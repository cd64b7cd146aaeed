"""`similar`: the papers or terms nearest to some seeds, and what they have in common."""

import numpy as np

from medgraph.arrays import Floats, unit
from medgraph.errors import InputError, some
from medgraph.graph.database import Database, Row
from medgraph.progress import log
from medgraph.space import Space

KINDS = {"both": ("text", "graph"), "text": ("text",), "graph": ("graph",)}
_LEAST_CANDIDATES = 100


def similar(
    database: Database, space: Space, seeds: list[Row], text: str | None, among: str, by: str, k: int
) -> list[Row]:
    """A score is the cosine with the seeds' mean vector; by both kinds, the mean of the two cosines."""
    keys = {
        "paper": [seed["id"] for seed in seeds if "id" in seed],
        "mesh": [seed["ui"] for seed in seeds if "ui" in seed],
    }
    queries = _queries(space, seeds, keys, text, by)
    wanted = max(2 * k, _LEAST_CANDIDATES) + len(seeds)
    found = {key for kind, vector in queries.items() for key in space.nearest(among, kind, vector, wanted)}
    candidates = sorted(found - set(keys[among]))
    cosines = [space.cosines(among, kind, vector, candidates) for kind, vector in queries.items()]
    scores = {key: sum(own[key] for own in cosines) / len(cosines) for key in set(cosines[0]) & set(cosines[-1])}
    best = sorted(scores, key=lambda key: (-scores[key], key))
    rows: list[Row] = []
    while best and (missing := k - len(rows)):  # a saved run may have papers that were deleted since
        rows += database.run(f"explain_{among}", keys=best[:missing], papers=keys["paper"], terms=keys["mesh"])
        del best[:missing]
    for row in rows:
        row["score"] = round(scores[row["id" if among == "paper" else "ui"]], 4)
        row["reasons"] = _paper_reasons(row) if among == "paper" else _term_reasons(row)
    return rows


def _queries(
    space: Space, seeds: list[Row], keys: dict[str, list[str]], text: str | None, by: str
) -> dict[str, Floats]:
    stored = {
        kind: {
            key: vector for among, own in keys.items() if own for key, vector in space.vectors(among, kind, own).items()
        }
        for kind in KINDS[by]
    }
    # Terms that no paper touches, and papers loaded since the last `embed`, have only their text.
    late = [seed for seed in seeds if seed.get("id", seed.get("ui")) not in stored[KINDS[by][0]]]
    if by == "graph" and (late or text):
        what = some([seed.get("id", seed.get("ui")) for seed in late] or ["free text"])
        raise InputError(f"No graph vector for {what}. Compare by text, or run `medgraph embed` after a load.")
    if any("id" in seed for seed in late):
        log.warning("Some seeds came after the last `medgraph embed`, so papers are compared by text alone.")
    vectors = {kind: list(own.values()) for kind, own in stored.items()}
    if texts := [seed["text"] for seed in late] + ([text] if text else []):
        vectors = {"text": [*vectors["text"], *space.encode(texts)]}
    return {kind: unit(np.mean(own, axis=0)) for kind, own in vectors.items()}


def _count(number: int, what: str) -> str:
    return f"{number} {what}{'s' * (number != 1)}"


def _paper_reasons(row: Row) -> list[str]:
    reasons = {
        "cites a seed": row.pop("cites_seed"),
        "cited by a seed": row.pop("cited_by_seed"),
        _count(row["shared_references"], "shared reference"): row["shared_references"],
        f"cited together by {_count(row['shared_citers'], 'paper')}": row["shared_citers"],
        f"authors: {some(row['shared_authors'], 3)}": row["shared_authors"],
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
