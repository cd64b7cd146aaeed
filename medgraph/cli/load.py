"""`medgraph load`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from medgraph import Workspace
from medgraph.cli.commands import command, import_driver, root
from medgraph.progress import log


@command(root, Workspace.load, connects=False)
def load(
    workspace: Workspace,
    paths: Annotated[list[Path], Argument(metavar="PATH...", readable=False, help="Files and folders.")],
    **options: Any,
) -> object:
    """Example: medgraph load desc2026.xml baseline/"""
    if not options["dry_run"]:
        import_driver()
    report = workspace.load(paths, **options)
    if report.not_found:
        log.warning("Some listed papers are not in the graph. `medgraph fetch pmids FILE` downloads them.")
    if report.unresolved_terms:
        log.info("Some headings match no loaded MeSH term and are kept by name. `medgraph fetch mesh` may help.")
    return report
