"""Commands that ask the graph."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from medgraph.cli.common import Count, app, command
from medgraph.errors import InputError
from medgraph.progress import log

if TYPE_CHECKING:
    from medgraph.workspace import Workspace


@command(app)
def query(
    workspace: "Workspace",
    text: Annotated[str | None, Argument(metavar="[CYPHER-or-NAME]", help="Leave out to list the names.")] = None,
    parameters: Annotated[
        list[str] | None, Option("--param", "-p", metavar="KEY=VALUE", help="For Cypher, JSON or else text.")
    ] = None,
    write: Annotated[bool, Option("--write", help="Allow the query to change things.")] = False,
    timeout: Annotated[float | None, Option(metavar="SECONDS", min=0.001, help="Stop the query after this.")] = None,
    max_rows: Annotated[int | None, Option(metavar="N", min=1, help="Return no more rows.")] = None,
) -> object:
    """Run Cypher or a named query.

    Example: medgraph query papers_under -p term=Dementia -p limit=5
    """
    if text is None:
        return [
            {
                "name": named.name,
                "parameters": [
                    it.name if it.default is None else f"{it.name}={json.dumps(it.default)}" for it in named.parameters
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
        values[key.strip()] = _parsed(value) if "$" in text else value  # a named query knows its types
    rows = workspace.query(text, values, write, timeout, max_rows)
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


@command(app, columns=("id", "score", "year", "journal", "title"))
def search(
    workspace: "Workspace",
    words: Annotated[list[str], Argument(metavar="WORDS", help="Any text.")],
    k: Count = 10,
    from_year: Annotated[int | None, Option(metavar="YEAR", help="Published in or after.")] = None,
    to_year: Annotated[int | None, Option(metavar="YEAR", help="Published in or before.")] = None,
    journal: Annotated[str | None, Option(help="Name, abbreviation or NLM id.")] = None,
    mesh: Annotated[str | None, Option(help="Indexed with this term or one under it.")] = None,
    publication_type: Annotated[str | None, Option("--type", help="A publication type, such as Review.")] = None,
    meaning: Annotated[bool, Option("--meaning/--words-only", help="Use the vectors too.")] = True,
) -> object:
    """Find papers by words and by meaning.

    Example: medgraph search "tau in spinal fluid" --from-year 2015 --mesh Dementia
    """
    return workspace.search(" ".join(words), k, from_year, to_year, journal, mesh, publication_type, meaning)


@command(app, columns=("id", "ui", "score", "year", "title", "name", "reasons"))
def similar(
    workspace: "Workspace",
    seeds: Annotated[list[str] | None, Argument(metavar="[ID]...", help="PMIDs, document ids or MeSH terms.")] = None,
    text: Annotated[str | None, Option(help="Free text, alone or beside the seeds.")] = None,
    k: Count = 10,
    by: Annotated[str, Option(metavar="text|graph|both", help="Which vectors to compare.")] = "both",
    find: Annotated[str | None, Option(metavar="papers|terms", help="Default: terms if all seeds are.")] = None,
) -> object:
    """Find the nearest papers or terms, with reasons.

    Example: medgraph similar 1671712 8346443 -k 5
    """
    return workspace.similar(*(seeds or ()), text=text, k=k, by=by, find=find)


@command(app, columns=("id", "target", "score", "name"))
def suggest(
    workspace: "Workspace",
    relation: Annotated[str, Argument(metavar="cites|mesh|journal")],
    papers: Annotated[list[str], Argument(metavar="PMID...")],
    k: Count = 10,
) -> object:
    """Suggest missing citations, headings or journals.

    Example: medgraph suggest mesh 37188781
    """
    return workspace.suggest(relation, *papers, k=k)
