"""After a load: join what was known only by a name or an alias to its node, and rebuild the MeSH tree.

Each step works from the state of the graph, so it gives the same result whatever came first, and
finishes what an interrupted load left.
"""

from collections import defaultdict
from functools import partial

from more_itertools import sliced

from medgraph.common.identifiers import NAMED, pmid_of
from medgraph.graph import nodes
from medgraph.graph.database import Database, Transaction
from medgraph.graph.lookup import match_names
from medgraph.graph.paper_writer import PaperBatch
from medgraph.graph.queries.schema_slots import of_node
from medgraph.ingest import merge
from medgraph.ingest.formats.mesh_xml import broader
from medgraph.results import Row
from medgraph.schema import DESCRIPTOR, JOURNAL, WORK

_LINKS_PER_TRANSACTION = 20_000
_MOVES_PER_TRANSACTION = 100
_MESH, _JOURNAL, _WORK = map(of_node, (DESCRIPTOR, JOURNAL, WORK))


def update_tree(database: Database) -> None:
    descriptors = database.value("read_tree")
    wanted = broader({ui: numbers for ui, numbers, _ in descriptors})
    present = {(ui, parent) for ui, _, parents in descriptors for parent in parents}
    if wanted != present:
        database.run("update_tree", added=sorted(wanted - present), dropped=sorted(present - wanted))


def resolve_names(database: Database) -> int:
    """Returns how many names of headings and substances still match no term."""
    terms = _names(database, _MESH)
    left = 0
    for kind, link_type, labels in (
        ("heading", "INDEXED_WITH", ["Descriptor"]),
        ("substance", "HAS_CONCEPT", ["Descriptor", "Supplement"]),
    ):
        names = terms[kind]
        for label in labels:
            found = match_names(database, "terms_by_name", list(names), label)
            _redirect(database, _MESH, link_type, {names.pop(name): key for name, key in found.items()})
        left += len(names)
    names = _names(database, _JOURNAL)["journal"]
    found = match_names(database, "journals_by_name", list(names), "Journal")
    _redirect(database, _JOURNAL, "PUBLISHED_IN", {names[name]: key for name, key in found.items()})
    return left


def resolve_aliases(database: Database) -> None:
    """Move documents, citations of them and what users have added to them, to the paper that their id stands for."""
    aliases = database.run("aliases_in_use")
    loaded = [alias for alias in aliases if alias["loaded"]]
    for page in sliced(loaded, _MOVES_PER_TRANSACTION):
        database.transact(partial(_move_papers, aliases=page))
    _redirect(database, _WORK, "CITES", {alias["id"]: alias["same_as"] for alias in aliases})


def _move_papers(transaction: Transaction, aliases: list[Row]) -> None:
    for alias in aliases:
        (row,), target = transaction.run("paper_rows", ids=[alias["id"]]), alias["same_as"]
        references = [id for id in row["references"] if id != target]
        moved = row | {"id": target, "pmid": pmid_of(target), "references": references}
        PaperBatch(transaction, [moved | merge.merge_copies([moved])], {}).write(transaction)
        nodes.clear_papers(transaction, [alias["id"]])


def _names(database: Database, slots: dict[str, str]) -> dict[str, dict[str, str]]:
    """The keys of stand-ins by kind and name."""
    names: dict[str, dict[str, str]] = defaultdict(dict)
    for key in database.value("named_keys", slots):
        kind, _, name = key.removeprefix(NAMED).partition(":")
        names[kind][name] = key
    return names


def _redirect(database: Database, slots: dict[str, str], link_type: str, keys: dict[str, str]) -> None:
    if not keys:
        return
    pairs, limit = sorted(keys.items()), _LINKS_PER_TRANSACTION
    while database.value("redirect_links", slots | {"type": link_type}, pairs=pairs, limit=limit) == limit:
        pass
    for old in database.value("drop_stand_ins", slots, keys=list(keys), ours=nodes.OURS):
        database.run("carry_over", slots, old=old, new=keys[old], ours=nodes.OURS[slots["label"]])
