"""Trained models on disk, as JSON and safetensors. Loading runs no code from the file."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from scipy import sparse

from medgraph.common import arrays
from medgraph.results import Row

_KINDS: dict[str, type] = {}

Migration = Callable[[str, Row], tuple[str, Row]]  # from a class's name and fields as they were saved to today's


class Stored:
    """A dataclass that can be saved. Its name and fields are part of the workspace's format."""

    def __init_subclass__(cls) -> None:
        _KINDS[cls.__name__] = cls


def save(folder: Path, value: Stored) -> None:
    tables: dict[str, Any] = {}

    def describe(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            tables[str(len(tables))] = item
            return {"@": "array", "name": str(len(tables) - 1)}
        if sparse.issparse(item):
            return {"@": "sparse", "parts": [item.data, item.indices, item.indptr], "shape": item.shape}
        return {"@": type(item).__name__} | {field.name: getattr(item, field.name) for field in fields(item)}

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.json").write_bytes(orjson.dumps(value, describe, orjson.OPT_PASSTHROUGH_DATACLASS))
    arrays.save(folder / "model.safetensors", tables)


def load(folder: Path, migrate: Migration) -> Any:
    """The modules that define the saved kinds must be imported first."""
    tables = arrays.open_mapped(folder / "model.safetensors")

    def build(item: Any) -> Any:
        if isinstance(item, list) and item and isinstance(item[0], dict):
            return [build(part) for part in item]
        if not isinstance(item, dict):
            return item
        kind, parts = item.get("@"), {name: build(part) for name, part in item.items() if name != "@"}
        if kind == "array":
            return tables[parts["name"]]
        if kind == "sparse":
            return sparse.csr_array(tuple(np.array(part) for part in parts["parts"]), tuple(parts["shape"]))
        if kind is None:
            return parts
        kind, parts = migrate(kind, parts)
        return _KINDS[kind](**parts)

    return build(orjson.loads((folder / "model.json").read_bytes()))
