"""Training and using document classifiers."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from medgraph.api.base import Base, PathLike, Row, check_count
from medgraph.errors import InputError, PartialError, choose
from medgraph.files import replacing
from medgraph.identifiers import absent, parse_pmid
from medgraph.shelf import Shelf

if TYPE_CHECKING:
    from medgraph.classifying import Predictor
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
        given, options = shelf.labels(name), {key: value for key, value in options.items() if value is not None}
        if mesh and (examples is not None or dev is not None):
            raise InputError("Give labelled documents or --mesh terms, not both.")
        entries, tried = _entries(examples), _entries(dev)
        if examples is None and not mesh and (name in shelf.names() or not given):
            saved = teaching.Lesson.saved(shelf, name)
            options = options if "method" in options else saved.options | options
            entries, tried, mesh = saved.entries, tried or saved.dev, saved.mesh
        checked = Options.of(options)
        if mesh:
            entries = gathering.mesh_task(self._database(), mesh, teaching.MESH_EXAMPLES)
            if not any(entry.labels for entry in entries):
                raise InputError(f"No paper is indexed with {' or '.join(mesh)}, or with anything under it.")
        lesson = teaching.Lesson(entries, tried, mesh, {key: getattr(checked, key.lower()) for key in options})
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
        and PartialError is raised, with them as its `report`.
        """
        from medgraph.ingest.examples import Entry

        entries = [entry for document in documents for entry in _named(document)] + [*map(Entry.named, papers)]
        if not (entries := entries + ([] if text is None else [Entry.of_text(text)])):
            raise InputError("Give at least one PMID, document id or file, some --text, or --all.")
        missing: list[str | int] = []
        rows = [row for page in self._predictions(name, entries, missing, explain, write, csv) for row in page]
        if missing:
            raise PartialError(f"{absent(missing)} No file has such a name either, and no row gives a text.", rows)
        return rows

    def predict_all(self, name: str, explain: bool = False) -> Iterator[Row]:
        """Classify every paper of the graph, a page at a time."""
        return (row for page in self._predictions(name, self._all_papers(), [], explain, False, None) for row in page)

    def save_predictions(
        self, name: str, write: bool = True, csv: PathLike | None = None, explain: bool = False
    ) -> Row:
        """Classify every paper into the graph, a CSV file or both, and count the papers of each label."""
        papers, counts = 0, Counter[str]()
        for page in self._predictions(name, self._all_papers(), [], explain, write, csv):
            papers += len(page)
            counts.update(label for row in page for label in row["labels"])
        return {"papers": papers, "labels": dict(counts.most_common())}

    def evaluate(self, name: str, examples: Documents) -> Row:
        """Score a classifier on labelled documents, beside its text-only baseline."""
        return {"name": name} | self._predictor(name).evaluate(_entries(examples))

    def classifiers(self) -> list[Row]:
        """Each classifier's report from its training."""
        shelf = Shelf(self._store)
        return [shelf.describe(name) for name in shelf.names()]

    def label(self, name: str, paper: str | int, labels: str | Sequence[str] | None) -> None:
        """Save one paper's labels for the next `train(name)`, at once. None takes them back."""
        from medgraph.graph import lookup
        from medgraph.ingest import documents

        (found,) = lookup.papers(self._database(), [paper])
        own = None if labels is None else documents.labels([labels] if isinstance(labels, str) else list(labels))
        Shelf(self._store).add_label(name, found["id"], own)

    def labels(self, name: str) -> list[Row]:
        """What `label` has saved."""
        return [{"id": id, "labels": labels} for id, labels in Shelf(self._store).labels(name).items()]

    def next_to_label(self, name: str, k: int = 10, order: str | None = None) -> list[Row]:
        """Predictions for unlabelled papers: the "likeliest" of a task with two outcomes, or the most "uncertain"."""
        check_count(k)
        order = order and choose("order", order, ("likeliest", "uncertain"))
        return self._predictor(name).next_to_label(set(Shelf(self._store).labels(name)), k, order)

    def _predictor(self, name: str) -> "Predictor":
        from medgraph.classifying import Predictor, Saved

        shelf = Shelf(self._store)
        description = shelf.describe(name)

        def load() -> Saved:
            with shelf.locked():  # or a training that ends just now would remove the files
                latest = shelf.describe(name)
                return Saved.load(self._store, latest, shelf.model_folder(latest))

        saved = self._kept(f"classifier {name}", description["model"], load)
        return Predictor(self._store, self._database_if_any(), saved, self._run)

    def _all_papers(self) -> list["Entry"]:
        from medgraph import gathering
        from medgraph.ingest.examples import Entry

        return [Entry(id, [id]) for id in gathering.paper_ids(self._database())]

    def _predictions(
        self,
        name: str,
        entries: list["Entry"],
        missing: list[str | int],
        explain: bool,
        write: bool,
        csv: PathLike | None,
    ) -> Iterator[list[Row]]:
        from medgraph import classifying
        from medgraph.downloads import to_csv
        from medgraph.progress import log

        predictor, unwritten = self._predictor(name), 0
        database = self._database() if write else None
        with ExitStack() as stack:
            if write:
                stack.enter_context(self._store.writing())
            if csv:
                if (target := Path(csv).expanduser()).is_dir():
                    raise InputError(f"{target} is a folder. Give --csv the name of a file.")
                file = stack.enter_context(
                    stack.enter_context(replacing(target)).open("w", encoding="utf-8-sig", newline="")
                )
            for rows, keys, not_found in predictor.predict(entries, explain):
                missing += not_found
                if database:
                    unwritten += len(rows) - classifying.write(database, name, rows, keys)
                if csv:
                    file.write(to_csv(rows, header=file.tell() <= 3))
                yield rows
        if unwritten:
            log.warning("Predictions that were not written, as their documents are not in the graph: %d.", unwritten)


def _entries(documents: Documents | None) -> list["Entry"]:
    from medgraph.ingest import examples

    if isinstance(documents, str | os.PathLike):
        return examples.read(Path(documents).expanduser())
    return examples.from_rows(() if documents is None else documents)


def _named(document: PathLike | int | Mapping[str, Any]) -> list["Entry"]:
    from medgraph.ingest.examples import Entry

    if isinstance(document, Mapping):
        return _entries([document])
    if isinstance(document, os.PathLike) or (not parse_pmid(str(document)) and _is_file(str(document))):
        return _entries(Path(str(document)))
    return [Entry.named(document if isinstance(document, str) else int(document))]


def _is_file(name: str) -> bool:
    return os.path.exists(Path(name).expanduser() if name.startswith("~/") else name)  # noqa: PTH110 (Path's raises)
