"""The files that have been loaded, and whether the graph still holds what they gave."""

from pathlib import Path

from medgraph.graph.database import Database
from medgraph.ingest.source import Source, table_at
from medgraph.ingest.stamps import READER, release_of
from medgraph.ingest.table_ids import Origins
from medgraph.results import Row


class History:
    def __init__(self, files: list[Row]) -> None:
        self.files = [file | {"name": file["key"].rpartition(":")[0]} for file in files]
        self._by_path = {file["path"]: file for file in self.files}
        self._complete = {file["key"] for file in self.files if _is_complete(file)}

    @classmethod
    def of(cls, database: Database | None) -> "History":
        return cls(database.value("loaded_files") if database else [])

    @property
    def names(self) -> dict[str, bool]:
        """Whether today's readers have read each to the end."""
        current = {file["name"] for file in self.files if file.get("reader") == READER and "whole" in file}
        return {file["name"]: file["name"] in current for file in self.files}

    def holds(self, source: Source) -> bool:
        file = self._by_path.get(source.path)
        return file["key"] == source.key and _is_complete(file) if file else source.key in self._complete

    def origins(self, source: Source, columns: list[str]) -> Origins:
        """A table with the name and columns of one that is gone has been moved, or uploaded again."""
        others, gone = self._namesakes(source), self._moved(source, columns)
        by_name = {source.name} if len(gone) == len(others) else set()  # all that the first reader kept of a table
        in_place = {source.table} | (by_name if source.path in self._by_path else set())
        return Origins(in_place, in_place | by_name | {table_at(file["path"]) for file in gone})

    def moved_paths(self, source: Source, columns: list[str]) -> list[str]:
        """Of the files that this table takes the place of."""
        return [file["path"] for file in self._moved(source, columns)]

    def _namesakes(self, source: Source) -> list[Row]:
        return [file for file in self.files if file["name"] == source.name and table_at(file["path"]) != source.table]

    def _moved(self, source: Source, columns: list[str]) -> list[Row]:
        alike = (file for file in self._namesakes(source) if file.get("columns", columns) == columns)
        return [file for file in alike if not Path(file["path"]).exists()]


def note_baseline(database: Database, last_file: str) -> None:
    """So that a load can tell when all of the baseline is there."""
    database.mark(baseline_files=release_of(last_file))


def notice_deletions(database: Database) -> None:
    """If nodes or links were deleted in Cypher since the last load, no file counts as loaded."""
    if (sizes := database.marker().get("sizes")) and sizes != (now := database.value("graph_sizes")):
        database.run("forget_files", tables_only=False)
        database.mark(sizes=now)


def record(database: Database, files: dict[Source, Row]) -> None:
    rows = [{"path": source.path, "key": source.key, "reader": READER} | facts for source, facts in files.items()]
    database.run("record_files", files=rows)


def _is_complete(file: Row) -> bool:
    return file.get("reader") == READER and bool(file.get("whole"))
