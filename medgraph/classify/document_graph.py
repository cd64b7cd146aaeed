"""doc2doc's graph: each document's nearest texts, and the documents that it really shares links with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from medgraph import arrays
from medgraph.arrays import Floats, Ints
from medgraph.classify.corpus import Corpus, Document
from medgraph.classify.features import Bag
from medgraph.classify.state import Stored

LINKED = 3  # neighbours of each kind
_KINDS: dict[str, Callable[[Document], Sequence[str]]] = {
    "citations": lambda it: [it.key, *it.references, *it.citers],
    "authors": lambda it: it.authors,
    "headings": lambda it: it.headings,
}


@dataclass(frozen=True)
class Shape(Stored):
    neighbours: int
    threshold: float  # of the cosine; the nearest text stays whatever it is
    links: bool


@dataclass(frozen=True)
class Candidates:
    """What any shape can be cut from."""

    rows: Ints  # (documents, most neighbours)
    cosines: Floats
    linked: sparse.csr_array  # (documents, nodes)

    def edges(self, shape: Shape) -> sparse.csr_array:
        """(documents, nodes): 1 where a document hears from a node."""
        cosines = self.cosines[:, : shape.neighbours]
        kept = (cosines >= shape.threshold) | ((np.arange(cosines.shape[1]) == 0) & np.isfinite(cosines))
        ends = np.nonzero(kept)[0], self.rows[:, : shape.neighbours][kept]
        near = sparse.csr_array((np.ones(kept.sum(), np.float32), ends), self.linked.shape)
        return (near + self.linked).sign() if shape.links else near


@dataclass(frozen=True)
class Nodes(Stored):
    """The documents that were there in training. Later ones hear from them, and change nothing."""

    digests: list[str]
    vectors: Floats
    bags: dict[str, Bag]
    profiles: dict[str, sparse.csr_array]

    @classmethod
    def of(cls, corpus: Corpus) -> "Nodes":
        lists = {kind: [*map(read, corpus.documents)] for kind, read in _KINDS.items()}
        bags = {kind: Bag.fit(own) for kind, own in lists.items()} if any(it.linked for it in corpus.documents) else {}
        profiles = {kind: bag(lists[kind]) for kind, bag in bags.items() if bag.keys}
        return cls([document.digest for document in corpus.documents], np.array(corpus.vectors), bags, profiles)

    def candidates(self, corpus: Corpus, most: int) -> Candidates:
        """A document is never its own neighbour."""
        places = {digest: row for row, digest in enumerate(self.digests)}
        own = np.array([places.get(document.digest, -1) for document in corpus.documents])
        rows, cosines = arrays.nearest(corpus.vectors, self.vectors, most + 1)
        cosines[rows == own[:, None]] = -np.inf
        order = np.argsort(-cosines, 1, kind="stable")[:, :most]
        ends: list[tuple[int, int]] = []
        for kind, profiles in self.profiles.items():
            asked = self.bags[kind]([*map(_KINDS[kind], corpus.documents)])
            for start in range(0, len(corpus), 512):
                for row, shared in enumerate((asked[start : start + 512] @ profiles.T).toarray(), start):
                    best = arrays.top(shared, LINKED + 1)
                    ends += [(row, node) for node in best[(shared[best] > 0) & (best != own[row])][:LINKED]]
        pairs = np.array(ends, np.int64).reshape(-1, 2).T
        linked = sparse.csr_array((np.ones(len(ends), np.float32), tuple(pairs)), (len(corpus), len(self.digests)))
        return Candidates(np.take_along_axis(rows, order, 1), np.take_along_axis(cosines, order, 1), linked)
