"""The files that have been loaded, and whether the graph still holds what they gave."""

from pathlib import Path

from medgraph.graph.database import Database, Row
from medgraph.ingest.keys import Origins
from medgraph.ingest.records import READER
from medgraph.ingest.source import Source, table_at


class History:
    def __init__(self, files: list[Row]) -> None:
        self.files = [file | {"name": file["key"].rpartition(":")[0]} for file in files]
        self._by_path = {file["path"]: file for file in self.files}
        self._whole = {file["key"] for file in self.files if _is_whole(file)}

    @classmethod
    def of(cls, database: Database | None) -> "History":
        return cls(database.run("loaded_files")[0]["files"] if database else [])

    @property
    def names(self) -> dict[str, bool]:
        """Whether today's readers have read each to the end."""
        current = {file["name"] for file in self.files if file.get("reader") == READER and "whole" in file}
        return {file["name"]: file["name"] in current for file in self.files}

    def holds(self, source: Source) -> bool:
        own = self._by_path.get(source.path)
        return own["key"] == source.key and _is_whole(own) if own else source.key in self._whole

    def origins(self, source: Source, columns: list[str]) -> Origins:
        """A table with the name and columns of one that is gone has been moved, or uploaded again."""
        others = [it for it in self.files if it["name"] == source.name and table_at(it["path"]) != source.table]
        gone = [it for it in others if not Path(it["path"]).exists() and it.get("columns", columns) == columns]
        by_name = {source.name} if len(gone) == len(others) else set()  # all that the first reader kept of a table
        own = {source.table} | (by_name if source.path in self._by_path else set())
        return Origins(own, own | by_name | {table_at(it["path"]) for it in gone})


def notice_deletions(database: Database) -> None:
    """If nodes or links were deleted in Cypher since the last load, no file counts as loaded."""
    if (sizes := database.marker().get("sizes")) and sizes != (now := database.run("sizes")[0]["sizes"]):
        database.run("forget_files", tables_only=False)
        database.mark(sizes=now)


def record(database: Database, files: dict[Source, Row]) -> None:
    rows = [{"path": source.path, "key": source.key, "reader": READER} | facts for source, facts in files.items()]
    database.run("record_files", files=rows)


def _is_whole(file: Row) -> bool:
    return file.get("reader") == READER and bool(file.get("whole"))
