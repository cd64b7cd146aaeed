"""`medgraph demo`."""

import shlex
from typing import Annotated

from typer import Option

from medgraph import Workspace
from medgraph.cli.commands import command, root
from medgraph.progress import log


@command(root, Workspace.demo)
def demo(
    workspace: Workspace, no_app: Annotated[bool, Option("--no-app", help="Only build the workspace.")] = False
) -> object:
    """The app is opened afterwards. Example: medgraph demo --workspace demo"""
    result = workspace.demo()
    log.info("Try: medgraph similar %s --workspace %s", result["example"], shlex.quote(str(workspace.folder)))
    if no_app:
        return result
    workspace.app()
    return None
