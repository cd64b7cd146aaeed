"""`load`: parse files into Parquet, then bring them into the graph."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from medgraph.errors import InputError, LoadError
from medgraph.ingest import table_ids
from medgraph.ingest.catalog import Catalog
from medgraph.ingest.source import Source, expand
from medgraph.ingest.staging import Staged, stage
from medgraph.results import LoadReport
from medgraph.services.context import Context
from medgraph.services.table_files import as_files

_REASONS = {
    "repeats": "another copy of the paper is in this load",
    "outranked": "the graph has a newer or richer copy",
    "withdrawn": "NLM has deleted the paper",
    "outdated": "the graph has the MeSH record of a later year",
}


def load(context: Context, inputs: Iterable[object], dry_run: bool = False, force: bool = False) -> LoadReport:
    report = LoadReport()
    with as_files(inputs) as paths:
        files = expand(paths)
        if dry_run:
            _dry_run(_sources(files, report), report)
        else:
            with context.writing(), context.folder.scratch("load") as scratch:
                _load_new(context, _sources(files, report), scratch, report, force)
    if report.failed:
        raise LoadError("\n".join(f"{path}: {cause}." for path, cause in report.failed.items()), report)
    return report


def _sources(paths: list[Path], report: LoadReport) -> list[Source]:
    sources = []
    for path in paths:
        try:
            sources.append(Source.of(path))
        except (InputError, OSError) as error:
            report.failed[str(path)] = getattr(error, "strerror", None) or str(error)
    return sources


def _dry_run(sources: list[Source], report: LoadReport) -> None:
    with tempfile.TemporaryDirectory(prefix="medgraph-") as scratch:
        staged = stage(sources, Path(scratch), keys_only=True)
        table_ids.resolve(staged, {source: table_ids.Origins(set(), set()) for source in staged.sources}, lambda _: {})
        with Catalog(staged) as catalog:
            _count_read(report, staged, catalog)


def _load_new(context: Context, sources: list[Source], scratch: Path, report: LoadReport, force: bool) -> None:
    from medgraph.graph import history, search  # a dry run never imports the driver

    if database := context.database_if_any() if sources else None:
        history.notice_deletions(database)
    loaded = history.History.of(database)
    held = [source for source in sources if not force and loaded.holds(source)]
    report.files_already_loaded = len(held)
    new = [source for source in sources if force or not loaded.holds(source)]
    if _load(context, new, scratch / "1", report, force)["uncovered"]:
        loaded = history.History.of(context.database())
        again = LoadReport(failed=report.failed)  # only its failures count
        _load(context, [source for source in held if not loaded.holds(source)], scratch / "2", again, force)
    if held and not report.files:
        search.create_word_index(context.database())  # which may have been dropped by hand


def _load(context: Context, sources: list[Source], scratch: Path, report: LoadReport, force: bool) -> Counter[str]:
    if not sources:
        return Counter()
    from medgraph.graph import loader, tables

    scratch.mkdir()
    staged = stage(sources, scratch)
    plan = tables.plan(staged, context.database_if_any(), force)
    with Catalog(staged, plan.aliases) as catalog:
        _count_read(report, staged, catalog)
        if not (staged.sources or staged.files("papers")):
            return Counter()
        loaded = loader.load(context.connection, staged, catalog, plan, report.terms, force)
    _add_counts(report, loaded.counts)
    report.not_found = loaded.not_found
    return loaded.counts


def _count_read(report: LoadReport, staged: Staged, catalog: Catalog) -> None:
    report.files = len(staged.sources)
    report.failed |= staged.failed
    report.columns = {source.path: staged.columns[source] for source in staged.sources if source in staged.columns}
    report.skipped |= sum((staged.skipped[source] for source in staged.sources), Counter())
    _add_counts(report, catalog.counts())


def _add_counts(report: LoadReport, counts: Mapping[str, int]) -> None:
    for name, count in counts.items():
        if name in _REASONS and count:
            report.skipped[_REASONS[name]] = count
        elif hasattr(report, name):
            setattr(report, name, count)
