"""The named queries as forms, and an editor. Both can only read."""

import json
from collections.abc import Iterator
from typing import Any

import streamlit as st

from medgraph.app import charts, ui
from medgraph.app import markup as m
from medgraph.cypher import EXAMPLE
from medgraph.results import AnyRow, Row

SECONDS, ROWS, NODES = 30, 1000, 300
_KINDS = {
    "Work": ("paper", "id"),
    "Mesh": ("term", "ui"),
    "Author": ("author", "name"),
    "Journal": ("journal", "nlm_id"),
}

workspace = ui.workspace()


def named_form() -> tuple[str, AnyRow] | None:
    queries = {query.name: query for query in workspace.named_queries()}
    query = queries[st.selectbox("Query", queries, width=300)]
    with st.form(query.name):
        ui.show(m.tag("p", query.summary))
        values: Row = {}
        for column, parameter in zip(
            st.columns(max(len(query.parameters), 3), vertical_alignment="bottom"), query.parameters, strict=False
        ):
            label = f"{parameter.name}: {parameter.meaning}"
            if parameter.type == "boolean":
                values[parameter.name] = column.checkbox(label, parameter.default)
            elif parameter.type == "integer":
                values[parameter.name] = column.number_input(label, 1, ROWS, parameter.default)
            else:
                values[parameter.name] = column.text_input(label).strip()
        with st.expander("Its Cypher"):
            st.code(query.text, "cypher")
        if not st.form_submit_button("Run", type="primary"):
            return None
    if empty := [name for name, value in values.items() if value == ""]:
        st.error(f"Fill in: {', '.join(empty)}.")
        return None
    return query.name, values


def editor() -> tuple[str, AnyRow] | None:
    with st.form("editor"):
        text = st.text_area(f"Cypher: read-only, at most {SECONDS} seconds and {ROWS:,} rows", EXAMPLE, height=150)
        return (text, {}) if st.form_submit_button("Run", type="primary") else None


def elements(value: Any) -> Iterator[AnyRow]:
    """The nodes and relationships anywhere in a value."""
    if isinstance(value, dict) and (isinstance(value.get("_labels"), list) or "_start" in value):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from elements(part)


def graph(found: list[AnyRow]) -> None:
    distinct = {str(element.get("_id")): element for element in found if "_labels" in element}
    nodes, places = [], {id: place for place, id in enumerate(list(distinct)[:NODES])}
    for node in map(distinct.__getitem__, places):
        kind, key = next((page for label, page in _KINDS.items() if label in node["_labels"]), ("other", "year"))
        nodes.append(
            {
                "kind": kind,
                "key": node.get(key),
                "name": node.get("title") or node.get("name") or node.get(key) or node.get("id", ""),
            }
        )
    pairs = {(str(link["_start"]), str(link.get("_end"))) for link in found if "_start" in link}
    ui.show(m.quiet(f"{m.count(len(nodes), 'node')} shown, {len(distinct) - len(nodes):,} hidden"))
    charts.network(nodes, sorted([places[a], places[b]] for a, b in pairs if a in places and b in places), "result")


def cells(rows: list[AnyRow], columns: list[str]) -> dict[str, list[Any]]:
    """A column keeps its type where it has one; all else becomes text."""

    def text(value: Any) -> str | None:
        return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)[:2000]

    table = {name: [row[name] for row in rows] for name in columns}
    kinds = {name: {type(value) for value in values if value is not None} for name, values in table.items()}
    return {
        name: values if kinds[name] in ({int}, {float}, {bool}) else [*map(text, values)]
        for name, values in table.items()
    }


ui.show(m.tag("h1", "Cypher"))
mode = st.radio("Mode", ["Named queries", "Editor"], horizontal=True, label_visibility="collapsed")
if asked := named_form() if mode == "Named queries" else editor():
    st.session_state.pop(f"rows {mode}", None)
    st.session_state[f"rows {mode}"] = workspace.query(*asked, timeout=SECONDS, max_rows=ROWS)
if (rows := st.session_state.get(f"rows {mode}")) is not None:
    for warning in rows.warnings:
        st.warning(ui.literal(warning))
    if rows.truncated:
        st.warning(f"These are the first {ROWS:,} rows. `medgraph query` gives all.")
    found = list(elements(rows))
    drawable = any("_labels" in element for element in found)
    if drawable and st.radio("Show as", ["Graph", "Table"], horizontal=True) == "Graph":
        graph(found)
    else:
        ui.show(m.quiet(m.count(len(rows), "row")))
        st.dataframe(cells(rows, rows.columns), hide_index=True)
    ui.downloads(rows, "query")
