"""Train a run from a graph and its text vectors, or refresh one with new and changed nodes."""

import secrets
import time
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from medgraph.common.arrays import Floats
from medgraph.common.triples import Triples
from medgraph.embed.checkpoint import Checkpoint
from medgraph.embed.device import best_device
from medgraph.embed.interactions import interaction_of
from medgraph.embed.memory_plan import MemoryPlan
from medgraph.embed.run import Run
from medgraph.embed.run_files import unknown_relations
from medgraph.embed.settings import NETWORKS, Settings
from medgraph.errors import InputError, MedgraphError
from medgraph.progress import log
from medgraph.schema import RELATION_ROWS, RELATIONS

_PAGE = 1 << 14  # rows


@dataclass(frozen=True)
class TrainingData:
    triples: Triples
    text_embedding: Floats  # of the first `triples.text_nodes` nodes
    text_hashes: NDArray[np.uint64]
    encoding: dict[str, Any] = field(default_factory=dict)  # as `Encoder.encoding` gives it

    def signatures(self) -> NDArray[np.uint64]:
        signatures = self.triples.signatures.copy()
        signatures[: len(self.text_hashes)] += self.text_hashes
        return signatures


def train(data: TrainingData, settings: Settings, checkpoints: Path | None = None) -> Run:
    """Train a new vector space. Leave links out with `Triples.without` first.

    A table that memory cannot hold lies beside the checkpoints, or in the system's temporary folder.
    """
    started = time.monotonic()
    triples, dimension, device = data.triples, data.text_embedding.shape[1], best_device()
    relations = initial_relations(settings, dimension)
    checkpoint = Checkpoint(checkpoints / checkpoint_name(data, settings)) if checkpoints else None
    plan = MemoryPlan.find(triples, dimension, settings, checkpoints)
    if plan.partition_rows:
        log.info(
            "The table is too large to train at once, so it is trained %s rows at a time.", f"{plan.partition_rows:,}"
        )
    nodes = plan.table(triples.nodes, dimension, checkpoints)
    initialise(nodes, np.arange(triples.nodes), data.text_embedding, settings.seed)
    if settings.model in NETWORKS:
        from medgraph.embed.gnn import trainer as gnn_trainer

        gnn_trainer.train(triples, nodes, relations, settings, device, checkpoint)
    else:
        from medgraph.embed.kge import trainer

        trainer.train(triples, nodes, relations, settings, device, checkpoint, partition_rows=plan.partition_rows)
    if checkpoint:
        checkpoint.path.unlink(missing_ok=True)
    return finish(data, settings, nodes, relations, started)


def checkpoint_name(data: TrainingData, settings: Settings) -> str:
    fingerprint = xxhash.xxh3_64_hexdigest(data.signatures().tobytes())
    return xxhash.xxh3_64_hexdigest(f"{fingerprint}{asdict(settings)}{data.encoding}".encode()) + ".safetensors"


def initial_relations(settings: Settings, dimension: int) -> Floats:
    interaction = interaction_of(settings.model)
    if interaction.operator == "complex" and dimension % 2:
        raise InputError(f"{settings.model} needs an even dimension, and the encoder gives {dimension}.")
    return interaction.identity(RELATION_ROWS, dimension)


def finish(data: TrainingData, settings: Settings, nodes: Floats, relations: Floats, started: float) -> Run:
    _check_finite(nodes, relations)
    triples, signatures, now = data.triples, data.signatures(), datetime.now(UTC)
    record = {"trained": now.isoformat(timespec="seconds"), "device": best_device(), "placed_since": 0}
    record |= {"encoding": data.encoding, "relations": list(RELATIONS)}
    record |= {"training_seconds": round(time.monotonic() - started, 2), **_contents(triples, nodes, signatures)}
    id = f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    fresh = np.ones(triples.nodes, bool)
    return Run(id, settings, record, triples, nodes, relations, data.text_embedding, signatures, fresh)


def refresh(run: Run, data: TrainingData, folder: Path | None = None) -> Run:
    """Train the vectors of new and changed nodes. Every other vector is frozen, bit for bit."""
    triples, signatures = data.triples, data.signatures()
    before = triples.rows_in(run.triples)
    fresh = (before < 0) | (run.signatures[before] != signatures)
    dimension = run.graph_embedding.shape[1]
    plan = MemoryPlan.find(triples, dimension, replace(run.settings, model="TransE"), folder)
    nodes = run.graph_embedding.take(before, axis=0, mode="clip", out=plan.table(triples.nodes, dimension, folder))
    if fresh.any():
        from medgraph.embed.kge import trainer

        initialise(nodes, np.flatnonzero(fresh), data.text_embedding, run.settings.seed)
        around = triples.where({name: fresh[links].any(0) for name, links in triples.links.items()})
        settings = run.settings
        if settings.model in NETWORKS:  # their batch size and rate are those of a network's weights
            settings = replace(settings, batch_size=0, learning_rate=0)
        # Small work is done before a GPU would have received the table.
        device = best_device() if around.size > 1_000_000 else "cpu"
        trainer.train(
            around, nodes, np.array(run.relations), settings, device, movable=fresh, partition_rows=plan.partition_rows
        )
        _check_finite(nodes[fresh])
    record = run.record | _contents(triples, nodes, signatures)
    record["relations"] = [name for name in RELATIONS if name not in unknown_relations(run.record)]
    record["refreshed"] = datetime.now(UTC).isoformat(timespec="seconds")
    record["placed_since"] += int(fresh[triples.span("paper")].sum())
    return Run(run.id, run.settings, record, triples, nodes, run.relations, data.text_embedding, signatures, fresh)


def initialise(nodes: Floats, rows: NDArray[np.intp], text: Floats, seed: int) -> None:
    """Terms and papers start from their text vectors; the rest from a normal with the same mean and deviation."""
    sample = text[:: max(len(text) // 10_000, 1)]
    mean, deviation = sample.mean(), sample.std()
    random = np.random.default_rng(seed)
    for first in range(0, len(rows), _PAGE):
        page = rows[first : first + _PAGE]
        with_text, other = page[page < len(text)], page[page >= len(text)]
        nodes[with_text] = text[with_text]
        nodes[other] = mean + deviation * random.standard_normal((len(other), nodes.shape[1]), np.float32)


def _check_finite(*tables: Floats) -> None:
    if not all(np.isfinite(table.sum()) for table in tables):
        raise MedgraphError("Training diverged, and nothing was saved. Try a lower --learning-rate.")


def _contents(triples: Triples, nodes: Floats, signatures: NDArray[np.uint64]) -> dict[str, Any]:
    sizes = {name: links.shape[1] for name, links in triples.links.items()}
    return {
        "dimension": nodes.shape[1],
        "nodes": triples.counts,
        "triples": sizes,
        "data_fingerprint": xxhash.xxh3_64_hexdigest(signatures.tobytes()),
    }
