"""The command line: a thin layer over `medgraph.Workspace`."""

import gc
import io
import logging
import os
import sys

from medgraph.cli import classifiers, data, finding, vectors
from medgraph.cli.common import app, printable
from medgraph.errors import BusyError, MedgraphError

__all__ = ["app", "classifiers", "data", "finding", "main", "vectors"]

BUSY = 75  # EX_TEMPFAIL


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record), lines=True)


def main() -> None:
    gc.set_threshold(100_000)  # loads make millions of objects and no cycles
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # cron often has an ASCII locale
    log = logging.getLogger("medgraph")
    log.addHandler(handler := logging.StreamHandler())
    handler.setFormatter(_Printable())
    log.setLevel(logging.DEBUG if os.environ.get("MEDGRAPH_DEBUG") else logging.INFO)
    log.propagate = False
    try:
        app(prog_name="medgraph")
    except (MedgraphError, OSError, MemoryError) as error:
        log.debug("", exc_info=True)
        print(f"Error: {printable(str(error), lines=True) or 'out of memory'}", file=sys.stderr)
        sys.exit(BUSY if isinstance(error, BusyError) else 1)
