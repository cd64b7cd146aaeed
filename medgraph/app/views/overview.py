"""What is loaded, and ways to add to it."""

from pathlib import Path
from typing import Any

import streamlit as st

from medgraph.app import charts, ui
from medgraph.app import markup as m
from medgraph.common.identifiers import absent

_COUNTS = {
    "papers": "Papers",
    "authors": "Authors",
    "journals": "Journals",
    "descriptors": "MeSH descriptors",
    "citations": "Citations",
}

workspace, status = ui.workspace(), ui.status()


def load(uploads: list[Any]) -> Any:
    with ui.on_disk(uploads) as paths:
        return workspace.load(*paths)


def adding() -> None:
    left, right = st.columns(2, gap="large")
    with left.form("upload", clear_on_submit=True, height="stretch"):
        uploads = st.file_uploader("PubMed exports, MEDLINE or MeSH XML, or tables", accept_multiple_files=True)
        if st.form_submit_button("Load files", type="primary") and uploads:
            ui.start("adding", lambda: load(uploads))
    with right.form("fetch", height="stretch"):
        query = st.text_input("PubMed search", placeholder="butyrylcholinesterase AND 2020:2026[dp]")
        with st.container(horizontal=True):
            if st.form_submit_button("Fetch papers", type="primary"):
                ui.start("adding", lambda: workspace.fetch_pubmed(query))
            if st.form_submit_button("Fetch MeSH"):
                ui.start("adding", lambda: workspace.fetch_mesh(supplements=False))


def vectors() -> None:
    state, late = status["vectors"], m.count(status["papers_to_embed"], "paper")
    made = f"{status.get('model')}, {status.get('dimension')} dimensions, run {status['embedding_run']}"
    if "problem" in status:
        st.error(ui.literal(status["problem"]))
    elif state == "current":
        ui.show(m.quiet("Vectors are up to date", made))
    elif state == "being written":
        st.info("New vectors are being written. If that was interrupted, updating finishes it.")
    elif state == "behind":
        st.warning(f"The graph has changed since its vectors were made: {late} to place.")
    else:
        st.info("There are no vectors yet. Search by meaning, similar papers, suggestions and the map need them.")
    if state != "current" and st.button("Make vectors" if state == "none" else "Update vectors", type="primary"):
        ui.start("adding", lambda: workspace.embed(retrain=state == "damaged", wait=True))


ui.show(m.tag("h1", workspace.folder.name))
notices = st.container()
if status.get("papers") or status.get("descriptors"):
    for column, (key, title) in zip(st.columns(len(_COUNTS)), _COUNTS.items(), strict=True):
        column.metric(title, f"{status[key]:,}", border=True)
    if status["papers"]:
        vectors()
    found = workspace.overview()
    ui.show(m.section("Papers by year"))
    charts.by_year(found["years"])
    left, right = st.columns(2, gap="large")
    with left:
        ui.show(m.section("Top terms", m.ranking("term", found["top_terms"], "ui")))
    with right:
        ui.show(m.section("Top journals", m.ranking("journal", found["top_journals"], "nlm_id")))
    ui.show(m.section("Add papers"))
else:
    st.info("This workspace is empty. Upload files, or search PubMed.")
adding()
with notices:
    if report := st.session_state.pop("added", None):
        if hasattr(report, "placed"):
            st.success("The vectors are up to date.")
        else:
            papers, terms = m.count(report.added, "paper"), m.count(report.terms_added, "MeSH term")
            st.success(f"{papers} added, {report.revised:,} revised; {terms} added.")
            if report.query_translation:
                st.info(ui.literal(f"PubMed read the search as: {report.query_translation}"))
            for warning in report.warnings:
                st.warning(ui.literal(warning))
            for path, columns in report.columns.items():
                lists = (f"{how} {', '.join(names)}" for how, names in columns.items() if names)
                st.info(ui.literal(f"Columns of {Path(path).name}: {'; '.join(lists)}."))
            if report.not_found:
                st.warning(ui.literal(absent(report.not_found)))
    if report := ui.finish("adding"):
        st.session_state["added"] = report
        st.rerun()
