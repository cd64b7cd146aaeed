"""A two-dimensional picture of the papers, in named clusters."""

import numpy as np

from medgraph import arrays
from medgraph.arrays import Floats, Ints
from medgraph.embed.run import Run
from medgraph.graph.database import Database, Row

CLUSTERS = 10
_LAID_OUT = 1500  # papers that t-SNE places; the others go to their nearest among them


def paper_map(database: Database, run: Run, by: str, most: int) -> Row:
    from sklearn.cluster import KMeans

    span, random = run.triples.span("paper"), np.random.default_rng(0)
    rows = random.permutation(span.stop - span.start)[:most] + span.start
    papers = {paper["id"]: paper for paper in database.run("paper_cards", ids=run.triples.keys_at(rows))}
    if not len(rows := rows[[key in papers for key in run.triples.keys_at(rows)]]):
        return {"papers": [], "total": 0}
    vectors = arrays.unit((run.text_embedding if by == "text" else run.graph_embedding)[rows])
    places = _places(vectors, random)
    distinct = len(np.unique(vectors[:1000], axis=0))
    clusters = KMeans(max(min(CLUSTERS, distinct // 15), 1), n_init=1, random_state=0).fit_predict(vectors)
    names = _names([paper["title"] or "" for paper in papers.values()], clusters)
    points = zip(papers.values(), places.tolist(), clusters, strict=True)
    return {
        "papers": [it | {"x": round(x, 3), "y": round(y, 3), "cluster": names[own]} for it, (x, y), own in points],
        "total": span.stop - span.start,
    }


def _places(vectors: Floats, random: np.random.Generator) -> Floats:
    from sklearn.manifold import TSNE

    first = vectors[:_LAID_OUT]
    if len(first) < 5 or not first.std(0).any():
        return random.standard_normal((len(vectors), 2), np.float32)
    places = TSNE(perplexity=min(30, len(first) / 4), max_iter=500, random_state=0).fit_transform(first)
    if len(vectors) > len(first):
        around = places[arrays.nearest(vectors[len(first) :], first, 5)[0]]
        jitter = random.normal(0, places.std() / 40, (len(around), 2))
        places = np.concatenate([places, np.median(around, 1) + jitter])
    return np.asarray(places, np.float32)


def _names(titles: list[str], clusters: Ints) -> dict[int, str]:
    """The title words that are most over-represented in each cluster."""
    from sklearn.feature_extraction.text import CountVectorizer

    reader = CountVectorizer(binary=True, stop_words="english", token_pattern=r"[^\W\d_]{3,}")
    present = reader.fit_transform([*titles, "papers"])[:-1]
    words, overall, names = reader.get_feature_names_out(), np.asarray(present.mean(0))[0], {}
    for number, cluster in enumerate(np.unique(clusters), 1):
        shares = np.asarray(present[clusters == cluster].mean(0))[0]
        best = arrays.top(shares * np.log((shares + 1e-3) / (overall + 1e-3)), 3)
        names[cluster] = f"{number}. {', '.join(words[best])}"
    return names
