"""Tables in memory as files, for the readers."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson

from medgraph.common.data_frames import is_data_frame, plain_rows
from medgraph.errors import InputError
from medgraph.services.arguments import flatten

NAME = "dataframe.jsonl"  # always the same, so that a table with the same columns replaces its earlier rows


@contextmanager
def as_files(sources: Iterable[object]) -> Iterator[list[Path]]:
    """The path of each source, which for a DataFrame or a list of rows is a temporary one."""
    with tempfile.TemporaryDirectory(prefix="medgraph-") as scratch:
        paths = []
        for number, source in enumerate(flatten(sources)):
            if isinstance(source, str | os.PathLike):
                paths.append(Path(source).expanduser())
                continue
            if not (isinstance(source, list) or is_data_frame(source)):
                raise InputError(f"{source!r:.60} is no path, DataFrame or list of rows.")
            paths.append(path := Path(scratch, str(number), NAME))
            path.parent.mkdir()
            with path.open("wb") as file:
                file.writelines(orjson.dumps(row, str) + b"\n" for row in plain_rows(source))
        yield paths
