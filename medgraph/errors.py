"""The errors that medgraph raises on purpose. Each message says what happened and what to do."""

from collections.abc import Collection, Iterable
from typing import Any


class MedgraphError(Exception):
    """Base class of every expected failure."""


class InputError(MedgraphError):
    """A file, identifier or option that cannot be used."""


class DamagedError(InputError):
    """One of medgraph's own files cannot be read."""

    def __init__(self, path: object, remedy: str) -> None:
        super().__init__(f"{path} is missing, truncated or damaged. {remedy}")


class PartialError(InputError):
    """Some of the input could not be used. `report` has the result for the rest."""

    def __init__(self, message: str, report: Any) -> None:
        super().__init__(message)
        self.report = report


class LoadError(PartialError):
    """Some files could not be read. The others were loaded, as `report` says."""


class DatabaseError(MedgraphError):
    """Neo4j cannot be reached, or refused the work."""


class DownloadError(MedgraphError):
    """A service did not deliver what was asked for."""


class BusyError(MedgraphError):
    """Another command is writing to the workspace."""


def choose(kind: str, name: str, choices: Collection[str]) -> str:
    """Return the one of `choices` that `name` spells, in any letter case."""
    for choice in choices:
        if choice.lower() == name.lower():
            return choice
    raise InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(choices)}.")


def listing(values: Iterable[object], most: int = 10) -> str:
    """List values in a message, cut short when there are many."""
    texts = [str(value) for value in values]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def words_of(given: str | Iterable[str]) -> list[str]:
    """The names in an option that takes several: a list, or text with commas or spaces between them."""
    return (given if isinstance(given, str) else " ".join(given)).replace(",", " ").split()
