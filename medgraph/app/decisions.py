"""Labelling papers one by one. Every button names the paper that it was drawn for."""

import streamlit as st

from medgraph.app import markup as m
from medgraph.app import ui
from medgraph.results import AnyRow

_LISTED = 500  # of the latest decisions
state = st.session_state


def label(about: AnyRow) -> None:
    workspace, name = ui.workspace(), about["name"]
    given = {row["id"]: row["labels"] for row in workspace.labels(name)}
    orders = {"likeliest": f"Likeliest “{about.get('sought')}”"} if "sought" in about else {}
    orders["uncertain"] = "Most uncertain"
    last = next(reversed(given), "")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        order = st.selectbox("Next", orders, format_func=orders.__getitem__, width=260)
        if st.button("Retrain", type="primary"):
            ui.start("train", lambda: workspace.train(name))
        with st.container(key=f"deciding undo {name} {last}", width="content"):
            st.button(
                "Undo the last label", f"undo {name} {last}", on_click=_undo, args=(name, last), disabled=not last
            )
    ui.show(m.quiet(f"{m.count(len(given), 'label')} saved here. Retraining adds them to the examples."))
    if "job train" in state:
        return
    # The address keeps a paper whose label was taken back, so that the correction finds it after a reload too.
    again = st.query_params.get(f"relabel-{name}")
    if id := again if again and again not in given and _titles([again]) else _next(about, order, given):
        _card(about, id)
    else:
        st.info("No unlabelled paper is left in the graph.")
    if given:
        _list(name, given)


def _next(about: AnyRow, order: str, given: dict[str, list[str]]) -> str | None:
    version, queue = (about["name"], about["model"], order), state.get("queue", (None, []))
    if queue[0] != version or all(id in given for id in queue[1]):
        with st.spinner("Finding the most useful papers"):
            rows = ui.workspace().next_to_label(about["name"], 100, order)
        queue = state["queue"] = version, [row["id"] for row in rows]
    return next((id for id in queue[1] if id not in given), None)


def _card(about: AnyRow, id: str) -> None:
    (paper,), name = ui.workspace().papers(id), about["name"]
    with st.container(border=True):
        ui.show(
            m.tag("h2", m.link("paper", id, paper["title"] or id)),
            m.quiet(paper["journal"], paper["year"]),
            m.tag("p", paper["abstract"]),
        )
        with st.container(horizontal=True, vertical_alignment="bottom", key=f"deciding {name} {id}"):
            if about["multilabel"]:
                chosen = st.multiselect("Labels that apply", about["labels"], key=(key := f"labels {name} {id}"))
                text = "Save" if chosen else "Save with none"
                st.button(text, f"save {name} {id}", on_click=lambda: _save(name, id, state[key]))
            for one in () if about["multilabel"] else about["labels"]:
                st.button(ui.literal(one), f"label {name} {id} {one}", on_click=_save, args=(name, id, [one]))


def _list(name: str, given: dict[str, list[str]]) -> None:
    titles = _titles(ids := list(reversed(given))[:_LISTED])
    choices = {id: f"{'; '.join(given[id]) or 'none'}: {titles[id] or ''} ({id})" for id in ids if id in titles}
    with st.expander("Decisions"):
        id = st.selectbox("The latest first", choices, None, choices.__getitem__)
        st.button("Label it again", f"again {name} {id}", on_click=_undo, args=(name, id), disabled=not id)


def _titles(ids: list[str]) -> dict[str, str | None]:
    return {paper["id"]: paper["title"] for paper in ui.workspace().papers(ids, missing_ok=True)}


def _save(name: str, id: str, labels: list[str]) -> None:
    with ui.explaining():
        ui.workspace().label(name, id, labels, replace=False)
    st.query_params.pop(f"relabel-{name}", None)


def _undo(name: str, id: str) -> None:
    with ui.explaining():
        ui.workspace().label(name, id, None)
        st.query_params[f"relabel-{name}"] = id
