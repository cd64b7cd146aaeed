"""`embed`: triples out, training or a refresh, vectors back."""

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from medgraph.common.files import write_json
from medgraph.common.parallel import under_torchrun
from medgraph.common.triples import hashes
from medgraph.embed import offline, training
from medgraph.embed.run import Run
from medgraph.embed.run_files import describe, encoding_of, report
from medgraph.embed.settings import Changes, Settings
from medgraph.embed.text.encoder import Encoder, encoder_for, encoder_of
from medgraph.embed.text.fingerprint import is_unchanged
from medgraph.errors import DamagedError, InputError
from medgraph.graph import export, lookup, vectors
from medgraph.graph.database import Database
from medgraph.progress import log
from medgraph.results import EmbedReport
from medgraph.services.context import Context
from medgraph.services.export import training_graph
from medgraph.storage import runs

_PROBES = 16  # texts


def embed(context: Context, changes: Changes, retrain: bool, write: bool, wait: bool) -> EmbedReport:
    if under_torchrun():
        raise InputError("torchrun trains on an export: `export triples DIR`, then `embed --folder DIR` under it.")
    database = context.database()
    with context.writing(wait):
        resumed = _resume(context, database) if write else None
        marker = database.claim()
        folder, before = context.runs.current(marker), context.runs.settings(marker)
        settings = changes.applied_to(before)
        write = write and settings.graph != "entities"
        if write and not retrain and "embedding_run" in marker:
            if not folder:
                raise InputError(
                    f"The graph has vectors of run {marker['embedding_run']}, whose files are not in "
                    f"{context.folder.path}. Use the workspace that made them, or replace them with "
                    "`medgraph embed --retrain`."
                )
            unknown = context.runs.unknown_relations(marker)
            if settings.skipping(unknown) == before.skipping(unknown) and _has_same_encoder(database, folder):
                if marker.get("embedded_revision") == marker["revision"] and "pending_run" not in marker:
                    return resumed or report("none", folder)
                return _refresh(context, database, folder, before.skipping(unknown), marker["revision"])
        return _train(context, database, settings, marker["revision"], write)


def import_run(context: Context, source: Path) -> EmbedReport:
    """Write back a run that was trained elsewhere. The next `embed` places what the graph has gained since."""
    database = context.database()
    with context.writing():
        if not (source / "run.json").exists():
            raise InputError(f"{source} holds no finished embedding run: it has no run.json.")
        run = Run.load(source)
        if run.settings.graph == "entities":
            raise InputError(
                f"The run in {source} is of the entity graph, which has no papers, and is never written back."
            )
        papers = run.triples.keys[run.triples.span("paper")][:1000].to_pylist()
        if len(lookup.absent_papers(database, papers)) > len(papers) / 2:
            raise InputError(f"The run in {source} was not trained on this graph: its papers are not here.")
        run = replace(run, fresh=np.ones(run.triples.nodes, bool))
        if "encoding" in run.record:
            offline.cache_text_vectors(run, context.folder.texts)
        folder = context.runs.add(run, _owner(database))
        return report("imported", folder, 0, _write_back(context, database, run, folder, None))


def _resume(context: Context, database: Database) -> EmbedReport | None:
    if "pending_folder" in (marker := database.claim()):
        with suppress(DamagedError):
            run = Run.load(folder := context.runs.folder / marker["pending_folder"])
            log.info("Finishing a write-back that was interrupted")
            return report(
                "resumed", folder, 0, _write_back(context, database, run, folder, marker.get("pending_revision"))
            )
    return None


def _train(context: Context, database: Database, settings: Settings, revision: str, write: bool) -> EmbedReport:
    with context.folder.scratch("export") as scratch:
        triples = training_graph(database, settings, scratch).triples
        data = offline.encode_texts(triples, scratch, settings, context.folder.texts)
    run = training.train(data, settings, context.folder.checkpoints)
    shutil.rmtree(context.folder.checkpoints, ignore_errors=True)
    if not write:
        return report("saved", context.runs.add(run, None), triples.nodes)
    folder = context.runs.add(run, _owner(database))
    return report("trained", folder, triples.nodes, _write_back(context, database, run, folder, revision))


def _refresh(context: Context, database: Database, current: Path, shape: Settings, revision: str) -> EmbedReport:
    """Place new and changed nodes among the current run's vectors."""
    with context.folder.scratch("export") as scratch:
        graph = training_graph(database, shape, scratch)
        encoder = encoder_of(encoding_of(describe(current)))
        data = offline.encode_texts(graph.triples, scratch, shape, context.folder.texts, encoder)
    run = training.refresh(Run.load(current), data, context.folder.checkpoints)
    placed = int(run.fresh.sum())
    run = replace(run, fresh=run.fresh | export.unwritten(database, graph, run.id))
    if run.record["placed_since"] > run.triples.counts["paper"] / 3:
        log.info("Over a third of the papers came after training; `embed --retrain` would give better vectors.")
    folder = context.runs.add(run, _owner(database))
    return report("refreshed", folder, placed, _write_back(context, database, run, folder, revision))


def _has_same_encoder(database: Database, folder: Path) -> bool:
    """A run that does not know its encoder's fingerprint learns it here, if the encoder still gives its vectors."""
    encoding = encoding_of(description := describe(folder))
    if "encoder_id" not in encoding:
        encoder = encoder_for(encoding["encoder"], encoding["pooling"])
        if not any(encoder.prompts) and (not Path(encoder.name).is_dir() or _gives_vectors(database, encoder, folder)):
            write_json(folder / "run.json", description | {"encoding": encoder.encoding})
            vectors.note_encoding(database, encoder.encoding)
            return True
    elif is_unchanged(encoding):
        return True
    log.info("The encoder %s no longer gives the run's vectors, so a new run is trained.", encoding["encoder"])
    return False


def _gives_vectors(database: Database, encoder: Encoder, folder: Path) -> bool:
    run = Run.load(folder)
    span = run.triples.span("paper")
    ids = run.triples.keys_at(np.unique(np.linspace(span.start, span.stop - 1, _PROBES).astype(int)))
    texts = [paper.text for paper in lookup.papers(database, ids, missing_ok=True)]
    wanted = hashes(texts)
    rows = {int(run.text_hashes[row]): row for row in np.flatnonzero(np.isin(run.text_hashes, wanted))}
    pairs = [(text, rows[key]) for text, key in zip(texts, wanted.tolist(), strict=True) if key in rows]
    # The bound allows for int8 weights on one machine and not on another.
    return bool(pairs) and all(encoder.encode([text])[0] @ run.text_embedding[row] > 0.97 for text, row in pairs)


def _owner(database: Database) -> str:
    server = None if database.address.pid else f"{database.where} {database.address.database}"
    return runs.owner(database.claim()["database_id"], server)


def _write_back(context: Context, database: Database, run: Run, folder: Path, revision: str | None) -> int:
    previous = database.marker().get("embedding_folder")
    has_others = vectors.begin(database, run.id, folder.name, revision)
    written = vectors.write(database, run.id, run.triples, run.graph_embedding, run.text_embedding, run.fresh)
    vectors.finish(database, run.settings.model, run.graph_embedding.shape[1], run.encoding, has_others)
    context.runs.clear(folder, previous, _owner(database))
    return written
