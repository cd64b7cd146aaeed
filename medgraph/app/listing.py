"""The parts that the pages of a term, an author and a journal share."""

import math

import streamlit as st

from medgraph.app import charts, ui
from medgraph.app import markup as m
from medgraph.results import AnyRow

PAGE = 15


def chooser(kind: str, example: str) -> None:
    """The page of no term, author or journal in particular."""
    ui.show(m.tag("h1", f"{kind.title()}s"))
    words = st.text_input(f"Find {'an' if kind == 'author' else 'a'} {kind}", placeholder=example)
    found = ui.workspace().find(kind, words, 25)
    ui.show(m.ranking(kind, found, "key") if found else m.quiet(f"No {kind} has that in its name."))


def skipped(key: str) -> int:
    return (int(st.session_state.get(f"page {key}", 1)) - 1) * PAGE


def papers_of(found: AnyRow, key: str, terms: str, authors: str, *more: object) -> None:
    """`terms` and `authors` are the titles of those lists, and `more` goes under them."""
    left, right = st.columns([2, 1], gap="large")
    with left:
        ui.show(m.section(m.count(found["paper_count"], "paper")))
        charts.by_year(found["years"], 170)
        ui.show(m.papers(found["papers"], "No paper in this graph."))
        if (pages := math.ceil(found["paper_count"] / PAGE)) > 1:
            st.number_input(f"Page, of {pages:,}", 1, pages, key=f"page {key}", width=160)
    with right:
        ui.show(
            m.section(terms, m.ranking("term", found["terms"], "ui")),
            m.section(authors, m.ranking("author", found["authors"], "name")),
            m.quiet("Counted on the newest 1,000 papers.") if found["paper_count"] > 1000 else None,
            *more,
        )
