"""Looking after the workspace and its server."""

from contextlib import nullcontext
from pathlib import Path

from medgraph import runs
from medgraph.api.base import Base, PathLike, Row
from medgraph.embed.fingerprint import check_unchanged
from medgraph.errors import DamagedError, InputError
from medgraph.progress import log


class Upkeep(Base):
    def status(self) -> Row:
        """How to connect, what is loaded and how fresh the vectors are. It does not start the server."""
        connection = self._connection
        address = connection.external or connection.server.find()
        state = "external" if connection.external else "running" if address else "stopped"
        status: Row = {"workspace": str(self.folder), "server": state if connection.has_store else "none"}
        if address is None:
            return status
        status |= {"uri": address.uri, "username": address.username}
        if not connection.external:
            status["password_file"] = str(connection.server.password_file)
        database = self._database()
        marker = database.marker()
        status |= database.run("counts")[0] | {"embedding_run": marker.get("embedding_run")}
        if not marker.get("embedding_run"):
            return status | {"vectors": "none", "papers_to_embed": status["papers"]}
        current = marker.get("embedded_revision") == marker["revision"]
        return status | {
            "vectors": "being written" if "pending_run" in marker else "current" if current else "behind",
            **self._run_problem(marker),
            "papers_to_embed": 0 if current else database.run("count_unembedded")[0]["papers"],
            **{name: marker[name] for name in ("model", "encoder", "dimension")},
        }

    def _run_problem(self, marker: Row) -> Row:
        """A colleague who only reads a shared graph has no workspace, and needs no files."""
        try:
            if self._store.exists:
                runs.check(self._store.runs / marker["embedding_folder"])
                check_unchanged(marker, "`medgraph embed` trains anew.")
        except InputError as error:
            return {"vectors": "damaged" if isinstance(error, DamagedError) else "behind", "problem": str(error)}
        return {}

    def db_start(self) -> Row:
        """Start the workspace's own server, unless NEO4J_URI names another."""
        self._store.create()
        self._connection.open()
        return self.status()

    def db_stop(self) -> bool:
        """Stop the workspace's own server once no command is writing, and say whether it was running."""
        with self._store.writing() if self._store.exists else nullcontext():
            self.close()
            return self._connection.server.stop()

    def db_backup(self, file: PathLike, replace: bool = False, files_only: bool = False) -> Row:
        """Save the graph, runs, text vectors and classifiers in one zip file. The server stops meanwhile.

        `files_only` leaves the graph out, for one that is on a server of yours.
        """
        from medgraph import backup

        self._store.check_whole()
        if not self._store.exists:
            raise InputError(f"There is no workspace at {self.folder} to back up.")
        if self._connection.external and not files_only:
            raise InputError(
                "The graph is on the server in NEO4J_URI, so back it up there, with `neo4j-admin database dump`. "
                "--files-only saves the rest of the workspace."
            )
        return backup.save(
            self._store, None if files_only else self._connection.server, Path(file).expanduser(), replace
        )

    def db_restore(self, file: PathLike, replace: bool = False) -> Row:
        """Unpack a backup into this workspace, which must be new unless `replace` is set."""
        from medgraph import backup

        self.close()
        self._memory.clear()
        restored = backup.restore(self._store, self._connection.server, Path(file).expanduser(), replace)
        if restored["graph"] and self._connection.external:
            log.warning("The graph went to the workspace's own server. Unset NEO4J_URI to use it.")
        return restored
