"""`medgraph embed`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from medgraph import Workspace
from medgraph.cli.commands import command, import_driver, root
from medgraph.errors import InputError


@command(root, Workspace.embed, connects=False)
def embed(
    workspace: Workspace,
    folder: Annotated[Path | None, Option(metavar="DIR", help="Train on an export, with no database.")] = None,
    source: Annotated[Path | None, Option("--import", metavar="DIR", help="Write back a saved run.")] = None,
    **options: Any,
) -> object:
    """Example: medgraph embed --retrain --model RotatE"""
    settings = {name: value for name, value in options.items() if name not in ("retrain", "write", "wait")}
    if source and (folder or settings or options["retrain"] or not options["write"]):
        raise InputError("--import writes a finished run back, and takes no other settings.")
    if folder:
        from medgraph.embed.offline import train_folder

        return train_folder(folder, **settings)
    import_driver()
    return workspace.import_run(source) if source else workspace.embed(**options)
