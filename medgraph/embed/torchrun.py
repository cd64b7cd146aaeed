"""A run under torchrun: each rank encodes its own texts and holds its own rows. No disk needs to be shared."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from medgraph.common.triples import Triples, hashes, load_texts
from medgraph.embed import training
from medgraph.embed.kge import trainer
from medgraph.embed.kge.distributed import Ranks, SharedCheckpoint
from medgraph.embed.memory_plan import MemoryPlan
from medgraph.embed.settings import NETWORKS, Settings
from medgraph.embed.text.cache import TextCache
from medgraph.embed.text.encoder import encoder_for
from medgraph.errors import InputError
from medgraph.schema import RELATION_ROWS


def train(triples: Triples, folder: Path, settings: Settings) -> bool:
    """Rank 0 saves the run in its folder, and is the one that returns True."""
    if settings.model in NETWORKS:
        raise InputError(f"{settings.model} has no table to shard. Train it without torchrun.")
    with Ranks.joined() as ranks:
        rank, size = ranks.rank, ranks.size
        if triples.text_nodes < size:
            raise InputError(f"The graph has fewer papers and terms than the {size} ranks. Train it without torchrun.")
        text_hashes = np.concatenate([hashes(page) for page in load_texts(folder)])
        encoder = encoder_for(settings.encoder, settings.pooling)
        data = training.TrainingData(triples, np.empty((0, 0), np.float32), text_hashes, encoder.encoding)
        name = training.checkpoint_name(data, settings)
        if len(set(ranks.all_gather(name))) > 1:
            raise InputError(
                "The ranks have different exports, settings or encoders. Give each a copy of the same folder."
            )

        def own_texts() -> Iterator[list[str]]:
            start = 0
            for page in load_texts(folder):
                yield page[(rank - start) % size :: size]
                start += len(page)

        cache = TextCache(folder / "texts", encoder)
        MemoryPlan.find(triples, dimension := cache.dimension(), settings, folder, share=1 / size)
        text = cache.vectors(own_texts)[1]
        started = time.monotonic()
        nodes = np.empty((len(range(rank, triples.nodes, size)), dimension), np.float32)
        training.initialise(nodes, np.arange(len(nodes)), text, settings.seed * size + rank)
        relations = training.initial_relations(settings, dimension)[rank::size].copy()
        checkpoint = SharedCheckpoint(folder / "checkpoints" / name, ranks)
        trainer.train(triples, nodes, relations, settings, ranks.device, checkpoint, ranks=ranks)
        shares = ranks.all_gather({"rows": len(nodes), "texts": len(text)})
        tables = ((nodes, triples.nodes), (relations, RELATION_ROWS), (text, triples.text_nodes))
        nodes, relations, text = (ranks.collect(shard, rows, folder) for shard, rows in tables)
        if rank == 0:
            run = training.finish(replace(data, text_embedding=text), settings, nodes, relations, started)
            run.record["ranks"] = shares
            run.save(folder, with_graph=False)
        ranks.all_gather(None)
        checkpoint.clear()
        return rank == 0
