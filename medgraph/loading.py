"""`load`: stage files, then bring them into the graph by the quickest safe way."""

import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from medgraph.errors import InputError, PartialError
from medgraph.ingest import keys
from medgraph.ingest.catalog import Catalog
from medgraph.ingest.source import Source
from medgraph.ingest.staging import Staged, stage
from medgraph.parallel import in_threads
from medgraph.progress import progress

if TYPE_CHECKING:
    from medgraph.graph.connection import Connection
    from medgraph.graph.database import Database, Transaction
    from medgraph.graph.tables import Plan
    from medgraph.graph.writer import PaperBatch, TermBatch

BULK_FROM = 3000  # papers and terms; below this the importer takes longer to start than it saves
REINDEX_FROM = 5000
PAPERS_A_TRANSACTION = 1000
TERMS_A_TRANSACTION = 10_000

_REASONS = {
    "repeats": "another copy of the paper is in this load",
    "outranked": "the graph has a newer or richer copy",
    "withdrawn": "NLM has deleted the paper",
    "outdated": "the graph has the MeSH record of a later year",
}


@dataclass
class LoadReport:
    """`papers`, `deletions` and `terms` count the distinct ones read; the rest, what became of them."""

    files: int = 0
    papers: int = 0
    deletions: int = 0
    terms: int = 0
    added: int = 0
    revised: int = 0
    deleted: int = 0
    unchanged: int = 0
    terms_added: int = 0
    terms_revised: int = 0
    terms_retired: int = 0
    unresolved_terms: int = 0  # names of headings and substances that match no loaded MeSH term
    files_already_loaded: int = 0
    columns: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # "used" and "ignored", by a table's path
    skipped: dict[str, int] = field(default_factory=dict)  # by reason
    not_found: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # cause, by path
    query_translation: str | None = None  # how PubMed read the query of a fetch
    warnings: list[str] = field(default_factory=list)  # what PubMed left out of it


class LoadError(PartialError):
    """Some files could not be read. The others were loaded, as `report` says."""

    def __init__(self, report: LoadReport) -> None:
        lines = [f"{path}: {cause}." for path, cause in report.failed.items()]
        super().__init__("\n".join(lines), report)


def dry_run(paths: list[Path]) -> LoadReport:
    report = LoadReport()
    with tempfile.TemporaryDirectory(prefix="medgraph-") as scratch:
        staged = stage(_sources(paths, report), Path(scratch), keys_only=True)
        keys.settle(staged, {source: keys.Origins(set(), set()) for source in staged.sources}, lambda _: {})
        with Catalog(staged) as catalog:
            _count(report, staged, catalog)
    return report


def load(paths: list[Path], connection: "Connection", scratch: Path, force: bool) -> LoadReport:
    from medgraph.graph import history

    report = LoadReport()
    sources = _sources(paths, report)
    if database := connection.open() if sources and connection.has_store else None:
        history.notice_deletions(database)
    loaded = history.History.of(database)
    held = [source for source in sources if not force and loaded.holds(source)]
    report.files_already_loaded = len(held)
    outcomes = _load([it for it in sources if force or not loaded.holds(it)], connection, scratch / "1", report, force)
    if outcomes["uncovered"]:
        loaded = history.History.of(connection.open())
        again = LoadReport(failed=report.failed)  # only its failures count
        _load([it for it in held if not loaded.holds(it)], connection, scratch / "2", again, force)
    if held and not report.files:
        connection.open().run("create_word_index")  # which may have been dropped by hand
    return report


def _sources(paths: list[Path], report: LoadReport) -> list[Source]:
    sources = []
    for path in paths:
        try:
            sources.append(Source.of(path))
        except (InputError, OSError) as error:
            report.failed[str(path)] = getattr(error, "strerror", None) or str(error)
    return sources


def _load(
    sources: list[Source], connection: "Connection", scratch: Path, report: LoadReport, force: bool
) -> Counter[str]:
    from medgraph.graph import tables

    if not sources:
        return Counter()
    scratch.mkdir()
    staged = stage(sources, scratch)
    plan = tables.plan(staged, connection.open() if connection.has_store else None, force)
    with Catalog(staged, plan.aliases) as catalog:
        _count(report, staged, catalog)
        if not (staged.sources or staged.files("papers")):
            return Counter()
        outcomes = _write(report, catalog, connection, plan, force)
        _finish(report, staged, catalog, connection.open(), outcomes)
    return outcomes


