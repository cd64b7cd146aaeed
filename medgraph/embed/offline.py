"""Training from an exported folder, with no database: how a GPU host or a cluster is used."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from medgraph.embed import training
from medgraph.embed.encoder import encoder_for
from medgraph.embed.paging import Room
from medgraph.embed.run import EmbedReport, Run
from medgraph.embed.settings import Settings
from medgraph.embed.text_store import TextStore
from medgraph.errors import InputError
from medgraph.parallel import under_torchrun
from medgraph.triples import Triples, hashes, load_texts

_SHAPE = ("graph", "major_topics_only", "min_author_papers")  # settings that the export has fixed


def with_text(triples: Triples, folder: Path, settings: Settings, texts: Path, limit_memory: bool) -> training.Data:
    """Add the vectors of the folder's texts, encoding those that the store in `texts` lacks."""
    store = TextStore(texts, encoder_for(settings.encoder, settings.pooling))
    if limit_memory:
        Room.find(triples, store.dimension(), settings, texts)
    text_hashes, vectors = store.vectors(partial(load_texts, folder))
    return training.Data(triples, vectors, text_hashes)


def remember_text(run: Run, texts: Path) -> None:
    """Put a run's text vectors in a store, so that they are not encoded again."""
    TextStore(texts, encoder_for(run.settings.encoder, run.settings.pooling)).add(run.text_hashes, run.text_embedding)


def copy_text(folder: Path, settings: Settings, texts: Path) -> None:
    """Give an export the vectors that the store in `texts` already has for its texts."""
    encoder = encoder_for(settings.encoder, settings.pooling)
    wanted = np.concatenate([hashes(page) for page in load_texts(folder)])
    TextStore(texts, encoder).copy_to(TextStore(folder / "texts", encoder), wanted)


def train_folder(folder: Path, **changes: Any) -> EmbedReport | None:
    """Train on a folder from `export triples`, and save the run in it. Under torchrun, only rank 0 has a report."""
    triples = Triples.load(folder)
    if not all((folder / name).exists() for name in ("export.json", "texts.parquet")):
        raise InputError(f"{folder} lacks export.json or texts.parquet. Copy all that `export triples` wrote.")
    exported = Settings(**json.loads((folder / "export.json").read_text(encoding="utf-8"))["settings"])
    settings = exported.changed(**changes)
    if different := [name for name in _SHAPE if getattr(settings, name) != getattr(exported, name)]:
        raise InputError(f"{different[0]} shapes the graph, so give it to `medgraph export triples` instead.")
    if under_torchrun():
        from medgraph.embed import sharded

        return EmbedReport.of("saved", folder, triples.nodes) if sharded.train(triples, folder, settings) else None
    data = with_text(triples, folder, settings, folder / "texts", limit_memory=True)
    run = training.train(data, settings, folder / "checkpoints")
    run.save(folder, with_graph=False)
    return EmbedReport.of("saved", folder, triples.nodes)
