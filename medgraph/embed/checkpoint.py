"""Training state on disk, so that a killed run goes on from its last saved epoch."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from medgraph.common import arrays
from medgraph.common.files import is_intact
from medgraph.progress import log

if TYPE_CHECKING:
    from torch import Tensor


class Checkpoint:
    """`path` must identify the data and the settings. Saving takes at most a twentieth of the time."""

    def __init__(self, path: Path, seconds: float = 5) -> None:
        self.path = path
        self._seconds = seconds
        self._due = time.monotonic() + seconds

    def restore(self, state: dict[str, "Tensor"]) -> int:
        """Fill `state` from the file if it is intact, and return the epochs done."""
        import torch

        if not is_intact(self.path):
            return 0
        saved = arrays.open_mapped(self.path)
        for name, tensor in state.items():
            rows = torch.atleast_1d(tensor)
            for start in range(0, len(rows), 1 << 16):
                rows[start : start + (1 << 16)] = torch.tensor(saved[name][start : start + (1 << 16)])
        log.info("Resuming after epoch %d", saved["epochs"][0])
        return int(saved["epochs"][0])

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._due

    def offer(self, state: dict[str, "Tensor"], epochs: int) -> None:
        if self.due:
            self.save(state, epochs)

    def save(self, state: dict[str, "Tensor"], epochs: int) -> None:
        start = time.monotonic()
        saved = {name: tensor.detach().cpu().numpy() for name, tensor in state.items()}
        arrays.save(self.path, saved | {"epochs": np.array([epochs])})
        now = time.monotonic()
        self._due = now + (self._seconds and max(self._seconds, 20 * (now - start)))
