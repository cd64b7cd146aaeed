"""`medgraph similar`."""

from typing import Annotated, Any

from typer import Argument

from medgraph import Workspace
from medgraph.cli.commands import command, root


@command(root, Workspace.similar, columns=("id", "ui", "score", "year", "title", "name", "reasons"))
def similar(
    workspace: Workspace, seeds: Annotated[list[str] | None, Argument(metavar="[ID]...")] = None, **options: Any
) -> object:
    """Example: medgraph similar 1671712 8346443 -k 5"""
    return workspace.similar(seeds or (), **options)
