"""The folders of a workspace's embedding runs. Each belongs to the database that it was written to."""

import shutil
from pathlib import Path
from typing import Any

from medgraph.files import check_whole, read_json

SAVED = "saved-"  # before the folder of a run that was not written back; these are never cleared
SUPERSEDED = "superseded"  # a file in the folder of a run that no new reader is sent to
RETRAIN = "`medgraph embed --retrain` makes a new run; or restore the file from a backup."
_OWNER = "database"


def check(folder: Path) -> dict[str, Any]:
    """The content of run.json, if all of the run's files are whole."""
    description = read_json(folder / "run.json", RETRAIN)
    check_whole((folder / name for name in ("nodes.parquet", "triples.parquet", "vectors.safetensors")), RETRAIN)
    return description


def current_folders(runs: Path, run: str) -> list[Path]:
    return [folder for folder in runs.glob(f"{run}.*") if not (folder / SUPERSEDED).exists()]


def owner(database_id: str, server: str | None) -> str:
    """A copy of a graph on another server has the same id. `server` is None for the workspace's own."""
    return f"{database_id} at {server}" if server else database_id


def assign(folder: Path, database: str) -> None:
    (folder / _OWNER).write_text(database, encoding="utf-8")


def is_of_other_server(folder: Path) -> bool:
    return " at " in (_owner_of(folder) or "")


def _owner_of(folder: Path) -> str | None:
    return (folder / _OWNER).read_text(encoding="utf-8") if (folder / _OWNER).exists() else None


def clear(current: Path, previous: str | None, database: str) -> None:
    """Remove a database's older runs. The `previous` stays, for readers that are using it just now."""
    for folder in set(current.parent.iterdir()) - {current}:
        if known := _owner_of(folder):
            is_own = known == database
        else:  # of format 1, or left by a kill
            is_own = folder.name == previous or folder.name.startswith(".partial-") or (folder / SUPERSEDED).exists()
        if is_own and folder.name == previous:
            (folder / SUPERSEDED).touch()
        elif is_own:
            shutil.rmtree(folder, ignore_errors=True)
