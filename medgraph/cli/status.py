"""`medgraph status`."""

from medgraph import Workspace
from medgraph.cli.commands import command, root
from medgraph.progress import log


@command(root, Workspace.status)
def status(workspace: Workspace) -> object:
    """Example: medgraph status --json"""
    found = workspace.status()
    if found["server"] == "stopped":
        log.info("`medgraph db start`, or any command that needs the server, starts it.")
    return found
