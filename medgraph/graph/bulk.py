"""A first load through Neo4j's offline importer. It must give the graph that `writer` gives."""

import itertools
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from medgraph.graph.database import SCHEMA_VERSION
from medgraph.graph.server import Server
from medgraph.ingest.catalog import Catalog, literal, parquet
from medgraph.ingest.records import ORIGIN, PROPERTIES
from medgraph.progress import progress

_VIEWS = {
    "live": "FROM papers WHERE format <> 'deletion'",
    "cites": 'SELECT id, unnest("references") AS cited FROM live',
    "wrote": "SELECT id, unnest(authors, recursive := true), generate_subscripts(authors, 1) AS position FROM live",
    "headed": "SELECT id, unnest(headings, max_depth := 2) FROM live",
    "contains": "SELECT id, unnest(concepts, recursive := true) FROM live",
    "mapped": "SELECT ui AS id, unnest(mapped_to, recursive := true) FROM terms",
    "mentioned": """SELECT ui, nullif(max(name), '') AS name FROM (
        SELECT ui, name FROM headed UNION ALL SELECT ui, name FROM contains UNION ALL SELECT ui, name FROM mapped
        ) ANTI JOIN terms USING (ui) GROUP BY ui""",
}
_LABEL = "CASE WHEN ui LIKE 'D%' OR ui LIKE 'name:heading:%' THEN 'Descriptor' ELSE 'Supplement' END AS \":LABEL\""

# Labels, the column that links refer to the nodes by, and their properties.
_NODES = [
    ("Work:Paper", "id", f"SELECT id, pmid, {', '.join(PROPERTIES | ORIGIN)}, provenance FROM live"),
    (
        "Work",
        "id",
        """SELECT id, try_cast(id AS BIGINT) AS pmid
        FROM (SELECT DISTINCT cited AS id FROM cites) ANTI JOIN live USING (id)""",
    ),
    (
        "Author",
        "name",
        "SELECT name, CASE WHEN min(orcid) = max(orcid) THEN min(orcid) END AS orcid FROM wrote GROUP BY name",
    ),
    (
        "Journal",
        "nlm_id",
        """SELECT journal.nlm_id, max(journal.name) AS name, max(journal.abbreviation) AS abbreviation
        FROM live WHERE journal IS NOT NULL GROUP BY ALL""",
    ),
    ("Year", "year", "SELECT DISTINCT year FROM live WHERE year IS NOT NULL"),
    ("Mesh", "ui", f"SELECT ui, {_LABEL}, name, terms, scope_note, tree_numbers, edition, first_edition FROM terms"),
    ("Mesh", "ui", f"SELECT ui, {_LABEL}, name FROM mentioned"),
    ("MedgraphDeletion", "id", "SELECT id, provenance FROM papers WHERE format = 'deletion'"),
    (
        "Medgraph",
        "name",
        f"SELECT 'medgraph' AS name, {SCHEMA_VERSION} AS schema_version, uuid()::TEXT AS revision",
    ),
]
# Type, the labels of both ends, and rows of `id`, `target` and properties.
_RELATIONSHIPS = [
    ("CITES", "Work", "Work", "SELECT id, cited AS target FROM cites"),
    ("WRITTEN_BY", "Work", "Author", "SELECT id, name AS target, position, orcid, last_name FROM wrote"),
    ("PUBLISHED_IN", "Work", "Journal", "SELECT id, journal.nlm_id AS target FROM live"),
    ("IN_YEAR", "Work", "Year", "SELECT id, year AS target FROM live"),
    ("INDEXED_WITH", "Work", "Mesh", "SELECT id, ui AS target, major, qualifiers FROM headed"),
    ("HAS_CONCEPT", "Work", "Mesh", "SELECT id, ui AS target FROM contains"),
    ("MAPPED_TO", "Mesh", "Mesh", "SELECT id, ui AS target FROM mapped"),
]


def import_all(catalog: Catalog, server: Server) -> Counter[str]:
    """Replace the server's empty store with the staged papers and terms."""
    for name, sql in _VIEWS.items():
        catalog.db.execute(f"CREATE VIEW {name} AS {sql}")
    # Nodes are numbered here: the importer spends a quarter of its time looking up keys otherwise.
    arguments = ["--input-type=parquet", "--id-type=actual", "--path-pattern-style=none"]
    files: list[tuple[str, str]] = []
    numbers: dict[str, list[str]] = defaultdict(list)
    nodes = 0
    serial = itertools.count()

    def write(option: str, sql: str) -> tuple[int, str]:
        path = catalog.folder / f"import-{next(serial)}.parquet"
        if count := catalog.value(f"COPY ({sql}) TO {literal(path)} (ROW_GROUP_SIZE 16384)"):
            files.append((option, path.name))
        advance(1)
        return count, parquet([path])

    steps = len(_NODES) + len(_RELATIONSHIPS)
    with progress("Importing into Neo4j", 2 * steps, "steps") as advance:
        for labels, key, sql in _NODES:
            count, file = write(
                f"nodes={labels}", f'SELECT *, row_number() OVER () - 1 + {nodes} AS ":ID" FROM ({sql})'
            )
            numbers[labels.partition(":")[0]].append(f'SELECT {key} AS key, ":ID" AS node FROM {file}')
            nodes += count
        for kind, start, end, sql in _RELATIONSHIPS:
            write(
                f"relationships={kind}",
                f"""SELECT * EXCLUDE (id, target)
                FROM (SELECT a.node AS ":START_ID", b.node AS ":END_ID", link.* FROM ({sql}) link
                JOIN ({" UNION ALL ".join(numbers[start])}) a ON a.key = link.id
                JOIN ({" UNION ALL ".join(numbers[end])}) b ON b.key = link.target)""",
            )
        with tempfile.TemporaryDirectory(prefix="medgraph-") as scratch:
            # Through a link, since the importer cuts paths at commas.
            (link := Path(scratch, "files")).symlink_to(catalog.folder)
            server.replace_store([*arguments, *(f"--{option}={link / name}" for option, name in files)])
        advance(steps)
    added = catalog.value("SELECT count(*) FROM live")
    return Counter(added=added, terms_added=catalog.value("SELECT count(*) FROM terms"))
