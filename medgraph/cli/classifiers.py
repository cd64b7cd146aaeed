"""`medgraph classifiers`."""

from medgraph import Workspace
from medgraph.cli.commands import command, root


@command(
    root, Workspace.classifiers, columns=("name", "method", "labels", "examples", "macro_f1", "trained"), connects=False
)
def classifiers(workspace: Workspace) -> object:
    """Example: medgraph classifiers --json"""
    return workspace.classifiers()
