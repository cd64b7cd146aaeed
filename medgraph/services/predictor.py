"""A saved classifier, with the vectors that it was trained on and no others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

from more_itertools import sliced

from medgraph.classify.classifier import Classifier
from medgraph.classify.corpus import Corpus, Document
from medgraph.common.files import check_intact
from medgraph.common.identifiers import pmid_of
from medgraph.embed.run import Run
from medgraph.embed.text.encoder import encoder_of
from medgraph.errors import DamagedError, InputError
from medgraph.ingest.examples import Entry
from medgraph.progress import log, progress
from medgraph.results import ClassifierReport, Prediction, Scored
from medgraph.services import dataset
from medgraph.services.context import Context
from medgraph.storage import migrations

PAGE = 2000  # documents


@dataclass(frozen=True)
class _Saved:
    report: ClassifierReport
    classifier: Classifier
    own_run: Run | None  # trained without the links that the labels derive from
    entity_run: Run | None

    @classmethod
    def load(cls, context: Context, name: str) -> "_Saved":
        with context.classifiers.reading():
            report = context.classifiers.describe(name)
            folder, remedy = context.classifiers.model_folder(report), _train_again(name)
            entities = context.runs.folder / report["entity_folder"] if report["entity_folder"] else None
            if entities and not entities.exists():
                raise InputError(f"The entity vectors in {entities} are gone. {remedy}")
            check_intact([folder / "model.safetensors"], remedy)
            try:
                classifier = Classifier.load(
                    folder, report["method"], partial(migrations.saved_class, report["format"])
                )
            except (FileNotFoundError, ValueError, KeyError) as error:
                raise DamagedError(folder / "model.json", remedy) from error
            own_run = Run.load(folder / "run") if (folder / "run").exists() else None
            return cls(report, classifier, own_run, Run.load(entities) if entities else None)


@dataclass
class Page:
    rows: list[Prediction] = field(default_factory=list)
    scored: dict[str, Prediction] = field(default_factory=dict)  # by their works' ids
    missing: list[str | int] = field(default_factory=list)


class Predictor:
    def __init__(self, context: Context, name: str, texts_only: bool = False) -> None:
        """`texts_only` says that the documents need no graph, should it be out of reach."""
        version = context.classifiers.describe(name)["model"]
        saved = context.cached(f"classifier {name}", version, partial(_Saved.load, context, name))
        if offline := texts_only and context.folder.is_read_only and not context.connection.is_up:
            log.info(
                "The workspace is read-only and its Neo4j is not running, so documents are read as they are given."
            )
        self.database = None if offline else context.database_if_any()
        self.classifier, self.headings = saved.classifier, saved.report["headings"]
        self.encoder = encoder_of(saved.report, _train_again(name))
        sources = dataset.sources(context.folder, self.database, self.classifier.vocabulary, self.encoder, cache=False)
        run = saved.own_run or self._run(context, saved.report)
        self.sources = replace(sources, run=run, entity_run=saved.entity_run)

    def predict(self, entries: Sequence[Entry], explain: bool) -> Iterator[Page]:
        with progress("Classifying", len(entries), "documents", quiet=len(entries) <= PAGE) as advance:
            for page in sliced(entries, PAGE):
                yield self._page(page, explain)
                advance(len(page))

    def _run(self, context: Context, report: ClassifierReport) -> Run | None:
        if not (wanted := report["embedding_run"]):
            return None
        run = None
        if self.database:
            run = context.run() if self.database.marker().get("embedding_run") == wanted else None
        elif folder := context.runs.with_id(wanted):
            run = Run.load(folder)
        if run and run.id == wanted:
            return run
        stale = f"The embedding run that {report['name']!r} was trained on has been replaced"
        if report["method"] != "default":
            raise InputError(f"{stale}. {_train_again(report['name'])}")
        log.warning("%s, so it does without graph vectors. %s", stale, _train_again(report["name"]))
        return None

    def _page(self, entries: Sequence[Entry], explain: bool) -> Page:
        found = dataset.documents(self.database, entries, self.classifier.vocabulary, self.headings)
        corpus = Corpus([document for document in found if document], self.sources)
        scores, page = iter(self.classifier.predict(corpus, explain) if len(corpus) else ()), Page()
        for entry, document in zip(entries, found, strict=True):
            row = _scored(entry, document, next(scores)) if document else _unscored(entry)
            if document:
                page.scored[document.key] = row
            else:
                page.missing.append(entry.id or "a row with no key")
            if entry.columns:
                row["columns"] = entry.columns
            if document or entry.columns is not None:  # a table keeps all of its rows
                page.rows.append(row)
        return page


def _scored(entry: Entry, document: Document, scores: Scored) -> Prediction:
    row = {"id": entry.id, "pmid": pmid_of(document.key), "title": document.title or document.headline}
    return cast(Prediction, {**row, **({} if document.title else {"untitled": True}), **scores})


def _unscored(entry: Entry) -> Prediction:
    cause = "not in the graph, and the row has no text" if entry.keys else "the row has no PMID, id or text"
    pmid = pmid_of(next(iter(entry.keys), ""))
    return {"id": entry.id, "pmid": pmid, "title": None, "labels": [], "scores": {}, "not_scored": cause}


def _train_again(name: str) -> str:
    return f"`medgraph train {name}` trains it again on the same examples."
