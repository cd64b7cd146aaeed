"""A workspace as one zip file."""

import os
import shutil
import zipfile
from contextlib import nullcontext
from pathlib import Path

from medgraph.common.files import atomic_write, files_under
from medgraph.errors import InputError
from medgraph.graph import configuration
from medgraph.graph.server.control import Server
from medgraph.progress import log, progress
from medgraph.results import Backup, Restored
from medgraph.storage import runs
from medgraph.storage.classifier_store import ClassifierStore
from medgraph.storage.folder import WorkspaceFolder, check_format

_DATA, _PASSWORD, _SETTINGS = _GRAPH = ("neo4j/data", "neo4j/password", "neo4j/conf/local.conf")
_STORE = (f"{_DATA}/databases/neo4j/neostore", f"{_DATA}/transactions/neo4j/")
_FILES = ("runs", "texts", "classifiers")
_DESCRIPTION = "workspace.json"


def save(folder: WorkspaceFolder, server: Server | None, target: Path, replace: bool) -> Backup:
    if target.is_dir():
        raise InputError(f"{target} is a folder. Give the name of a file, such as {target / 'backup.zip'}.")
    if target.exists() and not replace:
        raise InputError(f"{target} exists. Choose another name, or add --replace.")
    if folder.holds(target):
        raise InputError(f"{target} is in a folder that medgraph clears or replaces. Save the backup elsewhere.")
    with folder.writing(), ClassifierStore(folder).locked(), server.stopped() if server else nullcontext():
        files = _contents(folder, server)
        graph = _has_graph(list(files))
        if server and server.has_store and not graph:
            raise InputError(f"The graph in {server.folders.data} lacks its store or its log, so nothing was saved.")
        size = sum(file.stat().st_size for file in files.values())
        with atomic_write(target) as partial, progress("Backing up", size, "B") as advance:
            partial.touch(0o600)  # it holds the server's password
            # Not compressed: most of it is vectors, which do not shrink.
            with partial.open("wb") as stream:
                with zipfile.ZipFile(stream, "w", strict_timestamps=False) as archive:
                    for name, file in files.items():
                        archive.write(file, name)
                        advance(file.stat().st_size)
                stream.flush()
                os.fsync(stream.fileno())
            with zipfile.ZipFile(partial) as archive:
                if damaged := archive.testzip():
                    raise InputError(f"{damaged} did not read back as it was written, so {target} was not saved.")
    return {"file": str(target), "bytes": target.stat().st_size, "graph": graph}


def _contents(folder: WorkspaceFolder, server: Server | None) -> dict[str, Path]:
    """By name in the archive, which has the graph in its usual place wherever the server keeps it."""
    parts = {part: folder.path / part for part in (_DESCRIPTION, *_FILES)}
    if server and server.has_store:
        parts |= {f"{_DATA}/{name}": server.folders.data / name for name in ("databases", "dbms", "server_id")}
        parts |= {f"{_DATA}/transactions": server.folders.transactions}
        parts |= {part: folder.path / part for part in (_PASSWORD, _SETTINGS)}
    # A graph that is kept elsewhere may be older, and want the run before.
    superseded = {flag.parent for flag in folder.runs.glob(f"*/{runs.SUPERSEDED}") if server}
    return {
        (part / file.relative_to(path)).as_posix(): file
        for part, path in parts.items()
        for file in _under(path)
        if file.parent not in superseded
    }


def _has_graph(names: list[str]) -> bool:
    return all(any(name.startswith(part) for name in names) for part in _STORE)


def restore(folder: WorkspaceFolder, server: Server, source: Path, replace: bool) -> Restored:
    """The workspace is not touched until the whole backup is unpacked and has passed its checksums."""
    try:
        with zipfile.ZipFile(source) as archive:
            if _DESCRIPTION not in archive.namelist():
                raise InputError(f"{source} is not from `medgraph db backup`: it has no {_DESCRIPTION}.")
            with archive.open(_DESCRIPTION) as description:
                check_format(description.read(1 << 16), source)
            with folder.writing(), ClassifierStore(folder).locked():
                return _restore(folder, server, archive, replace)
    except (zipfile.BadZipFile, EOFError) as error:
        raise InputError(f"{source} is truncated, damaged or no backup ({error}). Nothing was changed.") from error


def _restore(folder: WorkspaceFolder, server: Server, archive: zipfile.ZipFile, replace: bool) -> Restored:
    graph = _has_graph(archive.namelist())
    if not graph and _PASSWORD in archive.namelist():
        log.warning("The backup has no whole graph, so only its runs, text vectors and classifiers are restored.")
    members = [
        member for member in archive.infolist() if member.filename.startswith((*_GRAPH, *_FILES) if graph else _FILES)
    ]
    held = server.has_store or any(_under(folder.path / part) for part in _FILES)
    if held and not (replace or folder.restoring.exists()):
        raise InputError(f"{folder.path} holds a workspace. Restore into a new --workspace, or add --replace.")
    size = sum(member.file_size for member in members)
    with folder.scratch("restore") as scratch:
        if size > (free := shutil.disk_usage(scratch).free):
            raise InputError(f"The backup unpacks to {size / 2**30:,.1f} GB, and {free / 2**30:,.1f} GB is free.")
        scratch.chmod(0o700)
        new = scratch / "new"
        with progress("Restoring", size, "B") as advance:
            for member in members:
                archive.extract(member, new)
                advance(member.file_size)
        if (new / _PASSWORD).exists():
            (new / _PASSWORD).chmod(0o600)
        if (new / _SETTINGS).exists():
            (new / _SETTINGS).write_text(configuration.without_folders((new / _SETTINGS).read_text("utf-8")), "utf-8")
        parts = [str(path.relative_to(new)) for pattern in ("runs/*", "texts/*/*") for path in new.glob(pattern)]
        if graph:  # a graph that stays, here or on another server, keeps its runs
            discarded = [f"runs/{run.name}" for run in folder.runs.glob("*") if not runs.is_of_other_server(run)]
            parts += [*_GRAPH, *discarded]
        with server.stopped() if graph else nullcontext():
            folder.restoring.touch()
            for number, part in enumerate(dict.fromkeys([*parts, "classifiers"])):
                if (target := folder.path / part).exists():
                    shutil.move(target, scratch / f"old-{number}")
                if (new / part).exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(new / part, target)
            folder.restoring.unlink()
    return {"workspace": str(folder.path), "bytes": size, "graph": graph}


def _under(path: Path) -> list[Path]:
    """Its files, apart from locks and unfinished ones. A link that leads nowhere counts, and so fails the backup."""
    if path.is_dir():
        return files_under(path, lambda file: file.name.startswith((".partial-", ".lock")))
    return [path] if os.path.lexists(path) else []
