"""A cache of text vectors on disk, by the hash of their text."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from more_itertools import sliced
from numpy.typing import NDArray

from medgraph.common import arrays
from medgraph.common.arrays import Floats
from medgraph.common.files import is_intact
from medgraph.common.triples import hashes
from medgraph.embed.text.encoder import Encoder
from medgraph.embed.text.fingerprint import format_1_fingerprint
from medgraph.progress import progress

_SHARD = 1 << 16  # vectors

Pages = Callable[[], Iterable[Sequence[str]]]


class TextCache:
    def __init__(self, folder: Path, encoder: Encoder) -> None:
        self.encoder = encoder
        if prompt := encoder.prompts[1]:
            self._folders = [folder / f"{encoder.id}-{xxhash.xxh32_hexdigest(prompt.encode())}"]
        else:
            names = encoder.id, format_1_fingerprint(encoder.name, encoder.pooling)
            self._folders = [folder / name for name in dict.fromkeys(names)]
        self._folder = self._folders[0]

    def vectors(self, pages: Pages) -> tuple[NDArray[np.uint64], Floats]:
        """The hash and vector of every text. Each page is saved as it is done, so a kill loses little."""
        wanted = np.concatenate([hashes(page) for page in pages()])
        self._encode(pages, wanted, self._missing(wanted))
        return wanted, self._gather(wanted)

    def encode(self, texts: Sequence[str], keep: bool = True) -> Floats:
        """The vectors of texts that fit in memory. Without `keep`, new ones are not stored."""
        wanted = hashes(texts)
        todo = self._missing(wanted)
        if todo.any() and not keep:
            new = self.encoder.encode([texts[row] for row in np.flatnonzero(todo).tolist()])
            return self._gather(wanted, {"hashes": wanted[todo], "vectors": new})
        self._encode(lambda: sliced(texts, 8192), wanted, todo)
        return self._gather(wanted)

    def add(self, hashes: NDArray[np.uint64], vectors: Floats) -> None:
        for rows in sliced(np.flatnonzero(self._missing(hashes)).tolist(), _SHARD):
            self._save(hashes[rows], vectors[rows])

    def copy_to(self, other: "TextCache", wanted: NDArray[np.uint64]) -> None:
        for shard in self._shards():
            if (rows := np.isin(shard["hashes"], wanted)).any():
                other._save(shard["hashes"][rows], shard["vectors"][rows])

    def dimension(self) -> int:
        shard = next(iter(self._shards()), None)
        return int((shard["vectors"] if shard else self.encoder.encode([""])).shape[1])

    def _save(self, hashes: NDArray[np.uint64], vectors: Floats) -> None:
        arrays.save(
            self._folder / f"{xxhash.xxh3_128_hexdigest(hashes.tobytes())}.safetensors",
            {"hashes": hashes, "vectors": vectors},
        )

    def _missing(self, wanted: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Flags the first occurrence of each hash that is not stored."""
        distinct, first = np.unique(wanted, return_index=True)
        todo = np.zeros(len(wanted), bool)
        todo[first] = True
        for shard in self._shards():
            found = np.searchsorted(distinct, shard["hashes"]).clip(max=len(distinct) - 1)
            todo[first[found[distinct[found] == shard["hashes"]]]] = False
        return todo

    def _encode(self, pages: Pages, wanted: NDArray[np.uint64], todo: NDArray[np.bool_]) -> None:
        if not todo.any():
            return
        start = 0
        with progress("Encoding text", int(todo.sum()), "texts") as advance:
            for page in pages():
                if len(rows := np.flatnonzero(todo[start : start + len(page)])):
                    self._save(wanted[start + rows], self.encoder.encode([page[row] for row in rows.tolist()], advance))
                start += len(page)

    def _gather(self, wanted: NDArray[np.uint64], *unsaved: dict[str, NDArray[Any]]) -> Floats:
        order = np.argsort(wanted)
        ordered = wanted[order]
        table: Floats | None = None
        for shard in chain(self._shards(), unsaved):
            if table is None:
                shape = len(wanted), shard["vectors"].shape[1]
                table = (
                    np.empty(shape, np.float32)
                    if len(wanted) <= _SHARD
                    else arrays.temporary_memmap(shape, self._folder)
                )
            # Each stored hash fills the whole run of equal hashes among the wanted ones.
            low, high = (np.searchsorted(ordered, shard["hashes"], side) for side in ("left", "right"))
            sources = np.repeat(np.arange(len(low)), high - low)
            within = np.arange(len(sources)) - np.searchsorted(sources, sources)
            table[order[low[sources] + within]] = shard["vectors"][sources]
        assert table is not None
        return table

    def _shards(self) -> Iterable[dict[str, NDArray[Any]]]:
        """A damaged one is passed over, so its texts are encoded again."""
        paths = (path for folder in self._folders for path in sorted(folder.glob("*.safetensors")))
        return (arrays.open_mapped(path) for path in paths if is_intact(path))
