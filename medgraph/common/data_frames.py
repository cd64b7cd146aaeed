"""Tables and values from pandas and numpy as plain Python ones, without importing either."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from medgraph.results import AnyRow, Row


def is_data_frame(value: object) -> bool:
    """Of pandas, or of a library that converts to it, as polars and pyarrow do."""
    return hasattr(value, "columns") and not isinstance(value, list)


def plain_rows(table: Iterable[AnyRow]) -> Iterator[Row]:
    """Of a DataFrame or of dictionaries. A named index counts as a column."""
    rows: Any = table
    if is_data_frame(rows):
        rows = rows.to_pandas() if hasattr(type(rows), "to_pandas") else rows
        levels = [name for name in rows.index.names if name is not None and name not in rows.columns]
        rows = (rows.reset_index(levels) if levels else rows).to_dict("records")
    return ({str(name): plain_value(cell) for name, cell in row.items()} for row in rows)


def plain_value(cell: Any) -> Any:
    """None for NaN, NA and NaT; a list for an array."""
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(cell, float):
        return None if math.isnan(cell) else cell
    return None if type(cell).__name__ in ("NAType", "NaTType") else cell
