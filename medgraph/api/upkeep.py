"""Looking after the workspace and its server."""

from typing import TYPE_CHECKING

from medgraph.api.base import Base, Row

if TYPE_CHECKING:
    pass


class Upkeep(Base):
    def status(self) -> Row:
        """How to connect, what is loaded and how fresh the vectors are. It does not start the server."""
        connection = self._connection
        address = connection.external or connection.server.address()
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
            "papers_to_embed": 0 if current else database.run("count_unembedded")[0]["papers"],
            **{name: marker[name] for name in ("model", "encoder", "dimension")},
        }

    def db_start(self) -> Row:
        """Start the workspace's own server, unless NEO4J_URI names another."""
        self._store.create()
        self._connection.open()
        return self.status()

    def db_stop(self) -> bool:
        """Stop the workspace's own server once no command is writing, and say whether it was running."""
        if not self._store.exists:
            return False
        with self._store.writing():
            self.close()
            return self._connection.server.stop()
