"""`train`: from labelled entries to a saved classifier and its report."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

import numpy as np

from medgraph.classify import labels, serialization
from medgraph.classify.classifier import Classifier
from medgraph.classify.corpus import Corpus, LabelledCorpus
from medgraph.classify.ensemble.model import Ensemble
from medgraph.classify.options import Options
from medgraph.classify.vocabulary import Vocabulary
from medgraph.common.arrays import Flags
from medgraph.embed import training
from medgraph.embed.run import Run
from medgraph.embed.text.encoder import encoder_for
from medgraph.errors import InputError, listing
from medgraph.graph import predictions
from medgraph.graph.database import Database, Marker
from medgraph.graph.documents import known_tree_numbers
from medgraph.progress import log
from medgraph.results import ClassifierReport, Row
from medgraph.services import dataset, labelled_examples
from medgraph.services.arguments import Names, Table
from medgraph.services.classifiers import given_labels
from medgraph.services.context import NO_VECTORS, Context
from medgraph.services.labelled_examples import CheckedExamples
from medgraph.services.training_set import TrainingSet

MESH_EXAMPLES = 20_000
UNLABELLED = 5000  # other papers in the graph of a transductive method
_VECTOR_OPTIONS = {"inputs", "head", "mask_entities"}  # each asks for graph vectors, links or none


def train(
    context: Context, name: str, examples: Table | None, dev: Table | None, mesh: Names, options: Row
) -> ClassifierReport:
    training_set = _training_set(context, name, examples, dev, [mesh] if isinstance(mesh, str) else list(mesh), options)
    context.folder.create()
    return _train(context, context.database_if_any(), name, training_set, dataset.vocabulary(context))


def _training_set(
    context: Context, name: str, examples: Table | None, dev: Table | None, mesh: list[str], options: Row
) -> TrainingSet:
    if mesh and (examples is not None or dev is not None):
        raise InputError("Give labelled documents or --mesh terms, not both.")
    entries, dev_entries = dataset.read_entries(examples), dataset.read_entries(dev)
    files = [str(Path(file).expanduser().resolve()) for file in (examples, dev) if isinstance(file, str | os.PathLike)]
    if examples is None and not mesh and (name in context.classifiers.names() or not given_labels(context, name)):
        saved = TrainingSet.saved(context.classifiers, name)
        options = options if "method" in options else saved.options | options
        entries, dev_entries, mesh, files = saved.entries, dev_entries or saved.dev, saved.mesh, saved.files + files
    checked = Options.of(options)
    if mesh:
        entries = dataset.labelled_by_mesh(context.database(), mesh, MESH_EXAMPLES)
        if not any(entry.labels for entry in entries):
            raise InputError(f"No paper is indexed with {' or '.join(mesh)}, or with anything under it.")
    return TrainingSet(entries, dev_entries, mesh, {key: getattr(checked, key.lower()) for key in options}, files)


def _train(
    context: Context, database: Database | None, name: str, training_set: TrainingSet, terms: Vocabulary
) -> ClassifierReport:
    started, options, store = time.monotonic(), Options.of(training_set.options), context.classifiers
    complete, warnings = training_set.with_labels(given_labels(context, name), database)
    checked = labelled_examples.check(database, complete.entries + complete.dev, terms, options.headings is not False)
    task, dev = labels.task_of(checked.labels), _dev_rows(checked, complete)
    truth = labels.truth_of(checked.labels, task.labels)
    if rare := [label for label, count in zip(task.labels, truth.sum(0), strict=True) if count == 1]:
        warnings.append(f"With one example, a label is hardly learned and cannot be scored: {listing(rare)}.")
    for warning in warnings:
        checked.warn(warning)

    marker = database.marker() if database else Marker()
    settings = context.runs.settings(marker)
    text = (settings.encoder, settings.pooling)
    if options.method == "literature-graph":
        options = replace(options, encoder=options.encoder or settings.encoder)
        if (
            not training_set.options.keys() & _VECTOR_OPTIONS
            and np.mean([document.linked for document in checked.documents]) < 0.5
        ):
            log.info("Most of the documents have no links, so the transformer reads their text alone.")
            options = replace(options, inputs=["text"])
    elif options.encoder not in (None, settings.encoder):
        text = (str(options.encoder), "auto")
    encoder = encoder_for(*text)
    sources = dataset.sources(context.folder, database, terms, encoder, cache=True)
    headings = options.headings
    if headings is None:
        examples = LabelledCorpus(Corpus(checked.documents, sources), truth, task)
        headings = not (training_set.mesh or _derive_from_mesh(database, examples, checked))
    documents = checked.documents if headings else [document.without_indexing() for document in checked.documents]
    run = _run_for(options, headings, context.run if context.runs.current(marker) else None)
    entity_folder = context.runs.newest_of_entities() if options.needs_entity_run else None
    if options.needs_entity_run and not entity_folder:
        raise InputError("There are no vectors of the entity graph. Run `medgraph embed --graph entities`.")
    sources = replace(sources, run=run, entity_run=Run.load(entity_folder) if entity_folder else None)
    others = []
    if database and options.method in ("gcn", "gat"):
        unlabelled = dataset.papers(database, UNLABELLED)
        others = [document for document in dataset.documents(database, unlabelled, terms, headings) if document]

    examples = LabelledCorpus(Corpus(documents, sources), truth, task)
    classifier = Classifier.train(examples, dev, Corpus(others, sources), options)
    weights = classifier.model.stages[-1].weights if isinstance(classifier.model, Ensemble) else {}
    description: Any = {
        "name": name,
        "method": options.method,
        "labels": task.labels,
        "multilabel": task.multilabel,
        "examples": len(documents),
        "unlabelled": checked.unlabelled,
        "files": training_set.files,
        "trained": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.monotonic() - started, 1),
        **encoder.encoding,
        "inputs": options.inputs if options.method == "literature-graph" else None,
        "embedding_run": run.id if run and (options.needs_run or "graph vector" in weights) else None,
        "entity_folder": entity_folder.name if entity_folder else None,
        "headings": headings,
        "mesh": training_set.mesh,
        "threshold": classifier.thresholds[0] if task.multilabel else None,
        "sources": {source: round(weights[source], 3) for source in sorted(weights, key=lambda name: -weights[name])},
        "scored_on": "cross-validation" if options.method == "default" else "dev documents",
        **classifier.report(truth, classifier.examples.held_out),
        "not_found": checked.not_found,
        "warnings": checked.warnings,
    }
    other_task = name not in [report["name"] for report in store.descriptions() if report["labels"] == task.labels]
    if database and other_task and name in store.names():
        predictions.remove(database, name)
    with store.replacing(description) as folder:
        serialization.save(folder, classifier)
        training_set.save(folder)
        if run and not headings:
            run.save(folder / "run")
    return cast(ClassifierReport, description)


def _dev_rows(checked: CheckedExamples, training_set: TrainingSet) -> Flags:
    """A dev document that repeats a training one counts as training."""
    in_training = {checked.digests[place] for place in checked.digests if place < len(training_set.entries)}
    if both := [
        entry.id
        for place, entry in enumerate(training_set.dev, len(training_set.entries))
        if checked.digests.get(place) in in_training
    ]:
        checked.warn(f"In both the training and the dev file, and used for training alone: {listing(both)}.")
    return np.array([document.digest not in in_training for document in checked.documents])


def _derive_from_mesh(database: Database | None, examples: LabelledCorpus, checked: CheckedExamples) -> bool:
    numbers = known_tree_numbers(database, [*map(str.upper, examples.task.labels)]) if database else set()
    if reason := labels.mesh_source(examples, numbers):
        checked.warn(f"{reason} So papers' own headings are left out of all that is trained; --headings keeps them.")
    return bool(reason)


def _run_for(options: Options, headings: bool, current: Callable[[], Run] | None) -> Run | None:
    """The graph vectors that the classifier may read."""
    if not options.needs_run:
        return current() if current and headings and options.method == "default" else None
    if not current:
        raise InputError(f"{NO_VECTORS} Or train with --inputs text.")
    return current() if headings else _without_headings(current())


def _without_headings(run: Run) -> Run:
    """The run again, with no link from any paper to any term, since any paper may be scored later."""
    links = run.triples.links
    triples = run.triples.without([links["INDEXED_WITH"], links["HAS_CONCEPT"]])
    return training.train(
        training.TrainingData(triples, run.text_embedding, run.text_hashes, run.encoding), run.settings
    )
