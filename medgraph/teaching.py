"""`train`: from labelled entries to a saved classifier and its report."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial

import numpy as np
import orjson

from medgraph import embedding, gathering, labelling
from medgraph.arrays import Flags
from medgraph.classify import blend, labels, state
from medgraph.classify.classifier import Classifier
from medgraph.classify.corpus import Corpus, Labelled
from medgraph.classify.options import Options
from medgraph.classify.vocabulary import Vocabulary
from medgraph.classifying import sources
from medgraph.embed import training
from medgraph.embed.encoder import encoder_for
from medgraph.embed.run import Run
from medgraph.errors import InputError, some
from medgraph.files import read_json
from medgraph.graph import predictions
from medgraph.graph.database import Database, Row
from medgraph.ingest.examples import Entry
from medgraph.progress import log
from medgraph.shelf import Shelf, again_from_file
from medgraph.space import NO_VECTORS
from medgraph.store import Store

MESH_EXAMPLES = 20_000
UNLABELLED = 5000  # other papers in the graph of a transductive method
_VECTOR_OPTIONS = {"inputs", "head", "mask_entities"}  # each asks for graph vectors, links or none


@dataclass(frozen=True)
class Lesson:
    """What a classifier is trained from. It is saved, so that it can be trained again without its files."""

    entries: list[Entry]
    dev: list[Entry]
    mesh: list[str]
    options: Row  # as given
    files: list[str] = field(default_factory=list)  # that the entries came from, and that no output may replace

    @classmethod
    def saved(cls, shelf: Shelf, name: str) -> "Lesson":
        saved = read_json(shelf.model_folder(shelf.describe(name)) / "lesson.json", again_from_file(name))
        saved |= {part: [Entry(**entry) for entry in saved[part]] for part in ("entries", "dev")}
        return cls(**saved)

    def with_labels(self, given: dict[str, list[str]], database: Database | None) -> tuple["Lesson", list[str]]:
        """Add the labels that were given one by one, which win over the lesson's own. Also returns warnings."""
        current = gathering.current_ids(database, (key for it in self.entries + self.dev if given for key in it.keys))

        def keys(entry: Entry) -> list[str]:
            return [current.get(key, key) for key in entry.keys]

        labelled = [entry for entry in self.entries + self.dev if entry.labels is not None]
        own = {key: {*map(labels.folded, entry.labels or ())} for entry in labelled for key in keys(entry)}
        known, folded = set().union(*own.values()), {id: {*map(labels.folded, it)} for id, it in given.items()}
        usable = {id: it for id, it in given.items() if folded[id] <= known or not own}
        problems = {
            "are not among this task's, and are left out": [id for id in given if id not in usable],
            "replace those of the examples": [id for id in usable if own.get(id, folded[id]) != folded[id]],
        }
        entries, dev = ([it for it in part if usable.keys().isdisjoint(keys(it))] for part in (self.entries, self.dev))
        entries += [Entry(id, [id], labels=it) for id, it in usable.items()]
        warnings = [f"Labels given one by one {what}: {some(ids)}." for what, ids in problems.items() if ids]
        return replace(self, entries=entries, dev=dev), warnings


