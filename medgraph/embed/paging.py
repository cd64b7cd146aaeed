"""Tables larger than memory: they lie on disk, and are trained a part of the graph at a time."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from medgraph import arrays, memory
from medgraph.arrays import Floats, Ints
from medgraph.embed.encoder import best_device
from medgraph.embed.settings import NETWORKS, Settings
from medgraph.errors import InputError
from medgraph.triples import TYPES, Triples

_BYTES_A_TRIPLE = 16  # for batches, beside the triples themselves
_LEAST_ROWS = 64


@dataclass(frozen=True)
class Room:
    on_disk: bool
    part_rows: int | None  # the rows that the device takes at once, if not all

    @classmethod
    def find(
        cls, triples: Triples, dimension: int, settings: Settings, folder: Path | None, share: float = 1
    ) -> "Room":
        """Refuses what cannot be done, so call it before hours go into encoding. `share` of the table is held here."""
        size = int(4 * dimension * triples.nodes * share) * (2 if settings.model in NETWORKS else 1)
        host = device = 0.9 * memory.available() - _BYTES_A_TRIPLE * triples.size
        if best_device().startswith("cuda"):
            import torch

            device = 0.9 * torch.cuda.mem_get_info(best_device())[0] - _BYTES_A_TRIPLE * triples.size
        if size <= (free := min(host, device)):
            return cls(False, None)
        need = f"{triples.nodes:,} nodes at {dimension} dimensions need {size / 2**30:,.1f} GB"
        smaller = "Raise --min-author-papers, choose a smaller --encoder, or `export triples` and train on"
        if settings.model in NETWORKS or share < 1:
            raise InputError(f"{need} of memory here, and {max(free, 0) / 2**30:,.1f} GB is free. {smaller} more.")
        folder = (folder or Path(tempfile.gettempdir())).absolute()
        place = next(path for path in (folder, *folder.parents) if path.exists())
        if size > host and 3 * size > (disk := shutil.disk_usage(place).free):  # the table and two checkpoints
            raise InputError(
                f"{need} of memory, or three times that on disk, where {disk / 2**30:,.1f} GB is free. "
                f"{smaller} a larger machine."
            )
        return cls(size > host, max(int(free / 2 / (4 * dimension)), triples.nodes // 64, _LEAST_ROWS))

    def table(self, rows: int, dimension: int, folder: Path | None) -> Floats:
        return arrays.on_disk((rows, dimension), folder) if self.on_disk else np.empty((rows, dimension), np.float32)


def parts(triples: Triples, most: int, random: np.random.Generator) -> Iterator[tuple[Ints, Triples]]:
    """Every triple once, in graphs of at most `most` nodes: their rows in the whole, and the graph renumbered.

    A part has all the links of some random heads. Its rows are in order, so they are read and written in one sweep.
    """
    turns = random.permutation(triples.with_text).astype(np.int32)
    start, width = 0, max(triples.with_text * most // triples.nodes, 1)
    while start < triples.with_text:
        chosen = (start <= turns) & (turns < start + width)
        part = triples.where({name: chosen[links[0]] for name, links in triples.links.items()})
        used = np.zeros(triples.nodes, bool)
        for links in part.links.values():
            used[links] = True
        if used.sum() > most and width > 1:
            width = width * 2 // 3
            continue
        numbers = used.cumsum(dtype=np.int32) - 1
        counts = {name: int(used[triples.span(name)].sum()) for name in TYPES}
        renumbered = {name: numbers[links] for name, links in part.links.items()}
        yield np.flatnonzero(used), Triples(counts, triples.keys[:0], triples.years[:0], renumbered)
        start += width
