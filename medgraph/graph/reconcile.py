"""After a load: join what was known only by a name or an alias to its node, and rebuild the MeSH tree.

Each step works from the state of the graph, so it gives the same result whatever came first, and
finishes what an interrupted load left.
"""

from collections import defaultdict
from functools import partial

from medgraph.graph import writer
from medgraph.graph.database import Database, Row, Transaction
from medgraph.graph.lookup import match_names
from medgraph.identifiers import NAMED
from medgraph.ingest import merge
from medgraph.ingest.mesh_xml import broader

_LINKS_A_TRANSACTION = 20_000
_MOVES_A_TRANSACTION = 100
_MESH = {"label": "Mesh", "key": "ui"}
_JOURNAL = {"label": "Journal", "key": "nlm_id"}
_WORK = {"label": "Work", "key": "id"}


def update_tree(database: Database) -> None:
    descriptors = database.run("tree")[0]["descriptors"]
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
    for start in range(0, len(loaded), _MOVES_A_TRANSACTION):
        database.transact(partial(_move_papers, aliases=loaded[start : start + _MOVES_A_TRANSACTION]))
    _redirect(database, _WORK, "CITES", {alias["id"]: alias["same_as"] for alias in aliases})


def _move_papers(transaction: Transaction, aliases: list[Row]) -> None:
    for alias in aliases:
        (row,), target = transaction.run("paper_rows", ids=[alias["id"]]), alias["same_as"]
        references = [id for id in row["references"] if id != target]
        moved = row | {"id": target, "pmid": int(target) if target.isdigit() else None, "references": references}
        moved |= merge.combine([moved], merge.judge(merge.stamps(row["provenance"])))
        writer.PaperBatch(transaction, [moved], {}).write(transaction)
        writer.remove(transaction, [alias["id"]])


def _names(database: Database, slots: dict[str, str]) -> dict[str, dict[str, str]]:
    """The keys of stand-ins by kind and name."""
    names: dict[str, dict[str, str]] = defaultdict(dict)
    for key in database.run("named_keys", slots)[0]["keys"]:
        kind, _, name = key.removeprefix(NAMED).partition(":")
        names[kind][name] = key
    return names


def _redirect(database: Database, slots: dict[str, str], link_type: str, keys: dict[str, str]) -> None:
    if not keys:
        return
    pairs, limit = sorted(keys.items()), _LINKS_A_TRANSACTION
    while database.run("redirect", slots | {"type": link_type}, pairs=pairs, limit=limit)[0]["moved"] == limit:
        pass
    for old in database.run("drop_stand_ins", slots, keys=list(keys), ours=writer.OURS)[0]["kept"]:
        database.run("carry_over", slots, old=old, new=keys[old], ours=writer.OURS)
