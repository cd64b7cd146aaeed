"""`suggest`: a ranker's scores, less the links that the graph has now."""

from collections.abc import Iterable

import numpy as np

from medgraph.common import arrays
from medgraph.common.identifiers import pmid_of
from medgraph.embed.suggestions import TARGETS, Ranker
from medgraph.errors import InputError, choose, listing
from medgraph.graph import lookup, search
from medgraph.results import Rows, Suggestion
from medgraph.schema import RELATIONS
from medgraph.services import arguments
from medgraph.services.context import Context


def suggest(context: Context, relation: str, papers: Iterable[object], k: int) -> Rows[Suggestion]:
    """A score is the target's share of the softmax over the candidates."""
    arguments.check_count(k)
    relation, database = choose("relation", relation, TARGETS), context.database()
    ids = [paper.key for paper in lookup.papers(database, dict.fromkeys(arguments.ids(papers)))]
    ranker = context.cached("ranker", context.run_folder(), lambda: Ranker(context.run()))
    triples, (name, kind) = ranker.run.triples, TARGETS[relation]
    if name not in ranker.run.relation_vectors:
        raise InputError(f"The vectors were trained without {name}. Run `medgraph embed --skip-relations none`.")
    rows = triples.rows_of(ids, "paper")
    if unembedded := [id for id, row in zip(ids, rows, strict=True) if row < 0]:
        raise InputError(f"Loaded after the last `medgraph embed`, so run that first: {listing(unembedded)}.")
    linked, start = search.link_tails(database, RELATIONS[name], ids), triples.span(kind).start
    ranked = []
    for id, row in zip(ids, rows if triples.counts[kind] else [], strict=False):
        scores = ranker.scores(relation, row).astype(np.float64)
        known = triples.rows_of([id, *linked[id]], kind)
        scores[known[known >= 0] - start] = -np.inf
        if len(best := arrays.top_k(scores, k + 20)):  # some may have been deleted since the run
            shares = np.exp(scores[best] - np.logaddexp.reduce(scores))
            ranked.append((id, dict(zip(triples.keys_at(best + start), shares.tolist(), strict=True))))
    names = search.tail_names(database, RELATIONS[name], list({key for _, shares in ranked for key in shares}))
    return Rows(
        Suggestion(
            id=id,
            pmid=pmid_of(id),
            target=int(key) if kind == "paper" and key.isdigit() else key,
            name=names[key],
            score=float(f"{shares[key]:.4g}"),
        )
        for id, shares in ranked
        for key in [key for key in shares if key in names][:k]
    )
