"""The kinds of argument that the API takes, and their checks."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from medgraph.common.data_frames import is_data_frame, plain_value
from medgraph.errors import InputError
from medgraph.results import AnyRow

MAX_RESULTS = 10_000


class DataFrame(Protocol):
    """pandas' class, which is not imported."""

    @property
    def columns(self) -> Any: ...


PathLike = str | os.PathLike[str]
Names = str | Sequence[str]
Id = str | int
Ids = Id | Iterable[Id]
Table = PathLike | DataFrame | Iterable[AnyRow]  # a document table: a file, or rows in memory


def flatten(arguments: Iterable[object]) -> Iterator[Any]:
    """Each argument, or each item of one that is a list, a set, an array or a Series. A table stays in one piece."""
    for argument in arguments:
        if isinstance(argument, str | os.PathLike | Mapping) or is_data_frame(argument):
            yield argument
        elif not isinstance(argument, Iterable):
            if (value := plain_value(argument)) is None:
                raise InputError("An id is empty. Leave out None and NaN, as with pandas' `dropna`.")
            yield int(value) if isinstance(value, float) and value.is_integer() else value
        elif (items := list(argument)) and all(isinstance(item, Mapping) for item in items):
            yield items
        else:
            yield from flatten(items)


def ids(arguments: Iterable[object]) -> list[Id]:
    found = list(flatten(arguments))
    if not all(isinstance(id, str | int | float) for id in found):
        raise InputError("Give ids one by one or in a list. Of a table or of rows, give the column that has them.")
    return found


def check_count(k: int) -> None:
    if not 1 <= k <= MAX_RESULTS:
        raise InputError(f"k must be from 1 to {MAX_RESULTS:,}, not {k}.")


def check_page(k: int, skip: int) -> None:
    check_count(k)
    if skip < 0:
        raise InputError(f"skip must be 0 or more, not {skip}.")
