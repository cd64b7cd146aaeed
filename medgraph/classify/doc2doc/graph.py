"""doc2doc's graph: k-nearest-neighbour edges by text, and edges by shared citations, authors and headings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from medgraph.classify.corpus import Corpus, Document
from medgraph.classify.features import Tfidf
from medgraph.classify.serialization import Stored
from medgraph.common import arrays
from medgraph.common.arrays import Floats, Ints

LINKED = 3  # neighbours of each kind
_KINDS: dict[str, Callable[[Document], Sequence[str]]] = {
    "citations": lambda document: [document.key, *document.references, *document.citers],
    "authors": lambda document: document.authors,
    "headings": lambda document: document.headings,
}


@dataclass(frozen=True)
class GraphSettings(Stored):
    neighbours: int
    threshold: float  # of the cosine; the nearest text stays whatever it is
    links: bool


@dataclass(frozen=True)
class Candidates:
    """Candidate neighbours, from which the edges for any GraphSettings are taken."""

    rows: Ints  # (documents, most neighbours)
    cosines: Floats
    linked: sparse.csr_array  # (documents, nodes)

    def edges(self, settings: GraphSettings) -> sparse.csr_array:
        """The adjacency matrix, (documents, nodes)."""
        cosines = self.cosines[:, : settings.neighbours]
        kept = (cosines >= settings.threshold) | ((np.arange(cosines.shape[1]) == 0) & np.isfinite(cosines))
        ends = np.nonzero(kept)[0], self.rows[:, : settings.neighbours][kept]
        near = sparse.csr_array((np.ones(kept.sum(), np.float32), ends), self.linked.shape)
        return (near + self.linked).sign() if settings.links else near


@dataclass(frozen=True)
class Nodes(Stored):
    """The documents of the training graph. A new document is linked to them, and changes nothing."""

    digests: list[str]
    vectors: Floats
    tfidfs: dict[str, Tfidf]
    profiles: dict[str, sparse.csr_array]

    @classmethod
    def of(cls, corpus: Corpus) -> "Nodes":
        lists = {kind: [*map(read, corpus.documents)] for kind, read in _KINDS.items()}
        has_links = any(document.linked for document in corpus.documents)
        tfidfs = {kind: Tfidf.fit(items) for kind, items in lists.items()} if has_links else {}
        profiles = {kind: tfidf(lists[kind]) for kind, tfidf in tfidfs.items() if tfidf.keys}
        return cls([document.digest for document in corpus.documents], np.array(corpus.vectors), tfidfs, profiles)

    def candidates(self, corpus: Corpus, k: int) -> Candidates:
        """The `k` nearest nodes of each document, and its linked ones. It is never its own neighbour."""
        places = {digest: row for row, digest in enumerate(self.digests)}
        self_rows = np.array([places.get(document.digest, -1) for document in corpus.documents])
        rows, cosines = arrays.nearest(corpus.vectors, self.vectors, k + 1)
        cosines[rows == self_rows[:, None]] = -np.inf
        order = np.argsort(-cosines, 1, kind="stable")[:, :k]
        ends: list[tuple[int, int]] = []
        for kind, profiles in self.profiles.items():
            asked = self.tfidfs[kind]([*map(_KINDS[kind], corpus.documents)])
            for start in range(0, len(corpus), 512):
                for row, shared in enumerate((asked[start : start + 512] @ profiles.T).toarray(), start):
                    best = arrays.top_k(shared, LINKED + 1)
                    ends += [(row, node) for node in best[(shared[best] > 0) & (best != self_rows[row])][:LINKED]]
        pairs = np.array(ends, np.int64).reshape(-1, 2).T
        linked = sparse.csr_array((np.ones(len(ends), np.float32), tuple(pairs)), (len(corpus), len(self.digests)))
        return Candidates(np.take_along_axis(rows, order, 1), np.take_along_axis(cosines, order, 1), linked)
