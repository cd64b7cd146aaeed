"""`export`: the graph and its vectors as Parquet."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from medgraph import embedding
from medgraph.arrays import Floats
from medgraph.embed import offline
from medgraph.embed.run import Run
from medgraph.embed.settings import Settings
from medgraph.errors import InputError
from medgraph.files import write_json
from medgraph.graph.database import Database, Row
from medgraph.triples import RELATIONS

_PAGE = 1 << 15  # rows


def triples(database: Database, settings: Settings, folder: Path, texts: Path) -> Row:
    with _adding_to(folder) as partial:
        found = embedding.export_to(database, settings, partial).triples
        found.save(partial)
        offline.copy_text(partial, settings, texts)
        write_json(partial / "export.json", {"settings": asdict(settings)})
    return {"folder": str(folder), "nodes": found.nodes, "triples": found.size}


def vectors(run: Run, folder: Path) -> Row:
    nodes = run.triples.node_table()

    def page(start: int) -> pa.Table:
        graph, text = (table[start : start + _PAGE] for table in (run.graph_embedding, run.text_embedding))
        table = nodes.slice(start, _PAGE).append_column("graph_embedding", _column(graph, len(graph)))
        table = table.append_column("text_embedding", _column(text, len(graph)))
        return table.append_column("embedding_run", pa.repeat(run.id, len(graph)))

    with _adding_to(folder) as partial:
        with pq.ParquetWriter(partial / "vectors.parquet", page(0).schema) as writer:
            for start in range(0, len(nodes), _PAGE):
                writer.write_table(page(start))
        relations = {"relation": list(RELATIONS), "embedding": _column(run.relations, len(RELATIONS))}
        pq.write_table(pa.table(relations), partial / "relations.parquet")
    return {
        "folder": str(folder),
        "nodes": len(nodes),
        "run": run.id,
        "dimension": run.graph_embedding.shape[1],
    }


def _column(table: Floats, rows: int) -> pa.Array:
    """A list a row, and null in the rows past the table's end."""
    offsets = np.minimum(np.arange(rows + 1), len(table)).astype(np.int32) * table.shape[1]
    return pa.ListArray.from_arrays(offsets, table.ravel(), mask=pa.array(np.arange(rows) >= len(table)))


@contextmanager
def _adding_to(folder: Path) -> Iterator[Path]:
    """Files written to the yielded folder move to `folder` once all are whole. Other files there stay."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder to export to.")
    if (folder / "run.json").exists():
        raise InputError(f"{folder} holds a trained run, which an export would spoil. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as scratch:
        yield Path(scratch)
        for path in [path for path in Path(scratch).rglob("*") if path.is_file()]:
            target = folder / path.relative_to(scratch)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