def train(
    store: Store, database: Database | None, name: str, lesson: Lesson, terms: Vocabulary, current: Callable[[], Run]
) -> Row:
    started, options, shelf = time.monotonic(), Options.of(lesson.options), Shelf(store)
    whole, warnings = lesson.with_labels(shelf.labels(name, partial(gathering.current_ids, database)), database)
    checked = labelling.check(database, whole.entries + whole.dev, terms, options.headings is not False)
    task, dev = labels.task_of(checked.labels), _dev_rows(checked, whole)
    truth = labels.truth_of(checked.labels, task.labels)
    if rare := [label for label, count in zip(task.labels, truth.sum(0), strict=True) if count == 1]:
        warnings.append(f"With one example, a label is hardly learned and cannot be scored: {some(rare)}.")
    for warning in warnings:
        checked.warn(warning)

    marker = database.marker() if database else {}
    settings = embedding.current_settings(store, marker)
    text = (settings.encoder, settings.pooling)
    if options.method == "literature-graph":
        options = replace(options, encoder=options.encoder or settings.encoder)
        if not lesson.options.keys() & _VECTOR_OPTIONS and np.mean([it.linked for it in checked.documents]) < 0.5:
            log.info("Most of the documents have no links, so the transformer reads their text alone.")
            options = replace(options, inputs=["text"])
    elif options.encoder not in (None, settings.encoder):
        text = (str(options.encoder), "auto")
    encoder = encoder_for(*text)
    reading = sources(store, database, terms, encoder, keep=True)
    headings = options.headings
    if headings is None:
        examples = Labelled(Corpus(checked.documents, reading), truth, task)
        headings = not (lesson.mesh or _derive_from_mesh(database, examples, checked))
    documents = checked.documents if headings else [it.without_indexing() for it in checked.documents]
    run = _run_for(options, headings, current if embedding.current_folder(store, marker) else None)
    entity_folder = embedding.entity_folder(store) if options.needs_entity_run else None
    if options.needs_entity_run and not entity_folder:
        raise InputError("There are no vectors of the entity graph. Run `medgraph embed --graph entities`.")
    reading = replace(reading, run=run, entity_run=Run.load(entity_folder) if entity_folder else None)
    others = []
    if database and options.method in ("gcn", "gat"):
        unlabelled = [Entry(id, [id]) for id in gathering.paper_ids(database, UNLABELLED)]
        others = [document for document in gathering.documents(database, unlabelled, terms, headings) if document]

    examples = Labelled(Corpus(documents, reading), truth, task)
    classifier = Classifier.train(examples, dev, Corpus(others, reading), options)
    weights = classifier.model.views[-1].weights if isinstance(classifier.model, blend.Blend) else {}
    description = {
        "name": name,
        "method": options.method,
        "labels": task.labels,
        "multilabel": task.multilabel,
        "examples": len(documents),
        "unlabelled": checked.unlabelled,
        "files": lesson.files,
        "trained": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.monotonic() - started, 1),
        **encoder.encoding,
        "inputs": options.inputs if options.method == "literature-graph" else None,
        "embedding_run": run.id if run and (options.needs_run or "graph vector" in weights) else None,
        "entity_folder": entity_folder.name if entity_folder else None,
        "headings": headings,
        "mesh": lesson.mesh,
        "threshold": classifier.thresholds[0] if task.multilabel else None,
        "sources": {source: round(weights[source], 3) for source in sorted(weights, key=lambda it: -weights[it])},
        "scored_on": "cross-validation" if options.method == "default" else "dev documents",
        **classifier.report(truth, classifier.examples.held_out),
        "not_found": checked.not_found,
        "warnings": checked.warnings,
    }
    other_task = name not in [it["name"] for it in shelf.descriptions() if it["labels"] == task.labels]
    if database and other_task and name in shelf.names():
        predictions.remove(database, name)
    with shelf.replacing(description) as folder:
        state.save(folder, classifier)
        (folder / "lesson.json").write_bytes(orjson.dumps(replace(lesson, entries=[]) if lesson.mesh else lesson))
        if run and not headings:
            run.save(folder / "run")
    return description


def _dev_rows(checked: labelling.Checked, lesson: Lesson) -> Flags:
    """A dev document that repeats a training one counts as training."""
    learned = {checked.digests[place] for place in checked.digests if place < len(lesson.entries)}
    if both := [
        it.id for place, it in enumerate(lesson.dev, len(lesson.entries)) if checked.digests.get(place) in learned
    ]:
        checked.warn(f"In both the training and the dev file, and used for training alone: {some(both)}.")
    return np.array([document.digest not in learned for document in checked.documents])


def _derive_from_mesh(database: Database | None, examples: Labelled, checked: labelling.Checked) -> bool:
    numbers = database.run("tree_numbers", numbers=[*map(str.upper, examples.task.labels)]) if database else []
    if reason := labels.mesh_source(examples, {row["number"] for row in numbers}):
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
    return training.train(training.Data(triples, run.text_embedding, run.text_hashes, run.encoding), run.settings)
