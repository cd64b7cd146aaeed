"""A first load through Neo4j's offline importer. It gives the graph that the transactional writers give."""

import itertools
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from medgraph import schema
from medgraph.common.identifiers import DESCRIPTOR_PREFIXES
from medgraph.graph.server.control import Server
from medgraph.ingest.catalog import Catalog, literal, parquet
from medgraph.progress import progress
from medgraph.schema import DESCRIPTOR, MESH_RECORD, PAPER, WORK, NodeType, Property, Relation

# The view that has each relation's heads, their key, and the column that names their tails.
_SOURCES = {link.name: ("live", "id", name) for name, link in schema.PAPER_LINKS.items()}
_SOURCES["MAPPED_TO"] = ("terms", "ui", "mapped_to")
_RELATIONS = [schema.RELATIONS[name] for name in _SOURCES]
_IS_DESCRIPTOR = " OR ".join(f"starts_with(ui, {literal(prefix)})" for prefix in DESCRIPTOR_PREFIXES)
_MESH_LABEL = f"CASE WHEN {_IS_DESCRIPTOR} THEN 'Descriptor' ELSE 'Supplement' END AS \":LABEL\""


def import_all(catalog: Catalog, server: Server) -> Counter[str]:
    """Replace the server's empty store with the staged papers and terms."""
    catalog.db.execute("CREATE VIEW live AS FROM papers WHERE format <> 'deletion'")
    for relation in _RELATIONS:
        catalog.db.execute(f"CREATE VIEW {relation.name} AS {_links(relation)}")
    # Nodes are numbered here: the importer spends a quarter of its time looking up keys otherwise.
    arguments = ["--input-type=parquet", "--id-type=actual", "--path-pattern-style=none"]
    files: list[tuple[str, str]] = []
    numbers: dict[str, list[str]] = defaultdict(list)
    nodes, serial, node_files = 0, itertools.count(), _node_files()

    def write(option: str, sql: str) -> tuple[int, str]:
        path = catalog.folder / f"import-{next(serial)}.parquet"
        if count := catalog.value(f"COPY ({sql}) TO {literal(path)} (ROW_GROUP_SIZE 16384)"):
            files.append((option, path.name))
        advance(1)
        return count, parquet([path])

    steps = len(node_files) + len(_RELATIONS)
    with progress("Importing into Neo4j", 2 * steps, "steps") as advance:
        for labels, key, sql in node_files:
            count, file = write(
                f"nodes={labels}", f'SELECT *, row_number() OVER () - 1 + {nodes} AS ":ID" FROM ({sql})'
            )
            numbers[labels.partition(":")[0]].append(f'SELECT {key} AS key, ":ID" AS node FROM {file}')
            nodes += count
        for relation in _RELATIONS:
            properties = [field.name for field in relation.properties] + ["position"] * relation.ordered
            heads, tails = (" UNION ALL ".join(numbers[node.label]) for node in (relation.head, relation.tail))
            write(
                f"relationships={relation.name}",
                f"""SELECT a.node AS ":START_ID", b.node AS ":END_ID" {"".join(f", link.{name}" for name in properties)}
                FROM {relation.name} link JOIN ({heads}) a ON a.key = link.head
                JOIN ({tails}) b ON b.key = link.{relation.tail.key.name}""",
            )
        with tempfile.TemporaryDirectory(prefix="medgraph-") as scratch:
            # Through a link, since the importer cuts paths at commas.
            (link := Path(scratch, "files")).symlink_to(catalog.folder)
            server.replace_store([*arguments, *(f"--{option}={link / name}" for option, name in files)])
        advance(steps)
    added = catalog.value("SELECT count(*) FROM live")
    return Counter(added=added, terms_added=catalog.value("SELECT count(*) FROM terms"))


def _links(relation: Relation) -> str:
    """SQL for a row a link: its `head`, and the columns of the relation's item."""
    view, key, name = _SOURCES[relation.name]
    field, tail = f'"{name}"', relation.tail.key.name
    if not relation.many:
        item = f"{field}.*" if len(relation.item) > 1 else f"{field} AS {tail}"
        return f"SELECT {key} AS head, {item} FROM {view} WHERE {field} IS NOT NULL"
    item = f"unnest({field}, max_depth := 2)" if len(relation.item) > 1 else f"unnest({field}) AS {tail}"
    position = f", generate_subscripts({field}, 1) AS position" * relation.ordered
    return f"SELECT {key} AS head, {item}{position} FROM {view}"


def _node_files() -> list[tuple[str, str, str]]:
    """The labels, key and SQL of each."""
    records = _names(DESCRIPTOR.key, *DESCRIPTOR.properties, *MESH_RECORD)
    marker = f"SELECT 'medgraph' AS name, {schema.VERSION} AS schema_version, uuid()::TEXT AS revision"
    return [
        ("Work:Paper", "id", f"SELECT {_names(PAPER.key, *PAPER.properties, *PAPER.derived)}, provenance FROM live"),
        ("Work", "id", f"SELECT id, try_cast(id AS BIGINT) AS pmid FROM ({_tails(WORK)}) ANTI JOIN live USING (id)"),
        *((":".join(node.labels), node.key.name, _tails(node)) for node in schema.LINKED_ONLY),
        ("Mesh", "ui", f"SELECT {records}, first_edition, {_MESH_LABEL} FROM terms"),
        ("Mesh", "ui", f"SELECT *, {_MESH_LABEL} FROM ({_tails(DESCRIPTOR)}) ANTI JOIN terms USING (ui)"),
        ("MedgraphDeletion", "id", "SELECT id, provenance FROM papers WHERE format = 'deletion'"),
        ("Medgraph", "name", marker),
    ]


def _tails(node: NodeType) -> str:
    """SQL for the nodes with a label that links point at. A link's property is the node's too where all agree."""
    relations = [relation for relation in _RELATIONS if relation.tail.label == node.label]
    agreed = [field for field in node.derived if field.name in (given.name for given in relations[0].properties)]
    columns = _names(node.key, *node.properties, *agreed)
    values = [f", nullif(max({field.name}), '') AS {field.name}" for field in node.properties]
    values += [f", CASE WHEN min({name}) = max({name}) THEN min({name}) END AS {name}" for name, *_ in agreed]
    links = " UNION ALL ".join(f"SELECT {columns} FROM {relation.name}" for relation in relations)
    return f"SELECT {node.key.name} {''.join(values)} FROM ({links}) GROUP BY {node.key.name}"


def _names(*fields: Property) -> str:
    return ", ".join(field.name for field in fields)