def _count(report: LoadReport, staged: Staged, catalog: Catalog) -> None:
    report.files = len(staged.sources)
    report.failed |= staged.failed
    report.columns = {source.path: staged.columns[source] for source in staged.sources if source in staged.columns}
    report.skipped |= sum((staged.skipped[source] for source in staged.sources), Counter())
    _tally(report, catalog.counts())


def _tally(report: LoadReport, counts: dict[str, int]) -> None:
    for name, count in counts.items():
        if name in _REASONS and count:
            report.skipped[_REASONS[name]] = count
        elif hasattr(report, name):
            setattr(report, name, count)


def _write(report: LoadReport, catalog: Catalog, connection: "Connection", plan: "Plan", force: bool) -> Counter[str]:
    from medgraph.graph import bulk, tables, writer

    database = connection.open() if connection.has_store else None
    catalog.settle(database.run("newest_edition")[0]["edition"] if database and report.terms else None)
    papers = catalog.value("SELECT count(*) FROM papers")
    empty = database is None or database.run("is_empty")[0]["empty"]
    imported = empty and papers + report.terms >= BULK_FROM and not connection.external
    outcomes = bulk.import_all(catalog, connection.server) if imported else Counter()
    database = connection.open()
    database.claim()
    database.touch(sizes=None)
    tables.write_aliases(database, plan)
    if not imported:
        if papers > max(REINDEX_FROM, database.run("count_papers")[0]["papers"] // 5):
            database.run("drop_word_index")  # building it anew is several times quicker than updating it
        terms = map(writer.TermBatch, catalog.batches("FROM terms", TERMS_A_TRANSACTION))
        outcomes = _write_batches(database, terms, report.terms, "terms")
        batch = partial(writer.PaperBatch, database, replaced=plan.replaced, force=force)
        batches = map(batch, catalog.batches("FROM papers", PAPERS_A_TRANSACTION))
        outcomes += _write_batches(database, batches, papers, "papers")
    _tally(report, outcomes + Counter(withdrawn=catalog.withdrawn()))
    return outcomes


def _finish(report: LoadReport, staged: Staged, catalog: Catalog, database: "Database", outcomes: Counter[str]) -> None:
    from medgraph.graph import history, reconcile, retire

    reconcile.resolve_aliases(database)
    if report.terms:
        report.terms_retired = retire.terms(database)
        reconcile.update_tree(database)
    report.unresolved_terms = reconcile.resolve_names(database)
    for rows in catalog.batches("SELECT DISTINCT id FROM all_mentions ORDER BY length(id), id"):
        report.not_found += database.run("absent_papers", ids=[row["id"] for row in rows])[0]["ids"]
    if outcomes["uncovered"]:
        database.run("forget_files", tables_only=True)
    releases = catalog.releases()
    facts = {
        it: releases.get(it.name, {}) | {"columns": staged.columns.get(it, {}).get("used")} for it in staged.sources
    }
    history.record(database, facts)
    report.deleted += retire.papers(database, list(releases))
    database.run("create_word_index")
    # Last, so that an interrupted load is done again. Lists of PMIDs are looked up anew each time.
    history.record(database, {it: own | {"whole": not staged.has(it, "mentions")} for it, own in facts.items()})
    database.mark(sizes=database.run("sizes")[0]["sizes"])


def _write_batches(
    database: "Database", batches: Iterator["PaperBatch | TermBatch"], total: int, unit: str
) -> Counter[str]:
    """One batch is prepared and one runs its statements while a third commits. Taking turns rules out deadlock."""
    outcomes: Counter[str] = Counter()
    turn = threading.Lock()

    def statements(transaction: "Transaction", batch: "PaperBatch | TermBatch") -> Counter[str]:
        with turn:
            return batch.write(transaction)

    def send(batch: "PaperBatch | TermBatch") -> tuple[int, Counter[str]]:
        return batch.size, database.transact(partial(statements, batch=batch))

    if total:
        with progress(f"Writing {unit}", total, unit) as advance:
            for size, outcome in in_threads(send, batches, 2, ahead=1):
                outcomes += outcome
                advance(size)
    return outcomes
