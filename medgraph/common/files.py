"""The per-user cache, atomic writes, and checks for truncated files."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from medgraph.errors import DamagedError


def cache_folder(*parts: str) -> Path:
    """A folder of the per-user cache, which all workspaces share."""
    folder = Path(os.environ.get("MEDGRAPH_CACHE") or user_cache_path("medgraph"), *parts).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """An empty folder from which a rename reaches `target`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as scratch:
        yield Path(scratch)


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """Yield a path for a new file or folder, which becomes `target` if the block succeeds."""
    target = target.resolve()  # so that a symbolic link stays one
    with scratch_beside(target) as scratch:
        yield (path := scratch / target.name)
        if target.is_dir():
            shutil.rmtree(target)
        path.replace(target)


def write_json(target: Path, value: object) -> None:
    with atomic_write(target) as path, path.open("w", encoding="utf-8") as file:
        file.write(json.dumps(value, indent=2) + "\n")
        file.flush()
        os.fsync(file.fileno())


def read_json(path: Path, remedy: str) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError) as error:
        raise DamagedError(path, remedy) from error


def is_intact(path: Path) -> bool:
    """Whether a Parquet or safetensors file is not truncated. Quick, and needs neither library."""
    try:
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            if path.suffix == ".parquet":
                file.seek(max(size - 4, 0))
                return size > 12 and file.read() == b"PAR1"
            file.seek(0)
            start = 8 + int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(min(start - 8, size)))
            return size == start + max((entry.get("data_offsets", [0, 0])[1] for entry in header.values()), default=0)
    except (FileNotFoundError, ValueError):
        return False


def check_intact(paths: Iterable[Path], remedy: str) -> None:
    for path in paths:
        if not is_intact(path):
            raise DamagedError(path, remedy)


def files_under(folder: Path, skip: Callable[[Path], bool]) -> list[Path]:
    """Through symbolic links too, which `rglob` passes over."""
    found, seen, waiting = [], set(), [folder]
    while waiting:
        if (real := (folder := waiting.pop()).resolve()) not in seen:
            seen.add(real)
            paths = [path for path in sorted(folder.iterdir(), reverse=True) if not skip(path)]
            waiting += [path for path in paths if path.is_dir()]
            found += [path for path in paths if not path.is_dir()]
    return sorted(found)
