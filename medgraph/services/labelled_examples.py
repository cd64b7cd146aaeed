"""Validation of labelled examples: blanks, duplicates, conflicts and papers that are not loaded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from medgraph.classify.corpus import Document, Task
from medgraph.classify.labels import fill_blanks, unify
from medgraph.classify.vocabulary import Vocabulary
from medgraph.common.identifiers import DOCUMENT, absent
from medgraph.errors import InputError, listing
from medgraph.graph.database import Database
from medgraph.ingest.examples import Entry
from medgraph.progress import log
from medgraph.services import dataset

MAX_EXAMPLES = 200_000


@dataclass
class CheckedExamples:
    """One item for each distinct work that was found."""

    entries: list[Entry] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    labels: list[list[str]] = field(default_factory=list)
    digests: dict[int, str] = field(default_factory=dict)  # by the place of each entry that was found, repeats too
    unlabelled: int = 0
    not_found: list[str | int] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        log.warning("%s", message)
        self.warnings.append(message)


def check(
    database: Database | None, entries: Sequence[Entry], terms: Vocabulary, headings: bool, task: Task | None = None
) -> CheckedExamples:
    """`task` is that of a classifier which is being scored."""
    checked = CheckedExamples()
    labelled = _labelled(entries, task, checked)
    found = dataset.documents(database, [entries[place] for place in labelled], terms, headings)
    checked.digests = {place: document.digest for place, document in zip(labelled, found, strict=True) if document}
    works: dict[tuple[str, str], list[str]] = {}
    conflicts: dict[str | int, str] = {}
    for (place, labels), document in zip(labelled.items(), found, strict=True):
        entry = entries[place]
        if document is None:
            checked.not_found.append(entry.id)
        elif (work := _work(document)) not in works:
            works[work] = labels
            checked.entries.append(entry)
            checked.documents.append(document)
            checked.labels.append(labels)
        elif works[work] != labels:
            conflicts[entry.id] = (
                f"{entry.id} ({'; '.join(works[work]) or 'none'} against {'; '.join(labels) or 'none'})"
            )
    if conflicts:
        raise InputError(
            f"Duplicates have conflicting labels: {listing(conflicts.values())}. Keep one row for each document, "
            "with ';' between its labels if it has several."
        )
    if not checked.documents:
        raise InputError(f"None of the documents has a text or is loaded. {absent(checked.not_found)}")
    if checked.not_found:
        checked.warn(f"Left out, having no text. {absent(checked.not_found)}")
    texts = defaultdict(list)
    for row, document in enumerate(checked.documents):
        texts[document.digest].append(row)
    if mixed := [
        rows for rows in texts.values() if any(checked.labels[row] != checked.labels[rows[0]] for row in rows)
    ]:
        groups = (" = ".join(str(checked.entries[row].id) for row in rows[:4]) for rows in mixed)
        checked.warn(f"Duplicates of one text have conflicting labels, and all are kept: {listing(groups)}.")
    return checked


def _labelled(entries: Sequence[Entry], task: Task | None, checked: CheckedExamples) -> dict[int, list[str]]:
    """The labels of those entries that have been decided, by their place."""
    given = unify([entry.labels for entry in entries], task.labels if task else ())
    if not any(given):
        raise InputError("No document has a label. Put them in a column named 'labels', with ';' between several.")
    filled = enumerate(fill_blanks(given, task))
    labelled = {place: labels for place, labels in filled if labels is not None and entries[place].keys}
    if len(labelled) > MAX_EXAMPLES:
        raise InputError(f"There are {len(labelled):,} labelled documents, past the limit of {MAX_EXAMPLES:,}.")
    checked.unlabelled = sum(bool(entry.keys) for entry in entries) - len(labelled)
    if checked.unlabelled:
        checked.warn(f"Unlabelled rows, which are left out: {checked.unlabelled:,}.")
    if blank := sum(given[place] is None for place in labelled):
        checked.warn(
            f"Several labels can apply, so blank cells ({blank:,}) mean none. Where [] says that, they do not."
        )
    return labelled


def _work(document: Document) -> tuple[str, str]:
    """Two tables that each number their rows from 1 do not hold the same works."""
    return document.key, document.digest if document.key.startswith(DOCUMENT) else ""
