"""The row-sparse training loop, for a table in memory, on a GPU, on disk, or sharded over ranks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from medgraph.common.arrays import Flags, Floats, Ints
from medgraph.common.parallel import cores, pipeline
from medgraph.common.triples import Triples
from medgraph.embed.checkpoint import Checkpoint
from medgraph.embed.interactions import interaction_of
from medgraph.embed.kge import batches, partitions
from medgraph.embed.kge.step import BatchIds, SparseAdagrad
from medgraph.embed.settings import Settings
from medgraph.progress import Advance, log, progress
from medgraph.schema import RELATION_ROWS

if TYPE_CHECKING:
    from medgraph.embed.kge.distributed import Ranks

COMPILE_FROM = 500_000_000  # triples in all, on a GPU; below this compiling takes longer than it saves
MAX_THREADS = 4  # a quarter of a step reads or writes the table, which threads do in turn


def train(
    triples: Triples,
    nodes: Floats,
    relations: Floats,
    settings: Settings,
    device: str,
    checkpoint: Checkpoint | None = None,
    movable: Flags | None = None,
    partition_rows: int | None = None,
    ranks: "Ranks | None" = None,
) -> int:
    """Train `nodes` and `relations` in place, and count the triples seen.

    Args:
        triples: The graph.
        nodes: (nodes, dimension).
        relations: (relations, dimension).
        settings: Of the run.
        device: Where the steps are computed.
        checkpoint: To resume from, and to save to.
        movable: (nodes,). If given, only these rows change.
        partition_rows: If given, the device holds no more rows at once.
        ranks: If given, the tables are this rank's rows.
    """
    table_device = "cpu" if partition_rows else device
    state = {"nodes": torch.from_numpy(nodes).to(table_device), "relations": torch.from_numpy(relations).to(device)}
    # Adagrad's sums of squares, one a row. A row with an infinite sum takes steps of zero.
    state |= {f"{name}_squares": table.new_zeros(len(table)) for name, table in state.items()}
    if movable is not None:
        state["nodes_squares"][torch.from_numpy(~movable).to(table_device)] = torch.inf
        state["relations_squares"][:] = torch.inf
    done = checkpoint.restore(state) if checkpoint else 0
    groups = batches.oversampled(batches.groups(triples, table_device), triples)
    if ranks:
        groups = [replace(group, links=group.links[:, ranks.rank :: ranks.size]) for group in groups]
    per_epoch = sum(group.links.shape[1] for group in groups)
    size = batches.round_to_chunks(settings.batch_size or batch_size(triples.size, device))
    compiling = device != "cpu" and not partition_rows and per_epoch * settings.epochs >= COMPILE_FROM

    what = f"Training {settings.model}" if movable is None else "Placing new nodes"
    with _fast_math(), progress(what, per_epoch * settings.epochs, "triples") as advance:
        advance(done * per_epoch)
        run_epoch = _Epoch(settings, size, CompiledStep() if compiling else SparseAdagrad.step, ranks, advance)
        for epoch in range(done, settings.epochs):
            seed = settings.seed * ranks.size + ranks.rank if ranks else settings.seed
            generator = batches.generator(seed, epoch, device)
            if partition_rows:
                for rows, partition in partitions.split(triples, partition_rows, np.random.default_rng([seed, epoch])):
                    run_epoch.partition(state, rows, partition, generator)
            else:
                run_epoch(state, groups, generator)
            if checkpoint:
                checkpoint.offer(state, epoch + 1)
    for array, name in ((nodes, "nodes"), (relations, "relations")):
        if state[name].device.type != "cpu":
            torch.from_numpy(array).copy_(state[name])
    return per_epoch * (settings.epochs - done)


class CompiledStep:
    """`SparseAdagrad.step` under torch.compile. Without a C compiler that fails before it changes anything."""

    def __init__(self) -> None:
        self._step: Callable[[SparseAdagrad, BatchIds], None] = torch.compile(SparseAdagrad.step, dynamic=False)

    def __call__(self, optimizer: SparseAdagrad, ids: BatchIds) -> None:
        try:
            self._step(optimizer, ids)
        except torch._dynamo.exc.TorchDynamoException as error:
            log.warning("Training goes on without torch.compile, more slowly: %s", str(error).partition("\n")[0])
            self._step = SparseAdagrad.step
            self._step(optimizer, ids)


@dataclass(frozen=True)
class _Epoch:
    """One pass over the triples of some groups."""

    settings: Settings
    size: int
    full_step: Callable[[SparseAdagrad, BatchIds], None]  # for batches of the full size: one shape, one compilation
    ranks: "Ranks | None"
    advance: Advance

    def partition(self, state: dict[str, Tensor], rows: Ints, partition: Triples, generator: torch.Generator) -> None:
        """Train one partition on a copy of its rows, which is freed before the next is read."""
        device = str(generator.device)
        held = {name: state[name][rows].to(device) for name in ("nodes", "nodes_squares")}
        self(state | held, batches.oversampled(batches.groups(partition, device), partition), generator)
        for name, table in held.items():
            state[name][rows] = table.cpu()

    def __call__(self, state: dict[str, Tensor], groups: list[batches.Group], generator: torch.Generator) -> None:
        interaction = interaction_of(self.settings.model)
        optimizer = SparseAdagrad(interaction, state, self.settings.learning_rate or interaction.learning_rate)
        rows = torch.arange(RELATION_ROWS, device=generator.device).split(1)
        plan = batches.epoch(groups, self.size, generator)

        def drawn() -> Iterator[BatchIds]:
            for group, batch_rows in plan:
                batch = batches.draw(group, batch_rows, self.settings.negatives, generator)
                yield rows[batch.relation], batch.ends, batch.negatives
                self.advance(len(batch_rows))

        no_grad = torch.inference_mode()
        if self.ranks:
            no_grad(self.ranks.train)(optimizer, drawn(), len(plan))
        elif generator.device.type == "cpu":
            pipeline(
                drawn(),
                no_grad(optimizer.gather),
                no_grad(optimizer.backward),
                no_grad(optimizer.update),
                min(cores(), MAX_THREADS),
            )
        else:
            for ids in drawn():
                (self.full_step if ids[1][0].numel() == self.size else SparseAdagrad.step)(optimizer, ids)


def batch_size(triples: int, device: str) -> int:
    """What fits a CPU's cache; on a GPU, as large as still leaves a few hundred steps in an epoch."""
    if device == "cpu":
        return min(512, max(triples // 16, 32))
    return min(_power_of_two_below(max(triples // 256, 512)), 65_536)


def _power_of_two_below(number: int) -> int:
    return 1 << (number.bit_length() - 1)


@contextmanager
def _fast_math() -> Iterator[None]:
    """One thread for each batch, which stays in its core's cache; and bfloat16 or TF32 matrix products."""
    backends = {torch.backends.mkldnn.matmul: "bf16", torch.backends.cuda.matmul: "tf32"}  # type: ignore[attr-defined]
    threads, before = torch.get_num_threads(), [backend.fp32_precision for backend in backends]
    torch.set_num_threads(1)
    torch.empty(30 << 20, dtype=torch.uint8)  # once glibc has freed this much, it keeps the buffers of a step
    for backend, precision in backends.items():
        backend.fp32_precision = precision
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        for backend, precision in zip(backends, before, strict=True):
            backend.fp32_precision = precision
