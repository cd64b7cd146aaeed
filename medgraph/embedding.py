"""`embed`: graph out, training or refresh, vectors back.

The marker node says which run is complete (`embedding_run`, `embedding_folder`) and which is being written
(`pending_run`, `pending_folder`). A run is on disk before its write-back starts, so a killed one is finished
by the next `embed`, and readers keep to the complete one meanwhile.
"""

import secrets
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from medgraph import runs
from medgraph.embed import offline, training
from medgraph.embed.encoder import Encoder, encoder_for, encoder_of
from medgraph.embed.fingerprint import is_unchanged
from medgraph.embed.run import EmbedReport, Run, describe, encoding_of
from medgraph.embed.settings import Settings
from medgraph.errors import DamagedError, InputError
from medgraph.files import read_json, replacing, write_json
from medgraph.graph import export, vectors
from medgraph.graph.database import Database, Row
from medgraph.progress import log
from medgraph.store import Store
from medgraph.triples import hashes, save_texts

_PROBES = 16  # texts


def current_folder(store: Store, marker: Row) -> Path | None:
    """The last complete run, if this workspace has it."""
    name = marker.get("embedding_folder")
    return store.runs / name if name and (store.runs / name).exists() else None


def current_settings(store: Store, marker: Row) -> Settings:
    """Of a run whose files are damaged or gone, what the graph knows."""
    with suppress(DamagedError):
        description = read_json(store.runs / marker.get("embedding_folder", "") / "run.json", runs.RETRAIN)
        return Settings(**description["settings"])
    return Settings(**{name: marker[name] for name in ("model", "encoder", "pooling") if name in marker})


def entity_folder(store: Store) -> Path | None:
    """The newest run of the entity graph."""
    saved = sorted(store.runs.glob(f"{runs.SAVED}*/run.json"), reverse=True)
    graphs = ((path, read_json(path, f"Delete {path.parent}.")["settings"]["graph"]) for path in saved)
    return next((path.parent for path, graph in graphs if graph == "entities"), None)


def embed(store: Store, database: Database, changes: dict[str, Any], retrain: bool, write: bool) -> EmbedReport:
    marker, finished = database.claim(), None
    if write and "pending_folder" in marker:
        with suppress(DamagedError):
            run = Run.load(pending := store.runs / marker["pending_folder"])
            log.info("Finishing a write-back that was interrupted")
            written = _write_back(database, run, pending, marker.get("pending_revision"))
            finished = EmbedReport.of("resumed", pending, 0, written)
        marker = database.marker()
    folder, before = current_folder(store, marker), current_settings(store, marker)
    settings = before.changed(**changes)
    if settings.graph == "entities":
        write = False
    elif write and not retrain and marker.get("embedding_run") and not folder:
        raise InputError(
            f"The graph has vectors of run {marker['embedding_run']}, whose files are not in {store.folder}. "
            "Use the workspace that made them, or replace them with `medgraph embed --retrain`."
        )
    refreshing = folder and write and not retrain and settings == before and _has_same_encoder(database, folder)
    if folder and refreshing and marker.get("embedded_revision") == marker["revision"] and "pending_run" not in marker:
        return finished or EmbedReport.of("none", folder)

    with store.scratch("export") as scratch:
        found = export_to(database, settings, scratch)
        encoder = encoder_of(encoding_of(describe(folder))) if folder and refreshing else None
        data = offline.with_text(found.triples, scratch, settings, store.texts, encoder)
    if folder and refreshing:
        run = training.refresh(Run.load(folder), data, store.checkpoints)
        placed = int(run.fresh.sum())
        run = replace(run, fresh=run.fresh | export.unwritten(database, found, run.id))
        if run.record["placed_since"] > run.triples.counts["paper"] / 3:
            log.info("Over a third of the papers came after training; `embed --retrain` would give better vectors.")
    else:
        run = training.train(data, settings, store.checkpoints)
        placed = run.triples.nodes
        shutil.rmtree(store.checkpoints, ignore_errors=True)
    if not write:
        with replacing(folder := store.runs / f"{runs.SAVED}{run.id}") as partial:
            run.save(partial)
        return EmbedReport.of("saved", folder, placed)
    folder = _save(store, database, run)
    written = _write_back(database, run, folder, marker["revision"])
    return EmbedReport.of("refreshed" if refreshing else "trained", folder, placed, written)


