"""`medgraph search`."""

from typing import Annotated, Any

from typer import Argument

from medgraph import Workspace
from medgraph.cli.commands import command, root


@command(root, Workspace.search, columns=("id", "score", "year", "journal", "title"))
def search(workspace: Workspace, words: Annotated[list[str], Argument(metavar="WORDS")], **options: Any) -> object:
    """Example: medgraph search "tau in spinal fluid" --from-year 2015 --mesh Dementia"""
    return workspace.search(" ".join(words), **options)
