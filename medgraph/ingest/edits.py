"""What has become of a table's earlier rows, where their keys do not tell."""

from collections import defaultdict

from medgraph.common.identifiers import DOCUMENT, TEXT_KEY
from medgraph.ingest.identity import differ, words
from medgraph.results import Row

KEYLESS = DOCUMENT + TEXT_KEY
_TELLING = ("year", "doi", "abstract")


def aliases(earlier: list[Row], present: list[Row]) -> dict[str, str]:
    """A row without a key gets one from its text, and so another when it is edited or read better.

    `earlier` are such papers that the table no longer has, and `present` its rows that the graph lacks. A paper keeps
    its id, unless its row has gained a real key.
    """
    by_text = defaultdict(list)
    for row in present:
        for text in {words(row["title"]), words(row["abstract"])} - {()}:
            by_text[text].append(row)
    successors = defaultdict(list)
    for paper in earlier:
        found = {row["id"]: row for name in ("title", "abstract") for row in by_text.get(words(paper[name]), [])[:100]}
        alike = [row for row in found.values() if not differ(paper, row) and _same_issue(paper, row)]
        closest = [row for row in alike if (row["doi"], row["year"]) == (paper["doi"], paper["year"])] or alike
        if len(closest) == 1:
            successors[closest[0]["id"]].append(paper["id"])
    pairs = [(new, old[0]) for new, old in successors.items() if len(old) == 1]
    return dict((new, old) if new.startswith(KEYLESS) else (old, new) for new, old in pairs)


def _same_issue(paper: Row, row: Row) -> bool:
    """A title may recur every year."""
    return None in (paper["year"], row["year"]) or any(paper[name] and paper[name] == row[name] for name in _TELLING)
