"""Use, train and improve classifiers."""

import re
from collections.abc import Sequence
from typing import Any

import streamlit as st

from medgraph.app import decisions, reports, ui
from medgraph.app import markup as m
from medgraph.errors import PartialError
from medgraph.results import AnyRow

_EXPLAINED = 10  # predictions that get a card; more get a table
_TASKS = ["Predict", "Report", "Label", "Train"]
_SOURCES = ["Text", "PMIDs", "Table"]

workspace, state = ui.workspace(), st.session_state


def loaded_among(ids: list[Any]) -> set[str]:
    if not ui.status().get("papers"):
        return set()
    return {paper["id"] for paper in workspace.papers(ids, missing_ok=True)}


def key_of(row: AnyRow) -> str:
    return str(row["pmid"] or f"doc:{str(row['id']).removeprefix('doc:')}")


def if_same(paper: AnyRow, row: AnyRow) -> AnyRow:
    """A table's id 1 need not be the graph's."""
    return paper if row["pmid"] or row.get("untitled") or paper.get("title") == row["title"] else {}


def classify(name: str, text: str | None, names: list[str], uploads: list[Any]) -> tuple[str, Sequence[AnyRow], str]:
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
    scored = [row for row in rows if row["scores"]]
    shown = scored if len(rows) <= _EXPLAINED else []
    loaded = loaded_among(
        [key_of(row) for row in rows] + [example["id"] for row in shown for example in row["neighbours"]]
    )

    def in_full() -> list[AnyRow]:
        papers = {paper["id"]: paper for paper in workspace.papers(*loaded)} if loaded else {}
        return [{**row, **if_same(papers.get(key_of(row), {}), row)} for row in scored]

    ui.downloads(rows, "predictions", in_full)
    if scored and not shown:
        shown = [scored[reports.table(scored)]]
        loaded |= loaded_among([example["id"] for example in shown[0]["neighbours"]])
    for row in shown:
        reports.prediction(row, key_of(row), loaded)


def learn(name: str, upload: Any, terms: list[str]) -> AnyRow:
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
                ui.start(
                    "train", lambda: learn(name, upload, [term.strip() for term in terms.split(";") if term.strip()])
                )


ui.show(m.tag("h1", "Classify"))
models = {about["name"]: about for about in workspace.classifiers()}
if trained := state.pop("trained", None):
    state["classifier"] = trained
    state["task"] = "Label" if state.get("task") == "Label" else "Report"
if models:
    for key, choices in (("classifier", models), ("task", _TASKS)):  # so that a reload labels for the same classifier
        if key not in state and st.query_params.get(key) in choices:
            state[key] = st.query_params[key]
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        about = models[st.selectbox("Classifier", models, key="classifier", width=260)]
        task = st.radio("Task", _TASKS, key="task", horizontal=True, label_visibility="collapsed")
    if (chosen := {"classifier": about["name"], "task": task}).items() - st.query_params.to_dict().items():
        st.query_params.update(chosen)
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
        decisions.label(about)
    else:
        train(list(models))
if report := ui.finish("train"):
    state["trained"] = report["name"]
    st.rerun()
