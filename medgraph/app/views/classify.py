"""Use, train and improve classifiers."""

import re
from typing import Any

import streamlit as st

from medgraph.app import markup as m
from medgraph.app import reports, ui
from medgraph.app.ui import Row
from medgraph.errors import PartialError

_EXPLAINED = 10  # predictions that get a card; more get a table
_SOURCES = ["Text", "PMIDs", "Table"]

workspace, state = ui.workspace(), st.session_state


def loaded_among(ids: list[Any]) -> set[str]:
    if not ui.status().get("papers"):
        return set()
    rows = workspace.query("MATCH (p:Work) WHERE p.id IN $ids AND p:Paper RETURN p.id AS id", {"ids": [*map(str, ids)]})
    return {row["id"] for row in rows}


def key_of(row: Row) -> str:
    return str(row["pmid"] or f"doc:{str(row['id']).removeprefix('doc:')}")


def classify(name: str, text: str | None, names: list[str], uploads: list[Any]) -> tuple[str, list[Row], str]:
    with ui.on_disk(uploads) as paths:
        try:
            return name, workspace.predict(name, *paths, papers=names, text=text, explain=True), ""
        except PartialError as error:
            return name, error.report, str(error)


def predict(name: str) -> None:
    source = st.radio("Classify", _SOURCES, horizontal=True, label_visibility="collapsed")
    with st.form("predict", border=False):
        text = st.text_area("Title and abstract", height=130) if source == "Text" else None
        names = st.text_area("PMIDs or document ids", height=70) if source == "PMIDs" else ""
        upload = st.file_uploader("A table, a list of PMIDs or a PubMed export") if source == "Table" else None
        if st.form_submit_button("Classify", type="primary"):
            state.pop("predictions", None)
            ids = re.findall(r"[^\s,;]+", re.sub(r"(?i)pmid\s*:?", " ", names))
            ui.start("predict", lambda: classify(name, text, ids, [upload] if upload else []))
    if result := ui.finish("predict"):
        state["predictions"] = result
    owner, rows, problem = state.get("predictions", (None, [], ""))
    if owner != name:
        return
    if problem:
        st.warning(ui.literal(problem))
    if not rows:
        return
    shown = rows if len(rows) <= _EXPLAINED else []
    loaded = loaded_among([key_of(row) for row in rows] + [it["id"] for row in shown for it in row["neighbours"]])

    def in_full() -> list[Row]:
        papers = {it["id"]: it for it in workspace.papers(*loaded)} if loaded else {}
        return [row | papers.get(key_of(row), {}) for row in rows]

    ui.downloads(rows, "predictions", in_full)
    if not shown:
        picked = reports.table(rows)
        shown = [rows[picked]]
        loaded |= loaded_among([it["id"] for it in shown[0]["neighbours"]])
    for row in shown:
        reports.prediction(row, key_of(row), loaded)


def learn(name: str, upload: Any, terms: list[str]) -> Row:
    with ui.on_disk([upload] if upload else []) as paths:
        return workspace.train(name, paths[0] if paths else None, mesh=terms)


def train(taken: list[str]) -> None:
    with st.form("train"):
        name = st.text_input("Name", placeholder="screening").strip()
        upload = st.file_uploader("A table with a labels column, and PMIDs or texts")
        terms = st.text_input("Or MeSH terms to learn, with ; between them", placeholder="Dementia; Stroke")
        overwrite = st.checkbox("Replace a classifier of that name")
        if st.form_submit_button("Train", type="primary"):
            if name in taken and not overwrite:
                st.error("A classifier has that name already. Choose another, or tick the box.")
            elif not (upload or terms.strip()):
                st.error("Upload a table, or name MeSH terms.")
            else:
                ui.start("train", lambda: learn(name, upload, [it.strip() for it in terms.split(";") if it.strip()]))


def label(about: Row) -> None:
    name, labels = about["name"], about["labels"]
    given = workspace.labels(name)
    done = {row["id"] for row in given}
    orders = {"likeliest": f"Likeliest “{about.get('sought')}”"} if "sought" in about else {}
    orders["uncertain"] = "Most uncertain"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        order = st.selectbox("Next", orders, format_func=orders.__getitem__, width=260)
        if st.button("Retrain", type="primary"):
            ui.start("train", lambda: workspace.train(name))
        st.button("Undo the last label", on_click=lambda: save(name, given[-1]["id"], None), disabled=not given)
    ui.show(m.quiet(f"{m.count(len(given), 'label')} saved here. Retraining adds them to the examples."))
    if "job train" in state:
        return
    version = (name, about["model"], order)
    if state.get("queue", [None])[0] != version or (
        state["queue"][1] and done >= {it["id"] for it in state["queue"][1]}
    ):
        with st.spinner("Finding the most useful papers"):
            state["queue"] = version, workspace.next_to_label(name, 100, order)
    if not (row := next((it for it in state["queue"][1] if it["id"] not in done), None)):
        st.info("No unlabelled paper is left in the graph.")
        return
    (paper,) = workspace.papers(row["id"])
    with st.container(border=True):
        ui.show(
            m.tag("h2", m.link("paper", row["id"], paper["title"] or row["id"])),
            m.quiet(paper["journal"], paper["year"]),
            m.tag("p", paper["abstract"]),
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if about["multilabel"]:
                chosen = st.multiselect("Labels that apply", labels, key=(key := f"labels {name} {row['id']}"))
                st.button("Save" if chosen else "Save with none", on_click=lambda: save(name, row["id"], state[key]))
            for one in () if about["multilabel"] else labels:
                st.button(ui.literal(one), f"label {row['id']} {one}", on_click=save, args=(name, row["id"], [one]))


def save(name: str, id: str, labels: list[str] | None) -> None:
    with ui.explaining():
        workspace.label(name, id, labels)


ui.show(m.tag("h1", "Classify"))
models = {about["name"]: about for about in workspace.classifiers()}
if trained := state.pop("trained", None):
    state["classifier"] = trained
    state["task"] = "Label" if state.get("task") == "Label" else "Report"
if models:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        about = models[st.selectbox("Classifier", models, key="classifier", width=260)]
        task = st.radio(
            "Task", ["Predict", "Report", "Label", "Train"], key="task", horizontal=True, label_visibility="collapsed"
        )
    ui.show(m.join(m.tag("span", one, kind="chip") for one in about["labels"][:30]) if task != "Train" else None)
else:
    st.info("There is no classifier yet. Train the first one here.")
    task = "Train"
with ui.explaining():
    if task == "Predict":
        predict(about["name"])
    elif task == "Report":
        reports.report(about)
    elif task == "Label":
        label(about)
    else:
        train(list(models))
if report := ui.finish("train"):
    state["trained"] = report["name"]
    st.rerun()
