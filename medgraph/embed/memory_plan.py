"""Where the table of node vectors is kept, and how much of it is trained at once."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from medgraph.common import arrays, memory
from medgraph.common.arrays import Floats
from medgraph.common.triples import Triples
from medgraph.embed.device import best_device
from medgraph.embed.settings import NETWORKS, Settings
from medgraph.errors import InputError

_BYTES_PER_TRIPLE = 16  # for batches, beside the triples themselves
_MIN_ROWS = 64


@dataclass(frozen=True)
class MemoryPlan:
    on_disk: bool
    partition_rows: int | None  # the rows that the device takes at once, if not all

    @classmethod
    def find(
        cls, triples: Triples, dimension: int, settings: Settings, folder: Path | None, share: float = 1
    ) -> "MemoryPlan":
        """Plan for `share` of the table. It refuses what cannot fit, so call it before hours go into encoding."""
        size = int(4 * dimension * triples.nodes * share) * (2 if settings.model in NETWORKS else 1)
        host = device = 0.9 * memory.available() - _BYTES_PER_TRIPLE * triples.size
        if best_device().startswith("cuda"):
            import torch

            device = 0.9 * torch.cuda.mem_get_info(best_device())[0] - _BYTES_PER_TRIPLE * triples.size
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
        return cls(size > host, max(int(free / 2 / (4 * dimension)), triples.nodes // 64, _MIN_ROWS))

    def table(self, rows: int, dimension: int, folder: Path | None) -> Floats:
        return (
            arrays.temporary_memmap((rows, dimension), folder)
            if self.on_disk
            else np.empty((rows, dimension), np.float32)
        )
