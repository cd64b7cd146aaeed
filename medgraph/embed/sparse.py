"""The row-sparse training loop, for a table in memory, on a GPU, on disk, or sharded over ranks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from medgraph.arrays import Flags, Floats, Ints
from medgraph.embed import batches, paging
from medgraph.embed.checkpoint import Checkpoint
from medgraph.embed.interactions import interaction_of
from medgraph.embed.settings import Settings
from medgraph.embed.steps import Ids, Steps
from medgraph.parallel import cores, taking_turns
from medgraph.progress import log, progress
from medgraph.triples import RELATIONS, Triples

if TYPE_CHECKING:
    from medgraph.embed.ranks import Ranks

COMPILE_FROM = 500_000_000  # triples in all, on a GPU; below this compiling takes longer than it saves
MOST_LANES = 4  # a quarter of a step reads or writes the table, which threads do in turn


def train(
    triples: Triples,
    nodes: Floats,
    relations: Floats,
    settings: Settings,
    device: str,
    checkpoint: Checkpoint | None = None,
    movable: Flags | None = None,
    part_rows: int | None = None,
    ranks: "Ranks | None" = None,
) -> int:
    """Train `nodes` and `relations` in place, and count the triples seen.

    With `movable`, those rows alone change. With `part_rows`, the device holds no more rows at once. With `ranks`,
    the tables are this rank's rows.
    """
    home = "cpu" if part_rows else device
    state = {"nodes": torch.from_numpy(nodes).to(home), "relations": torch.from_numpy(relations).to(device)}
    # Adagrad's sums of squares, one a row. A row with an infinite sum takes steps of zero.
    state |= {f"{name}_squares": table.new_zeros(len(table)) for name, table in state.items()}
    if movable is not None:
        state["nodes_squares"][torch.from_numpy(~movable).to(home)] = torch.inf
        state["relations_squares"][:] = torch.inf
    done = checkpoint.restore(state) if checkpoint else 0
    groups = batches.repeated(batches.groups(triples, home), triples)
    if ranks:
        groups = [replace(group, links=group.links[:, ranks.rank :: ranks.size]) for group in groups]
    an_epoch = sum(group.links.shape[1] for group in groups)
    size = batches.whole_chunks(settings.batch_size or batch_size(triples.size, device))
    compiling = device != "cpu" and not part_rows and an_epoch * settings.epochs >= COMPILE_FROM

    what = f"Training {settings.model}" if movable is None else "Placing new nodes"
    with _tuned(), progress(what, an_epoch * settings.epochs, "triples") as advance:
        advance(done * an_epoch)
        sweep = _Sweep(settings, size, CompiledStep() if compiling else Steps.take, ranks, advance)
        for epoch in range(done, settings.epochs):
            seed = settings.seed * ranks.size + ranks.rank if ranks else settings.seed
            generator = batches.generator(seed, epoch, device)
            if part_rows:
                for rows, part in paging.parts(triples, part_rows, np.random.default_rng([seed, epoch])):
                    sweep.part(state, rows, part, generator)
            else:
                sweep(state, groups, generator)
            if checkpoint:
                checkpoint.offer(state, epoch + 1)
    for array, name in ((nodes, "nodes"), (relations, "relations")):
        if state[name].device.type != "cpu":
            torch.from_numpy(array).copy_(state[name])
    return an_epoch * (settings.epochs - done)


class CompiledStep:
    """`Steps.take` under torch.compile, which needs a C compiler, and finds that out before it changes anything."""

    def __init__(self) -> None:
        self._take: Callable[[Steps, Ids], None] = torch.compile(Steps.take, dynamic=False)

    def __call__(self, steps: Steps, ids: Ids) -> None:
        try:
            self._take(steps, ids)
        except torch._dynamo.exc.TorchDynamoException as error:
            log.warning("Training goes on without torch.compile, more slowly: %s", str(error).partition("\n")[0])
            self._take = Steps.take
            self._take(steps, ids)


@dataclass(frozen=True)
class _Sweep:
    """Every triple of some groups once."""

    settings: Settings
    size: int
    whole_step: Callable[[Steps, Ids], None]  # for batches of the full size: one shape, one compilation
    ranks: "Ranks | None"
    advance: Callable[[int], object]

    def part(self, state: dict[str, Tensor], rows: Ints, part: Triples, generator: torch.Generator) -> None:
        """On a copy of its rows, which is gone before the next part is read."""
        device = str(generator.device)
        held = {name: state[name][rows].to(device) for name in ("nodes", "nodes_squares")}
        self(state | held, batches.repeated(batches.groups(part, device), part), generator)
        for name, table in held.items():
            state[name][rows] = table.cpu()

    def __call__(self, state: dict[str, Tensor], groups: list[batches.Group], generator: torch.Generator) -> None:
        interaction = interaction_of(self.settings.model)
        steps = Steps(interaction, state, self.settings.learning_rate or interaction.learning_rate)
        rows = torch.arange(len(RELATIONS), device=generator.device).split(1)
        plan = batches.epoch(groups, self.size, generator)

        def drawn() -> Iterator[Ids]:
            for group, own in plan:
                batch = batches.draw(group, own, self.settings.negatives, generator)
                yield rows[batch.relation], batch.ends, batch.negatives
                self.advance(len(own))

        lean = torch.inference_mode()
        if self.ranks:
            lean(self.ranks.train)(steps, drawn(), len(plan))
        elif generator.device.type == "cpu":
            taking_turns(drawn(), lean(steps.read), lean(steps.work), lean(steps.write), min(cores(), MOST_LANES))
        else:
            for ids in drawn():
                (self.whole_step if ids[1][0].numel() == self.size else Steps.take)(steps, ids)


def batch_size(triples: int, device: str) -> int:
    """What fits a CPU's cache; on a GPU, as large as still leaves a few hundred steps in an epoch."""
    if device == "cpu":
        return min(512, max(triples // 16, 32))
    return int(min(max(1 << (triples // 256).bit_length() >> 1, 512), 65_536))


@contextmanager
def _tuned() -> Iterator[None]:
    """A core works on a batch of its own, which stays in its cache. Products are rounded where that is quicker."""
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
