"""The papers as points, near each other where they are alike."""

import pandas as pd
import streamlit as st

from medgraph.app import charts, ui
from medgraph.app import markup as m

_LISTED = 100

workspace = ui.workspace()


@st.cache_data(max_entries=8, show_spinner="Classifying the papers on the map")
def predicted(name: str, model: str, ids: list[str]) -> list[str]:
    return ["; ".join(row["labels"]) or "no label" for row in workspace.predict(name, papers=ids)]


def picture() -> None:
    models = {f"label of {report['name']}": report for report in workspace.classifiers()}
    with st.container(horizontal=True):
        colour = st.selectbox("Colour by", ["cluster", "year", *models], width=260)
        by = st.selectbox("Place by", ["graph", "text"], format_func="{} vectors".format, width=200)
    with st.spinner("Laying out the map"):
        found = workspace.paper_map(by)
    if not found["papers"]:
        st.info("None of the papers has a vector. Update the vectors on the Overview page.")
        return
    points = pd.DataFrame(found["papers"]).sort_values(
        "cluster", key=lambda clusters: clusters.str.split(".").str[0].astype(int)
    )
    if colour in models:
        points["label"] = predicted(models[colour]["name"], models[colour]["model"], list(points["id"]))
    sample = (
        f"A random {len(points):,} of {found['total']:,} papers"
        if len(points) < found["total"]
        else m.count(len(points), "paper")
    )
    ui.show(m.quiet(sample, "drag a rectangle to list those inside it"))
    chosen = charts.scatter(points, "label" if colour in models else colour, f"map {by}")
    distances = (chosen[["x", "y"]] - chosen[["x", "y"]].median()).pow(2).sum(axis=1)
    if rows := [found["papers"][place] for place in distances.sort_values().index]:
        ui.show(m.section(f"{m.count(len(rows), 'paper')} selected"))
        ui.paper_downloads(rows, "selection")
        ui.show(m.papers(rows[:_LISTED]), m.quiet("The downloads have all of them.") if len(rows) > _LISTED else None)


ui.show(m.tag("h1", "Map"))
if ui.has_vectors("Maps"):
    picture()
