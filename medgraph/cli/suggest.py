"""`medgraph suggest`."""

from typing import Annotated, Any

from typer import Argument

from medgraph import Workspace
from medgraph.cli.commands import command, root


@command(root, Workspace.suggest, columns=("id", "target", "score", "name"))
def suggest(
    workspace: Workspace,
    relation: Annotated[str, Argument(metavar="cites|mesh|journal")],
    papers: Annotated[list[str], Argument(metavar="PMID...")],
    **options: Any,
) -> object:
    """Example: medgraph suggest mesh 37188781"""
    return workspace.suggest(relation, papers, **options)
