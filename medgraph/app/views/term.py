"""One MeSH term."""

import streamlit as st

from medgraph.app import listing, ui
from medgraph.app import markup as m

workspace = ui.workspace()

if not (name := st.query_params.get("ui")):
    listing.chooser("term", "Alzheimer disease")
else:
    subtree = st.session_state.get("subtree", True)
    key = f"term {name} {subtree}"
    term = workspace.term(name, subtree, listing.PAGE, listing.skipped(key))
    paths = (
        m.tag(
            "div",
            m.join(
                [*(m.link("term", ancestor["ui"], ancestor["name"]) for ancestor in path), term["name"]], " &rsaquo; "
            ),
            " ",
            m.tag("span", number, kind="quiet"),
            kind="item",
        )
        for number, path in zip(term["tree_numbers"], term["paths"], strict=True)
    )
    also = term["entry_terms"] and f"also {'; '.join(term['entry_terms'][:6])}"
    ui.show(
        m.tag("h1", term["name"]),
        m.quiet(term["ui"], "supplementary concept" if term["supplement"] else "descriptor", also or None),
        m.tag("p", term["scope_note"]),
        m.section("Place in the tree", *paths) if term["paths"] else None,
        m.section("Narrower", m.terms(term["narrower"])) if term["narrower"] else None,
        m.section("Mapped to", m.terms(term["mapped_to"])) if term["mapped_to"] else None,
        None
        if term["paths"] or term["supplement"]
        else m.quiet("No place in the tree is known. Fetch MeSH on the Overview page."),
    )
    st.toggle("Include the terms under it", True, key="subtree")
    similar = workspace.similar(term["ui"], k=10) if ui.status()["embedding_run"] else []
    listing.papers_of(
        term, key, "Often indexed with", "Authors", m.section("Related terms", m.terms(similar)) if similar else None
    )
    ui.has_vectors("Related terms")
