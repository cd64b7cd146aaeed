"""`predict`: classify documents, and save the predictions in the graph or as CSV."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from medgraph.common.identifiers import absent
from medgraph.downloads import save_csv
from medgraph.errors import InputError, PartialError
from medgraph.graph import predictions
from medgraph.graph.history import History
from medgraph.ingest import examples
from medgraph.ingest.examples import Entry
from medgraph.progress import log
from medgraph.results import SCORE, Prediction, PredictionCounts, Rows
from medgraph.services import arguments, dataset
from medgraph.services.arguments import Ids, PathLike
from medgraph.services.context import Context
from medgraph.services.predictor import Page, Predictor


def predict(
    context: Context,
    name: str,
    documents: Sequence[object],
    papers: Ids,
    text: str | None,
    explain: bool,
    write: bool,
    csv: PathLike | None,
) -> Rows[Prediction]:
    entries, files = dataset.named_entries(documents)
    entries += map(Entry.named, arguments.ids([papers]))
    entries += [] if text is None else [Entry.of_text(text)]
    if not (entries or documents):
        raise InputError("Give at least one PMID, document id or file, some --text, or --all.")
    predictor = Predictor(context, name, all({"title", "abstract"} & entry.fields.keys() for entry in entries))
    target = _output(context, csv, files) if csv else None
    pages = list(_pages(context, predictor, entries, explain, name if write else None))
    rows = Rows(row for page in pages for row in page.rows)
    if target:
        save_csv(rows, target)
    if missing := [id for page in pages for id in page.missing]:
        raise PartialError(f"{absent(missing)} No file has such a name either, and no row gives a text.", rows)
    return rows


def predict_all(context: Context, name: str, explain: bool, ranked: bool) -> Iterator[Prediction]:
    predictor = Predictor(context, name)
    rows = (row for page in predictor.predict(dataset.papers(context.database()), explain) for row in page.rows)
    return iter(sorted(rows, key=predictor.classifier.priority, reverse=True)) if ranked else rows


def save_all(context: Context, name: str, write: bool, csv: PathLike | None, explain: bool) -> PredictionCounts:
    predictor, target = Predictor(context, name), _output(context, csv, []) if csv else None
    entries, counts = dataset.papers(context.database()), Counter[str]()

    def rows() -> Iterator[Prediction]:
        for page in _pages(context, predictor, entries, explain, name if write else None):
            counts.update(label for row in page.rows for label in row["labels"])
            yield from page.rows

    if target:
        save_csv(rows(), target, predictor.classifier.priority)
    else:
        deque(rows(), 0)
    return {"papers": len(entries), "labels": dict(counts.most_common())}


def _pages(
    context: Context, predictor: Predictor, entries: list[Entry], explain: bool, written_as: str | None
) -> Iterator[Page]:
    if not written_as:
        yield from predictor.predict(entries, explain)
        return
    database, unwritten = context.database(), 0
    with context.writing():
        for page in predictor.predict(entries, explain):
            unwritten += len(page.scored) - predictions.write(database, written_as, page.scored)
            yield page
    if unwritten:
        log.warning("Predictions that were not written, as their documents are not in the graph: %d.", unwritten)


def _output(context: Context, csv: PathLike, read: list[Path]) -> Path:
    """No output takes the place of a file that is being read, or was loaded or trained on."""
    target = Path(csv).expanduser()
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is a folder or a device. Give --csv the name of a file.")
    if context.folder.holds(target):
        raise InputError(f"{target} is among medgraph's own files. Save the CSV elsewhere.")
    if target.exists():
        trained = [file for report in context.classifiers.descriptions() for file in report["files"]]
        loaded = History.of(context.database_if_any() if context.connection.is_up else None).files
        inputs = [*read, *map(Path, trained), *(Path(file["path"]) for file in loaded)]
        if any(path.exists() and target.samefile(path) for path in inputs) or _has_labels(target):
            raise InputError(
                f"{target} holds papers or labels that you gave, and would be lost. Give --csv another name."
            )
    return target


def _has_labels(path: Path) -> bool:
    with suppress(InputError):
        headers = examples.headers(path)
        return "labels" in headers.values() and not any(name.startswith(SCORE) for name in headers)
    return False
