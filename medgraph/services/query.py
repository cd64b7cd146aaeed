"""`query`: a user's Cypher, or a named query."""

from contextlib import nullcontext

from medgraph import cypher
from medgraph.errors import InputError, choose
from medgraph.graph import lookup, user_queries
from medgraph.results import AnyRow, QueryRows
from medgraph.services.context import Context


def query(
    context: Context, text: str, parameters: AnyRow | None, write: bool, timeout: float | None, max_rows: int | None
) -> QueryRows:
    for limit, value in (("timeout", timeout), ("max_rows", max_rows)):
        if value is not None and not value > 0:
            raise InputError(f"{limit} must be above 0, not {value}.")
    values, name, named = dict(parameters or {}), text.strip().replace("-", "_"), None
    if name.isidentifier() or not name:
        named = cypher.named()[choose("query", name, cypher.named())]
        text, values = named.text, named.bind(values)
    database = context.database()
    for parameter in named.parameters if named else ():
        if parameter.type == "descriptor":
            values[parameter.name] = lookup.term(database, values[parameter.name]).key
        elif parameter.type == "work":
            values[parameter.name] = lookup.work(database, values[parameter.name])
    with context.writing() if write else nullcontext():
        if write:
            database.claim()
            database.touch()
        rows = user_queries.run(database, text, values, write, user_queries.Limits(timeout, max_rows))
    rows.warnings = () if named else rows.warnings
    return rows
