"""The examples and options that a classifier is trained from."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import orjson

from medgraph.classify import labels
from medgraph.common.files import read_json
from medgraph.errors import listing
from medgraph.graph import lookup
from medgraph.graph.database import Database
from medgraph.ingest.examples import Entry
from medgraph.results import Row
from medgraph.storage.classifier_store import FORMAT, ClassifierStore, again_from_file
from medgraph.storage.migrations import training_set_file


@dataclass(frozen=True)
class TrainingSet:
    """What a classifier is trained from. It is saved, so that it can be trained again without its files."""

    entries: list[Entry]
    dev: list[Entry]
    mesh: list[str]
    options: Row  # as given
    files: list[str] = field(default_factory=list)  # that the entries came from, and that no output may replace

    @classmethod
    def saved(cls, store: ClassifierStore, name: str) -> "TrainingSet":
        report = store.describe(name)
        saved = read_json(store.model_folder(report) / training_set_file(report["format"]), again_from_file(name))
        saved |= {part: [Entry(**entry) for entry in saved[part]] for part in ("entries", "dev")}
        return cls(**saved)

    def save(self, folder: Path) -> None:
        """Labels from MeSH are drawn anew each time."""
        (folder / training_set_file(FORMAT)).write_bytes(orjson.dumps(replace(self, entries=[]) if self.mesh else self))

    def with_labels(self, given: dict[str, list[str]], database: Database | None) -> tuple["TrainingSet", list[str]]:
        """Add the labels that were given one by one, which win over the set's own. Also returns warnings."""
        current = lookup.current_ids(
            database, (key for entry in self.entries + self.dev if given for key in entry.keys)
        )

        def keys(entry: Entry) -> list[str]:
            return [current.get(key, key) for key in entry.keys]

        labelled = [entry for entry in self.entries + self.dev if entry.labels is not None]
        of_examples = {key: {*map(labels.casefolded, entry.labels or ())} for entry in labelled for key in keys(entry)}
        known, casefolded = (
            set().union(*of_examples.values()),
            {id: {*map(labels.casefolded, chosen)} for id, chosen in given.items()},
        )
        usable = {id: chosen for id, chosen in given.items() if casefolded[id] <= known or not of_examples}
        problems = {
            "are not among this task's, and are left out": [id for id in given if id not in usable],
            "replace those of the examples": [
                id for id in usable if of_examples.get(id, casefolded[id]) != casefolded[id]
            ],
        }
        entries, dev = (
            [entry for entry in part if usable.keys().isdisjoint(keys(entry))] for part in (self.entries, self.dev)
        )
        entries += [Entry(id, [id], labels=chosen) for id, chosen in usable.items()]
        warnings = [f"Labels given one by one {what}: {listing(ids)}." for what, ids in problems.items() if ids]
        return replace(self, entries=entries, dev=dev), warnings
