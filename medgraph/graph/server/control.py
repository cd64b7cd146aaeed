"""A workspace's own Neo4j server: start, find and stop it."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from medgraph.common.files import atomic_write, scratch_beside, write_json
from medgraph.errors import DamagedError, DatabaseError
from medgraph.graph import configuration
from medgraph.graph.address import Address
from medgraph.graph.database import Database
from medgraph.graph.server import distribution, processes
from medgraph.progress import log

_MIN_DISK = 20 << 20
_START_SECONDS = 600  # recovery after a crash replays the log first


class Server:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.password_file = home / "password"
        self._ready_file = home / "server.json"  # names the process once it takes queries
        self._swapping = home / "importing"  # while an imported store takes the place of the empty one
        self._console = home / "logs/console.log"
        self._lock = FileLock(home / "server.lock")

    @property
    def folders(self) -> configuration.Folders:
        return configuration.Folders.of(self.home)

    @property
    def has_store(self) -> bool:
        folders = self.folders
        for path in (folders.data, folders.store.parent, folders.store, folders.transactions, folders.log):
            if path.is_symlink() and not path.exists():
                raise DatabaseError(f"{path} links to {path.readlink()}, which is not there. Is its disk mounted?")
        return folders.store.exists() and not self._swapping.exists()

    def address(self) -> Address | None:
        """Where the server answers, or None if it is not up."""
        with suppress(FileNotFoundError, ValueError, KeyError):
            state, process = json.loads(self._ready_file.read_bytes()), processes.holder(self.folders.data)
            if process and state["ready"] and state["pid"] == process.pid and processes.home_of(process) == self.home:
                return self._address(process)
        return None

    def find(self) -> Address | None:
        """As `address`, after looking into a server that has the store but is not known to be ready."""
        if not self.address() and processes.holder(self.folders.data):
            with suppress(Timeout), self._lock.acquire(timeout=0):
                self._end_strays()
                if process := processes.holder(self.folders.data):
                    self._await(process)
        return self.address()

    def start(self) -> Address:
        """Start the server unless it is up. It outlives this process."""
        if address := self.address():
            return address
        with self._locked():
            if address := self.address():
                return address
            if shutil.disk_usage(self.home).free < _MIN_DISK:
                raise DatabaseError(f"The disk of {self.home} is full, so Neo4j cannot start. Make room.")
            prepare_class_cache()
            log.info("Starting Neo4j")
            address = self._start(*_cached_classes("server"))
        log.info("Neo4j is at %s and stays up until `medgraph db stop`.", address.uri)
        return address

    def stop(self) -> bool:
        """Stop the server, and say whether there was one."""
        with self._locked() if self.home.exists() else nullcontext():
            strays = self._end_strays()
            if process := processes.holder(self.folders.data):
                self._ready_file.unlink(missing_ok=True)
                processes.end(process, process.terminate)
            return strays or process is not None

    def kill(self, address: Address) -> None:
        """For a server that can no longer write. Its next start recovers from its log."""
        for process in processes.started_in(self.home):
            if process.pid == address.pid:
                processes.end(process, process.kill)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """No command can start the server during the block. If it was up, it is up afterwards."""
        with self._locked():
            running = self.stop()
            try:
                yield
            finally:
                if running and self.has_store:
                    self.start()

    def replace_store(self, arguments: list[str]) -> None:
        """Run the offline importer, and put its store in place of the empty one only if it succeeds."""
        with self._locked():
            self.stop()
            store, log = self.folders.store.resolve(), self.folders.log.resolve()
            for leftover in [*store.parent.glob(".partial-*"), *log.parent.glob(".partial-*")]:  # of a killed import
                shutil.rmtree(leftover, ignore_errors=True)
            with scratch_beside(store) as data, scratch_beside(log) as logs:
                # The first import of each user records the importer's classes for the later ones.
                cache, recording = distribution.class_cache("importer"), data / "classes.aot"
                options = _cached_classes("importer") or [f"-XX:AOTCacheOutput={recording}"]
                command = ["database", "import", "full", "neo4j", "--max-off-heap-memory=40%"]
                command.append(f"--report-file={data / 'import.report'}")
                self._admin(configuration.Folders(data, logs), [*command, *arguments], options)
                self._swapping.touch()
                for new, old in ((data / "databases/neo4j", store), (logs / "neo4j", log)):
                    shutil.rmtree(old, ignore_errors=True)
                    new.rename(old)
                self._swapping.unlink()
                if recording.exists():
                    with atomic_write(cache) as path:
                        shutil.move(recording, path)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        if sys.platform == "win32":  # which has no signal for a clean stop
            raise DatabaseError("medgraph's own Neo4j does not run on Windows. Use WSL, or set NEO4J_URI.")
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(self.home, os.W_OK):
            raise DatabaseError(f"Neo4j cannot start or stop in {self.home}, which is read-only. Work on a copy.")
        with self._lock:
            yield

    def _end_strays(self) -> bool:
        """Kill a server whose folder was moved or replaced under it. A clean stop would write to the wrong store."""
        holder = processes.holder(self.folders.data)
        strays = [process for process in processes.started_in(self.home) if process != holder]
        if holder and (home := processes.home_of(holder)) != self.home:
            if home is None or processes.holder(configuration.Folders.of(home).data) == holder:
                raise DatabaseError(
                    f"The graph in {self.folders.store.resolve()} is in use by "
                    f"{f'the workspace {home.parent}' if home else f'process {holder.pid}'}. Stop that first."
                )
            strays.append(holder)
        for process in strays:
            log.info("Stopping a Neo4j server whose folder has been moved or replaced")
            processes.end(process, process.kill)
        return bool(strays)

    def _address(self, process: psutil.Process) -> Address:
        if not (password := self._password()):
            raise DamagedError(self.password_file, "Put this server's password back in it, as from a backup.")
        return Address(f"bolt://127.0.0.1:{configuration.last_port(self.home)}", "neo4j", password, pid=process.pid)

    def _password(self) -> str:
        return self.password_file.read_text().strip() if self.password_file.exists() else ""

    def _start(self, *options: str) -> Address:
        self._end_strays()
        if not (process := processes.holder(self.folders.data)):  # else an interrupted command left one starting
            self._prepare_store()
            process = self._launch(options)
        return self._await(process)

    def _prepare_store(self) -> None:
        folders = self.folders
        if self._swapping.exists():
            for half in (folders.store, folders.log):
                shutil.rmtree(half.resolve(), ignore_errors=True)
            self._swapping.unlink()
        if not self.has_store and (left := self.home / "data/databases/neo4j").exists():
            log.warning("local.conf names %s, where there is no graph. There is one in %s.", folders.data, left)
        if not (folders.data / "databases/system").exists():
            if not self._password():
                with atomic_write(self.password_file) as path:
                    path.touch(0o600)
                    path.write_text(secrets.token_hex(16) + "\n")
            self._admin(folders, ["dbms", "set-initial-password", self._password()], _cached_classes("importer"))

    def _launch(self, options: tuple[str, ...]) -> psutil.Process:
        config = configuration.for_server(self.home, _free_port(configuration.last_port(self.home)))
        self._console.parent.mkdir(exist_ok=True)
        command = distribution.java(*configuration.server_heap(), *options)
        command += ["org.neo4j.server.Neo4jCommunity", f"--home-dir={self.home}", f"--config-dir={config}"]
        with self._console.open("wb") as console:
            return psutil.Popen(
                [*command, "--console-mode"],
                cwd=distribution.folder(),
                env=distribution.environment(),
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def _await(self, process: psutil.Process) -> Address:
        address, deadline = self._address(process), time.monotonic() + _START_SECONDS
        while not Database.answers(address):
            time.sleep(0.05)
            if not processes.is_alive(process) or time.monotonic() > deadline:
                cause = _cause(self._console.read_text(errors="replace"))
                raise DatabaseError(f"Neo4j did not start: {cause} Its logs are in {self._console.parent}.")
        write_json(self._ready_file, {"pid": process.pid, "ready": True})
        return address

    def _admin(self, folders: configuration.Folders, arguments: list[str], options: list[str]) -> None:
        command = distribution.java(configuration.admin_heap(), *options)
        with tempfile.TemporaryDirectory(prefix="medgraph-") as scratch:
            # Links, since a settings file cannot hold every path.
            for name, folder in (("data", folders.data), ("transactions", folders.transactions)):
                folder.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).symlink_to(folder)
            config = configuration.write(Path(scratch, "conf"), {configuration.LOGS: f"{scratch}/transactions"})
            # In a file, so that a password does not show in the process list.
            listing = Path(scratch, "arguments")
            words = ["org.neo4j.cli.AdminTool", *arguments]
            listing.write_text("\n".join(json.dumps(word, ensure_ascii=False) for word in words), encoding="utf-8")
            result = subprocess.run(
                [*command, f"@{listing}"],
                cwd=distribution.folder(),
                env=distribution.environment() | {"NEO4J_HOME": scratch, "NEO4J_CONF": str(config)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
        log.debug(result.stdout)
        if result.returncode:
            raise DatabaseError(f"Neo4j's `{' '.join(arguments[:2])}` failed: {_cause(result.stdout)}")


def prepare_class_cache() -> None:
    """Record, once for each user, the classes that a throwaway server loads."""
    target = distribution.class_cache("server")
    attempted = target.with_suffix(".attempted")
    distribution.java()
    with FileLock(target.with_suffix(".lock")):
        if attempted.exists():
            return
        log.info("Preparing Neo4j for quick starts (once, about half a minute)")
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            server, output = Server(Path(scratch)), Path(scratch, target.name)
            try:
                with Database(server._start(f"-XX:AOTCacheOutput={output}")) as database:
                    database.claim()
                    database.run("warm_up")
            finally:
                server.stop()
            if output.exists():  # without it Neo4j only starts more slowly
                output.replace(target)
        attempted.touch()


def _cached_classes(program: str) -> list[str]:
    target = distribution.class_cache(program)
    return [f"-XX:AOTCache={target}"] if target.exists() else []


def _free_port(preferred: int) -> int:
    """The last port if it is still free, so that other clients keep their address."""
    with suppress(OSError), socket.create_server(("127.0.0.1", preferred)) as probe:
        return int(probe.getsockname()[1])
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _cause(output: str) -> str:
    if distribution.remove_damaged_jars():
        return "some of its files in the cache were damaged, and have been removed. Run the command again."
    if "Command Failed" in output:  # the admin tool's own summary
        return " ".join(output.partition("Command Failed")[2].strip("-\n ").split())[:500]
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if line.startswith("Caused by") or "error" in line.lower()]
    return (errors or lines or ["no output"])[-1][:500].rstrip(".") + "."
