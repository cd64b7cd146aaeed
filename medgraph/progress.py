"""Progress on stderr: a bar on a terminal, one log line elsewhere."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("medgraph")

Advance = Callable[[int], object]  # takes the number of units that have just been done
Listener = Callable[[str, float | None], object]  # the step, and the share of it that is done if that is known
_listener: ContextVar[Listener] = ContextVar("listener", default=lambda *_: None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Call `listener(step, share)` as the work that this thread starts in the block advances, from any thread."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def progress(what: str, total: float | None, unit: str, quiet: bool = False) -> Iterator[Advance]:
    """Yield a function that advances the bar by a number of units."""
    from tqdm import tqdm

    listener, done = _listener.get(), 0

    def advance(units: int) -> None:
        nonlocal done
        done += units
        bar.update(units)
        listener(what, min(done / total, 1) if total else None)

    with tqdm(desc=what, total=total, unit=f" {unit}", unit_scale=True, disable=quiet or None) as bar:
        if bar.disable and not quiet:
            log.info(what)
        advance(0)
        yield advance
