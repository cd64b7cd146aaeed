"""The usual ways to load MEDLINE, each run as a process: peer_load.py parse|merge|py2neo HOME FILE...

The server is started by medgraph's own code, so both sides have the same settings and start-up time.
"""

import sys
from itertools import islice
from pathlib import Path

import pubmed_parser

BATCH = 1000
KEYS = {"Work": "id", "Author": "name", "Journal": "nlm_id", "Year": "year", "Mesh": "ui"}
LINKS = {
    "CITES": "Work",
    "WRITTEN_BY": "Author",
    "PUBLISHED_IN": "Journal",
    "IN_YEAR": "Year",
    "INDEXED_WITH": "Mesh",
    "HAS_CONCEPT": "Mesh",
}
MERGE = "UNWIND $rows AS row MERGE (p:Work {id: row.id}) SET p:Paper, p += row.properties " + " ".join(
    f"FOREACH (key IN row.{kind} | MERGE (n:{label} {{{KEYS[label]}: key}}) MERGE (p)-[:{kind}]->(n))"
    for kind, label in LINKS.items()
)


def records(files):
    for file in files:
        yield from pubmed_parser.parse_medline_xml(file, author_list=True, reference_list=True)


def row(record):
    def uis(text):
        return [term.partition(":")[0] for term in text.split("; ") if term]

    names = ("title", "abstract", "doi", "publication_types", "keywords", "pubdate")
    return {
        "id": record["pmid"],
        "properties": {name: record[name] for name in names},
        "CITES": [reference["pmid"] for reference in record["references"] if reference["pmid"]],
        "WRITTEN_BY": [f"{author['forename']} {author['lastname']}" for author in record["authors"]],
        "PUBLISHED_IN": [record["nlm_unique_id"]],
        "IN_YEAR": [int(record["pubdate"])] if record["pubdate"].isdigit() else [],
        "INDEXED_WITH": uis(record["mesh_terms"]),
        "HAS_CONCEPT": uis(record["chemical_list"]),
    }


def batches(files):
    rows = (row(record) for record in records(files) if not record.get("delete"))
    while batch := list(islice(rows, BATCH)):
        yield batch


def main(method, home, *files):
    if method == "parse":
        print(sum(1 for _ in records(files)))
        return
    import neo4j

    from medgraph.graph.server.control import Server

    address = Server(Path(home)).start()
    auth = address.username, address.password
    with neo4j.GraphDatabase.driver(address.uri, auth=auth) as driver:
        for label, key in KEYS.items():
            driver.execute_query(f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:{label}) REQUIRE n.{key} IS UNIQUE")
        if method == "merge":
            for batch in batches(files):
                driver.execute_query(MERGE, rows=batch, database_="neo4j")
            return
    from py2neo import Graph
    from py2neo.bulk import merge_nodes, merge_relationships

    graph = Graph(address.uri, auth=auth)
    for batch in batches(files):
        papers = [{"id": paper["id"], **paper["properties"]} for paper in batch]
        merge_nodes(graph.auto(), papers, ("Work", "id"), labels={"Paper"})
        for kind, label in LINKS.items():
            if links := [(paper["id"], {}, key) for paper in batch for key in paper[kind]]:
                end = label, KEYS[label]
                merge_nodes(graph.auto(), [{end[1]: key} for key in {link[2] for link in links}], end)
                merge_relationships(graph.auto(), links, kind, ("Work", "id"), end)


if __name__ == "__main__":
    main(*sys.argv[1:])
