"""Model-parallel training under torchrun. Row n of each table belongs to rank n % size."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed import PrefixStore  # type: ignore[attr-defined]
from torch.distributed.rendezvous import rendezvous

from medgraph.common import arrays
from medgraph.common.arrays import Floats
from medgraph.common.files import is_intact
from medgraph.embed.checkpoint import Checkpoint
from medgraph.embed.device import best_device
from medgraph.embed.kge.step import BatchIds, SparseAdagrad, mean_squares
from medgraph.errors import MedgraphError

_PAGE = 1 << 14  # rows


@dataclass(frozen=True)
class Ranks:
    rank: int
    size: int
    device: str

    @classmethod
    @contextmanager
    def joined(cls) -> Iterator["Ranks"]:
        if on_gpu := best_device().startswith("cuda"):
            torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
        store, rank, size = next(rendezvous("env://"))
        # torchrun keeps its store over a restart, with the addresses of the dead ranks in it.
        store = PrefixStore(f"attempt {os.environ.get('TORCHELASTIC_RESTART_COUNT')}", store)
        backend = "cpu:gloo,cuda:nccl" if on_gpu else "gloo"
        # Ranks wait for each other while they encode and save.
        dist.init_process_group(backend, store=store, rank=rank, world_size=size, timeout=timedelta(hours=6))
        try:
            yield cls(rank, size, "cuda" if on_gpu else "cpu")
        except RuntimeError as error:
            if not isinstance(error, dist.DistError) and "gloo" not in str(error).lower():
                raise
            raise MedgraphError(f"Rank {rank} lost another. Run the same command again to resume. ({error})") from error
        finally:
            dist.destroy_process_group()

    def all_gather(self, value: Any) -> list[Any]:
        """Every rank's value, on every rank."""
        values = [None] * self.size
        dist.all_gather_object(values, value)
        return values

    def train(self, optimizer: SparseAdagrad, batches: Iterable[BatchIds], count: int) -> None:
        """All ranks step together, so one whose `count` batches have run out still serves its rows."""
        batches, nothing = iter(batches), torch.empty(0, dtype=torch.long, device=self.device)
        for _ in range(max(self.all_gather(count))):
            self._step(optimizer, next(batches, (nothing, nothing, nothing)))

    def collect(self, shard: Floats, rows: int, folder: Path) -> Floats:
        """Gather a sharded table on rank 0, memory-mapped. The other ranks get one with no rows."""
        whole = arrays.temporary_memmap((rows, shard.shape[1]), folder) if self.rank == 0 else shard[:0]
        for start in range(0, rows, _PAGE * self.size):
            page = whole[start : start + _PAGE * self.size]
            sizes = [len(page[rank :: self.size]) for rank in range(self.size)]
            sent = torch.tensor(shard[start // self.size :][:_PAGE])
            for rank, part in enumerate(_exchange(sent, [len(sent)] + [0] * (self.size - 1), sizes).split(sizes)):
                page[rank :: self.size] = part.numpy()
        return whole

    def _step(self, optimizer: SparseAdagrad, ids: BatchIds) -> None:
        """Fetch each row from its owner, compute the gradients as one process does, and send them to the owners."""
        sizes, tables = [rows.numel() for rows in ids], len(ids)
        rows = torch.cat([rows.flatten() for rows in ids])
        table = torch.repeat_interleave(torch.tensor(sizes, device=self.device))
        order, counts = (rows % self.size).argsort(stable=True), torch.bincount(rows % self.size, minlength=self.size)
        out, into = counts.tolist(), _exchange(counts, [1] * self.size, [1] * self.size).tolist()
        asked = _exchange((rows // self.size * tables + table)[order], out, into)
        places = [(asked % tables == number).nonzero()[:, 0] for number in range(tables)]
        relation, positives, negatives = local = [asked[place] // tables for place in places]
        answers = torch.cat(optimizer.gather((relation, positives, negatives))[1])[torch.cat(places).argsort()]
        vectors = _exchange(answers, into, out)[order.argsort()]
        if len(rows):
            vectors = torch.cat([gradient for _, gradient, _ in optimizer.backward((ids, list(vectors.split(sizes))))])
        gradients = _exchange(vectors[order], out, into)
        optimizer.update(
            [
                (ids_of_table, part, mean_squares(part))
                for ids_of_table, part in zip(local, map(gradients.__getitem__, places), strict=True)
            ]
        )


def _exchange(values: Tensor, out: list[int], into: list[int]) -> Tensor:
    """All-to-all: send `out[r]` rows to each rank r, and receive `into[r]` from it."""
    received = values.new_empty((sum(into), *values.shape[1:]))
    dist.all_to_all_single(received, values.contiguous(), into, out)
    return received


class SharedCheckpoint(Checkpoint):
    """A file for each rank and epoch. The last epoch stays until every rank has saved the next."""

    def __init__(self, path: Path, ranks: Ranks) -> None:
        super().__init__(path)
        self._folder, self._ranks = path.parent, ranks
        self._stem = f"{path.stem}-rank-{ranks.rank}-of-{ranks.size}"

    def restore(self, state: dict[str, Tensor]) -> int:
        saved = {int(path.suffixes[0][1:]) for path in self._files() if is_intact(path)}
        if common := set.intersection(*self._ranks.all_gather(saved)):
            self.path = self._path(max(common))
            return super().restore(state)
        return 0

    def offer(self, state: dict[str, Tensor], epochs: int) -> None:
        if all(self._ranks.all_gather(self.due)):
            self.path = self._path(epochs)
            self.save(state, epochs)
            self._ranks.all_gather(None)
            for path in set(self._files()) - {self.path}:
                path.unlink()

    def clear(self) -> None:
        for path in self._files():
            path.unlink()

    def _path(self, epochs: int) -> Path:
        return self._folder / f"{self._stem}.{epochs}.safetensors"

    def _files(self) -> list[Path]:
        return list(self._folder.glob(f"{self._stem}.*.safetensors"))
