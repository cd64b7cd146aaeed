"""Parse files on all cores into Parquet, so that a bad file is known before the graph is touched."""

import gc
import pickle
import shutil
import tempfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import pyarrow.parquet as pq

from medgraph.common.imports import without
from medgraph.common.parallel import cores
from medgraph.errors import InputError
from medgraph.ingest import readers
from medgraph.ingest.records import Batch, Parsed, to_table
from medgraph.ingest.source import Source
from medgraph.progress import progress
from medgraph.results import Row

MAX_WORKERS = 4  # each takes about 100 MB, and the database is the limit beyond this
_POOL_FROM = 2 << 20  # bytes on disk below which starting processes costs more than it saves


Outcome = Parsed | InputError


@dataclass
class Staged:
    """`folder` has a folder for each good file, with a Parquet file for each table of SCHEMAS it filled."""

    folder: Path
    keys_only: bool
    sources: dict[Source, Path] = field(default_factory=dict)  # with their folders
    columns: dict[Source, dict[str, list[str]]] = field(default_factory=dict)  # of the tables
    skipped: dict[Source, Counter[str]] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)

    def files(self, table: str) -> list[Path]:
        return sorted(self.folder.glob(f"*/{table}.parquet"))

    def has(self, source: Source, table: str) -> bool:
        return (self.sources[source] / f"{table}.parquet").exists()

    def rows(self, source: Source, table: str, columns: list[str] | None = None) -> list[Row]:
        path = self.sources[source] / f"{table}.parquet"
        return list(pq.ParquetFile(path).read(columns).to_pylist()) if path.exists() else []

    def refuse(self, source: Source, cause: str) -> None:
        shutil.rmtree(self.sources.pop(source))
        self.failed[source.path] = cause

    def withdraw(self, source: Source, ids: Iterable[str]) -> None:
        """Add empty copies, which take back what a table said of these papers before."""
        batch = Batch(source)
        for id in ids:
            batch.add_paper(id, "table", {})
        for table in batch.finish().tables.values():
            pq.write_table(table, Path(tempfile.mkdtemp(dir=self.folder), "papers.parquet"))


def stage(sources: Sequence[Source], folder: Path, keys_only: bool = False) -> Staged:
    """With `keys_only`, everything is parsed but only what is needed for counting is kept."""
    staged = Staged(folder, keys_only)
    for number, (source, outcomes) in enumerate(groupby(_parse(sources, folder, keys_only), key=lambda pair: pair[0])):
        staged.sources[source] = folder / f"{number:06}"
        staged.sources[source].mkdir(parents=True)
        try:
            _write((outcome for _, outcome in outcomes), staged, source)
        except InputError as error:
            staged.refuse(source, str(error))
    return staged


def _write(outcomes: Iterator[Outcome], staged: Staged, source: Source) -> None:
    skipped = staged.skipped[source] = Counter()
    writers: dict[str, pq.ParquetWriter] = {}
    with ExitStack() as stack:
        for outcome in outcomes:
            if isinstance(outcome, InputError):
                raise outcome
            skipped += outcome.skipped
            if outcome.columns:
                staged.columns[source] = outcome.columns
            for name, table in outcome.tables.items():
                if name not in writers:
                    path = staged.sources[source] / f"{name}.parquet"
                    writer = pq.ParquetWriter(path, table.schema, use_dictionary=False, write_statistics=False)
                    writers[name] = stack.enter_context(writer)
                writers[name].write_table(table)
    if not writers:
        raise InputError("; ".join(["the file holds no records", *skipped]))


def _parse(sources: Sequence[Source], folder: Path, keys_only: bool) -> Iterator[tuple[Source, Outcome]]:
    """Outcomes in the order of the files, at least one for each, with a bounded number in flight."""
    size = sum(source.size for source in sources)
    workers = min(MAX_WORKERS, cores()) if size > _POOL_FROM else 1
    waiting: deque[tuple[Source, Future[Outcome] | Outcome]] = deque()
    bad: set[Source] = set()

    def finished(keep: int) -> Iterator[tuple[Source, Outcome]]:
        while len(waiting) > keep:
            source, work = waiting.popleft()
            outcome = work.result() if isinstance(work, Future) else work
            if isinstance(outcome, InputError):
                bad.add(source)
            yield source, outcome

    with _pool(workers) as pool, progress("Reading files", size, "B") as advance:
        for source in sources:
            waiting.append((source, Batch(source).finish()))
            try:
                for job in readers.jobs(source, advance):
                    if pool and isinstance(job, readers.XmlJob):
                        # Through a file that never leaves the page cache: a pipe takes a sixth of all the time.
                        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
                            pickle.dump(job, file)
                        waiting.append((source, pool.submit(_run_saved, Path(file.name), keys_only)))
                    else:
                        waiting.append((source, _run(job, keys_only)))
                    yield from finished(keep=3 * workers)
                    if source in bad:
                        break
            except InputError as error:
                waiting.append((source, error))
        yield from finished(keep=0)


def _run(job: readers.Job, keys_only: bool) -> Outcome:
    try:
        return job(keys_only)
    except InputError as error:
        return error


def _run_saved(path: Path, keys_only: bool) -> Outcome:
    with path.open("rb") as file:
        job = pickle.load(file)
    path.unlink()
    return _run(job, keys_only)


@contextmanager
def _pool(workers: int) -> Iterator[Executor | None]:
    if workers == 1:
        yield None
        return
    # Unlike multiprocessing, loky neither forks a threaded process nor runs the user's script again.
    import loky

    with loky.ProcessPoolExecutor(workers, initializer=_start_worker) as pool:
        yield pool


def _start_worker() -> None:
    with without("pandas"):
        to_table("mentions", [])  # pyarrow looks for pandas once, on first use
    gc.set_threshold(100_000)  # rows hold no cycles, and scanning them often takes a tenth of the time
