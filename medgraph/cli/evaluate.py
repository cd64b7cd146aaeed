"""`medgraph evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument
from typer.core import TyperGroup

from medgraph import Workspace
from medgraph.cli.commands import command, subgroup
from medgraph.cli.output import show_report


class _OrName(TyperGroup):
    """A first word that is no command starts the arguments of the command NAME."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = args and args[0] not in {*self.commands, *ctx.help_option_names} - {"NAME"}
        return super().parse_args(ctx, ["NAME", *args] if named else args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, found, rest = super().resolve_command(ctx, args)
        return "" if name == "NAME" else name, found, rest


evaluate = subgroup("evaluate", "Score a classifier or the embeddings.", _OrName)


@command(evaluate, Workspace.evaluate, "NAME", printer=show_report)
def classifier(
    workspace: Workspace,
    name: Annotated[str, Argument(metavar="NAME")],
    examples: Annotated[Path, Argument(metavar="FILE")],
) -> object:
    """Example: medgraph evaluate screening held-out.csv"""
    return workspace.evaluate(name, examples)


@command(evaluate, Workspace.evaluate_links)
def links(workspace: Workspace, **options: Any) -> object:
    """Example: medgraph evaluate links --split dev --model GAT"""
    return workspace.evaluate_links(**options)
