"""Vega-Lite charts. Specifications are written out, since building them with Altair takes longer than a page may."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from medgraph.app import ui
from medgraph.results import AnyRow, Row

BLUE = "#2a7cc4"
_PLACE: Row = {
    axis: {"field": axis, "type": "quantitative", "axis": None, "scale": {"zero": False, "nice": False, "padding": 14}}
    for axis in "xy"
}
_KINDS = {
    "this paper": "#d1495b", "paper": BLUE, "reference": BLUE, "citer": "#41b3a3", "term": "#edae49",
    "author": "#9b6fc3", "journal": "#7a8793", "other": "#b5bdc5",
}  # fmt: skip
_PAGES = {
    "paper": "paper",
    "reference": "paper",
    "citer": "paper",
    "term": "term",
    "author": "author",
    "journal": "journal",
}
_LEGEND = {"orient": "bottom", "title": None}


def by_year(years: Sequence[AnyRow], height: int = 220) -> None:
    if not years:
        return
    counts = {row["year"]: row["papers"] for row in years}
    span = range(min(counts), max(counts) + 1)
    frame = pd.DataFrame({"year": span, "papers": [counts.get(year, 0) for year in span]})
    ticks = [year for year in span if year % (1 if len(span) <= 12 else 5 if len(span) <= 70 else 20) == 0]
    encoding = {
        "x": {"field": "year", "type": "ordinal", "title": None, "axis": {"labelAngle": 0, "values": ticks}},
        "y": {"field": "papers", "type": "quantitative", "title": None, "axis": {"tickMinStep": 1}},
        "tooltip": [{"field": "year"}, {"field": "papers"}],
    }
    st.vega_lite_chart(frame, {"mark": {"type": "bar", "color": BLUE}, "encoding": encoding}, height=height)


def recall(curve: Sequence[AnyRow]) -> None:
    percent = {"type": "quantitative", "axis": {"format": "%"}, "scale": {"domain": [0, 1]}}
    encoding = {
        "x": {"field": "share_read", "title": "Papers read", **percent},
        "y": {"field": "recall", "title": "Recall", **percent},
        "tooltip": [{"field": "recall", "format": ".0%"}, {"field": "papers_read", "title": "papers read"}],
    }
    frame = pd.DataFrame([{"recall": 0, "papers_read": 0, "share_read": 0}, *curve])
    st.vega_lite_chart(
        frame, {"mark": {"type": "line", "point": True, "color": BLUE}, "encoding": encoding}, height=260
    )


def scatter(points: pd.DataFrame, colour: str, key: str) -> pd.DataFrame:
    """Returns the points inside the rectangle that the user has drawn."""
    scale = (
        {"type": "quantitative", "scale": {"scheme": "viridis", "zero": False}, "legend": {"format": "d"}}
        if colour == "year"
        else {
            "type": "nominal",
            "scale": {"scheme": "tableau10"},
            "legend": {"labelLimit": 280, "title": None},
            "sort": None,
        }
    )
    spec = {
        "mark": {"type": "circle", "size": 22 if len(points) > 1000 else 60, "opacity": 0.75, "aria": False},
        "params": [{"name": "area", "select": "interval"}],
        "encoding": _PLACE | {"color": {"field": colour, **scale}, "tooltip": [{"field": "title"}, {"field": "year"}]},
        "usermeta": {"embedOptions": {"renderer": "canvas"}},
    }
    shown = points[list(dict.fromkeys(["x", "y", "title", "year", colour]))]
    event: Any = st.vega_lite_chart(shown, spec, height=560, key=key, on_select="rerun")
    area = event["selection"].get("area") or {}
    if not {"x", "y"} <= area.keys():
        return points[:0]
    return points[points["x"].between(*sorted(area["x"])) & points["y"].between(*sorted(area["y"]))]


def network(nodes: Sequence[AnyRow], links: Sequence[Sequence[int]], key: str) -> None:
    """Nodes have a `kind`, `key` and `name`, and links are pairs of their positions. A click opens a node's page."""
    import networkx

    graph = networkx.empty_graph(len(nodes))
    graph.add_edges_from(links)
    places = networkx.spring_layout(graph, k=2.2 / len(nodes) ** 0.5, iterations=60, seed=0)
    rows = [
        {
            "place": place,
            "x": float(places[place][0]),
            "y": float(places[place][1]),
            "kind": node["kind"],
            "name": (name := str(node["name"])),
            "label": name if len(name) <= 24 else name[:22] + "…",
            "size": 500 if node["kind"] == "this paper" else 90 + 22 * min(graph.degree[place], 12),
        }
        for place, node in enumerate(nodes)
    ]
    rows += [{"x": rows[a]["x"], "y": rows[a]["y"], "x2": rows[b]["x"], "y2": rows[b]["y"]} for a, b in links]
    kinds = [kind for kind in _KINDS if any(node["kind"] == kind for node in nodes)]
    colours = {
        "field": "kind",
        "scale": {"domain": kinds, "range": [_KINDS[kind] for kind in kinds]},
        "legend": _LEGEND,
    }
    only_nodes = [{"filter": "isValid(datum.kind)"}]
    layers = [
        {
            "transform": [{"filter": "!isValid(datum.kind)"}],
            "mark": {"type": "rule", "color": "#8892a0", "opacity": 0.25, "clip": True},
            "encoding": {"x2": {"field": "x2"}, "y2": {"field": "y2"}},
        },
        {
            "transform": only_nodes,
            "params": [
                {"name": "picked", "select": {"type": "point", "fields": ["place"]}},
                {"name": "zoom", "select": {"type": "interval", "zoom": "wheel![event.shiftKey]"}, "bind": "scales"},
            ],
            "mark": {"type": "circle", "opacity": 1, "cursor": "pointer", "clip": True},
            "encoding": {
                "color": colours,
                "size": {"field": "size", "type": "quantitative", "scale": None},
                "tooltip": [{"field": "name"}, {"field": "kind"}],
            },
        },
        {
            "transform": only_nodes,
            "mark": {"type": "text", "dy": 16, "fontSize": 10, "color": "#76808c", "clip": True},
            "encoding": {"text": {"field": "label"}},
        },
    ]
    padded = {
        axis: channel | {"scale": channel["scale"] | {"padding": 60 if axis == "x" else 28}}
        for axis, channel in _PLACE.items()
    }
    spec = {"encoding": padded, "layer": layers[: 2 + (len(nodes) <= 100)]}
    event: Any = st.vega_lite_chart(
        pd.DataFrame(rows), spec, height=520, key=key, on_select="rerun", selection_mode="picked"
    )
    for picked in event["selection"].get("picked") or ():
        if picked.get("place") is not None and (node := nodes[int(picked["place"])])["kind"] in _PAGES:
            ui.go(_PAGES[node["kind"]], node["key"])
