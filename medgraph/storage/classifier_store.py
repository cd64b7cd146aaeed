"""A workspace's classifiers on disk.

`NAME/classifier.json` describes one and names its model's folder, so that replacing it is one rename.
`NAME/labels.jsonl` has the labels given one by one, and outlives every model.
"""

import json
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import cast

from filelock import FileLock

from medgraph.common.files import read_json, write_json
from medgraph.errors import DamagedError, InputError, listing
from medgraph.progress import log
from medgraph.results import ClassifierReport
from medgraph.storage import migrations
from medgraph.storage.folder import WorkspaceFolder

FORMAT = 3


def again_from_file(name: str) -> str:
    return f"Train it again from its examples with `medgraph train {name} FILE`, or restore the file from a backup."


class ClassifierStore:
    def __init__(self, workspace: WorkspaceFolder) -> None:
        self._workspace, self._folder = workspace, workspace.classifiers
        self._lock = FileLock(self._folder / ".lock")

    def names(self) -> list[str]:
        return sorted(path.parent.name for path in self._folder.glob("*/classifier.json"))

    def folder(self, name: str) -> Path:
        if not re.fullmatch(r"\w[\w.-]{0,63}", name) or name == "links":
            raise InputError(
                f"{name!r} cannot name a classifier. Use up to 64 letters, digits, '-', '_' and '.', and not 'links'."
            )
        return self._folder / name

    def describe(self, name: str) -> ClassifierReport:
        path = self.folder(name) / "classifier.json"
        if not path.exists():
            raise self.absent(name)
        description = read_json(path, again_from_file(name))
        if description["format"] > FORMAT:
            raise InputError(
                f"The classifier {name!r} has format {description['format']}. Upgrade medgraph to read it."
            )
        return cast(ClassifierReport, migrations.classifier_report(description))

    def absent(self, name: str) -> InputError:
        others = f"It has: {listing(self.names())}." if self.names() else "`medgraph train` makes one."
        return InputError(f"There is no classifier {name!r} in {self._workspace.path}. {others}")

    def descriptions(self) -> list[ClassifierReport]:
        """A damaged one is named, and does not hide the others."""
        found = []
        for name in self.names():
            try:
                found.append(self.describe(name))
            except DamagedError as error:
                log.warning("%s", error)
        return found

    def model_folder(self, description: ClassifierReport) -> Path:
        return self.folder(description["name"]) / str(description["model"])

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Apart from the workspace's lock, so that saving a label never waits for a load."""
        self._workspace.create()
        self._folder.mkdir(exist_ok=True)
        with self._lock:
            yield

    def reading(self) -> AbstractContextManager[object]:
        """So that a training which ends just now does not remove a model's files. It changes nothing."""
        return nullcontext() if self._workspace.is_read_only else self._lock

    @contextmanager
    def replacing(self, description: ClassifierReport) -> Iterator[Path]:
        """Yield a folder for a model, which becomes the classifier of that name if the block succeeds."""
        name = description["name"]
        description |= {"format": FORMAT, "model": f"model-{secrets.token_hex(4)}"}
        with self.locked():
            try:
                yield self.model_folder(description)
                write_json(self.folder(name) / "classifier.json", description)
            except BaseException:
                shutil.rmtree(self.model_folder(description), ignore_errors=True)
                raise
            for old in set(self.folder(name).glob("model-*")) - {self.model_folder(description)}:
                shutil.rmtree(old, ignore_errors=True)

    def labelled_names(self) -> list[str]:
        """Those that have been given labels one by one, trained or not."""
        return sorted(path.parent.name for path in self._folder.glob("*/labels.jsonl"))

    def remove(self, name: str) -> None:
        with self.locked():
            (self.folder(name) / "classifier.json").unlink(missing_ok=True)  # first, so that a kill leaves no half
            shutil.rmtree(self.folder(name))

    def add_label(self, name: str, ids: list[str], labels: list[str] | None) -> None:
        with self.locked():
            self.folder(name).mkdir(exist_ok=True)
            with (self.folder(name) / "labels.jsonl").open("a", encoding="utf-8") as file:
                # The line break comes first, so that a line which a full disk cut short spoils no other.
                file.writelines("\n" + json.dumps({"id": id, "labels": labels}) for id in ids)
                file.flush()
                os.fsync(file.fileno())

    def labels(self, name: str, current_ids: Callable[[list[str]], dict[str, str]]) -> dict[str, list[str]]:
        """Each paper's latest, by the id that it has now."""
        path, rows = self.folder(name) / "labels.jsonl", []
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(ValueError):
                rows.append(json.loads(line))
        current = current_ids([row["id"] for row in rows])
        latest: dict[str, list[str] | None] = {}
        for row in rows:
            id = current.get(row["id"], row["id"])
            latest.pop(id, None)  # so that the order is that of labelling
            latest[id] = row["labels"]
        return {id: labels for id, labels in latest.items() if labels is not None}
