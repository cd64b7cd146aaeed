"""`medgraph export`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from medgraph import Workspace
from medgraph.cli.commands import command, subgroup

export = subgroup("export", "Write the graph or its vectors as Parquet.")


@command(export, Workspace.export_triples)
def triples(workspace: Workspace, folder: Annotated[Path, Argument(metavar="DIR")], **options: Any) -> object:
    """Example: medgraph export triples out"""
    return workspace.export_triples(folder, **options)


@command(export, Workspace.export_vectors)
def vectors(workspace: Workspace, folder: Annotated[Path, Argument(metavar="DIR")]) -> object:
    """Example: medgraph export vectors out"""
    return workspace.export_vectors(folder)
