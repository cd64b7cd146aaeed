"""The papers of one author's name."""

import streamlit as st

from medgraph.app import listing, ui
from medgraph.app import markup as m

if not (name := st.query_params.get("name")):
    listing.chooser("author", "Surname, forename or both")
else:
    author = ui.workspace().author(name, listing.PAGE, listing.skipped(f"author {name}"))
    orcid = m.outer(f"https://orcid.org/{author['orcid']}", f"ORCID {author['orcid']}") if "orcid" in author else None
    ui.show(m.tag("h1", author["name"]), m.quiet(orcid, "Authors are merged by name, so this may be several people"))
    listing.papers_of(author, f"author {name}", "Topics", "Co-authors")
