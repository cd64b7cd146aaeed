"""No output takes the place of an input."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from medgraph.downloads import SCORE
from medgraph.errors import InputError
from medgraph.ingest import examples
from medgraph.store import Store


def check(target: Path, store: Store, inputs: Iterable[str | Path]) -> None:
    """`inputs` are the files that this command reads, and those that were loaded or trained on."""
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is a folder or a device. Give --csv the name of a file.")
    if store.holds(target):
        raise InputError(f"{target} is among medgraph's own files. Save the CSV elsewhere.")
    if target.exists() and (any(Path(it).exists() and target.samefile(it) for it in inputs) or _has_labels(target)):
        raise InputError(f"{target} holds papers or labels that you gave, and would be lost. Give --csv another name.")


def _has_labels(path: Path) -> bool:
    with suppress(InputError):
        headers = examples.headers(path)
        return "labels" in headers.values() and not any(name.startswith(SCORE) for name in headers)
    return False
