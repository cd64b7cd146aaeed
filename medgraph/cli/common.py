"""What all commands share: the workspace and --json options, and printing."""

import inspect
import json
import math
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from medgraph.errors import PartialError
from medgraph.imports import without

if TYPE_CHECKING:
    from medgraph.workspace import Workspace

WorkspaceOption = Annotated[
    Path | None,
    typer.Option("--workspace", "-w", metavar="DIR", help="Default: $MEDGRAPH_WORKSPACE, or ./medgraph-data."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Count = Annotated[int, typer.Option("-k", "--k", metavar="N", help="How many results.")]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_RICH_UP_TO = 500  # rows; laying out more takes seconds


def group(summary: str, kind: type[TyperGroup] = TyperGroup) -> typer.Typer:
    return typer.Typer(
        cls=kind,
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


app = group("MEDLINE and MeSH as a Neo4j literature graph. Data courtesy of the U.S. National Library of Medicine.")


@app.callback()
def _root(context: typer.Context, workspace: WorkspaceOption = None) -> None:
    context.obj = workspace


def subgroup(name: str, summary: str, kind: type[TyperGroup] = TyperGroup) -> typer.Typer:
    child = group(summary, kind)
    app.add_typer(child, name=name)
    return child


class _OrName(TyperGroup):
    """A first word that is no command starts the arguments of the command NAME."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = args and args[0] not in {*self.commands, *ctx.help_option_names} - {"NAME"}
        return super().parse_args(ctx, ["NAME", *args] if named else args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, found, rest = super().resolve_command(ctx, args)
        return "" if name == "NAME" else name, found, rest


evaluate = subgroup("evaluate", "Score a classifier or the embeddings.", _OrName)


def command(
    parent: typer.Typer,
    name: str | None = None,
    columns: Sequence[str] = (),
    connects: bool = True,
    printer: Callable[[Any], None] | None = None,
) -> Callable[[Callable[..., Any]], None]:
    """Register a function of a Workspace and options, and print what it returns. A table shows `columns`."""

    def register(function: Callable[..., Any]) -> None:
        @wraps(function)
        def run(context: typer.Context, workspace: Path | None, as_json: bool, **options: Any) -> None:
            def put(result: Any) -> None:
                printer(result) if printer and not as_json else show(result, as_json, columns)

            with _open(workspace or context.obj, connects) as opened:
                try:
                    result = function(opened, **options)
                except PartialError as error:
                    if error.report:
                        put(error.report)
                    raise
            if result is not None:
                put(result)

        def parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
            return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)

        parameters = [
            *list(inspect.signature(function).parameters.values())[1:],
            parameter("context", typer.Context, inspect.Parameter.empty),
            parameter("workspace", WorkspaceOption, None),
            parameter("as_json", JsonOption, False),
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        parent.command(name)(run)

    return register


def _open(folder: Path | None, connects: bool) -> "Workspace":
    from medgraph.workspace import Workspace

    if connects:
        connect()
    return Workspace(folder)


def connect() -> None:
    with without("pandas", "pyarrow"):  # the driver would import both, which takes longer than a query
        import neo4j  # noqa: F401


def show(result: Any, as_json: bool, columns: Sequence[str]) -> None:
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
        return [f"{file}: {how} {', '.join(own)}" for file, it in value.items() for how, own in it.items() if own]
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
