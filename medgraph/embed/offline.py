"""Training from an exported folder, with no database: how a GPU host or a cluster is used."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from medgraph.common.docstrings import documents_arguments_of
from medgraph.common.files import check_intact, read_json
from medgraph.common.parallel import under_torchrun
from medgraph.common.triples import Triples, hashes, load_texts
from medgraph.embed import training
from medgraph.embed.memory_plan import MemoryPlan
from medgraph.embed.run import Run
from medgraph.embed.run_files import report
from medgraph.embed.settings import LATER_RELATIONS, Changes, Settings
from medgraph.embed.text.cache import TextCache
from medgraph.embed.text.encoder import Encoder, encoder_for, encoder_of
from medgraph.embed.text.fingerprint import is_unchanged
from medgraph.errors import InputError
from medgraph.results import EmbedReport

_COPY = "Copy all that `medgraph export triples` wrote."
_SHAPE = ("graph", "major_topics_only", "min_author_papers", "skip_relations")  # settings that the export has fixed


def encode_texts(
    triples: Triples, folder: Path, settings: Settings, texts: Path, refreshing: Encoder | None = None
) -> training.TrainingData:
    """Add the vectors of the folder's texts, encoding those that the cache in `texts` lacks.

    A refresh gives its run's encoder. For a new run, a table that cannot be held is refused first.
    """
    cache = TextCache(texts, refreshing or encoder_for(settings.encoder, settings.pooling))
    if not refreshing:
        MemoryPlan.find(triples, cache.dimension(), settings, texts)
    text_hashes, vectors = cache.vectors(partial(load_texts, folder))
    return training.TrainingData(triples, vectors, text_hashes, cache.encoder.encoding)


def cache_text_vectors(run: Run, texts: Path) -> None:
    """Put a run's text vectors in a cache, so that they are not encoded again."""
    if is_unchanged(run.encoding):
        TextCache(texts, encoder_of(run.encoding)).add(run.text_hashes, run.text_embedding)


def copy_text_vectors(folder: Path, settings: Settings, texts: Path) -> None:
    """Give an export the vectors that the cache in `texts` already has for its texts."""
    encoder = encoder_for(settings.encoder, settings.pooling)
    wanted = np.concatenate([hashes(page) for page in load_texts(folder)])
    TextCache(texts, encoder).copy_to(TextCache(folder / "texts", encoder), wanted)


@documents_arguments_of(Settings)
def train_folder(
    folder: str | os.PathLike[str],
    preset: str | None = None,
    *,
    model: str | None = None,
    encoder: str | None = None,
    pooling: str | None = None,
    graph: str | None = None,
    major_topics_only: bool | None = None,
    min_author_papers: int | None = None,
    skip_relations: str | Sequence[str] | None = None,
    epochs: int | None = None,
    negatives: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    seed: int | None = None,
) -> EmbedReport | None:
    """Train on a folder from `export triples`, and save the run in it.

    It needs no workspace. Settings that are not given stay as in the export, and those that shape the graph must.
    Under torchrun, only rank 0 returns a report.

    Args:
        folder: The export.
        preset: Start from these settings: default or paper.
    """
    changes = Changes.among(locals())
    folder = Path(folder).expanduser()
    check_intact((folder / f"{name}.parquet" for name in ("nodes", "triples", "texts")), _COPY)
    triples = Triples.load(folder)
    export = read_json(folder / "export.json", _COPY)["settings"]
    exported = Settings(**export)
    # An export from before a relation was declared has none of its links.
    absent = [] if "skip_relations" in export else LATER_RELATIONS
    exported, settings = exported.skipping(absent), changes.applied_to(exported).skipping(absent)
    if different := [name for name in _SHAPE if getattr(settings, name) != getattr(exported, name)]:
        raise InputError(f"{different[0]} shapes the graph, so give it to `medgraph export triples` instead.")
    if under_torchrun():
        from medgraph.embed import torchrun

        return report("saved", folder, triples.nodes) if torchrun.train(triples, folder, settings) else None
    data = encode_texts(triples, folder, settings, folder / "texts")
    run = training.train(data, settings, folder / "checkpoints")
    run.save(folder, with_graph=False)
    return report("saved", folder, triples.nodes)
