"""`predict` and `evaluate`: a saved classifier, with the vectors that it was trained on and no others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from medgraph import arrays, gathering, labelling, runs
from medgraph.arrays import Floats
from medgraph.classify import labels
from medgraph.classify.classifier import Classifier
from medgraph.classify.corpus import Corpus, Document, Sources
from medgraph.classify.vocabulary import Vocabulary
from medgraph.embed.encoder import Encoder, encoder_of
from medgraph.embed.fingerprint import is_unchanged
from medgraph.embed.run import Run
from medgraph.embed.text_store import TextStore
from medgraph.errors import DamagedError, InputError, some
from medgraph.files import check_whole
from medgraph.graph.database import Database, Row
from medgraph.ingest.examples import Entry
from medgraph.progress import log, progress
from medgraph.store import Store

PAGE = 2000  # documents
CANDIDATES = 1000  # papers that are classified in search of the next to label
_KEEP_FROM = 100  # texts; fewer are quicker to encode again than to keep in a file of their own


def sources(store: Store, database: Database | None, terms: Vocabulary, encoder: Encoder, keep: bool) -> Sources:
    def encode(texts: Sequence[str], model: Encoder = encoder) -> Floats:
        kept = (keep or len(texts) >= _KEEP_FROM) and not store.is_read_only
        return TextStore(store.texts, model).encode(texts, kept)

    def term_texts(uis: list[str]) -> list[str]:
        held = {row["ui"]: row["text"] for row in database.run("term_texts", uis=uis)} if database else {}
        return [held.get(ui, terms.names[terms.rows[ui]]) for ui in uis]

    return Sources(terms, encode, lambda run, it: encode(it, encoder_of(run.encoding)), term_texts)


@dataclass(frozen=True)
class Saved:
    description: Row
    classifier: Classifier
    own_run: Run | None  # trained without the links that the labels derive from
    entity_run: Run | None

    @classmethod
    def load(cls, store: Store, description: Row, folder: Path) -> "Saved":
        entities = description["entity_folder"] and store.runs / description["entity_folder"]
        if entities and not entities.exists():
            raise InputError(f"The entity vectors in {entities} are gone. {_again(description)}")
        check_whole([folder / "model.safetensors"], _again(description))
        try:
            classifier = Classifier.load(folder, description["method"])
        except (FileNotFoundError, ValueError, KeyError) as error:
            raise DamagedError(folder / "model.json", _again(description)) from error
        own = Run.load(folder / "run") if (folder / "run").exists() else None
        return cls(description, classifier, own, Run.load(entities) if entities else None)


@dataclass
class Page:
    rows: list[Row] = field(default_factory=list)
    scored: dict[str, Row] = field(default_factory=dict)  # by their works' ids
    missing: list[str | int] = field(default_factory=list)


class Predictor:
    def __init__(self, store: Store, database: Database | None, saved: Saved, current: Callable[[], Run]) -> None:
        self._database, self._classifier, self._headings = database, saved.classifier, saved.description["headings"]
        about = saved.description
        self._encoder, self._store, self._current = encoder_of(about, _again(about)), store, current
        self.priority = saved.classifier.priority
        run = saved.own_run
        if about["embedding_run"] and not run:
            if database:
                run = current() if database.marker().get("embedding_run") == about["embedding_run"] else None
            elif folders := runs.current_folders(store.runs, about["embedding_run"]):
                run = Run.load(folders[0])
            if run is None or run.id != about["embedding_run"]:
                run, stale = None, f"The embedding run that {about['name']!r} was trained on has been replaced"
                if about["method"] != "default":
                    raise InputError(f"{stale}. {_again(about)}")
                log.warning("%s, so it does without graph vectors. %s", stale, _again(about))
        reading = sources(store, database, saved.classifier.vocabulary, self._encoder, keep=False)
        self._sources = replace(reading, run=run, entity_run=saved.entity_run)

    def predict(self, entries: Sequence[Entry], explain: bool) -> Iterator[Page]:
        with progress("Classifying", len(entries), "documents", quiet=len(entries) <= PAGE) as advance:
            for page in (entries[start : start + PAGE] for start in range(0, len(entries), PAGE)):
                yield self._page(page, explain)
                advance(len(page))

    def _page(self, entries: Sequence[Entry], explain: bool) -> Page:
        found = gathering.documents(self._database, entries, self._classifier.vocabulary, self._headings)
        corpus = Corpus([document for document in found if document], self._sources)
        predictions, page = iter(self._classifier.predict(corpus, explain) if len(corpus) else ()), Page()
        for entry, document in zip(entries, found, strict=True):
            row = _heading(entry, document) | (next(predictions) if document else _unscored(entry))
            if document:
                page.scored[document.key] = row
            else:
                page.missing.append(entry.id or "a row with no key")
            if document or entry.columns is not None:  # a table keeps all of its rows
                page.rows.append(row | ({"columns": entry.columns} if entry.columns else {}))
        return page

    def evaluate(self, entries: Sequence[Entry]) -> Row:
        classifier, known = self._classifier, self._classifier.task.labels
        checked = labelling.check(self._database, entries, classifier.vocabulary, self._headings, classifier.task)
        if unseen := sorted({label for own in checked.labels for label in own} - set(known)):
            checked.warn(f"Labels that training never saw count as errors: {some(unseen)}. It saw {some(known)}.")
        rows = np.array([classifier.examples.find(document) for document in checked.documents])
        chances, new = classifier.examples.held_out[:, rows], np.flatnonzero(rows < 0)
        for page in (new[start : start + PAGE] for start in range(0, len(new), PAGE)):
            chances[:, page] = classifier.with_baseline(Corpus([checked.documents[row] for row in page], self._sources))
        if both := [checked.entries[row].id for row in np.flatnonzero(rows >= 0)]:
            if (dropped := np.isnan(chances[0, :, 0])).all():
                raise InputError(f"Every document was also in training, so there is nothing to score: {some(both)}.")
            fate = f"{dropped.sum():,} of them left out" if dropped.any() else "scored as when they were held out"
            checked.warn(f"Documents in both training and test ({len(both):,}, {fate}): {some(both)}.")
        report = classifier.report(labels.truth_of(checked.labels, known + unseen), chances)
        left_out = {"unlabelled": checked.unlabelled, "not_found": checked.not_found}
        return report | {"in_training": both, **left_out, "warnings": checked.warnings}

    def next_to_label(self, done: set[str], k: int, order: str | None) -> list[Row]:
        classifier, examples = self._classifier, self._classifier.examples
        if not self._database:
            return []
        done = done | {*examples.keys, *gathering.current_ids(self._database, examples.keys).values()}
        ids = [id for id in self._candidates(self._database, len(done) + CANDIDATES) if id not in done][:CANDIDATES]
        rows = [row for page in self.predict([Entry(id, [id]) for id in ids], False) for row in page.rows]

        def doubt(row: Row) -> float:
            chances = sorted(row["scores"].values(), reverse=True)
            return float(
                min(abs(it - 0.5) for it in chances) if classifier.task.multilabel else chances[0] - chances[1]
            )

        if classifier.sought is None or order == "uncertain":
            return sorted(rows, key=doubt)[:k]
        return sorted(rows, key=self.priority, reverse=True)[:k]

    def _candidates(self, database: Database, count: int) -> list[str]:
        """In a large graph, the papers whose texts lie most towards the sought label."""
        from medgraph.embedding import current_folder  # which `predict` need not wait for

        examples, sought, marker = self._classifier.examples, self._classifier.sought, database.marker()
        comparable = (
            current_folder(self._store, marker) and is_unchanged(marker) and encoder_of(marker) is self._encoder
        )
        if sought is None or not comparable or database.run("count_papers")[0]["papers"] <= count:
            return gathering.paper_ids(database, count)
        direction = examples.vectors[examples.truth[:, sought]].mean(0) - examples.vectors.mean(0) / 2
        run = self._current()
        span = run.triples.span("paper")
        return run.triples.keys_at(arrays.top(run.text_embedding[span] @ direction, count) + span.start)


def _heading(entry: Entry, document: Document | None) -> Row:
    key = document.key if document else next(iter(entry.keys), "")
    row = {"id": entry.id, "pmid": int(key) if key.isdigit() else None, "title": document and document.title}
    return row | ({"title": document.head, "untitled": True} if document and not document.title else {})


def _unscored(entry: Entry) -> Row:
    cause = "not in the graph, and the row has no text" if entry.keys else "the row has no PMID, id or text"
    return {"labels": [], "scores": {}, "not_scored": cause}


def _again(description: Row) -> str:
    return f"`medgraph train {description['name']}` trains it again on the same examples."
