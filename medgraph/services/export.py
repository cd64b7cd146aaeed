"""`export`: the graph and its vectors as Parquet."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from medgraph.common.arrays import Floats
from medgraph.common.files import write_json
from medgraph.common.triples import save_texts
from medgraph.embed import offline
from medgraph.embed.settings import Changes, Settings
from medgraph.errors import InputError
from medgraph.graph.database import Database
from medgraph.graph.export import Export, export
from medgraph.graph.upgrade import upgrade
from medgraph.results import TriplesExport, VectorsExport
from medgraph.services.context import Context

_PAGE = 1 << 15  # rows


def triples(context: Context, changes: Changes, folder: Path) -> TriplesExport:
    database = context.database()
    with context.writing(), _adding_to(folder) as partial:
        settings = changes.applied_to(context.runs.settings(database.marker()))
        found = training_graph(database, settings, partial).triples
        found.save(partial)
        offline.copy_text_vectors(partial, settings, context.folder.texts)
        write_json(partial / "export.json", {"settings": asdict(settings)})
    return {"folder": str(folder), "nodes": found.nodes, "triples": found.size}


def training_graph(database: Database, settings: Settings, folder: Path) -> Export:
    """The graph as `settings` shape it, with its texts saved in `folder`."""
    upgrade(database)
    literature = settings.graph == "literature"
    found = export(
        database, literature, settings.major_topics_only, settings.min_author_papers, settings.skip_relations
    )
    if not found.triples.text_nodes:
        what = "papers" if literature else "MeSH terms"
        raise InputError(f"The graph has no {what}. Add some with `medgraph load` or `medgraph fetch`.")
    save_texts(folder, found.texts(database))
    return found


def vectors(context: Context, folder: Path) -> VectorsExport:
    run = context.run()
    nodes, relations = run.triples.node_table(), run.relation_vectors

    def page(start: int) -> pa.Table:
        graph, text = (table[start : start + _PAGE] for table in (run.graph_embedding, run.text_embedding))
        table = nodes.slice(start, _PAGE).append_column("graph_embedding", _column(graph, len(graph)))
        table = table.append_column("text_embedding", _column(text, len(graph)))
        return table.append_column("embedding_run", pa.repeat(run.id, len(graph)))

    with _adding_to(folder) as partial:
        with pq.ParquetWriter(partial / "vectors.parquet", page(0).schema) as writer:
            for start in range(0, len(nodes), _PAGE):
                writer.write_table(page(start))
        embeddings = _column(
            np.array([*relations.values()], np.float32).reshape(-1, run.relations.shape[1]), len(relations)
        )
        pq.write_table(pa.table({"relation": list(relations), "embedding": embeddings}), partial / "relations.parquet")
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
