"""The graph as integer arrays, and as a folder of Parquet files. What `graph` gives and `embed` takes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xxhash
from numpy.typing import NDArray

from medgraph.common.arrays import Flags, Ints
from medgraph.errors import InputError
from medgraph.schema import NODE_TYPES, RELATIONS, NodeType

TYPES = tuple(NODE_TYPES)  # nodes are numbered type by type, so a type is a range of rows
_TEXTS = pa.schema({"node": pa.int64(), "text": pa.string()})

Links = NDArray[np.int32]  # (2, count): heads and tails, as PyG's edge_index


@dataclass(frozen=True)
class Triples:
    counts: dict[str, int]  # nodes of each of TYPES
    keys: pa.Array  # each node's id, UI, name, NLM id or year, as text
    years: NDArray[np.int32]  # of each paper; 0 where unknown
    links: dict[str, Links]  # for each of RELATIONS

    @property
    def nodes(self) -> int:
        return sum(self.counts.values())

    @property
    def size(self) -> int:
        return sum(links.shape[1] for links in self.links.values())

    @property
    def text_nodes(self) -> int:
        """The number of terms and papers, which have the first rows."""
        return int(self.span("paper").stop)

    def span(self, *types: str) -> slice:
        """The rows of neighbouring node types."""
        start = sum(self.counts[name] for name in TYPES[: TYPES.index(types[0])])
        return slice(start, start + sum(self.counts[name] for name in types))

    def span_of(self, types: Iterable[NodeType]) -> slice:
        return self.span(*(node.name for node in types))

    def keys_at(self, rows: Ints) -> list[str]:
        return list(self.keys.take(pa.array(rows, pa.int64())).to_pylist())

    def rows_of(self, keys: Iterable[str] | pa.Array, *types: str) -> Ints:
        """The row of each key among nodes of these types, or -1."""
        span = self.span(*types)
        wanted = keys if isinstance(keys, pa.Array) else pa.array(list(keys), self.keys.type)
        found = pc.index_in(wanted, self.keys[span]).fill_null(-1).to_numpy().astype(np.int64)
        return np.where(found < 0, -1, found + span.start)

    def rows_in(self, other: "Triples") -> Ints:
        """Each node's row in another export, or -1. A cited work that has become a paper is a new node."""
        return np.concatenate([other.rows_of(self.keys[self.span(name)], name) for name in TYPES])

    def where(self, keep: Mapping[str, Flags]) -> "Triples":
        """The same nodes, with the links where each relation's mask is true."""
        return replace(self, links={name: links[:, keep[name]] for name, links in self.links.items()})

    def without(self, hidden: Iterable[Links]) -> "Triples":
        """Leave out every link between these pairs, whatever its direction or relation."""
        pairs = np.concatenate([self._pairs(links) for links in hidden] or [np.empty(0, np.int64)])
        return self.where({name: ~np.isin(self._pairs(links), pairs) for name, links in self.links.items()})

    def _pairs(self, links: Links) -> NDArray[np.int64]:
        return np.asarray(links.min(0, initial=self.nodes).astype(np.int64) * self.nodes + links.max(0, initial=0))

    @cached_property
    def signatures(self) -> NDArray[np.uint64]:
        """A hash of each node's outgoing links, which does not depend on how nodes are numbered."""
        pages = (self.keys[start : start + 100_000].to_pylist() for start in range(0, self.nodes, 100_000))
        keys = hashes(key for page in pages for key in page)
        signatures = np.zeros(self.nodes, np.uint64)
        for name, (heads, tails) in self.links.items():
            np.add.at(signatures, heads, keys[tails] * (hashes([name]) | np.uint64(1)))
        return signatures

    def node_table(self) -> pa.Table:
        types = np.repeat(np.arange(len(TYPES), dtype=np.int8), [self.counts[name] for name in TYPES])
        years = np.zeros(self.nodes, np.int32)
        years[self.span("paper")] = self.years
        return pa.table(
            {
                "node": np.arange(self.nodes),
                "type": pa.DictionaryArray.from_arrays(types, TYPES),
                "key": self.keys,
                "year": pa.array(years, mask=years == 0),
            }
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        pq.write_table(self.node_table(), folder / "nodes.parquet")
        schema = pa.schema({"head": pa.int64(), "relation": pa.string(), "tail": pa.int64()})
        with pq.ParquetWriter(folder / "triples.parquet", schema) as writer:
            for name, links in self.links.items():
                for start in range(0, links.shape[1], 1 << 20):
                    heads, tails = links[:, start : start + (1 << 20)]
                    writer.write_table(pa.table([heads, pa.repeat(name, len(heads)), tails], schema=schema))

    @classmethod
    def load(cls, folder: Path) -> "Triples":
        try:
            nodes = pq.ParquetFile(folder / "nodes.parquet").read()
            file = pq.ParquetFile(folder / "triples.parquet", read_dictionary=["relation"])
            parts: dict[str, list[Links]] = {name: [np.empty((2, 0), np.int32)] for name in RELATIONS}
            for batch in file.iter_batches(1 << 20):
                links = np.stack([batch["head"].to_numpy(), batch["tail"].to_numpy()]).astype(np.int32)
                relation = batch["relation"]
                for code, name in enumerate(relation.dictionary.to_pylist()):
                    parts[name].append(links[:, relation.indices.to_numpy() == code])
            counts = {row["values"]: row["counts"] for row in pc.value_counts(nodes["type"]).to_pylist()}
            years = nodes["year"].filter(pc.equal(nodes["type"], "paper")).fill_null(0).to_numpy()
        except (OSError, KeyError, pa.ArrowException) as error:
            raise InputError(f"{folder} is not a whole folder from `medgraph export triples`: {error}") from error
        return cls(
            {name: counts.get(name, 0) for name in TYPES},
            nodes["key"].combine_chunks(),
            years,
            {name: np.concatenate(parts.pop(name), axis=1) for name in RELATIONS},
        )


def hashes(texts: Iterable[str]) -> NDArray[np.uint64]:
    return np.fromiter((xxhash.xxh3_64_intdigest(text.encode()) for text in texts), np.uint64)


def save_texts(folder: Path, pages: Iterable[list[str]]) -> None:
    """The text of each term and paper, in the order of their rows."""
    with pq.ParquetWriter(folder / "texts.parquet", _TEXTS, use_dictionary=False) as writer:
        row = 0
        for page in pages:
            writer.write_table(pa.table([np.arange(row, row + len(page)), page], schema=_TEXTS))
            row += len(page)


def load_texts(folder: Path) -> Iterator[list[str]]:
    for batch in pq.ParquetFile(folder / "texts.parquet").iter_batches(8192, columns=["text"]):
        yield batch["text"].to_pylist()
