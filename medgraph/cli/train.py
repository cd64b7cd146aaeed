"""`medgraph train`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from medgraph import Workspace
from medgraph.cli.commands import command, root
from medgraph.cli.output import show_report


@command(root, Workspace.train, printer=show_report)
def train(
    workspace: Workspace,
    name: Annotated[str, Argument(metavar="NAME")],
    examples: Annotated[Path | None, Argument(metavar="[FILE]")] = None,
    **options: Any,
) -> object:
    """Example: medgraph train screening labelled.csv"""
    return workspace.train(name, examples, **options)
