"""The named queries as forms, and an editor. Both can only read."""

import json
from collections.abc import Iterator
from typing import Any

import streamlit as st

from medgraph.app import charts, ui
from medgraph.app import markup as m
from medgraph.app.ui import Row

SECONDS, ROWS, NODES = 30, 1000, 300
_EXAMPLE = "MATCH path = (:Paper)-[:CITES]->(:Paper)\nRETURN path LIMIT 40"
_KINDS = {
    "Work": ("paper", "id"),
    "Mesh": ("term", "ui"),
    "Author": ("author", "name"),
    "Journal": ("journal", "nlm_id"),
}

workspace = ui.workspace()


def named_form() -> tuple[str, Row] | None:
    queries = {query.name: query for query in workspace.named_queries()}
    query = queries[st.selectbox("Query", queries, width=300)]
    with st.form(query.name):
        ui.show(m.tag("p", query.summary))
        values: Row = {}
        for column, it in zip(
            st.columns(max(len(query.parameters), 3), vertical_alignment="bottom"), query.parameters, strict=False
        ):
            label = f"{it.name}: {it.meaning}"
            if it.type == "boolean":
                values[it.name] = column.checkbox(label, it.default)
            elif it.type == "integer":
                values[it.name] = column.number_input(label, 1, ROWS, it.default)
            else:
                values[it.name] = column.text_input(label).strip()
        with st.expander("Its Cypher"):
            st.code(query.text, "cypher")
        if not st.form_submit_button("Run", type="primary"):
            return None
    if empty := [name for name, value in values.items() if value == ""]:
        st.error(f"Fill in: {', '.join(empty)}.")
        return None
    return query.name, values


def editor() -> tuple[str, Row] | None:
    with st.form("editor"):
        text = st.text_area(f"Cypher: read-only, at most {SECONDS} seconds and {ROWS:,} rows", _EXAMPLE, height=150)
        return (text, {}) if st.form_submit_button("Run", type="primary") else None


def elements(value: Any) -> Iterator[Row]:
    """The nodes and relationships anywhere in a value."""
    if isinstance(value, dict) and (isinstance(value.get("_labels"), list) or "_start" in value):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from elements(part)


def graph(found: list[Row]) -> None:
    distinct = {str(it.get("_id")): it for it in found if "_labels" in it}
    nodes, places = [], {id: place for place, id in enumerate(list(distinct)[:NODES])}
    for it in map(distinct.__getitem__, places):
        kind, key = next((own for label, own in _KINDS.items() if label in it["_labels"]), ("other", "year"))
        nodes.append({"kind": kind, "key": it.get(key), "name": it.get("title") or it.get("name") or it.get(key) or ""})
    pairs = {(str(it["_start"]), str(it.get("_end"))) for it in found if "_start" in it}
    ui.show(m.quiet(f"{m.count(len(nodes), 'node')} shown, {len(distinct) - len(nodes):,} hidden"))
    charts.network(nodes, sorted([places[a], places[b]] for a, b in pairs if a in places and b in places), "result")


def cells(rows: list[Row], columns: list[str]) -> dict[str, list[Any]]:
    """A column keeps its type where it has one; all else becomes text."""

    def text(value: Any) -> str | None:
        return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)[:2000]

    table = {name: [row[name] for row in rows] for name in columns}
    kinds = {name: {type(value) for value in values if value is not None} for name, values in table.items()}
    return {name: own if kinds[name] in ({int}, {float}, {bool}) else [*map(text, own)] for name, own in table.items()}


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
    drawable = any("_labels" in it for it in found)
    if drawable and st.radio("Show as", ["Graph", "Table"], horizontal=True) == "Graph":
        graph(found)
    else:
        ui.show(m.quiet(m.count(len(rows), "row")))
        st.dataframe(cells(rows, rows.columns), hide_index=True)
    ui.downloads(rows, "query")
