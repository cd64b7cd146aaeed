"""The transactional writer of MeSH terms."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from medgraph.common.identifiers import DESCRIPTOR_PREFIXES
from medgraph.graph import nodes
from medgraph.graph.database import Transaction
from medgraph.results import Row
from medgraph.schema import DESCRIPTOR, SUPPLEMENT


class TermBatch:
    def __init__(self, rows: list[Row]) -> None:
        self.size = len(rows)
        self._mapped = {row["ui"]: row["mapped_to"] for row in rows}
        self._rows = {row["ui"]: row | {"mapped_to": sorted(term["ui"] for term in row["mapped_to"])} for row in rows}

    def write(self, transaction: Transaction) -> Counter[str]:
        transaction.run("batch_barrier")
        outcomes: Counter[str] = Counter()
        for label, uis in _by_label(self._rows).items():
            (result,) = transaction.run("write_terms", {"label": label}, rows=[self._rows[ui] for ui in uis])
            outcomes.update(
                terms_added=result["added"], terms_revised=result["revised"], outdated=len(uis) - result["current"]
            )
            if remapped := result["remapped"]:
                spellings = ((term["ui"], term["name"]) for ui in remapped for term in self._mapped[ui])
                merge_terms(transaction, nodes.last_spellings(DESCRIPTOR, spellings))
                pairs = [[ui, self._rows[ui]["mapped_to"]] for ui in remapped]
                nodes.prune(transaction, transaction.value("map_terms", rows=pairs))
        return outcomes


def merge_terms(transaction: Transaction, terms: dict[str, Row]) -> None:
    """Make sure that the terms which something links to exist."""
    for label, uis in _by_label(terms).items():
        transaction.run("merge_terms", {"label": label}, terms=[[ui, terms[ui].get("name", "")] for ui in uis])


def _by_label(uis: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for ui in sorted(uis):
        groups[(DESCRIPTOR if ui.startswith(DESCRIPTOR_PREFIXES) else SUPPLEMENT).labels[-1]].append(ui)
    return groups
