"""`db`: start and stop the workspace's own server; back the workspace up and restore it."""

from contextlib import nullcontext
from pathlib import Path

from medgraph.errors import InputError
from medgraph.progress import log
from medgraph.results import Backup, Restored, Status
from medgraph.services.context import Context
from medgraph.services.status import status
from medgraph.storage import backups


def start(context: Context) -> Status:
    context.folder.create()
    context.connection.open()
    return status(context)


def stop(context: Context) -> bool:
    with context.folder.writing() if context.folder.exists else nullcontext():
        context.close()
        return context.connection.server.stop()


def backup(context: Context, file: Path, replace: bool, files_only: bool) -> Backup:
    context.folder.check_not_restoring()
    if not context.folder.exists:
        raise InputError(f"There is no workspace at {context.folder.path} to back up.")
    if context.connection.external and not files_only:
        raise InputError(
            "The graph is on the server in NEO4J_URI, so back it up there, with `neo4j-admin database dump`. "
            "--files-only saves the rest of the workspace."
        )
    return backups.save(context.folder, None if files_only else context.connection.server, file, replace)


def restore(context: Context, file: Path, replace: bool) -> Restored:
    context.close()
    context.clear_cache()
    restored = backups.restore(context.folder, context.connection.server, file, replace)
    if restored["graph"] and context.connection.external:
        log.warning("The graph went to the workspace's own server. Unset NEO4J_URI to use it.")
    return restored
