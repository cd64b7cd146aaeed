"""Find Neo4j's processes. A server is known by the store that it has locked, since a folder's path may change hands."""

import struct
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from medgraph.errors import DatabaseError

_HOME = "--home-dir="


def holder(data: Path) -> psutil.Process | None:
    """The process that has locked the store in a data folder."""
    if sys.platform == "win32":
        return None
    import fcntl

    # C's `struct flock`: Linux has the lock's type first and the process last, and BSD has them after the range.
    form, kind, pid = ("hhqqi4x", 0, 4) if sys.platform == "linux" else ("qqihh", 3, 2)
    question = struct.pack(form, *(fcntl.F_WRLCK if field == kind else 0 for field in range(5)))
    with suppress(FileNotFoundError, NotADirectoryError, psutil.NoSuchProcess):
        with (data / "databases/store_lock").open("rb") as lock:
            answer = struct.unpack(form, fcntl.fcntl(lock, fcntl.F_GETLK, question))
        if answer[kind] == fcntl.F_UNLCK:
            return None
        if answer[pid] <= 0:
            raise DatabaseError(f"A Neo4j on another machine or in another container is using {data}. Stop it there.")
        return psutil.Process(answer[pid])
    return None


def home_of(process: psutil.Process) -> Path | None:
    """The folder that a server was started in."""
    with suppress(psutil.Error):
        return next((Path(word.removeprefix(_HOME)) for word in process.cmdline() if word.startswith(_HOME)), None)
    return None


def started_in(home: Path) -> list[psutil.Process]:
    return [
        process
        for process in psutil.process_iter(["name"])
        if process.info["name"] == "java" and home_of(process) == home
    ]


def is_alive(process: psutil.Process) -> bool:
    # Under an init that reaps nothing, a process stays a zombie for ever.
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    return False


def end(process: psutil.Process, signal: Callable[[], None]) -> None:
    with suppress(psutil.NoSuchProcess):
        signal()
    while is_alive(process):
        time.sleep(0.02)
