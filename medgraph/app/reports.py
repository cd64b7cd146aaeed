"""A classifier's report and its predictions, as the Classify page shows them."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from medgraph.app import charts, ui
from medgraph.app import markup as m
from medgraph.results import AnyRow

_MEASURES = {
    "accuracy": "Accuracy",
    "micro_f1": "Micro F1",
    "macro_f1": "Macro F1",
    "average_precision": "Average precision",
}


def report(found: AnyRow) -> None:
    for warning in found["warnings"]:
        st.warning(ui.literal(warning))
    scored = f"scored on {m.count(found['documents'], 'document')} ({found['scored_on']})"
    ui.show(
        m.quiet(
            f"{found['method']} method",
            m.count(found["examples"], "example"),
            scored,
            f"calibration error {found['calibration_error']:.3f}",
        )
    )
    measures = [name for name in _MEASURES if name in found]
    for column, name in zip(st.columns(len(measures)), measures, strict=True):
        with column.container(border=True):
            st.metric(_MEASURES[name], f"{found[name]:.3f}")
            low, high = found["intervals"][name]
            st.caption(f"95% interval {low:.3f} to {high:.3f}  \nText alone {found['text_only'][name]:.3f}")
    left, right = st.columns([2, 1], gap="large")
    with left:
        ui.show(m.section("Classes"))
        st.dataframe(
            pd.DataFrame(found["classes"]).rename(columns=lambda header: header.replace("_", " ")), hide_index=True
        )
        if "confusion" in found:
            ui.show(m.section("Confusion"), m.quiet("A row for each true label, a column for each given one."))
            st.dataframe(pd.DataFrame(found["confusion"]).T)
        if "screening" in found:
            ui.show(m.section(f"Finding “{found['sought']}”, reading the likeliest first"))
            charts.recall(found["screening"])
    with right:
        if found["sources"]:
            ui.show(m.section("Weightiest sources", m.bars([*found["sources"].items()][:12], "{:.0%}")))


def prediction(row: AnyRow, key: str, loaded: set[str]) -> None:
    """`loaded` are the ids that have a page."""

    def paper(id: object, title: str) -> object:
        return m.link("paper", id, title or id) if str(id) in loaded else title or id

    best = sorted(row["scores"].items(), key=lambda pair: -pair[1])[:6]
    labels = m.join(m.tag("span", label, kind="chip strong") for label in row["labels"]) or m.quiet("No label applies.")
    evidence = m.join(m.tag("span", item["name"], kind="chip", title=item["kind"]) for item in row["evidence"])
    neighbours = (
        m.tag(
            "div",
            paper(example["id"], example["title"]),
            m.quiet("; ".join(example["labels"]) or "no label", example["relation"]),
            kind="item",
        )
        for example in row["neighbours"]
    )
    with st.container(border=True):
        ui.show(m.tag("h2", paper(key, row["title"])))
        left, right = st.columns([2, 3], gap="large")
        with left:
            ui.show(
                labels,
                m.bars(best, "{:.1%}", 1),
                m.quiet(f"What speaks for “{best[0][0]}”") if evidence else None,
                evidence,
            )
        with right:
            ui.show(m.quiet("Nearest examples"), *neighbours)


def table(rows: Sequence[AnyRow]) -> int:
    """Returns the row that the user has picked."""
    cells = [
        {"id": str(row["id"]), "title": row["title"], "labels": "; ".join(row["labels"])}
        | {f"score {label}": chance for label, chance in row["scores"].items()}
        for row in rows
    ]
    event: Any = st.dataframe(cells, hide_index=True, on_select="rerun", selection_mode="single-row")
    return min(next(iter(event["selection"]["rows"]), 0), len(rows) - 1)