def import_run(store: Store, database: Database, source: Path) -> EmbedReport:
    """Write back a run that was trained elsewhere. The next `embed` places what the graph has gained since."""
    if not (source / "run.json").exists():
        raise InputError(f"{source} holds no finished embedding run: it has no run.json.")
    run = Run.load(source)
    if run.settings.graph == "entities":
        raise InputError(f"The run in {source} is of the entity graph, which has no papers, and is never written back.")
    papers = run.triples.keys[run.triples.span("paper")][:1000].to_pylist()
    if len(database.run("absent_papers", ids=papers)[0]["ids"]) > len(papers) / 2:
        raise InputError(f"The run in {source} was not trained on this graph: its papers are not here.")
    run = replace(run, fresh=np.ones(run.triples.nodes, bool))
    if "encoding" in run.record:
        offline.remember_text(run, store.texts)
    folder = _save(store, database, run)
    return EmbedReport.of("imported", folder, 0, _write_back(database, run, folder))


def evaluate_links(store: Store, database: Database, changes: dict[str, Any], part: str) -> list[Row]:
    from medgraph.embed import evaluation

    settings = current_settings(store, database.marker()).changed(**changes)
    with store.scratch("export") as scratch:
        whole = export_to(database, settings, scratch).triples
        split = evaluation.split(whole)  # the same for every model and seed
        if not any(links.size for links in split.test.values()):
            raise InputError(f"The graph has {whole.size:,} links, too few to hide 1% of a relation. Load more papers.")
        data = offline.with_text(split.train, scratch, settings, store.texts)
    return evaluation.evaluate(training.train(data, settings), whole, split.dev if part == "dev" else split.test)


def export_to(database: Database, settings: Settings, folder: Path) -> export.Export:
    """The graph as `settings` shape it, with its texts saved in `folder`."""
    literature = settings.graph == "literature"
    found = export.export(database, literature, settings.major_topics_only, settings.min_author_papers)
    if not found.triples.with_text:
        what = "papers" if literature else "MeSH terms"
        raise InputError(f"The graph has no {what}. Add some with `medgraph load` or `medgraph fetch`.")
    save_texts(folder, found.texts(database))
    return found


def _has_same_encoder(database: Database, folder: Path) -> bool:
    """A run that does not know its encoder's fingerprint learns it here, if the encoder still gives its vectors."""
    encoding = encoding_of(description := describe(folder))
    if "encoder_id" not in encoding:
        encoder = encoder_for(encoding["encoder"], encoding["pooling"])
        if not any(encoder.prompts) and (not Path(encoder.name).is_dir() or _gives_vectors(database, encoder, folder)):
            write_json(folder / "run.json", description | {"encoding": encoder.encoding})
            database.mark(**encoder.encoding)
            return True
    elif is_unchanged(encoding):
        return True
    log.info("The encoder %s no longer gives the run's vectors, so a new run is trained.", encoding["encoder"])
    return False


def _gives_vectors(database: Database, encoder: Encoder, folder: Path) -> bool:
    run = Run.load(folder)
    span = run.triples.span("paper")
    ids = run.triples.keys_at(np.unique(np.linspace(span.start, span.stop - 1, _PROBES).astype(int)))
    texts = [row["text"] for row in database.run("find_papers", ids=ids)]
    wanted = hashes(texts)
    rows = {int(run.text_hashes[row]): row for row in np.flatnonzero(np.isin(run.text_hashes, wanted))}
    pairs = [(text, rows[key]) for text, key in zip(texts, wanted.tolist(), strict=True) if key in rows]
    # The bound allows for int8 weights on one machine and not on another.
    return bool(pairs) and all(encoder.encode([text])[0] @ run.text_embedding[row] > 0.97 for text, row in pairs)


def _owner(database: Database) -> str:
    server = None if database.address.pid else f"{database.where} {database.address.database}"
    return runs.owner(database.claim()["database_id"], server)


def _save(store: Store, database: Database, run: Run) -> Path:
    with replacing(folder := store.runs / f"{run.id}.{secrets.token_hex(3)}") as partial:
        run.save(partial)
        runs.assign(partial, _owner(database))
    return folder


def _write_back(database: Database, run: Run, folder: Path, revision: str | None = None) -> int:
    marker = database.marker()
    # Also when an earlier write-back of another run got part of the way.
    replacing_run = {marker.get("embedding_run"), marker.get("pending_run", run.id)} != {run.id}
    database.mark(pending_run=run.id, pending_folder=folder.name, pending_revision=revision)
    if replacing_run:
        vectors.drop_indexes(database)
    written = vectors.write(database, run.id, run.triples, run.graph_embedding, run.text_embedding, run.fresh)
    if replacing_run and (marker.get("embedding_run") or marker.get("pending_run")):
        vectors.remove_others(database, run.id)
    vectors.build_indexes(database, run.graph_embedding.shape[1])
    database.mark(
        embedding_run=run.id,
        embedding_folder=folder.name,
        embedded_revision=revision,
        model=run.settings.model,
        dimension=run.graph_embedding.shape[1],
        **{"encoder_id": None, "prompts": None} | run.encoding,
        pending_run=None,
        pending_folder=None,
        pending_revision=None,
    )
    runs.clear(folder, marker.get("embedding_folder"), _owner(database))
    return written
