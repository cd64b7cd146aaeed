"""Training and using document classifiers."""

import os
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from medgraph.api.base import Base, PathLike, Row, check_count
from medgraph.errors import InputError, PartialError, choose
from medgraph.identifiers import absent, parse_pmid
from medgraph.progress import log
from medgraph.shelf import Shelf

if TYPE_CHECKING:
    from medgraph.classifying import Page, Predictor
    from medgraph.ingest.examples import Entry

Documents = PathLike | Iterable[Mapping[str, Any]]  # a file, or the rows of a document table


class Classifiers(Base):
    def train(
        self,
        name: str,
        examples: Documents | None = None,
        dev: Documents | None = None,
        mesh: str | Sequence[str] = (),
        **options: Any,
    ) -> Row:
        """Train and save a classifier, and return its report. `options` are the fields of `classify.options.Options`.

        The labels come from `examples`, or from the subtrees of `mesh` terms. With neither, it is trained again on
        the examples that it had, and on those given to `label`.
        """
        from medgraph import gathering, teaching
        from medgraph.classify.options import Options

        shelf, mesh = Shelf(self._store), [mesh] if isinstance(mesh, str) else list(mesh)
        options = {key: value for key, value in options.items() if value is not None}
        if mesh and (examples is not None or dev is not None):
            raise InputError("Give labelled documents or --mesh terms, not both.")
        entries, tried = _entries(examples), _entries(dev)
        files = [str(Path(it).expanduser().resolve()) for it in (examples, dev) if isinstance(it, str | os.PathLike)]
        if examples is None and not mesh and (name in shelf.names() or not self.labels(name)):
            saved = teaching.Lesson.saved(shelf, name)
            options = options if "method" in options else saved.options | options
            entries, tried, mesh, files = saved.entries, tried or saved.dev, saved.mesh, saved.files + files
        checked = Options.of(options)
        if mesh:
            entries = gathering.mesh_task(self._database(), mesh, teaching.MESH_EXAMPLES)
            if not any(entry.labels for entry in entries):
                raise InputError(f"No paper is indexed with {' or '.join(mesh)}, or with anything under it.")
        lesson = teaching.Lesson(entries, tried, mesh, {key: getattr(checked, key.lower()) for key in options}, files)
        self._store.create()
        return teaching.train(self._store, self._database_if_any(), name, lesson, self._vocabulary(), self._run)

    def predict(
        self,
        name: str,
        *documents: PathLike | int | Mapping[str, Any],
        papers: Iterable[str | int] = (),
        text: str | None = None,
        explain: bool = False,
        write: bool = False,
        csv: PathLike | None = None,
    ) -> list[Row]:
        """Classify PMIDs, document ids, files, rows of a document table, and free text, in the order given.

        `papers` are PMIDs and ids that are never taken for files. If some are not in the graph, the rest are classified
        and PartialError is raised, with them as its `report`. A table keeps every row, with its `columns`; one that has
        no scores says why under `not_scored`.
        """
        from medgraph.downloads import save_csv
        from medgraph.ingest.examples import Entry

        files = [Path(str(it)).expanduser() for it in documents if _is_file(it)]
        entries = [entry for document in documents for entry in _named(document)] + [*map(Entry.named, papers)]
        if not (entries := entries + ([] if text is None else [Entry.of_text(text)])):
            raise InputError("Give at least one PMID, document id or file, some --text, or --all.")
        predictor, target = self._predictor(name, entries), self._output(csv, files) if csv else None
        pages = list(self._predictions(predictor, entries, explain, name if write else None))
        rows = [row for page in pages for row in page.rows]
        if target:
            save_csv(rows, target)
        if missing := [id for page in pages for id in page.missing]:
            raise PartialError(f"{absent(missing)} No file has such a name either, and no row gives a text.", rows)
        return rows

    def predict_all(self, name: str, explain: bool = False, ranked: bool = False) -> Iterator[Row]:
        """Classify every paper of the graph: a page at a time, or if `ranked`, all at once with the best first."""
        predictor = self._predictor(name)
        rows = (row for page in predictor.predict(self._all_papers(), explain) for row in page.rows)
        return iter(sorted(rows, key=predictor.priority, reverse=True)) if ranked else rows

    def save_predictions(
        self, name: str, write: bool = True, csv: PathLike | None = None, explain: bool = False
    ) -> Row:
        """Classify every paper into the graph, a CSV file with the best first, or both. Counts each label's papers."""
        from medgraph.downloads import save_csv

        predictor, target = self._predictor(name), self._output(csv, []) if csv else None
        entries, counts = self._all_papers(), Counter[str]()

        def rows() -> Iterator[Row]:
            for page in self._predictions(predictor, entries, explain, name if write else None):
                counts.update(label for row in page.rows for label in row["labels"])
                yield from page.rows

        if target:
            save_csv(rows(), target, predictor.priority)
        else:
            deque(rows(), 0)
        return {"papers": len(entries), "labels": dict(counts.most_common())}

    def evaluate(self, name: str, examples: Documents) -> Row:
        """Score a classifier on labelled documents, beside its text-only baseline."""
        return {"name": name} | self._predictor(name).evaluate(_entries(examples))

    def classifiers(self) -> list[Row]:
        """Each classifier's report from its training."""
        return Shelf(self._store).descriptions()

    def label(self, name: str, paper: str | int, labels: str | Sequence[str] | None, replace: bool = True) -> None:
        """Save one paper's labels for the next `train(name)`, at once. None takes them back.

        Without `replace`, it is an error if the paper has been given other labels.
        """
        from medgraph.graph import lookup
        from medgraph.ingest import documents

        (found,), shelf = lookup.papers(self._database(), [paper]), Shelf(self._store)
        own = None if labels is None else documents.labels([labels] if isinstance(labels, str) else list(labels))
        with shelf.locked():
            if not replace and (given := self._labels(name).get(found["id"], own)) != own:
                raise InputError(f"{found['text'][:80]!r} has been labelled meanwhile, and stays {given}.")
            shelf.add_label(name, found["id"], own)

    def labels(self, name: str) -> list[Row]:
        """What `label` has saved."""
        return [{"id": id, "labels": labels} for id, labels in self._labels(name).items()]

    def next_to_label(self, name: str, k: int = 10, order: str | None = None) -> list[Row]:
        """Predictions for unlabelled papers: the "likeliest" of a task with two outcomes, or the most "uncertain"."""
        check_count(k)
        order = order and choose("order", order, ("likeliest", "uncertain"))
        return self._predictor(name).next_to_label(set(self._labels(name)), k, order)

    def _labels(self, name: str) -> dict[str, list[str]]:
        def current_ids(ids: list[str]) -> dict[str, str]:
            from medgraph import gathering

            return {} if all(map(str.isdigit, ids)) else gathering.current_ids(self._database_if_any(), ids)

        return Shelf(self._store).labels(name, current_ids)

    def _predictor(self, name: str, entries: Sequence["Entry"] = ()) -> "Predictor":
        from medgraph.classifying import Predictor, Saved

        shelf = Shelf(self._store)
        description = shelf.describe(name)

        def load() -> Saved:
            with shelf.reading():
                latest = shelf.describe(name)
                return Saved.load(self._store, latest, shelf.model_folder(latest))

        saved = self._kept(f"classifier {name}", description["model"], load)
        texts = entries and all({"title", "abstract"} & entry.fields.keys() for entry in entries)
        if self._store.is_read_only and texts and not self._connection.is_up:
            log.info(
                "The workspace is read-only and its Neo4j is not running, so documents are read as they are given."
            )
            return Predictor(self._store, None, saved, self._run)
        return Predictor(self._store, self._database_if_any(), saved, self._run)

    def _output(self, csv: PathLike, inputs: list[Path]) -> Path:
        from medgraph import outputs
        from medgraph.graph.history import History

        trained = [file for description in self.classifiers() for file in description.get("files", ())]
        loaded = History.of(self._database_if_any() if self._connection.is_up else None).files
        outputs.check(
            target := Path(csv).expanduser(), self._store, [*inputs, *trained, *(it["path"] for it in loaded)]
        )
        return target

    def _all_papers(self) -> list["Entry"]:
        from medgraph import gathering
        from medgraph.ingest.examples import Entry

        return [Entry(id, [id]) for id in gathering.paper_ids(self._database())]

    def _predictions(
        self, predictor: "Predictor", entries: list["Entry"], explain: bool, written_as: str | None
    ) -> Iterator["Page"]:
        from medgraph.graph import predictions

        if not written_as:
            yield from predictor.predict(entries, explain)
            return
        database, unwritten = self._database(), 0
        with self._writing():
            for page in predictor.predict(entries, explain):
                unwritten += len(page.scored) - predictions.write(database, written_as, page.scored)
                yield page
        if unwritten:
            log.warning("Predictions that were not written, as their documents are not in the graph: %d.", unwritten)


def _entries(documents: Documents | None, whole_rows: bool = False) -> list["Entry"]:
    from medgraph.ingest import examples

    if isinstance(documents, str | os.PathLike):
        return examples.read(Path(documents).expanduser(), whole_rows)
    return examples.from_rows(() if documents is None else documents, whole_rows)


def _named(document: PathLike | int | Mapping[str, Any]) -> list["Entry"]:
    from medgraph.ingest.examples import Entry

    if isinstance(document, Mapping):
        return _entries([document], whole_rows=True)
    if _is_file(document):
        return _entries(Path(str(document)), whole_rows=True)
    return [Entry.named(document if isinstance(document, str) else int(document))]  # type: ignore[arg-type]


def _is_file(document: object) -> bool:
    if not isinstance(document, str) or parse_pmid(document):
        return isinstance(document, os.PathLike)
    return os.path.exists(Path(document).expanduser() if document.startswith("~/") else document)  # noqa: PTH110
