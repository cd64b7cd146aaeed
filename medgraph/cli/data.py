"""Commands that bring data in, and that look after the server."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from medgraph.cli.common import app, command, connect, subgroup
from medgraph.progress import log

if TYPE_CHECKING:
    from medgraph.workspace import Workspace

Follow = Annotated[bool, Option("--follow-citations", help="Also fetch the papers that these cite.")]
First = Annotated[int | None, Option(metavar="N", help="The number of the first file.")]
Last = Annotated[int | None, Option(metavar="N", help="The number of the last file.")]

fetch = subgroup("fetch", "Download from NLM and load.")
db = subgroup("db", "Look after the workspace's own Neo4j server.")


@command(app)
def demo(
    workspace: "Workspace",
    no_app: Annotated[bool, Option("--no-app", help="Only build the workspace.")] = False,
) -> object:
    """Build a graph of 2,000 real papers with a classifier, and open the app.

    Example: medgraph demo --workspace demo
    """
    result = workspace.demo()
    log.info("Try: medgraph similar %s --workspace %s", result["example"], shlex.quote(str(workspace.folder)))
    if no_app:
        return result
    workspace.app()
    return None


@command(app, "app", connects=False)
def serve(
    workspace: "Workspace",
    port: Annotated[
        int | None, Option(metavar="N", min=1, max=65535, help="Default: the first free from 8501.")
    ] = None,
    host: Annotated[str, Option(help="The address to listen on. The app has no login.")] = "127.0.0.1",
) -> None:
    """Open the browser app.

    Example: medgraph app --port 8600
    """
    workspace.app(port, host)


@command(app, connects=False)
def load(
    workspace: "Workspace",
    paths: Annotated[list[Path], Argument(metavar="PATH...", readable=False, help="Files and folders.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Parse everything and only report.")] = False,
    force: Annotated[bool, Option("--force", help="Read loaded files too, and undo changes made by hand.")] = False,
) -> object:
    """Load PubMed records, MeSH or document tables.

    Example: medgraph load desc2026.xml baseline/
    """
    if not dry_run:
        connect()
    report = workspace.load(*paths, dry_run=dry_run, force=force)
    if report.not_found:
        log.warning("Some listed papers are not in the graph. `medgraph fetch pmids FILE` downloads them.")
    if report.unresolved_terms:
        log.info("Some headings match no loaded MeSH term and are kept by name. `medgraph fetch mesh` may help.")
    return report


@command(fetch)
def pubmed(
    workspace: "Workspace",
    query: Annotated[str, Argument(help="As typed on the PubMed site.")],
    follow_citations: Follow = False,
    max_papers: Annotated[int, Option(metavar="N", help="Refuse a query that finds more.")] = 200_000,
) -> object:
    """All that a PubMed query finds.

    Example: medgraph fetch pubmed "butyrylcholinesterase AND 2020:2026[dp]"
    """
    return workspace.fetch_pubmed(query, follow_citations, max_papers)


@command(fetch)
def pmids(
    workspace: "Workspace",
    file: Annotated[Path, Argument(help="A list of PMIDs, or a table with a pmid column.")],
    follow_citations: Follow = False,
) -> object:
    """The papers that a file lists.

    Example: medgraph fetch pmids included.txt
    """
    return workspace.fetch_pmids(file, follow_citations)


@command(fetch)
def mesh(
    workspace: "Workspace",
    supplements: Annotated[bool, Option(help="The supplementary concepts too.")] = True,
) -> object:
    """The newest MeSH.

    Example: medgraph fetch mesh --no-supplements
    """
    return workspace.fetch_mesh(supplements)


@command(fetch)
def baseline(workspace: "Workspace", first: First = None, last: Last = None) -> object:
    """This year's baseline: all of PubMed, over 50 GB.

    Example: medgraph fetch baseline --first 1300
    """
    return workspace.fetch_baseline(first, last)


@command(fetch)
def updates(
    workspace: "Workspace",
    first: First = None,
    last: Last = None,
    without_baseline: Annotated[bool, Option("--without-baseline", help="Even if no baseline is loaded.")] = False,
) -> object:
    """The daily update files that are not loaded yet.

    Example: medgraph fetch updates && medgraph embed
    """
    return workspace.fetch_updates(first, last, without_baseline)


@command(app)
def status(workspace: "Workspace") -> object:
    """Show how to connect and what is loaded.

    Example: medgraph status --json
    """
    found = workspace.status()
    if found["server"] == "stopped":
        log.info("`medgraph db start`, or any command that needs the server, starts it.")
    return found


@command(db)
def start(workspace: "Workspace") -> object:
    """Start the server. Commands do this when they need it.

    Example: medgraph db start
    """
    return workspace.db_start()


@command(db)
def stop(workspace: "Workspace") -> object:
    """Stop the server.

    Example: medgraph db stop
    """
    return {"stopped": workspace.db_stop()}


@command(db)
def backup(
    workspace: "Workspace",
    file: Annotated[Path, Argument(metavar="FILE")],
    replace: Annotated[bool, Option("--replace", help="Overwrite FILE if it exists.")] = False,
    files_only: Annotated[bool, Option("--files-only", help="Leave the graph out, as with NEO4J_URI.")] = False,
) -> object:
    """Save the whole workspace in one zip file.

    Example: medgraph db backup topic.zip
    """
    return workspace.db_backup(file, replace, files_only)


@command(db)
def restore(
    workspace: "Workspace",
    file: Annotated[Path, Argument(metavar="FILE")],
    replace: Annotated[bool, Option("--replace", help="Discard what the workspace holds.")] = False,
) -> object:
    """Unpack a backup into a new workspace.

    Example: medgraph db restore topic.zip --workspace copy
    """
    return workspace.db_restore(file, replace)
