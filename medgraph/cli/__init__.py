"""The command line: a thin layer over `medgraph.Workspace`."""

import gc
import importlib
import io
import logging
import os
import sys

import typer

from medgraph.cli.commands import root
from medgraph.cli.output import printable
from medgraph.errors import BusyError, MedgraphError

# The modules that register a command or a group, in the order of the help.
_COMMANDS = (
    *("demo", "load", "fetch", "embed", "query", "search", "similar", "suggest", "train", "predict", "evaluate"),
    *("classifiers", "app", "export", "remove", "status", "db"),
)
BUSY = 75  # EX_TEMPFAIL


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record), lines=True)


def application(first_word: str = "") -> typer.Typer:
    """With just the command that is being called, where that is plain: building all takes a tenth of a quick one."""
    for name in [first_word] if first_word in _COMMANDS else _COMMANDS:
        importlib.import_module(f"{__name__}.{name}")
    return root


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
        application(*sys.argv[1:2])(prog_name="medgraph")
    except (MedgraphError, OSError, MemoryError) as error:
        log.debug("", exc_info=True)
        print(f"Error: {printable(str(error), lines=True) or 'out of memory'}", file=sys.stderr)
        sys.exit(BUSY if isinstance(error, BusyError) else 1)
    finally:
        gc.freeze()  # or the interpreter's last collections would scan every imported module
