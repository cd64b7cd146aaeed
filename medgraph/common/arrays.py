"""Small array helpers that several stages share."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medgraph.common.files import atomic_write

Floats = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

_ROWS, _PRODUCTS = 1 << 14, 1 << 22  # of a table, and in all, that a search takes at once
_DTYPES = {"F32": "<f4", "F64": "<f8", "I64": "<i8", "I32": "<i4", "U64": "<u8", "BOOL": "?"}


def save(path: Path, arrays: dict[str, NDArray[Any]]) -> None:
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    with atomic_write(path) as partial:
        try:
            save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, partial)
        except SafetensorError as error:
            raise OSError(f"Could not write {path}: {error}") from error


def open_mapped(path: Path) -> dict[str, NDArray[Any]]:
    """Memory-map the arrays of a safetensors file."""
    content = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header = json.loads(content[8:start].tobytes())
    header.pop("__metadata__", None)
    return {
        name: np.asarray(content[start:][slice(*entry["data_offsets"])])
        .view(_DTYPES[entry["dtype"]])
        .reshape(entry["shape"])
        for name, entry in header.items()
    }


def temporary_memmap(shape: tuple[int, int], folder: Path | None) -> Floats:
    """A memory-mapped temporary array."""
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder) as file:
        if hasattr(os, "posix_fallocate"):  # or a full disk would end the process with a signal, and no message
            os.posix_fallocate(file.fileno(), 0, 4 * shape[0] * shape[1])
        return np.asarray(np.memmap(file, np.float32, "w+", shape=shape))


def normalize(vectors: NDArray[Any]) -> Floats:
    """L2-normalise the rows. Zero rows stay zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


def norms(vectors: Floats) -> Floats:
    """The L2 norm of each row, never 0, without a copy of the table."""
    return np.asarray(np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12))


def nearest(queries: Floats, table: Floats, k: int) -> tuple[Ints, Floats]:
    """Exact maximum inner product search: the rows and the products, each (queries, k), best first."""
    k, size = min(k, len(table)), max(_PRODUCTS // min(len(table), _ROWS), 1)
    found = [_nearest(queries[start : start + size], table, k) for start in range(0, max(len(queries), 1), size)]
    return np.concatenate([rows for rows, _ in found]), np.concatenate([products for _, products in found])


def _nearest(queries: Floats, table: Floats, k: int) -> tuple[Ints, Floats]:
    rows, products = [], []
    for start in range(0, len(table), _ROWS):
        block = queries @ table[start : start + _ROWS].T
        best = np.argpartition(block, -min(k, block.shape[1]), axis=1)[:, -k:]
        rows.append(best + start)
        products.append(np.take_along_axis(block, best, 1))
    candidates, values = np.hstack(rows), np.hstack(products)
    order = np.lexsort((candidates, -values))[:, :k]
    return np.take_along_axis(candidates, order, 1), np.take_along_axis(values, order, 1)


def top_k(scores: NDArray[Any], k: int) -> Ints:
    """Positions of the k highest finite scores, best first."""
    best = np.argpartition(-scores, k)[:k] if k < len(scores) else np.arange(len(scores))
    best = best[np.lexsort((best, -scores[best]))]
    return np.asarray(best[np.isfinite(scores[best])])
