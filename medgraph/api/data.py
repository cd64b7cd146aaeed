"""Bringing data in."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from medgraph.api.base import Base, PathLike
from medgraph.errors import InputError, some
from medgraph.identifiers import parse_pmid
from medgraph.progress import log

if TYPE_CHECKING:
    from medgraph.ingest.nlm import Nlm
    from medgraph.loading import LoadReport

MAX_FETCHED = 200_000


class Data(Base):
    def load(self, *paths: PathLike, dry_run: bool = False, force: bool = False) -> "LoadReport":
        """Load files and folders. If some are bad, the rest are loaded and LoadError is raised, with the report.

        `force` reads files that are loaded already, and writes their papers over any changes made by hand.
        """
        from medgraph import loading
        from medgraph.ingest.source import expand

        files = expand(paths)
        if dry_run:
            report = loading.dry_run(files)
        else:
            with self._writing(), self._store.scratch("load") as scratch:
                report = loading.load(files, self._connection, scratch, force)
        if report.failed:
            raise loading.LoadError(report)
        return report

    def fetch_pubmed(self, query: str, follow_citations: bool = False, max_papers: int = MAX_FETCHED) -> "LoadReport":
        """Download and load all that a PubMed query finds."""
        from medgraph.ingest.nlm import Nlm

        if not query.strip():
            raise InputError("The query is empty.")
        nlm = Nlm()
        found = nlm.search(query, max_papers)
        for warning in found.warnings:
            log.warning("%s", warning)
        report = self._fetch_records(nlm, found.pmids, follow_citations)
        return replace(report, query_translation=found.translation, warnings=found.warnings)

    def fetch_pmids(self, pmids: PathLike | Iterable[str | int], follow_citations: bool = False) -> "LoadReport":
        """Download and load papers, given as PMIDs or as a file that has some. See the report's `not_found`."""
        from medgraph import fetching
        from medgraph.ingest.nlm import Nlm

        if isinstance(pmids, str | os.PathLike):
            pmids = fetching.pmids_in(Path(pmids).expanduser())
        parsed = {text: parse_pmid(str(text)) for text in pmids}
        if wrong := [text for text, pmid in parsed.items() if not pmid]:
            raise InputError(f"Not PMIDs: {some(wrong)}.")
        return self._fetch_records(Nlm(), [pmid for pmid in parsed.values() if pmid], follow_citations)

    def fetch_mesh(self, supplements: bool = True) -> "LoadReport":
        """Download and load the newest MeSH."""
        from medgraph.ingest.nlm import Nlm

        with self._store.writing():
            return self.load(*Nlm().mesh(self._store.downloads, supplements))

    def fetch_baseline(self, first: int | None = None, last: int | None = None) -> "LoadReport":
        """Download and load this year's baseline, or the files numbered `first` to `last`."""
        return self._fetch_release("baseline", first, last, alone=True)

    def fetch_updates(
        self, first: int | None = None, last: int | None = None, without_baseline: bool = False
    ) -> "LoadReport":
        """Download and load the daily update files that are not loaded yet."""
        return self._fetch_release("updatefiles", first, last, without_baseline)

    def _fetch_records(self, nlm: "Nlm", pmids: list[str], follow: bool) -> "LoadReport":
        from medgraph import fetching

        def absent(ids: list[str]) -> list[str]:
            return self._database().run("absent_papers", ids=ids)[0]["ids"] if self._connection.has_store else ids

        with self._store.writing():
            files, missing = fetching.records(nlm, pmids, self._store.downloads, absent if follow else None)
            report = self.load(*files)
            for file in files:
                file.unlink()
        report.not_found = missing
        return report

    def _fetch_release(self, kind: str, first: int | None, last: int | None, alone: bool) -> "LoadReport":
        from medgraph import fetching
        from medgraph.graph.history import History
        from medgraph.ingest.merge import release_of
        from medgraph.ingest.nlm import Nlm

        nlm = Nlm()
        with self._store.writing():
            database, names = self._database_if_any(), nlm.release(kind)
            loaded = History.of(database).names
            if database and kind == "baseline":  # so that a load can tell when all of it is there
                database.mark(baseline_files=release_of(names[-1]))
            return self.load(*fetching.release(nlm, kind, names, self._store.downloads, loaded, first, last, alone))
