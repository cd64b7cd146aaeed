"""Moving triples and vectors through Neo4j, and refreshing."""

import gzip

import numpy as np
from lxml import etree

from benchmarks.common import MEDGRAPH, Inputs, database, process, report, settle, timed
from medgraph import Workspace
from medgraph.common import arrays
from medgraph.graph import export, vector_index, vectors
from medgraph.ingest.source import expand
from medgraph.schema import PAPER_LINKS

A_RECORD_A_TRIPLE = (
    "MATCH (a)-[r]->(b) RETURN coalesce(a.id, a.ui), type(r), coalesce(b.id, b.ui, b.nlm_id, b.year, b.name)"
)
SET_FROM_LISTS = (
    "UNWIND $rows AS row MATCH (p:Work {id: row.id}) SET p.text_embedding = row.text, p.graph_embedding = row.graph"
)


def triples_out(inputs: Inputs) -> None:
    graph = database(inputs.nlm)

    def records() -> None:
        with graph.session() as session:
            list(map(tuple, session.run(A_RECORD_A_TRIPLE)))

    ours = [timed(lambda: export.export(graph)) for _ in range(6)]
    peer = min(timed(records) for _ in range(2))
    found = export.export(graph)
    size, papers = found.triples.size, found.ids[found.triples.span("paper")]
    links = min(
        timed(lambda: list(export.links_of(graph, [link.name for link in PAPER_LINKS.values()], papers)))
        for _ in range(3)
    )
    rates = {"first_per_s": size / ours[0], "medgraph_per_s": size / min(ours), "records_per_s": size / peer}
    report("triples_out", triples=size, **rates, ratio=peer / min(ours), ratio_without_node_keys=peer / links)


def write_back(inputs: Inputs) -> None:
    """Two random 384-d vectors on every paper. Each side writes to a fresh graph."""
    seconds = {}
    for method in ("medgraph", "lists"):
        with inputs.empty() as folder, Workspace(folder) as workspace:
            workspace.load(*inputs.nlm_files)
            graph = database(workspace)
            triples = export.export(graph).triples
            table = arrays.normalize(np.random.default_rng(0).standard_normal((triples.text_nodes, 384), np.float32))
            papers = np.arange(triples.nodes)[triples.span("paper")]
            settle()
            if method == "medgraph":
                flags = np.isin(np.arange(triples.nodes), papers)
                seconds[method] = timed(lambda: vectors.write(graph, "x", triples, table, table, flags))  # noqa: B023
                seconds["indexes"] = timed(lambda: vector_index.build_indexes(graph, 384))  # noqa: B023
            else:
                seconds[method] = timed(lambda: _set_from_lists(graph, triples, papers, table))  # noqa: B023
    rates = {f"{method}_per_s": 2 * len(papers) / seconds[method] for method in ("medgraph", "lists")}
    report("write_back", **rates, ratio=seconds["lists"] / seconds["medgraph"], two_indexes_s=seconds["indexes"])


def _set_from_lists(graph, triples, papers, table) -> None:
    with graph.session() as session:
        for page in np.array_split(papers, len(papers) // 1000):
            pairs = zip(triples.keys_at(page), table[page].tolist(), strict=True)
            session.run(SET_FROM_LISTS, rows=[{"id": id, "text": row, "graph": row} for id, row in pairs]).consume()


def refresh(inputs: Inputs) -> None:
    """A full `embed` of 99% of the topic's papers, then one after the rest are loaded."""
    early, late, others = etree.Element("PubmedArticleSet"), etree.Element("PubmedArticleSet"), []
    for path in expand(inputs.topic_files):
        root = etree.fromstring(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
        for record in root.findall("PubmedArticle"):
            (early if (len(early) + len(late)) % 100 else late).append(record)
        others += [] if root.tag == "PubmedArticleSet" else [path]
    seconds = []
    with inputs.empty() as folder:
        for name, root in (("early", early), ("late", late)):
            (path := inputs.scratch / f"{name}.xml").write_bytes(etree.tostring(root))
            process(*MEDGRAPH, "load", "-w", folder, path, *others)
            settle()
            seconds.append(process(*MEDGRAPH, "embed", "-w", folder))
    report("refresh", full_s=seconds[0], refresh_s=seconds[1], share=seconds[1] / seconds[0])


BENCHMARKS = [triples_out, write_back, refresh]
