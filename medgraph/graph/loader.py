"""Bring staged files into the graph, by the quickest safe way."""

import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from medgraph.common.parallel import thread_map
from medgraph.graph import bulk_import, history, lookup, reconcile, retire, search, summary, tables
from medgraph.graph.connection import Connection
from medgraph.graph.database import Database, Transaction
from medgraph.graph.paper_writer import PaperBatch
from medgraph.graph.term_writer import TermBatch
from medgraph.graph.upgrade import upgrade
from medgraph.ingest.catalog import Catalog
from medgraph.ingest.staging import Staged
from medgraph.progress import progress

BULK_FROM = 3000  # papers and terms; below this the importer takes longer to start than it saves
REINDEX_FROM = 5000
PAPERS_PER_TRANSACTION = 1000
TERMS_PER_TRANSACTION = 10_000


@dataclass(frozen=True)
class Loaded:
    counts: Counter[str]  # of what became of papers and terms
    not_found: list[str]  # papers that the files only refer to


def load(
    connection: Connection, staged: Staged, catalog: Catalog, plan: tables.Plan, terms: int, force: bool
) -> Loaded:
    """`terms` is the number of distinct MeSH records in the catalog."""
    database = connection.open() if connection.has_store else None
    catalog.merge(database.value("newest_edition") if database and terms else None)
    papers = catalog.value("SELECT count(*) FROM papers")
    empty = database is None or database.value("is_empty")
    imported = empty and papers + terms >= BULK_FROM and not connection.external
    counts = bulk_import.import_all(catalog, connection.server) if imported else Counter()
    upgrade(database := connection.open())
    database.touch(sizes=None)
    tables.write_aliases(database, plan)
    if not imported:
        if papers > max(REINDEX_FROM, summary.paper_count(database) // 5):
            search.drop_word_index(database)  # building it anew is several times quicker than updating it
        term_batches = map(TermBatch, catalog.batches("FROM terms", TERMS_PER_TRANSACTION))
        counts = _write_batches(database, term_batches, terms, "terms")
        batch = partial(PaperBatch, database, replaced=plan.replaced, force=force)
        paper_batches = map(batch, catalog.batches("FROM papers", PAPERS_PER_TRANSACTION))
        counts += _write_batches(database, paper_batches, papers, "papers")
    counts["withdrawn"] += catalog.withdrawn()
    reconcile.resolve_aliases(database)
    if terms:
        counts["terms_retired"] = retire.terms(database)
        reconcile.update_tree(database)
    counts["unresolved_terms"] = reconcile.resolve_names(database)
    pages = catalog.batches("SELECT DISTINCT id FROM all_mentions ORDER BY length(id), id")
    not_found = [id for rows in pages for id in lookup.absent_papers(database, [row["id"] for row in rows])]
    if counts["uncovered"]:
        database.run("forget_files", tables_only=True)
    counts["deleted"] += _finish(database, staged, catalog, plan)
    return Loaded(counts, not_found)


def _finish(database: Database, staged: Staged, catalog: Catalog, plan: tables.Plan) -> int:
    """Record the files. Returns how many papers went with an earlier baseline."""
    releases = catalog.releases()
    files = {
        source: releases.get(source.name, {}) | {"columns": staged.columns.get(source, {}).get("used")}
        for source in staged.sources
    }
    if plan.moved_paths:
        database.run("forget_paths", paths=plan.moved_paths)
    history.record(database, files)
    retired = retire.papers(database, list(releases))
    search.create_word_index(database)
    # Last, so that an interrupted load is done again. Lists of PMIDs are looked up anew each time.
    done = {source: facts | {"whole": not staged.has(source, "mentions")} for source, facts in files.items()}
    history.record(database, done)
    database.mark(sizes=database.value("graph_sizes"))
    return retired


def _write_batches(
    database: Database, batches: Iterator[PaperBatch | TermBatch], total: int, unit: str
) -> Counter[str]:
    """One batch is prepared and one runs its statements while a third commits. Taking turns rules out deadlock."""
    outcomes: Counter[str] = Counter()
    turn = threading.Lock()

    def statements(transaction: Transaction, batch: PaperBatch | TermBatch) -> Counter[str]:
        with turn:
            return batch.write(transaction)

    def send(batch: PaperBatch | TermBatch) -> tuple[int, Counter[str]]:
        return batch.size, database.transact(partial(statements, batch=batch))

    if total:
        with progress(f"Writing {unit}", total, unit) as advance:
            for size, outcome in thread_map(send, batches, 2, ahead=1):
                outcomes += outcome
                advance(size)
    return outcomes
