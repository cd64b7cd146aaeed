"""The script that Streamlit runs for every page."""

from pathlib import Path

import streamlit as st

from medgraph.app import ui

_HERE = Path(__file__).parent
_PAGES = {
    "overview": "home",
    "search": "search",
    "paper": "article",
    "term": "account_tree",
    "author": "person",
    "journal": "menu_book",
    "map": "scatter_plot",
    "classify": "label",
    "cypher": "terminal",
}

st.set_page_config(page_title="medgraph", page_icon="🔬", layout="wide")
pages = [
    st.Page(_HERE / f"views/{name}.py", title=name.title(), icon=f":material/{icon}:", default=name == "overview")
    for name, icon in _PAGES.items()
]
page = st.navigation(pages, position="top")
st.html(_HERE / "style.css")
with ui.explaining():
    if ui.has_data() or page.title in ("Overview", "Classify"):
        page.run()
    else:
        st.info("This workspace is empty. Add papers on the Overview page.")
st.divider()
st.caption("PubMed and MeSH data courtesy of the U.S. National Library of Medicine. This graph may be out of date.")
st.html(f"<script>{(_HERE / 'links.js').read_text()}</script>", unsafe_allow_javascript=True)
