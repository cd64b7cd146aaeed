"""Training from an exported folder, with no database: how a GPU host or a cluster is used."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from medgraph.embed import training
from medgraph.embed.encoder import Encoder, encoder_for, encoder_of
from medgraph.embed.fingerprint import is_unchanged
from medgraph.embed.paging import Room
from medgraph.embed.run import EmbedReport, Run
from medgraph.embed.settings import Settings
from medgraph.embed.text_store import TextStore
from medgraph.errors import InputError
from medgraph.files import check_whole, read_json
from medgraph.parallel import under_torchrun
from medgraph.triples import Triples, hashes, load_texts

_COPY = "Copy all that `medgraph export triples` wrote."
_SHAPE = ("graph", "major_topics_only", "min_author_papers")  # settings that the export has fixed


def with_text(
    triples: Triples, folder: Path, settings: Settings, texts: Path, refreshing: Encoder | None = None
) -> training.Data:
    """Add the vectors of the folder's texts, encoding those that the store in `texts` lacks.

    A refresh gives its run's encoder. For a new run, a table that cannot be held is refused first.
    """
    store = TextStore(texts, refreshing or encoder_for(settings.encoder, settings.pooling))
    if not refreshing:
        Room.find(triples, store.dimension(), settings, texts)
    text_hashes, vectors = store.vectors(partial(load_texts, folder))
    return training.Data(triples, vectors, text_hashes, store.encoder.encoding)


def remember_text(run: Run, texts: Path) -> None:
    """Put a run's text vectors in a store, so that they are not encoded again."""
    if is_unchanged(run.encoding):
        TextStore(texts, encoder_of(run.encoding)).add(run.text_hashes, run.text_embedding)


def copy_text(folder: Path, settings: Settings, texts: Path) -> None:
    """Give an export the vectors that the store in `texts` already has for its texts."""
    encoder = encoder_for(settings.encoder, settings.pooling)
    wanted = np.concatenate([hashes(page) for page in load_texts(folder)])
    TextStore(texts, encoder).copy_to(TextStore(folder / "texts", encoder), wanted)


def train_folder(folder: Path, **changes: Any) -> EmbedReport | None:
    """Train on a folder from `export triples`, and save the run in it. Under torchrun, only rank 0 has a report."""
    check_whole((folder / f"{name}.parquet" for name in ("nodes", "triples", "texts")), _COPY)
    triples = Triples.load(folder)
    exported = Settings(**read_json(folder / "export.json", _COPY)["settings"])
    settings = exported.changed(**changes)
    if different := [name for name in _SHAPE if getattr(settings, name) != getattr(exported, name)]:
        raise InputError(f"{different[0]} shapes the graph, so give it to `medgraph export triples` instead.")
    if under_torchrun():
        from medgraph.embed import sharded

        return EmbedReport.of("saved", folder, triples.nodes) if sharded.train(triples, folder, settings) else None
    data = with_text(triples, folder, settings, folder / "texts")
    run = training.train(data, settings, folder / "checkpoints")
    run.save(folder, with_graph=False)
    return EmbedReport.of("saved", folder, triples.nodes)
