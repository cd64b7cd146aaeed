"""`medgraph fetch`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from medgraph import Workspace
from medgraph.cli.commands import command, subgroup

fetch = subgroup("fetch", "Download from NLM and load.")


@command(fetch, Workspace.fetch_pubmed)
def pubmed(workspace: Workspace, query: Annotated[str, Argument(metavar="QUERY")], **options: Any) -> object:
    """Example: medgraph fetch pubmed "butyrylcholinesterase AND 2020:2026[dp]" --follow-citations"""
    return workspace.fetch_pubmed(query, **options)


@command(fetch, Workspace.fetch_pmids)
def pmids(
    workspace: Workspace,
    pmids: Annotated[Path, Argument(metavar="FILE", help="A list of PMIDs, or a table with a pmid column.")],
    **options: Any,
) -> object:
    """Example: medgraph fetch pmids included.txt"""
    return workspace.fetch_pmids(pmids, **options)


@command(fetch, Workspace.fetch_mesh)
def mesh(workspace: Workspace, **options: Any) -> object:
    """Example: medgraph fetch mesh --no-supplements"""
    return workspace.fetch_mesh(**options)


@command(fetch, Workspace.fetch_baseline)
def baseline(workspace: Workspace, **options: Any) -> object:
    """Example: medgraph fetch baseline --first 1300"""
    return workspace.fetch_baseline(**options)


@command(fetch, Workspace.fetch_updates)
def updates(workspace: Workspace, **options: Any) -> object:
    """Example: medgraph fetch updates && medgraph embed"""
    return workspace.fetch_updates(**options)
