"""Work in threads, with bounded memory and a fixed order."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
S = TypeVar("S")
R = TypeVar("R")


def thread_map(function: Callable[[T], R], items: Iterable[T], threads: int, ahead: int = 2) -> Iterator[R]:
    """An ordered map in threads, with a bounded queue. `Executor.map` would hold all of the input at once."""
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > ahead * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def cores() -> int:
    """Those that this process may use: under torchrun, its share."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(count // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)


def under_torchrun() -> bool:
    """With more than one rank."""
    return "MASTER_ADDR" in os.environ and "RANK" in os.environ and os.environ.get("WORLD_SIZE", "1") != "1"


def pipeline(
    items: Iterator[T], read: Callable[[T], S], work: Callable[[S], R], write: Callable[[R], object], threads: int
) -> None:
    """`write(work(read(item)))` for each item, with `work` in parallel threads.

    Reads and writes happen one at a time and in a fixed order, so the result is deterministic.
    """
    turns = [threading.Semaphore(thread == 0) for thread in range(threads)]
    stop = threading.Event()

    def run(thread: int) -> None:
        done: list[R] = []
        try:
            while turns[thread].acquire() and not stop.is_set():
                if done:
                    write(done.pop())
                if (item := next(items, None)) is None:
                    break
                taken = read(item)
                turns[(thread + 1) % threads].release()
                done.append(work(taken))
        except BaseException:
            stop.set()
            raise
        finally:
            turns[(thread + 1) % threads].release()

    with ThreadPoolExecutor(threads) as pool:
        try:
            list(pool.map(run, range(threads)))
        finally:
            stop.set()
