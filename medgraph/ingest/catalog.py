"""SQL over the staged Parquet files, in bounded memory: one row a paper and one a term."""

from collections.abc import Iterator, Mapping
from glob import escape
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from more_itertools import chunked

from medgraph.errors import MedgraphError
from medgraph.ingest.merge import merge_copies
from medgraph.ingest.records import SCHEMAS, to_table
from medgraph.ingest.staging import Staged
from medgraph.ingest.stamps import release_of
from medgraph.results import Row

_BATCH = 2000


def literal(text: object) -> str:
    """Text as an SQL string, for the statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def parquet(files: list[Path]) -> str:
    return f"read_parquet([{', '.join(literal(escape(str(file))) for file in files)}], hive_partitioning=false)"


def connect(folder: Path) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(
        config={
            "memory_limit": "500MB",
            "threads": 2,
            "temp_directory": str(folder / "spill"),
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,
        }
    )
    return db.execute("SET enable_progress_bar = false")


class Catalog:
    """Has a view `all_NAME` for each table of SCHEMAS; `merge` adds `papers` and `terms`."""

    def __init__(self, staged: Staged, aliases: Mapping[str, str] | None = None) -> None:
        """A paper with an id among `aliases` is taken for the paper that the id stands for."""
        self.folder = staged.folder
        self.db = connect(staged.folder)
        for name, schema in SCHEMAS.items():
            if not (files := staged.files(name)):
                files = [staged.folder / f"no-{name}.parquet"]
                pq.ParquetWriter(files[0], schema).close()
            sql = f"FROM {parquet(files)}"
            if aliases and name == "papers":
                path = staged.folder / "aliases.parquet"
                pq.write_table(pa.table({"alias": list(aliases), "same_as": list(aliases.values())}), path)
                sql = f"""SELECT p.* REPLACE (coalesce(same_as, id) AS id,
                    coalesce(pmid, try_cast(same_as AS BIGINT)) AS pmid,
                    list_filter("references", lambda cited: cited <> coalesce(same_as, id)) AS "references")
                    {sql} p LEFT JOIN {parquet([path])} ON alias = id"""
            self._view(f"all_{name}", sql)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.db.close()
        if isinstance(error, duckdb.IOException | duckdb.OutOfMemoryException):
            cause = str(error).partition("\n")[0]
            raise MedgraphError(f"Could not merge the records in {self.folder}. Is the disk full? {cause}") from error

    def value(self, sql: str) -> Any:
        return self.db.execute(sql).fetchall()[0][0]

    def batches(self, sql: str, size: int = _BATCH) -> Iterator[list[Row]]:
        with self.db.cursor() as cursor:
            names = [column[0] for column in cursor.execute(sql).description]
            while rows := cursor.fetchmany(size):
                yield [dict(zip(names, row, strict=True)) for row in rows]

    def counts(self) -> dict[str, int]:
        copies = "SELECT id FROM all_papers WHERE format <> 'deletion'"
        return {
            "papers": self.value(f"SELECT count(DISTINCT id) FROM ({copies} UNION ALL FROM all_mentions)"),
            "deletions": self.value("SELECT count(DISTINCT id) FROM all_papers WHERE format = 'deletion'"),
            "terms": self.value("SELECT count(DISTINCT ui) FROM all_terms"),
            "repeats": self.value(f"SELECT count(*) - count(DISTINCT id) FROM ({copies})"),
        }

    def merge(self, edition: int | None) -> None:
        """Merge the copies of each paper. Most have one, and are never touched in Python.

        MeSH records of no known year count as of `edition`, the newest in the graph.
        """
        self.db.execute("CREATE TABLE contested AS SELECT id FROM all_papers GROUP BY id HAVING count(*) > 1")
        path = self.folder / "merged.parquet"
        batches = self.batches("FROM all_papers SEMI JOIN contested USING (id) ORDER BY id")
        with pq.ParquetWriter(path, SCHEMAS["papers"]) as writer:
            copies = groupby((row for batch in batches for row in batch), itemgetter("id"))
            for merged in chunked((merge_copies(list(rows)) for _, rows in copies), _BATCH):
                writer.write_table(to_table("papers", merged))
        self._view("papers", f"FROM all_papers ANTI JOIN contested USING (id) UNION ALL FROM {parquet([path])}")
        self.db.execute("CREATE TABLE repeated AS SELECT ui FROM all_terms GROUP BY ui HAVING count(*) > 1")
        self._view("dated", f"SELECT * REPLACE (coalesce(edition, {edition or 'NULL'}) AS edition) FROM all_terms")
        self._view(
            "terms",
            """SELECT *, coalesce(edition, 0) AS first_edition FROM dated ANTI JOIN repeated USING (ui) UNION ALL (
                SELECT *, min(coalesce(edition, 0)) OVER (PARTITION BY ui) FROM dated SEMI JOIN repeated USING (ui)
                QUALIFY row_number() OVER (PARTITION BY ui ORDER BY edition DESC, modified DESC, name) = 1)""",
        )

    def releases(self) -> dict[str, Row]:
        """By file name: how many `papers`, how far their PMIDs `reach` without outliers, and whether it `deletes`."""
        rows = self.batches(
            """SELECT source_file, count(*) AS papers, quantile_disc(pmid, 0.99) AS reach,
            bool_or(format = 'deletion') AS deletes FROM all_papers WHERE format IN ('xml', 'deletion') GROUP BY ALL"""
        )
        found = {row.pop("source_file"): row for batch in rows for row in batch}
        return {name: row for name, row in found.items() if release_of(name)}

    def withdrawn(self) -> int:
        """After `merge`: how many papers come with their own deletion."""
        copied = "SELECT id FROM all_papers WHERE format <> 'deletion'"
        return int(self.value(f"SELECT count(*) FROM papers WHERE format = 'deletion' AND id IN ({copied})"))

    def _view(self, name: str, sql: str) -> None:
        self.db.execute(f"CREATE VIEW {name} AS {sql}")
