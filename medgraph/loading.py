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
from medgraph.ingest.catalog import Catalog
from medgraph.ingest.source import Source
from medgraph.ingest.staging import Staged, stage
from medgraph.parallel import in_threads
from medgraph.progress import progress

if TYPE_CHECKING:
    from medgraph.graph.connection import Connection
    from medgraph.graph.database import Database, Transaction
    from medgraph.graph.writer import PaperBatch, TermBatch

BULK_FROM = 3000  # papers and terms; below this the importer takes longer to start than it saves
REINDEX_FROM = 5000
PAPERS_A_TRANSACTION = 1000
TERMS_A_TRANSACTION = 10_000

_REASONS = {
    "repeats": "another copy of the paper is in this load",
    "outranked": "the graph has a newer or richer copy",
    "withdrawn": "NLM has deleted the paper",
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
    unresolved_terms: int = 0  # names of headings and substances that match no loaded MeSH term
    files_already_loaded: int = 0
    skipped: dict[str, int] = field(default_factory=dict)  # by reason
    not_found: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # cause, by path


class LoadError(PartialError):
    """Some files could not be read. The others were loaded, as `report` says."""

    def __init__(self, report: LoadReport) -> None:
        lines = [f"{path}: {cause}." for path, cause in report.failed.items()]
        super().__init__("\n".join(lines), report)


def dry_run(paths: list[Path]) -> LoadReport:
    report = LoadReport()
    with tempfile.TemporaryDirectory(prefix="medgraph-") as scratch:
        staged = stage(_sources(paths, report), Path(scratch), keys_only=True)
        with Catalog(staged) as catalog:
            _count(report, staged, catalog)
    return report


def load(paths: list[Path], connection: "Connection", scratch: Path) -> LoadReport:
    report = LoadReport()
    sources = _sources(paths, report)
    if sources and connection.has_store:
        loaded = set(connection.open().run("loaded_files")[0]["keys"])
        report.files_already_loaded = sum(source.key in loaded for source in sources)
        sources = [source for source in sources if source.key not in loaded]
    if not sources:
        return report
    staged = stage(sources, scratch)
    with Catalog(staged) as catalog:
        _count(report, staged, catalog)
        if staged.sources:
            _write(report, staged, catalog, connection)
    return report


def _sources(paths: list[Path], report: LoadReport) -> list[Source]:
    sources = []
    for path in paths:
        try:
            sources.append(Source.of(path))
        except (InputError, OSError) as error:
            report.failed[str(path)] = getattr(error, "strerror", None) or str(error)
    return sources


def _count(report: LoadReport, staged: Staged, catalog: Catalog) -> None:
    report.files = len(staged.sources)
    report.failed |= staged.failed
    report.skipped |= staged.skipped
    _tally(report, catalog.counts())


def _tally(report: LoadReport, counts: dict[str, int]) -> None:
    for name, count in counts.items():
        if name in _REASONS and count:
            report.skipped[_REASONS[name]] = count
        elif hasattr(report, name):
            setattr(report, name, count)


def _write(report: LoadReport, staged: Staged, catalog: Catalog, connection: "Connection") -> None:
    from medgraph.graph import bulk, reconcile, writer

    catalog.settle()
    papers = catalog.value("SELECT count(*) FROM papers")
    if (
        papers + report.terms >= BULK_FROM
        and not connection.external
        and (not connection.has_store or connection.open().run("is_empty")[0]["empty"])
    ):
        outcomes = bulk.import_all(catalog, connection.server)
        database = connection.open()
        database.claim()
    else:
        database = connection.open()
        database.claim()
        database.touch()
        if papers > max(REINDEX_FROM, database.run("count_papers")[0]["papers"] // 5):
            database.run("drop_word_index")  # building it anew is several times quicker than updating it
        terms = map(writer.TermBatch, catalog.batches("FROM terms", TERMS_A_TRANSACTION))
        outcomes = _write_batches(database, terms, report.terms, "terms")
        batches = map(partial(writer.PaperBatch, database), catalog.batches("FROM papers", PAPERS_A_TRANSACTION))
        outcomes += _write_batches(database, batches, papers, "papers")
    _tally(report, outcomes + Counter(withdrawn=catalog.withdrawn()))

    for rows in catalog.batches("FROM all_aliases"):
        database.run("write_aliases", rows=rows)
    reconcile.resolve_aliases(database)
    if report.terms:
        reconcile.update_tree(database)
    report.unresolved_terms = reconcile.resolve_names(database)
    for rows in catalog.batches("SELECT DISTINCT id FROM all_mentions ORDER BY length(id), id"):
        report.not_found += database.run("absent_papers", ids=[row["id"] for row in rows])[0]["ids"]
    # Last, so that an interrupted load is done again. Lists of PMIDs are looked up anew each time.
    files = [{"path": source.path, "key": source.key} for source in staged.sources if source not in staged.lists]
    database.run("record_files", files=files)
    database.run("create_word_index")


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
