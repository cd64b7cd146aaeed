"""The folders of a workspace's embedding runs. Each belongs to the database that it was written to."""

import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from medgraph.common.files import atomic_write, read_json
from medgraph.embed import run_files
from medgraph.embed.settings import Settings
from medgraph.errors import DamagedError
from medgraph.results import AnyRow, Row

if TYPE_CHECKING:
    from medgraph.embed.run import Run

SUPERSEDED = "superseded"  # a file in the folder of a run that no new reader is sent to
_SAVED = "saved-"  # before the folder of a run that was not written back; these are never cleared
_OWNER = "database"


class RunStore:
    """A `marker` is the graph's, which names its last complete run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def current(self, marker: AnyRow) -> Path | None:
        """The last complete run, if this workspace has it."""
        name = marker.get("embedding_folder")
        return self.folder / name if name and (self.folder / name).exists() else None

    def settings(self, marker: AnyRow) -> Settings:
        """Of the last complete run; if its files are damaged or gone, what the graph knows."""
        if description := self._description(marker):
            return Settings(**description["settings"])
        return Settings(**{name: marker[name] for name in ("model", "encoder", "pooling") if name in marker})

    def unknown_relations(self, marker: AnyRow) -> list[str]:
        description = self._description(marker)
        return run_files.unknown_relations(description) if description else []

    def with_id(self, run: str) -> Path | None:
        """For when the graph cannot be asked."""
        return next((folder for folder in self.folder.glob(f"{run}.*") if not (folder / SUPERSEDED).exists()), None)

    def newest_of_entities(self) -> Path | None:
        for path in sorted(self.folder.glob(f"{_SAVED}*/run.json"), reverse=True):
            if read_json(path, f"Delete {path.parent}.")["settings"]["graph"] == "entities":
                return path.parent
        return None

    def add(self, run: "Run", owner: str | None) -> Path:
        """Without an owner, it is not to be written back."""
        name = f"{run.id}.{secrets.token_hex(3)}" if owner else f"{_SAVED}{run.id}"
        with atomic_write(self.folder / name) as partial:
            run.save(partial)
            if owner:
                (partial / _OWNER).write_text(owner, encoding="utf-8")
        return self.folder / name

    def clear(self, current: Path, previous: str | None, owner: str) -> None:
        """Remove a database's older runs. The `previous` stays, for readers that are using it just now."""
        for folder in set(self.folder.iterdir()) - {current}:
            if known := _owner_of(folder):
                owned = known == owner
            else:  # of format 1, or left by a kill
                owned = folder.name == previous or folder.name.startswith(".partial-") or (folder / SUPERSEDED).exists()
            if owned and folder.name == previous:
                (folder / SUPERSEDED).touch()
            elif owned:
                shutil.rmtree(folder, ignore_errors=True)

    def _description(self, marker: AnyRow) -> Row | None:
        with suppress(DamagedError):
            return read_json(self.folder / marker.get("embedding_folder", "") / "run.json", run_files.RETRAIN)
        return None


def owner(database_id: str, server: str | None) -> str:
    """A copy of a graph on another server has the same id. `server` is None for the workspace's own."""
    return f"{database_id} at {server}" if server else database_id


def is_of_other_server(folder: Path) -> bool:
    return " at " in (_owner_of(folder) or "")


def _owner_of(folder: Path) -> str | None:
    return (folder / _OWNER).read_text(encoding="utf-8") if (folder / _OWNER).exists() else None
