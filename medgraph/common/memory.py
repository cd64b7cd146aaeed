"""How much memory medgraph may use: the machine's, or less under a container's limit or MEDGRAPH_MEMORY_GB."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from medgraph.errors import InputError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def total() -> int:
    limits = [int(psutil.virtual_memory().total)]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(Path(path).read_text()))
    if given := os.environ.get("MEDGRAPH_MEMORY_GB"):
        try:
            limits.append(int(float(given) * 2**30))
        except (ValueError, OverflowError):
            raise InputError(f"MEDGRAPH_MEMORY_GB must be a number, not {given!r}.") from None
    return min(limits)


def available() -> int:
    process = psutil.Process().memory_info()
    return max(
        min(int(psutil.virtual_memory().available), total() - int(process.rss - getattr(process, "shared", 0))), 0
    )
