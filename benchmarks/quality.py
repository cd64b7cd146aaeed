"""How good the vectors and suggestions are on a topic. Settings were chosen on other splits than these."""

from dataclasses import replace

import numpy as np

from benchmarks.common import Inputs, report
from medgraph.common.triples import Links, Triples
from medgraph.embed import evaluation, training
from medgraph.embed.settings import MODELS, Settings
from medgraph.embed.suggestions import TARGETS, Ranker

TEST_SEEDS = (1, 2, 3)


def inside_citations(triples: Triples) -> Links:
    links = triples.links["CITES"]
    return links[:, links[1] < triples.span("paper").stop]


def hide_citations(triples: Triples, seed: int) -> tuple[Triples, Links]:
    """A tenth of the citations between loaded papers."""
    inside = inside_citations(triples)
    hidden = inside[:, np.random.default_rng(seed).permutation(inside.shape[1])[: inside.shape[1] // 10]]
    return triples.without([hidden]), hidden


def hide_indexing(triples: Triples, seed: int) -> tuple[Triples, dict[str, Links]]:
    """All headings and concepts of a tenth of the papers, as if not indexed yet; the journal of another tenth."""
    lots = np.random.default_rng(seed).random(triples.nodes)
    chosen = {"INDEXED_WITH": lots < 0.1, "HAS_CONCEPT": lots < 0.1, "PUBLISHED_IN": lots > 0.9}
    hidden = {name: triples.links[name][:, flags[triples.links[name][0]]] for name, flags in chosen.items()}
    return triples.without(hidden.values()), hidden


def _hits(score, hidden: Links, whole: Triples, relation: str) -> float:
    name, kind = TARGETS[relation]
    ranks = evaluation.ranks(score, hidden, evaluation.adjacency(whole.links[name], whole.nodes), whole.span(kind))
    return float((ranks <= 10).mean())


def _suggested(ranker: Ranker, relation: str):
    return lambda heads: np.stack([ranker.scores(relation, head) for head in heads])


def _citation_hits(run, hidden: Links, whole: Triples) -> dict[str, float]:
    papers, text = whole.span("paper"), run.text_embedding
    methods = {
        "text_cosine": lambda heads: text[heads] @ text[papers].T,
        "model": lambda heads: run.scores("CITES", heads, papers),
        "suggest": _suggested(Ranker(run), "cites"),
    }
    return {name: _hits(score, hidden, whole, "cites") for name, score in methods.items()}


def citations(inputs: Inputs) -> None:
    """Filtered Hits@10 among the loaded papers. The last line is at the largest batch that a GPU would use."""
    data = inputs.data(inputs.topic)
    for seed, settings in [*((seed, Settings()) for seed in TEST_SEEDS), (TEST_SEEDS[0], Settings(batch_size=65_536))]:
        shown, hidden = hide_citations(data.triples, seed)
        run = training.train(replace(data, triples=shown), settings)
        report("citations", split=seed, batch_size=settings.batch_size, **_citation_hits(run, hidden, data.triples))


def indexing(inputs: Inputs) -> None:
    """The share of ten suggested headings that NLM gave, and how often the journal is in the first ten."""
    data = inputs.data(inputs.topic)
    shown, hidden = hide_indexing(data.triples, TEST_SEEDS[0])
    ranker = Ranker(training.train(replace(data, triples=shown), Settings()))
    for relation in ("mesh", "journal"):
        name, kind = TARGETS[relation]
        (heads, tails), start = hidden[name], shown.span(kind).start
        right = {"suggest": 0, "nearest_texts": 0}
        for head in np.unique(heads):
            votes = ranker.features(relation, head)["votes of similar texts"]
            for method, scores in (("suggest", ranker.scores(relation, head)), ("nearest_texts", votes)):
                right[method] += int(np.isin(np.argsort(-scores)[:10] + start, tails[heads == head]).sum())
        probabilities = len(np.unique(heads)) * (10 if relation == "mesh" else 1)
        report("indexing", relation=relation, **{method: count / probabilities for method, count in right.items()})


def placement(inputs: Inputs) -> None:
    """Hits@10 for 1% of the papers, each with a third of its citations hidden: placed by a refresh, or retrained."""
    data = inputs.data(inputs.topic)
    whole, rows = data.triples, []
    for seed in TEST_SEEDS:
        random = np.random.default_rng(seed)
        late = np.zeros(whole.nodes, bool)
        late[whole.span("paper")] = random.random(whole.counts["paper"]) < 0.01
        inside = inside_citations(whole)
        hidden = inside[:, late[inside[0]] & (random.random(inside.shape[1]) < 1 / 3)]
        now = replace(data, triples=whole.without([hidden]))
        early = whole.where({name: ~late[links].any(0) for name, links in whole.links.items()})
        before = training.train(replace(data, triples=early), Settings())
        # Nodes that only the late papers link to are as new as those papers are.
        linked = np.isin(np.arange(whole.nodes), np.concatenate(list(early.links.values()), axis=1))
        before.signatures[~linked] += np.uint64(1)
        runs = {"refreshed": training.refresh(before, now), "retrained": training.train(now, Settings())}
        rows.append((hidden.shape[1], {name: _citation_hits(run, hidden, whole) for name, run in runs.items()}))
    links = sum(count for count, _ in rows)
    for method in ("model", "suggest"):
        means = {name: sum(count * row[name][method] for count, row in rows) / links for name in runs}
        report("placement", method=method, links=links, **means)


def models(inputs: Inputs) -> None:
    """What `medgraph evaluate links` prints, for each model and both splits."""
    data = inputs.data(inputs.topic)
    split = evaluation.split(data.triples)
    for model in MODELS:
        run = training.train(replace(data, triples=split.train), Settings(model=model))
        for part, hidden in (("dev", split.dev), ("test", split.test)):
            for row in evaluation.evaluate(run, data.triples, hidden):
                if row["method"] == model or model == MODELS[0]:
                    report("models", split=part, **row, training_s=run.record["training_seconds"])


BENCHMARKS = [citations, indexing, placement, models]
