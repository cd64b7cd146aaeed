"""`status`: how to connect, what is loaded, and how fresh the vectors are."""

from medgraph.embed import run_files
from medgraph.embed.text.fingerprint import check_unchanged
from medgraph.errors import DamagedError, InputError
from medgraph.graph import summary
from medgraph.graph.database import Marker
from medgraph.results import Status
from medgraph.services.context import Context


def status(context: Context) -> Status:
    connection = context.connection
    address = connection.external or connection.server.find()
    state = "external" if connection.external else "running" if address else "stopped"
    found: Status = {"workspace": str(context.folder.path), "server": state if connection.has_store else "none"}
    if address is None:
        return found
    found |= {"uri": address.uri, "username": address.username}
    if not connection.external:
        found["password_file"] = str(connection.server.password_file)
    database = context.database()
    marker = database.marker()
    found |= summary.counts(database) | {"embedding_run": marker.get("embedding_run")}
    if not marker.get("embedding_run"):
        return found | {"vectors": "none", "papers_to_embed": found["papers"]}
    current = marker.get("embedded_revision") == marker["revision"]
    found["vectors"] = "being written" if "pending_run" in marker else "current" if current else "behind"
    found |= _run_problem(context, marker)
    found["papers_to_embed"] = 0 if current else summary.unembedded_count(database)
    return found | {"model": marker["model"], "encoder": marker["encoder"], "dimension": marker["dimension"]}


def _run_problem(context: Context, marker: Marker) -> Status:
    """A colleague who only reads a shared graph has no workspace, and needs no files."""
    try:
        if context.folder.exists:
            run_files.describe(context.runs.folder / marker["embedding_folder"])
            check_unchanged(marker, "`medgraph embed` trains anew.")
    except InputError as error:
        return {"vectors": "damaged" if isinstance(error, DamagedError) else "behind", "problem": str(error)}
    return {}
