"""A workspace's own Neo4j server: start, find and stop it."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from filelock import FileLock

from medgraph.errors import DatabaseError
from medgraph.files import replacing, write_json
from medgraph.graph import configuration, distribution
from medgraph.progress import log

_LEAST_DISK = 20 << 20
_START_SECONDS = 600  # recovery after a crash replays the log first


@dataclass(frozen=True)
class Address:
    uri: str
    username: str
    password: str = field(repr=False)
    database: str | None = "neo4j"
    pid: int | None = None  # of an own server, so that a restarted one is a new address

    @classmethod
    def from_environment(cls) -> "Address | None":
        get = os.environ.get
        if not (uri := get("NEO4J_URI")):
            return None
        return cls(uri, get("NEO4J_USERNAME") or "neo4j", get("NEO4J_PASSWORD", ""), get("NEO4J_DATABASE") or None)


class Server:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.data = home / "data"
        self.password_file = home / "password"
        self._state_file = home / "server.json"
        self._console = home / "logs/console.log"
        self._lock = FileLock(home / "server.lock")

    def address(self) -> Address | None:
        """Where the server answers, or None if it is not up."""
        state = self._state()
        return self._address(state) if state.get("ready") and self._process() else None

    def start(self) -> Address:
        """Start the server unless it is up. It outlives this process."""
        if address := self.address():
            return address
        with self._locked():
            if address := self.address():
                return address
            if shutil.disk_usage(self.home).free < _LEAST_DISK:
                raise DatabaseError(f"The disk of {self.home} is full, so Neo4j cannot start. Make room.")
            prepare_class_cache()
            log.info("Starting Neo4j")
            address = self._start(*_cached_classes("server"))
        log.info("Neo4j is at %s and stays up until `medgraph db stop`.", address.uri)
        return address

    def stop(self) -> bool:
        """Stop the server, and say whether there was one."""
        if not self.home.exists():
            return False
        with self._locked():
            if not (process := self._process()):
                return False
            write_json(self._state_file, self._state() | {"ready": False})
            _end(process, process.terminate)
            return True

    def kill(self, address: Address) -> None:
        """For a server that can no longer write. Its next start recovers from its log."""
        if (process := self._process()) and process.pid == address.pid:
            _end(process, process.kill)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """No command can start the server during the block. If it was up, it is up afterwards."""
        with self._locked():
            running = self.stop()
            try:
                yield
            finally:
                if running and self.data.exists():
                    self.start()

    def replace_store(self, arguments: list[str]) -> None:
        """Run the offline importer, and put its store in place of the present one only if it succeeds."""
        with self._locked():
            self.stop()
            for leftover in self.home.glob(".partial-*"):  # of an import that was killed
                shutil.rmtree(leftover, ignore_errors=True)
            with replacing(self.data) as data:
                if self.data.exists():  # keep the users and passwords
                    shutil.copytree(self.data, data, ignore=shutil.ignore_patterns("neo4j"))
                report = f"--report-file={data.parent / 'import.report'}"
                # The first import of each user records the importer's classes for the later ones.
                cache, recording = distribution.class_cache("importer"), data.parent / "classes.aot"
                options = _cached_classes("importer") or [f"-XX:AOTCacheOutput={recording}"]
                command = ["database", "import", "full", "neo4j", "--max-off-heap-memory=40%", report]
                self._admin(data.parent, [*command, *arguments], options)
                if recording.exists():
                    with replacing(cache) as path:
                        shutil.move(recording, path)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._lock:
            yield

    def _state(self) -> dict[str, int]:
        return json.loads(self._state_file.read_text()) if self._state_file.exists() else {}

    def _process(self) -> psutil.Process | None:
        # The command line tells our server from a reused process id, and from that of a copied workspace.
        with suppress(KeyError, psutil.Error):
            process = psutil.Process(self._state()["pid"])
            if f"--home-dir={self.home}" in process.cmdline():
                return process
        return None

    def _address(self, state: dict[str, int]) -> Address:
        password = self.password_file.read_text().strip()
        return Address(f"bolt://127.0.0.1:{state['port']}", "neo4j", password, pid=state["pid"])

    def _start(self, *options: str) -> Address:
        if not self._process():  # else an interrupted command left one starting
            self._set_password()
            self._launch(options)
        state = self._state()
        address = self._address(state)
        self._await(address)
        write_json(self._state_file, state | {"ready": True})
        return address

    def _set_password(self) -> None:
        if (self.data / "databases/system").exists():
            if not self.password_file.exists():
                raise DatabaseError(f"{self.password_file} is missing. Put this server's password back in it.")
            return
        password = secrets.token_hex(16)
        with replacing(self.password_file) as path:
            path.touch(0o600)
            path.write_text(password + "\n")
        self._admin(self.home, ["dbms", "set-initial-password", password], _cached_classes("importer"))

    def _launch(self, options: tuple[str, ...]) -> None:
        port = _free_port(self._state().get("port", 0))
        config = configuration.for_server(self.home, port)
        self._console.parent.mkdir(exist_ok=True)
        command = distribution.java(*configuration.server_heap(), *options)
        command += ["org.neo4j.server.Neo4jCommunity", f"--home-dir={self.home}", f"--config-dir={config}"]
        with self._console.open("wb") as console:
            process = psutil.Popen(
                [*command, "--console-mode"],
                cwd=distribution.folder(),
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        write_json(self._state_file, {"pid": process.pid, "port": port, "ready": False})

    def _await(self, address: Address) -> None:
        from medgraph.graph.database import Database

        deadline = time.monotonic() + _START_SECONDS
        while not Database.answers(address):
            time.sleep(0.05)
            if not self._process() or time.monotonic() > deadline:
                cause = _cause(self._console.read_text(errors="replace"))
                raise DatabaseError(f"Neo4j did not start: {cause} Its logs are in {self._console.parent}.")

    def _admin(self, home: Path, arguments: list[str], options: list[str]) -> None:
        command = distribution.java(configuration.admin_heap(), *options)
        environment = os.environ | {"NEO4J_HOME": str(home), "NEO4J_CONF": str(configuration.write(home, {}))}
        with tempfile.TemporaryDirectory(dir=self.home) as scratch:
            # In a file, so that a password does not show in the process list.
            listing = Path(scratch, "arguments")
            words = ["org.neo4j.cli.AdminTool", *arguments]
            listing.write_text("\n".join(json.dumps(word, ensure_ascii=False) for word in words))
            result = subprocess.run(
                [*command, f"@{listing}"],
                cwd=distribution.folder(),
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
        log.debug(result.stdout)
        if result.returncode:
            raise DatabaseError(f"Neo4j's `{' '.join(arguments[:2])}` failed: {_cause(result.stdout)}")


def _end(process: psutil.Process, signal: Callable[[], None]) -> None:
    with suppress(psutil.NoSuchProcess):
        signal()
        # Not wait(): under an init that reaps nothing, the process stays a zombie for ever.
        while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
            time.sleep(0.02)


def prepare_class_cache() -> None:
    """Record, once for each user, the classes that a throwaway server loads."""
    from medgraph.graph.database import Database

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
                    database.run("rehearsal")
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
    if "Command Failed" in output:  # the admin tool's own summary
        return " ".join(output.partition("Command Failed")[2].strip("-\n ").split())[:500]
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if line.startswith("Caused by") or "error" in line.lower()]
    return (errors or lines or ["no output"])[-1][:500].rstrip(".") + "."
