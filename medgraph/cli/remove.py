"""`medgraph remove`."""

from typing import Annotated, Any

from typer import Argument

from medgraph import Workspace
from medgraph.cli.commands import command, subgroup

remove = subgroup("remove", "Remove papers, or delete a classifier.")


@command(remove, Workspace.remove_papers)
def papers(
    workspace: Workspace,
    papers: Annotated[list[str], Argument(metavar="ID-or-FILE...", help="PMIDs, document ids, lists and tables.")],
    **options: Any,
) -> object:
    """Example: medgraph remove papers 1671712 off-topic.csv --dry-run"""
    return workspace.remove_papers(papers, **options)


@command(remove, Workspace.remove_classifier)
def classifier(workspace: Workspace, name: Annotated[str, Argument(metavar="NAME")], **options: Any) -> object:
    """Example: medgraph remove classifier screening"""
    return workspace.remove_classifier(name, **options)
