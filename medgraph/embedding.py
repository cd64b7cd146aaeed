"""`embed`: graph out, training or refresh, vectors back.

The marker node says which run is complete (`embedding_run`, `embedding_folder`) and which is being written
(`pending_run`, `pending_folder`). A run is on disk before its write-back starts, so a killed one is finished
by the next `embed`, and readers keep to the complete one meanwhile.
"""

import secrets
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from medgraph.embed import offline, training
from medgraph.embed.run import EmbedReport, Run, describe
from medgraph.embed.settings import Settings
from medgraph.errors import InputError
from medgraph.files import replacing
from medgraph.graph import export, vectors
from medgraph.graph.database import Database, Row
from medgraph.progress import log
from medgraph.store import SUPERSEDED, Store
from medgraph.triples import save_texts

_SAVED = "saved-"  # before the folder of a run that was not written back; these are never cleared


def current_folder(store: Store, marker: Row) -> Path | None:
    """The last complete run, if this workspace has it."""
    folder = store.runs / marker.get("embedding_folder", "")
    return folder if (folder / "run.json").exists() else None


def current_settings(store: Store, marker: Row) -> Settings:
    folder = current_folder(store, marker)
    return Settings(**describe(folder)["settings"]) if folder else Settings()


def entity_folder(store: Store) -> Path | None:
    """The newest run of the entity graph."""
    saved = sorted(store.runs.glob(f"{_SAVED}*/run.json"), reverse=True)
    return next((path.parent for path in saved if describe(path.parent)["settings"]["graph"] == "entities"), None)


def embed(store: Store, database: Database, changes: dict[str, Any], retrain: bool, write: bool) -> EmbedReport:
    marker = database.marker()
    finished = None
    if write and (pending := store.runs / marker.get("pending_folder", "")).joinpath("run.json").exists():
        log.info("Finishing a write-back that was interrupted")
        written = _write_back(store, database, Run.load(pending), pending, marker.get("pending_revision"))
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
    refreshing = folder is not None and write and not retrain and settings == before
    if folder and refreshing and marker.get("embedded_revision") == marker["revision"]:
        return finished or EmbedReport.of("none", folder)

    with store.scratch("export") as scratch:
        found = export_to(database, settings, scratch)
        data = offline.with_text(found.triples, scratch, settings, store.texts, limit_memory=not refreshing)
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
        return EmbedReport.of("saved", _save(run, store.runs / f"{_SAVED}{run.id}"), placed)
    folder = _save(run, _new_folder(store, run))
    written = _write_back(store, database, run, folder, marker["revision"])
    return EmbedReport.of("refreshed" if refreshing else "trained", folder, placed, written)


def import_run(store: Store, database: Database, source: Path) -> EmbedReport:
    """Write back a run that was trained elsewhere. The next `embed` places what the graph has gained since."""
    run = Run.load(source)
    if run.settings.graph == "entities":
        raise InputError(f"The run in {source} is of the entity graph, which has no papers, and is never written back.")
    papers = run.triples.keys[run.triples.span("paper")][:1000].to_pylist()
    if len(database.run("absent_papers", ids=papers)[0]["ids"]) > len(papers) / 2:
        raise InputError(f"The run in {source} was not trained on this graph: its papers are not here.")
    run = replace(run, fresh=np.ones(run.triples.nodes, bool))
    offline.remember_text(run, store.texts)
    folder = _save(run, _new_folder(store, run))
    return EmbedReport.of("imported", folder, 0, _write_back(store, database, run, folder))


def evaluate_links(store: Store, database: Database, changes: dict[str, Any], part: str) -> list[Row]:
    from medgraph.embed import evaluation

    settings = current_settings(store, database.marker()).changed(**changes)
    with store.scratch("export") as scratch:
        whole = export_to(database, settings, scratch).triples
        split = evaluation.split(whole)  # the same for every model and seed
        if not any(links.size for links in split.test.values()):
            raise InputError(f"The graph has {whole.size:,} links, too few to hide 1% of a relation. Load more papers.")
        data = offline.with_text(split.train, scratch, settings, store.texts, limit_memory=True)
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


def _new_folder(store: Store, run: Run) -> Path:
    return store.runs / f"{run.id}.{secrets.token_hex(3)}"


def _save(run: Run, folder: Path) -> Path:
    with replacing(folder) as partial:
        run.save(partial)
    return folder


def _write_back(store: Store, database: Database, run: Run, folder: Path, revision: str | None = None) -> int:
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
        encoder=run.settings.encoder,
        pooling=run.settings.pooling,
        pending_run=None,
        pending_folder=None,
        pending_revision=None,
    )
    # The one before stays for readers that are using it just now.
    for old in set(store.runs.iterdir()) - {folder}:
        if old.name == marker.get("embedding_folder"):
            (old / SUPERSEDED).touch()
        elif not old.name.startswith(_SAVED):
            shutil.rmtree(old, ignore_errors=True)
    return written
