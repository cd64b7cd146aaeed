"""A workspace's classifiers on disk.

`NAME/classifier.json` describes one and names its model's folder, so that replacing it is one rename.
`NAME/labels.jsonl` has the labels given one by one, and outlives every model.
"""

import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from medgraph.errors import InputError, some
from medgraph.files import write_json
from medgraph.store import Store

FORMAT = 1
Row = dict[str, Any]


class Shelf:
    def __init__(self, store: Store) -> None:
        self._store, self._folder = store, store.classifiers

    def names(self) -> list[str]:
        return sorted(path.parent.name for path in self._folder.glob("*/classifier.json"))

    def folder(self, name: str) -> Path:
        if not re.fullmatch(r"\w[\w.-]{0,63}", name) or name == "links":
            raise InputError(
                f"{name!r} cannot name a classifier. Use up to 64 letters, digits, '-', '_' and '.', and not 'links'."
            )
        return self._folder / name

    def describe(self, name: str) -> Row:
        path = self.folder(name) / "classifier.json"
        if not path.exists():
            others = f"It has: {some(self.names())}." if self.names() else "`medgraph train` makes one."
            raise InputError(f"There is no classifier {name!r} in {self._store.folder}. {others}")
        description: Row = json.loads(path.read_text(encoding="utf-8"))
        if description["format"] > FORMAT:
            raise InputError(
                f"The classifier {name!r} has format {description['format']}. Upgrade medgraph to read it."
            )
        return description

    def model_folder(self, description: Row) -> Path:
        return self.folder(description["name"]) / str(description["model"])

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Apart from the workspace's lock, so that saving a label never waits for a load."""
        self._store.create()
        self._folder.mkdir(exist_ok=True)
        with FileLock(self._folder / ".lock"):
            yield

    @contextmanager
    def replacing(self, description: Row) -> Iterator[Path]:
        """Yield a folder for a model, which becomes the classifier of that name if the block succeeds."""
        name = description["name"]
        description |= {"format": FORMAT, "model": f"model-{secrets.token_hex(4)}"}
        with self.locked():
            try:
                yield self.model_folder(description)
                write_json(self.folder(name) / "classifier.json", description)
            finally:
                current = self.describe(name)["model"] if name in self.names() else None
                for old in self.folder(name).glob("model-*"):
                    if old.name != current:
                        shutil.rmtree(old, ignore_errors=True)

    def add_label(self, name: str, id: str, labels: list[str] | None) -> None:
        with self.locked():
            self.folder(name).mkdir(exist_ok=True)
            with (self.folder(name) / "labels.jsonl").open("a", encoding="utf-8") as file:
                # The line break comes first, so that a line which a full disk cut short spoils no other.
                file.write("\n" + json.dumps({"id": id, "labels": labels}))
                file.flush()
                os.fsync(file.fileno())

    def labels(self, name: str) -> dict[str, list[str]]:
        """Each paper's latest."""
        path = self.folder(name) / "labels.jsonl"
        latest: Row = {}
        for line in path.read_text(encoding="utf-8").splitlines() if path.exists() else ():
            with suppress(ValueError):
                row = json.loads(line)
                latest.pop(row["id"], None)  # so that the order is that of labelling
                latest[row["id"]] = row["labels"]
        return {id: labels for id, labels in latest.items() if labels is not None}
