"""Printing results: as JSON, as fields or as a table."""

import json
import math
import re
import sys
from collections.abc import Sequence
from dataclasses import asdict, is_dataclass
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MEASURES = ("accuracy", "micro_f1", "macro_f1", "average_precision")
_FIELDS = ("name", "method", "examples", "unlabelled", "seconds", "scored_on", "documents", "threshold")
_RICH_UP_TO = 500  # rows; laying out more takes seconds


def show(result: Any, as_json: bool = False, columns: Sequence[str] = ()) -> None:
    if is_dataclass(result) and not isinstance(result, type):
        result = asdict(result)
    if as_json:
        print(json.dumps(_finite(result)))
    elif isinstance(result, dict):
        _show_fields(result)
    elif result:
        _show_table(result, [name for name in columns if name in result[0]] or list(max(result, key=len)))
    else:
        print("No results.", file=sys.stderr)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "; ".join(value)
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return printable(text)


def printable(text: str, lines: bool = False) -> str:
    """A title or a label must not steer the terminal."""
    return _CONTROL.sub(lambda match: match[0] if lines and match[0] == "\n" else " ", text)


def _show_fields(fields: dict[str, Any]) -> None:
    shown = {name: value for name, value in fields.items() if value not in (None, [], {})}
    shown = {name: value for name, value in shown.items() if name not in ("failed", "warnings")}  # on stderr already
    if "files" in shown:  # a load's summary, in which most counts are 0
        shown = {name: value for name, value in shown.items() if value or name in ("added", "revised", "deleted")}
    width = max(map(len, shown))
    for name, value in shown.items():
        for line in _lines(name, value):
            print(f"{name.replace('_', ' '):{width}}  {_text(line)}")


def _lines(name: str, value: Any) -> list[Any]:
    if name == "columns":
        return [
            f"{file}: {how} {', '.join(headers)}"
            for file, columns in value.items()
            for how, headers in columns.items()
            if headers
        ]
    return [f"{count}: {reason}" for reason, count in value.items()] if isinstance(value, dict) else [value]


def _show_table(rows: list[dict[str, Any]], columns: list[str]) -> None:
    cells, header = [[_text(row.get(name)) for name in columns] for row in rows], [*map(printable, columns)]
    if "title" in columns:
        for row, line in zip(rows, cells, strict=True):
            line[columns.index("title")] = "[RETRACTED] " * (row.get("retracted") is True) + _text(row["title"])
    if not sys.stdout.isatty() or len(rows) > _RICH_UP_TO:
        widths = [min(max(map(len, column)), 40) for column in zip(header, *cells, strict=True)]
        for line in (header, *cells):
            print("  ".join(map(str.ljust, line, widths)).rstrip())
        return
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(Text(name), overflow="fold") for name in header), box=box.SIMPLE_HEAD, show_edge=False)
    for line in cells:
        table.add_row(*map(Text, line))
    Console().print(table)


def show_report(report: dict[str, Any]) -> None:
    def table(title: str, rows: list[dict[str, Any]]) -> None:
        print(f"\n{title}")
        show(rows)

    def span(bounds: list[float]) -> str:
        return "{} to {}".format(*bounds)

    show({name: report.get(name) for name in (*_FIELDS, "calibration_error")})
    measures = [
        {
            "measure": name,
            "score": report[name],
            "95% interval": span(report["intervals"][name]),
            "text only": report["text_only"][name],
            "95% interval of the gain": span(report["gain_intervals"][name]),
        }
        for name in _MEASURES
        if name in report
    ]
    table("Scores", measures)
    table("Classes", report["classes"])
    if "confusion" in report:
        table("Confusion", [{"true \\ given": label, **row} for label, row in report["confusion"].items()])
    if "screening" in report:
        table("Screening, likeliest first", report["screening"])
    if report.get("sources"):
        table("Sources", [{"source": name, "weight": weight} for name, weight in report["sources"].items()])
