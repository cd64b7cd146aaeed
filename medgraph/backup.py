"""`db backup` and `db restore`: a workspace as one zip file."""

import os
import shutil
import zipfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from medgraph.errors import InputError
from medgraph.files import replacing
from medgraph.graph.server import Server
from medgraph.progress import progress
from medgraph.shelf import Shelf
from medgraph.store import SUPERSEDED, Store, check_format

_GRAPH = ("neo4j/data", "neo4j/password", "neo4j/conf/local.conf")
_FILES = ("runs", "texts", "classifiers")
_DESCRIPTION = "workspace.json"


def save(store: Store, server: Server | None, target: Path, replace: bool) -> dict[str, Any]:
    if target.is_dir():
        raise InputError(f"{target} is a folder. Give the name of a file, such as {target / 'backup.zip'}.")
    if target.exists() and not replace:
        raise InputError(f"{target} exists. Choose another name, or add --replace.")
    if any(target.resolve().is_relative_to(store.folder / part) for part in ("neo4j", "scratch", *_FILES)):
        raise InputError(f"{target} is in a folder that medgraph clears or replaces. Save the backup elsewhere.")
    with store.writing(), Shelf(store).locked(), server.stopped() if server else nullcontext():
        # A graph that is kept elsewhere may be older, and want the run before.
        old = {flag.parent for flag in store.runs.glob(f"*/{SUPERSEDED}") if server}
        files = [
            file
            for part in (_DESCRIPTION, *_FILES, *(_GRAPH if server else ()))
            for file in _under(store.folder / part)
            if file.parent not in old
        ]
        size = sum(file.stat().st_size for file in files)
        with replacing(target) as partial, progress("Backing up", size, "B") as advance:
            partial.touch(0o600)  # it holds the server's password
            # Not compressed: most of it is vectors, which do not shrink.
            with partial.open("wb") as stream:
                with zipfile.ZipFile(stream, "w", strict_timestamps=False) as archive:
                    for file in files:
                        archive.write(file, file.relative_to(store.folder))
                        advance(file.stat().st_size)
                stream.flush()
                os.fsync(stream.fileno())
    return {
        "file": str(target),
        "bytes": target.stat().st_size,
        "graph": any("neo4j" in it.relative_to(store.folder).parts[:1] for it in files),
    }


def restore(store: Store, server: Server, source: Path, replace: bool) -> dict[str, Any]:
    """The workspace is not touched until the whole backup is unpacked and has passed its checksums."""
    try:
        with zipfile.ZipFile(source) as archive:
            if _DESCRIPTION not in archive.namelist():
                raise InputError(f"{source} is not from `medgraph db backup`: it has no {_DESCRIPTION}.")
            with archive.open(_DESCRIPTION) as description:
                check_format(description.read(1 << 16), source)
            with store.writing(), Shelf(store).locked():
                return _restore(store, server, archive, replace)
    except (zipfile.BadZipFile, EOFError) as error:
        raise InputError(f"{source} is truncated, damaged or no backup ({error}). Nothing was changed.") from error


def _restore(store: Store, server: Server, archive: zipfile.ZipFile, replace: bool) -> dict[str, Any]:
    members = [it for it in archive.infolist() if it.filename.startswith((*_GRAPH, *_FILES))]
    graph = any(it.filename.startswith(_GRAPH) for it in members)
    held = any(_under(store.folder / part) for part in (_GRAPH[0], *_FILES))
    if held and not (replace or store.restoring.exists()):
        raise InputError(f"{store.folder} holds a workspace. Restore into a new --workspace, or add --replace.")
    size = sum(it.file_size for it in members)
    with store.scratch("restore") as scratch:
        if size > (free := shutil.disk_usage(scratch).free):
            raise InputError(f"The backup unpacks to {size / 2**30:,.1f} GB, and {free / 2**30:,.1f} GB is free.")
        scratch.chmod(0o700)
        with progress("Restoring", size, "B") as advance:
            for member in members:
                archive.extract(member, scratch / "new")
                advance(member.file_size)
        if (password := scratch / "new" / _GRAPH[1]).exists():
            password.chmod(0o600)
        with server.stopped() if graph else nullcontext():
            store.restoring.touch()
            for number, part in enumerate((*(_GRAPH if graph else ()), *_FILES)):
                if (target := store.folder / part).exists():
                    target.rename(scratch / f"old-{number}")
                if (scratch / "new" / part).exists():
                    target.parent.mkdir(exist_ok=True)
                    (scratch / "new" / part).rename(target)
            store.restoring.unlink()
    return {"workspace": str(store.folder), "bytes": size, "graph": graph}


def _under(path: Path) -> list[Path]:
    """Its files, apart from locks and unfinished ones."""
    found = [path] if path.is_file() else sorted(path.rglob("*"))
    return [
        it
        for it in found
        if it.is_file() and not any(part.startswith((".partial-", ".lock")) for part in it.relative_to(path).parts)
    ]
