"""`train`: from labelled entries to a saved classifier and its report."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import orjson

from medgraph import embedding, gathering, labelling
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
from medgraph.graph.database import Database, Row
from medgraph.ingest.examples import Entry
from medgraph.shelf import Shelf
from medgraph.space import NO_VECTORS
from medgraph.store import Store

MAX_EXAMPLES = 200_000
MESH_EXAMPLES = 20_000
UNLABELLED = 5000  # other papers in the graph of a transductive method


@dataclass(frozen=True)
class Lesson:
    """What a classifier is trained from. It is saved, so that it can be trained again without its files."""

    entries: list[Entry]
    dev: list[Entry]
    mesh: list[str]
    options: Row  # as given

    @classmethod
    def saved(cls, shelf: Shelf, name: str) -> "Lesson":
        saved = orjson.loads((shelf.model_folder(shelf.describe(name)) / "lesson.json").read_bytes())
        return cls(**saved | {part: [Entry(**entry) for entry in saved[part]] for part in ("entries", "dev")})

    def with_labels(self, given: dict[str, list[str]], first: bool) -> "Lesson":
        """Add labels that were given one by one. If `first`, they win over the lesson's own for the same paper."""
        if first:
            entries, dev = (
                [it for it in part if given.keys().isdisjoint(it.keys)] for part in (self.entries, self.dev)
            )
        else:
            entries, dev = self.entries, self.dev
            known = {label.casefold() for entry in entries for label in entry.labels}
            taken = {key for entry in (*entries, *dev) for key in entry.keys}
            given = {
                id: own for id, own in given.items() if id not in taken and known.issuperset(map(str.casefold, own))
            }
        return replace(self, entries=entries + [Entry(id, [id], labels=own) for id, own in given.items()], dev=dev)


def train(
    store: Store, database: Database | None, name: str, lesson: Lesson, terms: Vocabulary, current: Callable[[], Run]
) -> Row:
    started, options = time.monotonic(), Options.of(lesson.options)
    if (count := len(lesson.entries) + len(lesson.dev)) > MAX_EXAMPLES:
        raise InputError(f"There are {count:,} labelled documents, past the limit of {MAX_EXAMPLES:,}. Use a sample.")
    checked = labelling.check(database, lesson.entries + lesson.dev, terms, options.headings is not False)
    task, dev = labels.task_of(checked.labels), _dev_rows(checked, lesson)
    truth = labels.truth_of(checked.labels, task.labels)
    if rare := [label for label, count in zip(task.labels, truth.sum(0), strict=True) if count == 1]:
        checked.warn(f"With one example, a label is hardly learned and cannot be scored: {some(rare)}.")

    marker = database.marker() if database else {}
    settings = embedding.current_settings(store, marker)
    text = (settings.encoder, settings.pooling)
    if options.method == "literature-graph":
        options = replace(options, encoder=options.encoder or settings.encoder)
    elif options.encoder not in (None, settings.encoder):
        text = (str(options.encoder), "auto")
    reading = sources(store, database, terms, text, keep=True)
    documents, headings = checked.documents, options.headings
    if headings is None:
        headings = not lesson.mesh
        numbers = database.run("tree_numbers", numbers=[*map(str.upper, task.labels)]) if database else []
        examples = Labelled(Corpus(documents, reading), truth, task)
        if headings and (reason := labels.mesh_source(examples, {row["number"] for row in numbers})):
            checked.warn(
                f"{reason} So papers' own headings are left out of all that is trained; --headings keeps them."
            )
            headings = False
    if not headings:
        documents = [replace(document, headings=()) for document in documents]

    run, entity_folder = None, embedding.entity_folder(store) if options.needs_entity_run else None
    if options.needs_entity_run and not entity_folder:
        raise InputError("There are no vectors of the entity graph. Run `medgraph embed --graph entities`.")
    if options.needs_run and not embedding.current_folder(store, marker):
        raise InputError(f"{NO_VECTORS} Or train with --inputs text.")
    if options.needs_run:
        run = current() if headings else _without_headings(current())
    elif options.method == "default" and headings and embedding.current_folder(store, marker):
        run = current()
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
        "trained": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.monotonic() - started, 1),
        "encoder": text[0],
        "pooling": text[1],
        "encoder_id": encoder_for(*text).id,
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
    with Shelf(store).replacing(description) as folder:
        state.save(folder, classifier)
        (folder / "lesson.json").write_bytes(orjson.dumps(replace(lesson, entries=[]) if lesson.mesh else lesson))
        if run and not headings:
            run.save(folder / "run")
    return description


def _dev_rows(checked: labelling.Checked, lesson: Lesson) -> "np.typing.NDArray[np.bool_]":
    """A dev document that repeats a training one counts as training."""
    from_dev, kept = {id(entry) for entry in lesson.dev}, {id(entry) for entry in checked.entries}
    pairs = [(id(it) in from_dev, own.digest) for it, own in zip(checked.entries, checked.documents, strict=True)]
    learned = {digest for is_dev, digest in pairs if not is_dev}
    dev = np.array([is_dev and digest not in learned for is_dev, digest in pairs])
    both = [entry.id for entry, pair, own in zip(checked.entries, pairs, dev, strict=True) if pair[0] and not own]
    keys = {key for entry in lesson.entries for key in entry.keys} - {str(id) for id in checked.not_found}
    both += [entry.id for entry in lesson.dev if id(entry) not in kept and not keys.isdisjoint(entry.keys)]
    if both:
        checked.warn(f"In both the training and the dev file, and used for training alone: {some(both)}.")
    return dev


def _without_headings(run: Run) -> Run:
    """The run again, with no link from any paper to any term, since any paper may be scored later."""
    links = run.triples.links
    triples = run.triples.without([links["INDEXED_WITH"], links["HAS_CONCEPT"]])
    return training.train(training.Data(triples, run.text_embedding, run.text_hashes), run.settings)
