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


def in_threads(function: Callable[[T], R], items: Iterable[T], threads: int, ahead: int = 2) -> Iterator[R]:
    """Results in the order of `items`. `Executor.map` would hold all of the input at once."""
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


def taking_turns(
    items: Iterator[T], read: Callable[[T], S], work: Callable[[S], R], write: Callable[[R], object], lanes: int
) -> None:
    """`write(work(read(item)))` for each item, with `work` in parallel.

    Threads read and write one at a time and in a fixed order, so the outcome never depends on their timing.
    """
    turns = [threading.Semaphore(lane == 0) for lane in range(lanes)]
    stop = threading.Event()

    def run(lane: int) -> None:
        done: list[R] = []
        try:
            while turns[lane].acquire() and not stop.is_set():
                if done:
                    write(done.pop())
                if (item := next(items, None)) is None:
                    break
                taken = read(item)
                turns[(lane + 1) % lanes].release()
                done.append(work(taken))
        except BaseException:
            stop.set()
            raise
        finally:
            turns[(lane + 1) % lanes].release()

    with ThreadPoolExecutor(lanes) as pool:
        try:
            list(pool.map(run, range(lanes)))
        finally:
            stop.set()
