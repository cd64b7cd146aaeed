"""Commands from the methods of Workspace, whose signatures and docstrings declare the options."""

import inspect
import os
from collections.abc import Callable, Collection, Sequence
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer
from typer.core import TyperGroup

from medgraph import Workspace, __version__
from medgraph.cli.output import show
from medgraph.common import docstrings
from medgraph.common.imports import without
from medgraph.errors import PartialError

_WORKSPACE_HELP = docstrings.arguments(Workspace)["folder"]
_Folder = Annotated[Path | None, typer.Option("--workspace", "-w", metavar="DIR", help=_WORKSPACE_HELP)]
_Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
_METAVARS = {int: "N", float: "NUMBER", Path: "FILE", str: "TEXT", list[str]: "NAME"}
# The options that are not spelled as their parameters are.
_FLAGS = {
    "k": ("-k", "--k"),
    "major_topics_only": ("--major-topics-only/--all-topics",),
    "meaning": ("--meaning/--words-only",),
    "publication_type": ("--type",),
}

Function = Callable[..., Any]


def _group(summary: str, kind: type[TyperGroup] = TyperGroup) -> typer.Typer:
    return typer.Typer(
        cls=kind,
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


root = _group("MEDLINE and MeSH as a Neo4j literature graph. Data courtesy of the U.S. National Library of Medicine.")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"medgraph {__version__}")
        raise typer.Exit


@root.callback()
def _start(
    context: typer.Context,
    workspace: _Folder = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    context.obj = workspace


def subgroup(name: str, summary: str, kind: type[TyperGroup] = TyperGroup) -> typer.Typer:
    child = _group(summary, kind)
    root.add_typer(child, name=name)
    return child


def command(
    parent: typer.Typer,
    method: Function,
    name: str | None = None,
    omit: Collection[str] = (),
    columns: Sequence[str] = (),
    connects: bool = True,
    printer: Callable[[Any], None] | None = None,
) -> Callable[[Function], None]:
    """Register a function as the command for a method, and print what it returns.

    The function takes a Workspace, then the command's arguments and any options that only the command has. The method's
    other parameters become options, which it gets as keywords. Its docstring is added to the method's in the help.

    Args:
        parent: The group of commands.
        method: Of Workspace.
        name: Default: the function's.
        omit: Parameters that are not to be options.
        columns: Those that a table shows.
        connects: Whether the command always needs the database driver.
        printer: In place of `show`, without --json.
    """

    def register(function: Function) -> None:
        def run(context: typer.Context, workspace: Path | None, as_json: bool, **given: Any) -> None:
            def put(result: Any) -> None:
                printer(result) if printer and not as_json else show(result, as_json, columns)

            if connects:
                import_driver()
            with Workspace(workspace or context.obj) as opened:
                try:
                    result = function(opened, **{key: value for key, value in given.items() if value is not None})
                except PartialError as error:
                    if error.report:
                        put(error.report)
                    raise
            if result is not None:
                put(result)

        parameters = [
            *_parameters(function, method, omit),
            Parameter("context", Parameter.KEYWORD_ONLY, annotation=typer.Context),
            Parameter("workspace", Parameter.KEYWORD_ONLY, annotation=_Folder, default=None),
            Parameter("as_json", Parameter.KEYWORD_ONLY, annotation=_Json, default=False),
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        text = f"{docstrings.description(method)}\n\n{docstrings.description(function)}"
        parent.command(name or function.__name__, help=text)(run)

    return register


def import_driver() -> None:
    with without("pandas", "pyarrow"):  # the driver would import both, which takes longer than a query
        import neo4j  # noqa: F401


def _parameters(function: Function, method: Function, omit: Collection[str]) -> list[Parameter]:
    helps = docstrings.arguments(method)
    declared, offered = (list(inspect.signature(source).parameters.values())[1:] for source in (function, method))
    parameters = [parameter for parameter in declared if parameter.kind != Parameter.VAR_KEYWORD]
    for parameter in parameters:
        declaration = get_args(parameter.annotation)[1]
        declaration.help = declaration.help or helps.get(parameter.name)
    taken = {*omit, *(parameter.name for parameter in parameters)}
    return parameters + [
        _option(parameter, helps.get(parameter.name)) for parameter in offered if parameter.name not in taken
    ]


def _option(parameter: Parameter, text: str | None) -> Parameter:
    kind, default = _option_type(parameter.annotation), None if parameter.default == () else parameter.default
    flag = parameter.name.replace("_", "-")
    flags = _FLAGS.get(
        parameter.name, (f"--{flag}/--no-{flag}" if kind is bool and default is not False else f"--{flag}",)
    )
    option = typer.Option(*flags, metavar=_METAVARS.get(kind), help=text)
    return Parameter(parameter.name, Parameter.KEYWORD_ONLY, annotation=Annotated[kind | None, option], default=default)


def _option_type(annotation: Any) -> Any:
    """Of the types that a parameter takes, the one that a command line gives."""
    types = [get_origin(member) or member for member in get_args(annotation) or [annotation]]
    return Path if os.PathLike in types else list[str] if Sequence in types else types[0]
