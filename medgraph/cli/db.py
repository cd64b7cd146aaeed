"""`medgraph db`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from medgraph import Workspace
from medgraph.cli.commands import command, subgroup

db = subgroup("db", "Look after the workspace's own Neo4j server.")


@command(db, Workspace.db_start)
def start(workspace: Workspace) -> object:
    """Example: medgraph db start"""
    return workspace.db_start()


@command(db, Workspace.db_stop)
def stop(workspace: Workspace) -> object:
    """Example: medgraph db stop"""
    return {"stopped": workspace.db_stop()}


@command(db, Workspace.db_backup)
def backup(workspace: Workspace, file: Annotated[Path, Argument(metavar="FILE")], **options: Any) -> object:
    """Example: medgraph db backup topic.zip"""
    return workspace.db_backup(file, **options)


@command(db, Workspace.db_restore)
def restore(workspace: Workspace, file: Annotated[Path, Argument(metavar="FILE")], **options: Any) -> object:
    """Example: medgraph db restore topic.zip --workspace copy"""
    return workspace.db_restore(file, **options)
