"""`predict` and `evaluate`: a saved classifier, with the vectors that it was trained on and no others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from medgraph import arrays, gathering, labelling
from medgraph.arrays import Floats
from medgraph.classify import labels
from medgraph.classify.classifier import Classifier
from medgraph.classify.corpus import Corpus, Sources
from medgraph.classify.vocabulary import Vocabulary
from medgraph.embed.encoder import encoder_for
from medgraph.embed.run import Run
from medgraph.embed.text_store import TextStore
from medgraph.errors import InputError, some
from medgraph.graph.database import Database, Row
from medgraph.identifiers import DOCUMENT
from medgraph.ingest.examples import Entry
from medgraph.progress import log, progress
from medgraph.store import Store

PAGE = 2000  # documents
CANDIDATES = 1000  # papers that are classified in search of the next to label
_KEEP_FROM = 100  # texts; fewer are quicker to encode again than to keep in a file of their own


def sources(store: Store, database: Database | None, terms: Vocabulary, text: tuple[str, str], keep: bool) -> Sources:
    def encode(texts: Sequence[str], model: tuple[str, str] = text) -> Floats:
        return TextStore(store.texts, encoder_for(*model)).encode(texts, keep or len(texts) >= _KEEP_FROM)

    def term_texts(uis: list[str]) -> list[str]:
        held = {row["ui"]: row["text"] for row in database.run("term_texts", uis=uis)} if database else {}
        return [held.get(ui, terms.names[terms.rows[ui]]) for ui in uis]

    return Sources(terms, encode, lambda run, it: encode(it, (run.settings.encoder, run.settings.pooling)), term_texts)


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
        try:
            classifier = Classifier.load(folder, description["method"])
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"The files in {folder} are missing or truncated ({error}). Train it again.") from error
        own = Run.load(folder / "run") if (folder / "run").exists() else None
        return cls(description, classifier, own, Run.load(entities) if entities else None)


class Predictor:
    def __init__(self, store: Store, database: Database | None, saved: Saved, current: Callable[[], Run]) -> None:
        self._database, self._classifier, self._headings = database, saved.classifier, saved.description["headings"]
        about = saved.description
        self._text = text = about["encoder"], about["pooling"]
        self._store, self._current = store, current
        if encoder_for(*text).id != about["encoder_id"]:
            raise InputError(f"The encoder {text[0]} has changed since {about['name']!r} was trained. {_again(about)}")
        run = saved.own_run
        if about["embedding_run"] and not run:
            run = current() if database and database.marker().get("embedding_run") == about["embedding_run"] else None
            if run is None or run.id != about["embedding_run"]:
                run, stale = None, f"The embedding run that {about['name']!r} was trained on has been replaced"
                if about["method"] != "default":
                    raise InputError(f"{stale}. {_again(about)}")
                log.warning("%s, so it does without graph vectors. %s", stale, _again(about))
        reading = sources(store, database, saved.classifier.vocabulary, text, keep=False)
        self._sources = replace(reading, run=run, entity_run=saved.entity_run)

    def predict(
        self, entries: Sequence[Entry], explain: bool
    ) -> Iterator[tuple[list[Row], list[str], list[str | int]]]:
        """Pages of predictions, their works' ids, and the entries that were not found."""
        with progress("Classifying", len(entries), "documents", quiet=len(entries) <= PAGE) as advance:
            for page in (entries[start : start + PAGE] for start in range(0, len(entries), PAGE)):
                yield self._page(page, explain)
                advance(len(page))

    def _page(self, entries: Sequence[Entry], explain: bool) -> tuple[list[Row], list[str], list[str | int]]:
        found = gathering.documents(self._database, entries, self._classifier.vocabulary, self._headings)
        pairs = [(entry, document) for entry, document in zip(entries, found, strict=True) if document]
        corpus = Corpus([document for _, document in pairs], self._sources)
        rows = [
            {"id": entry.id, "pmid": None if it.key.startswith(DOCUMENT) else int(it.key), "title": it.head, **row}
            for (entry, it), row in zip(pairs, self._classifier.predict(corpus, explain) if pairs else [], strict=True)
        ]
        missing = [entry.id for entry, document in zip(entries, found, strict=True) if not document]
        return rows, [document.key for document in corpus.documents], missing

    def evaluate(self, entries: Sequence[Entry]) -> Row:
        classifier, known = self._classifier, self._classifier.task.labels
        checked = labelling.check(self._database, entries, classifier.vocabulary, self._headings, known)
        if not any(checked.labels):
            raise InputError("No document has a label. Put the true ones in a column named 'labels'.")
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
        return report | {"in_training": both, "not_found": checked.not_found, "warnings": checked.warnings}

    def next_to_label(self, done: set[str], k: int, order: str | None) -> list[Row]:
        classifier, examples = self._classifier, self._classifier.examples
        if not self._database:
            return []
        done, sought = done | set(examples.keys), classifier.sought
        ids = [id for id in self._candidates(self._database, len(done) + CANDIDATES) if id not in done][:CANDIDATES]
        rows = [row for page, *_ in self.predict([Entry(id, [id]) for id in ids], False) for row in page]

        def doubt(row: Row) -> float:
            chances = sorted(row["scores"].values(), reverse=True)
            return float(
                min(abs(it - 0.5) for it in chances) if classifier.task.multilabel else chances[0] - chances[1]
            )

        if sought is None or order == "uncertain":
            return sorted(rows, key=doubt)[:k]
        return sorted(rows, key=lambda row: -row["scores"][classifier.task.labels[sought]])[:k]

    def _candidates(self, database: Database, count: int) -> list[str]:
        """In a large graph, the papers whose texts lie most towards the sought label."""
        from medgraph.embedding import current_folder  # which `predict` need not wait for

        examples, sought, marker = self._classifier.examples, self._classifier.sought, database.marker()
        comparable = current_folder(self._store, marker) and (marker["encoder"], marker["pooling"]) == self._text
        if sought is None or not comparable or database.run("count_papers")[0]["papers"] <= count:
            return gathering.paper_ids(database, count)
        direction = examples.vectors[examples.truth[:, sought]].mean(0) - examples.vectors.mean(0) / 2
        run = self._current()
        span = run.triples.span("paper")
        return run.triples.keys_at(arrays.top(run.text_embedding[span] @ direction, count) + span.start)


def write(database: Database, name: str, rows: list[Row], keys: list[str]) -> int:
    """As properties of the papers. Documents that are not loaded have no node to carry them."""
    values = [
        {
            "id": key,
            "values": {f"predicted_{name}": row["labels"]} | {f"score_{name}:{k}": v for k, v in row["scores"].items()},
        }
        for key, row in zip(keys, rows, strict=True)
    ]
    return int(database.run("write_predictions", rows=values, prefix=f"score_{name}:")[0]["papers"])


def _again(description: Row) -> str:
    return f"`medgraph train {description['name']}` trains it again on the same examples."
