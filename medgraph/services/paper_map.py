"""A two-dimensional picture of the papers, in named clusters."""

import numpy as np

from medgraph.common import arrays
from medgraph.common.arrays import Floats, Ints
from medgraph.embed.run import Run
from medgraph.errors import choose
from medgraph.graph import browse
from medgraph.graph.database import Database
from medgraph.results import PaperMap
from medgraph.services.arguments import check_count
from medgraph.services.context import Context

CLUSTERS = 10
_LAID_OUT = 1500  # papers that t-SNE places; the others go to their nearest among them


def paper_map(context: Context, by: str, k: int) -> PaperMap:
    check_count(k)
    by, database = choose("kind of vector", by, ("graph", "text")), context.database()
    version = context.run_folder(), database.marker()["revision"], k
    return context.cached(f"map by {by}", version, lambda: _lay_out(database, context.run(), by, k))


def _lay_out(database: Database, run: Run, by: str, k: int) -> PaperMap:
    from sklearn.cluster import KMeans

    span, random = run.triples.span("paper"), np.random.default_rng(0)
    rows = random.permutation(span.stop - span.start)[:k] + span.start
    papers = {paper["id"]: paper for paper in browse.cards(database, run.triples.keys_at(rows))}
    if not len(rows := rows[[key in papers for key in run.triples.keys_at(rows)]]):
        return {"papers": [], "total": 0}
    vectors = arrays.normalize((run.text_embedding if by == "text" else run.graph_embedding)[rows])
    coordinates = _tsne(vectors, random)
    distinct = len(np.unique(vectors[:1000], axis=0))
    clusters = KMeans(max(min(CLUSTERS, distinct // 15), 1), n_init=1, random_state=0).fit_predict(vectors)
    names = _cluster_names([paper["title"] or "" for paper in papers.values()], clusters)
    points = zip(papers.values(), coordinates.tolist(), clusters, strict=True)
    return {
        "papers": [{**card, "x": round(x, 3), "y": round(y, 3), "cluster": names[n]} for card, (x, y), n in points],
        "total": span.stop - span.start,
    }


def _tsne(vectors: Floats, random: np.random.Generator) -> Floats:
    from sklearn.manifold import TSNE

    first = vectors[:_LAID_OUT]
    if len(first) < 5 or not first.std(0).any():
        return random.standard_normal((len(vectors), 2), np.float32)
    coordinates = TSNE(perplexity=min(30, len(first) / 4), max_iter=500, random_state=0).fit_transform(first)
    if len(vectors) > len(first):
        around = coordinates[arrays.nearest(vectors[len(first) :], first, 5)[0]]
        jitter = random.normal(0, coordinates.std() / 40, (len(around), 2))
        coordinates = np.concatenate([coordinates, np.median(around, 1) + jitter])
    return np.asarray(coordinates, np.float32)


def _cluster_names(titles: list[str], clusters: Ints) -> dict[int, str]:
    """The title words that are most over-represented in each cluster."""
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(binary=True, stop_words="english", token_pattern=r"[^\W\d_]{3,}")
    present = vectorizer.fit_transform([*titles, "papers"])[:-1]
    words, overall, names = vectorizer.get_feature_names_out(), np.asarray(present.mean(0))[0], {}
    for number, cluster in enumerate(np.unique(clusters), 1):
        shares = np.asarray(present[clusters == cluster].mean(0))[0]
        best = arrays.top_k(shares * np.log((shares + 1e-3) / (overall + 1e-3)), 3)
        names[cluster] = f"{number}. {', '.join(words[best])}"
    return names
