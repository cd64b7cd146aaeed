"""Labelled entries as documents, with all that is wrong with them named."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from medgraph import gathering
from medgraph.classify.corpus import Document
from medgraph.classify.labels import unify
from medgraph.classify.vocabulary import Vocabulary
from medgraph.errors import InputError, some
from medgraph.graph.database import Database
from medgraph.identifiers import DOCUMENT, absent
from medgraph.ingest.examples import Entry
from medgraph.progress import log


@dataclass
class Checked:
    """One item for each distinct work that was found."""

    entries: list[Entry] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    labels: list[list[str]] = field(default_factory=list)
    digests: dict[int, str] = field(default_factory=dict)  # by the place of each entry that was found, repeats too
    not_found: list[str | int] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        log.warning("%s", message)
        self.warnings.append(message)


def check(
    database: Database | None, entries: Sequence[Entry], terms: Vocabulary, headings: bool, known: Sequence[str] = ()
) -> Checked:
    checked, found = Checked(), gathering.documents(database, entries, terms, headings)
    checked.digests = {place: document.digest for place, document in enumerate(found) if document}
    works: dict[tuple[str, str], list[str]] = {}
    conflicts: dict[str | int, str] = {}
    for entry, document, labels in zip(entries, found, unify([it.labels for it in entries], known), strict=True):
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
            f"Duplicates have conflicting labels: {some(conflicts.values())}. Keep one row for each document, "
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
        checked.warn(f"Duplicates of one text have conflicting labels, and all are kept: {some(groups)}.")
    return checked


def _work(document: Document) -> tuple[str, str]:
    """Two tables that each number their rows from 1 do not hold the same works."""
    return document.key, document.digest if document.key.startswith(DOCUMENT) else ""
