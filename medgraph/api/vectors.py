"""Making, scoring and exporting embeddings."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from medgraph.api.base import Base, PathLike, Row
from medgraph.errors import InputError, choose

if TYPE_CHECKING:
    from medgraph.embed.run import EmbedReport, Run


class Vectors(Base):
    def embed(
        self,
        retrain: bool = False,
        write: bool = True,
        wait: bool = False,
        preset: str | None = None,
        **settings: Any,
    ) -> "EmbedReport":
        """Bring the vectors up to date. `settings` are fields of `Settings`; the rest stay as in the last run.

        Only what changed is placed, unless `retrain` is set or the settings differ. Without `write`, a new
        run is saved and the graph is left alone. Without `wait`, another writer means BusyError.
        """
        from medgraph import embedding
        from medgraph.parallel import under_torchrun

        if under_torchrun():
            raise InputError("torchrun trains on an export: `export triples DIR`, then `embed --folder DIR` under it.")
        changes = _checked(preset, settings)
        database = self._database()
        with self._writing(wait):
            return embedding.embed(self._store, database, changes, retrain, write)

    def import_run(self, folder: PathLike) -> "EmbedReport":
        """Write back a run that `medgraph embed --folder` or `embed --no-write` made."""
        from medgraph import embedding

        database = self._database()
        with self._writing():
            return embedding.import_run(self._store, database, Path(folder).expanduser())

    def run(self) -> "Run":
        """The last complete run, with its graph and vectors as arrays."""
        return self._run()

    def evaluate_links(self, split: str = "test", preset: str | None = None, **settings: Any) -> list[Row]:
        """Train without 2% of the links, and rank those of the "dev" or "test" half. The graph is not changed."""
        from medgraph import embedding

        split, changes = choose("split", split, ("dev", "test")), _checked(preset, settings)
        database = self._database()
        with self._writing():
            return embedding.evaluate_links(self._store, database, changes, split)

    def export_triples(self, folder: PathLike, preset: str | None = None, **settings: Any) -> Row:
        """Nodes, triples and texts as Parquet, shaped by the settings as `embed` would shape them."""
        from medgraph import embedding, exporting

        changes, database = _checked(preset, settings), self._database()
        with self._writing():
            chosen = embedding.current_settings(self._store, database.marker()).changed(**changes)
            return exporting.triples(database, chosen, Path(folder).expanduser(), self._store.texts)

    def export_vectors(self, folder: PathLike) -> Row:
        """The last complete run's vectors as Parquet."""
        from medgraph import exporting

        return exporting.vectors(self.run(), Path(folder).expanduser())


def _checked(preset: str | None, settings: Row) -> Row:
    """Fail on a wrong setting before anything slow starts."""
    from medgraph.embed.settings import Settings

    for name in settings:
        choose("setting", name, asdict(Settings()))
    Settings().changed(preset, **settings)
    return {"preset": preset, **settings}
