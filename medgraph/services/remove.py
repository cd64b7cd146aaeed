"""`remove`: take papers out of the graph, or delete a classifier."""

from collections.abc import Iterable
from dataclasses import replace

from medgraph.common.identifiers import DOCUMENT
from medgraph.errors import InputError, listing
from medgraph.graph import predictions, removal
from medgraph.results import RemovedClassifier, RemovedPapers
from medgraph.services import dataset
from medgraph.services.classifiers import given_labels
from medgraph.services.context import Context


def papers(context: Context, named: Iterable[object], dry_run: bool) -> RemovedPapers:
    # Only by its first key, or removing PMID 5 twice would remove the document with the id 5.
    entries = [replace(entry, keys=entry.keys[:1]) for entry in dataset.named_entries(named)[0] if entry.keys]
    database = context.database()
    with context.writing():
        found = dataset.loaded_ids(database, entries)
        if missing := [entry.id for entry, id in zip(entries, found, strict=True) if id is None]:
            raise InputError(
                f"Nothing was removed, since these are no loaded papers and no files: {listing(missing)}. "
                "Digits are a PMID here; write a document's id as doc:5."
            )
        ids = sorted({id for id in found if id})
        # Another paper may take a document's id, and must not inherit its label.
        documents = {id for id in ids if id.startswith(DOCUMENT)}
        names = context.classifiers.labelled_names() if documents else []
        labelled = {name: sorted(documents & given_labels(context, name).keys()) for name in names}
        still_cited = removal.count_cited(database, ids)
        if not dry_run:
            for name in filter(labelled.get, labelled):
                context.classifiers.add_label(name, labelled[name], None)
            removal.remove(database, ids)
    return {"removed": len(ids), "still_cited": still_cited, "labels_taken_back": sum(map(len, labelled.values()))}


def classifier(context: Context, name: str, with_labels: bool) -> RemovedClassifier:
    store = context.classifiers
    if not store.folder(name).exists():
        raise store.absent(name)
    with context.writing(), store.locked():
        if (labels := len(given_labels(context, name))) and not with_labels:
            raise InputError(
                f"{name!r} has labels that were given one by one ({labels:,}), and that no file has. "
                "Add --with-labels to delete them too."
            )
        database = context.database_if_any()
        written = predictions.remove(database, name) if database else 0
        store.remove(name)
    return {"name": name, "labels": labels, "predictions": written}
