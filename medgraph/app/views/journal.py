"""One journal."""

import streamlit as st

from medgraph.app import listing, ui
from medgraph.app import markup as m

if not (name := st.query_params.get("id")):
    listing.chooser("journal", "Name or abbreviation")
else:
    journal = ui.workspace().journal(name, listing.PAGE, listing.skipped(f"journal {name}"))
    ui.show(m.tag("h1", journal["name"]), m.quiet(journal.get("abbreviation"), f"NLM id {journal['nlm_id']}"))
    listing.papers_of(journal, f"journal {name}", "Topics", "Authors")
