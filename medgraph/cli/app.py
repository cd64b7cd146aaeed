"""`medgraph app`."""

from typing import Any

from medgraph import Workspace
from medgraph.cli.commands import command, root


@command(root, Workspace.app, connects=False)
def app(workspace: Workspace, **options: Any) -> None:
    """Example: medgraph app --port 8600"""
    workspace.app(**options)
