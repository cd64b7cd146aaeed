"""A workspace's folder: its format, its lock and its parts."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from medgraph.common.files import write_json
from medgraph.errors import BusyError, InputError
from medgraph.progress import log

FORMAT = 2
_PARTS = {"neo4j", "runs", "texts", "scratch", "checkpoints", "downloads", "classifiers", "restoring"}


def check_format(description: bytes, where: Path) -> int:
    """Of the content of a workspace.json."""
    try:
        found = int(json.loads(description)["format"])
    except (ValueError, TypeError, KeyError):
        raise InputError(
            f"The workspace.json in {where} is damaged, or not medgraph's. If this is a medgraph workspace, "
            f'write {{"format": {FORMAT}}} into that file.'
        ) from None
    if found > FORMAT:
        raise InputError(
            f"The workspace {where} has format {found}, and this medgraph reads {FORMAT}. Upgrade medgraph."
        )
    return found


class WorkspaceFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.neo4j = path / "neo4j"
        self.runs = path / "runs"
        self.texts = path / "texts"
        self.checkpoints = path / "checkpoints"
        self.downloads = path / "downloads"
        self.classifiers = path / "classifiers"
        self.restoring = path / "restoring"  # a backup that is unpacked, and not yet all in place
        self._description = path / "workspace.json"
        self._lock = FileLock(path / "write.lock")
        if self.exists:
            check_format(self._description.read_bytes(), path)

    @property
    def exists(self) -> bool:
        return self._description.exists()

    @property
    def is_read_only(self) -> bool:
        return self.exists and not os.access(self.path, os.W_OK)

    def holds(self, path: Path) -> bool:
        """Whether a path is among the files and folders that medgraph clears or replaces as it sees fit."""
        parts = [self._description, *(self.path / name for name in _PARTS - {"downloads"})]
        return any(path.resolve().is_relative_to(part.resolve()) for part in parts)

    def check_not_restoring(self) -> None:
        if self.exists and self.restoring.exists():
            raise InputError(f"{self.path} is being restored. If that was interrupted, run `db restore` again.")

    def create(self) -> None:
        """Before any change. All that format 1 lacks is optional, so it only takes the new number."""
        if self.exists and check_format(self._description.read_bytes(), self.path) == FORMAT:
            return
        if self.path.is_file():
            raise InputError(f"The workspace {self.path} is a file. Choose a folder.")
        # medgraph clears these folders as it sees fit, so they must not be somebody else's.
        if (taken := sorted(name for name in _PARTS if (self.path / name).exists())) and not self.exists:
            raise InputError(f"{self.path} is no workspace, but has a {taken[0]!r}. Choose a new --workspace.")
        write_json(self._description, {"format": FORMAT})

    @contextmanager
    def writing(self, wait: bool = True) -> Iterator[None]:
        """One writer at a time. The lock goes with its process, so a kill leaves none behind."""
        self.create()
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            if not wait:
                raise BusyError(f"Another command is writing to {self.path}. Try later, or add --wait.") from None
            log.info("Waiting for another command that is writing to the workspace")
            self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()

    @contextmanager
    def scratch(self, name: str) -> Iterator[Path]:
        """An empty folder for the holder of the lock. What a killed command left in it is cleared."""
        folder = self.path / "scratch" / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
