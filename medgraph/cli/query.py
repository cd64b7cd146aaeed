"""`medgraph query`."""

import json
from typing import Annotated, Any

from typer import Argument, Option

from medgraph import Workspace
from medgraph.cli.commands import command, root
from medgraph.errors import InputError
from medgraph.progress import log


@command(root, Workspace.query)
def query(
    workspace: Workspace,
    query: Annotated[str | None, Argument(metavar="[CYPHER-or-NAME]", help="Leave out to list the names.")] = None,
    parameters: Annotated[
        list[str] | None, Option("--param", "-p", metavar="KEY=VALUE", help="For Cypher, JSON or else text.")
    ] = None,
    **options: Any,
) -> object:
    """Example: medgraph query papers_under -p term=Dementia -p limit=5"""
    if query is None:
        return [
            {
                "name": named.name,
                "parameters": [
                    option.name if option.default is None else f"{option.name}={json.dumps(option.default)}"
                    for option in named.parameters
                ],
                "summary": named.summary,
            }
            for named in workspace.named_queries()
        ]
    values = {}
    for pair in parameters or ():
        key, sign, value = pair.partition("=")
        if not sign:
            raise InputError(f"Write the parameter {pair!r} as key=value.")
        values[key.strip()] = _parsed(value) if "$" in query else value  # a named query knows its types
    rows = workspace.query(query, values, **options)
    for warning in rows.warnings:
        log.warning("Neo4j: %s", warning)
    if rows.truncated:
        log.warning("There are more rows than --max-rows.")
    return rows


def _parsed(value: str) -> Any:
    try:
        return json.loads(value, parse_constant=str)
    except (ValueError, RecursionError):
        return value
