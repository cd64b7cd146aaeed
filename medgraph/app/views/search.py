"""Papers by words and by meaning."""

import streamlit as st

from medgraph.app import markup as m
from medgraph.app import ui

ui.show(m.tag("h1", "Search"))
with st.form("search", border=False):
    with st.container(horizontal=True, vertical_alignment="bottom"):
        words = st.text_input("Words, or a description of what you look for", st.query_params.get("q", ""))
        st.form_submit_button("Search", type="primary")
    with st.expander("Filters"):
        columns = st.columns([1, 1, 2, 2, 2])
        first = columns[0].number_input("From year", 1000, 2999, None)
        last = columns[1].number_input("To year", 1000, 2999, None)
        journal = columns[2].text_input("Journal")
        mesh = columns[3].text_input("MeSH term, with all under it")
        kind = columns[4].text_input("Publication type", placeholder="Review")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            count = st.selectbox("Results", [20, 50, 200], width=120)
            meaning = st.toggle("By meaning too", True)
if words.strip():
    st.query_params["q"] = words
    meaning = meaning and ui.has_vectors("These results are by words alone. Results by meaning")
    filters = [text.strip() or None for text in (journal, mesh, kind)]
    rows = ui.workspace().search(words, count, first, last, filters[0], filters[1], filters[2], meaning)
    listed = [row | {"reasons": [f"by {' and '.join(row['found_by'])}"]} for row in rows]
    ui.show(m.papers(listed, "Nothing found. Try other words or fewer filters."))
    if rows:
        ui.paper_downloads(rows, "search")
