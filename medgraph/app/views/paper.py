"""One paper, and what lies around it."""

from urllib.parse import quote

import streamlit as st
from markupsafe import Markup

from medgraph.app import charts, ui
from medgraph.app import markup as m
from medgraph.results import AnyRow

_OWN_WORDS = {"cites a seed": "cites this paper", "cited by a seed": "cited by this paper"}

workspace = ui.workspace()


def choose() -> None:
    ui.show(m.tag("h1", "Papers"))
    if name := st.text_input("Open a PMID or document id").strip():
        ui.go("paper", name)
    ui.show(m.section("Most cited", m.papers(workspace.most_cited(15))))


def heading(paper: AnyRow) -> None:
    if paper["retracted"]:
        st.error("This paper has been retracted.", icon=":material/warning:")
    pmid, doi = paper["pmid"], paper["doi"]
    ui.show(
        m.tag("h1", paper["title"] or (f"PMID {pmid}" if pmid else paper["id"])),
        m.tag(
            "p",
            m.join((m.link("author", name, name) for name in paper["authors"][:60]), ", "),
            " and others" * (len(paper["authors"]) > 60),
        ),
        m.quiet(
            paper["nlm_id"] and m.link("journal", paper["nlm_id"], paper["journal"] or paper["nlm_id"]),
            paper["year"],
            ", ".join(paper["publication_types"]),
            pmid and m.outer(f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/", f"PubMed {pmid}"),
            doi and m.outer(f"https://doi.org/{quote(doi)}", "DOI"),
        ),
    )


def content(paper: AnyRow) -> None:
    left, right = st.columns([2, 1], gap="large")
    with left:
        text = paper["abstract"]
        ui.show(
            m.section(
                "Abstract", m.tag("p", m.highlighted(text, workspace.mentions(text))) if text else m.quiet("None.")
            )
        )
    with right:
        ui.show(
            m.section("MeSH headings", m.terms(paper["headings"], "Not indexed.")),
            m.section("Substances and concepts", m.terms(paper["concepts"])) if paper["concepts"] else None,
            m.section("Keywords", m.quiet(*paper["keywords"])) if paper["keywords"] else None,
        )


def similar(paper: AnyRow, by: str) -> Markup:
    rows = workspace.similar(paper["id"], k=5, by=by)
    return m.papers([row | {"reasons": [_OWN_WORDS.get(reason, reason) for reason in row["reasons"]]} for row in rows])


def related(paper: AnyRow) -> None:
    if not ui.has_vectors("Similar papers and suggestions"):
        return
    text, graph, suggested = st.columns(3, gap="large")
    with text, ui.explaining():
        ui.show(m.section("Similar by text", similar(paper, "text")))
    if not paper["embedded"]:
        graph.info("This paper came after the vectors. Update them on the Overview page for more.")
        return
    with graph, ui.explaining():
        ui.show(m.section("Similar by graph", similar(paper, "graph")))
    with suggested, ui.explaining():
        cites = [{"id": row["target"], "title": row["name"]} for row in workspace.suggest("cites", paper["id"], k=5)]
        terms = [{"ui": row["target"], "name": row["name"]} for row in workspace.suggest("mesh", paper["id"], k=8)]
        ui.show(m.section("Suggested citations", m.papers(cites)), m.section("Suggested headings", m.terms(terms)))


@st.fragment
def neighbourhood(id: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        title = st.container()
        most = st.selectbox("Nodes", [30, 60, 120, 250], width=90, label_visibility="collapsed")
    with ui.explaining():
        found = workspace.neighbourhood(id, most)
        with title:
            counts = f"{len(found['nodes']) - 1:,} shown, {found['hidden']:,} hidden"
            ui.show(m.section("Neighbourhood", m.quiet(counts, "click to open, drag to move, Shift and wheel to zoom")))
        charts.network(found["nodes"], found["links"], f"neighbourhood {id} {most}")


def citations(paper: AnyRow) -> None:
    sides = (("References", "references", paper["reference_count"]), ("Cited by", "citers", paper["citations"]))
    for column, (title, side, total) in zip(st.columns(2, gap="large"), sides, strict=True):
        with column:
            rest = m.quiet(f"and {total - len(paper[side]):,} more") if total > len(paper[side]) else None
            ui.show(m.section(f"{title} ({total:,})", m.tag("div", m.papers(paper[side]), rest, kind="scroll")))


if not (name := st.query_params.get("id")):
    choose()
else:
    found = workspace.paper(name, 100)
    heading(found)
    if found["loaded"]:
        content(found)
        related(found)
        neighbourhood(found["id"])
    else:
        st.info("This work is cited here, but its record is not loaded. `medgraph fetch pmids FILE` downloads records.")
    citations(found)
