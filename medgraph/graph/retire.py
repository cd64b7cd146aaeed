"""What NLM's new year no longer has. A baseline and a MeSH release each replace the one before as a whole."""

from functools import partial
from itertools import count, takewhile

from medgraph.graph import writer
from medgraph.graph.database import Database
from medgraph.graph.history import History
from medgraph.ingest.merge import release_of

_PAGE = 1000


def terms(database: Database) -> int:
    """A release that renews fewer records than it lacks is an excerpt, and retires none."""
    retired = 0
    for slots in ({"label": "Descriptor"}, {"label": "Supplement"}):
        editions = database.run("editions", slots)
        for edition in editions:
            lacking = sum(it["records"] for it in editions if it["edition"] < edition["edition"])
            if 0 < lacking <= edition["renewed"]:
                retired += database.run("retire_terms", slots, edition=edition["edition"])[0]["retired"]
                break
    return retired


def papers(database: Database, loaded: list[str]) -> int:
    """Remove the papers that only an earlier year's files have, as far as the newest baseline is loaded.

    Its files are in the order of PMIDs. `loaded` are the names in this load.
    """
    files = {release: file for file in History.of(database).files if (release := release_of(file["name"]))}
    marker, years = database.marker(), {release[0] for release in map(release_of, loaded) if release}
    year = max(files, default=(0, 0))[0]
    earlier = [number for own, number in files if own < year]
    if not (years and earlier) or (years == {year} and marker.get("baseline_settled") == year):
        return 0
    run = [files[year, n] for n in takewhile(lambda n: "papers" in files.get((year, n), ()), count(1))]
    listed_year, listed = marker.get("baseline_files", (None, 0))
    if not run or (listed_year == year and len(run) < listed):
        return 0
    whole = listed_year == year or any(file["deletes"] for file in run)  # only updates delete
    reach = None if whole or len(run) >= max(earlier) else max(file["reach"] for file in run)
    most = sum(file["papers"] for file in run)
    names = [file["name"] for (own, _), file in files.items() if own < year]
    ids = database.run("papers_of_files", names=dict.fromkeys(names, True), reach=reach, limit=most + 1)[0]["ids"]
    if len(ids) > most:  # the new files are excerpts
        return 0
    for start in range(0, len(ids), _PAGE):
        database.transact(partial(writer.remove, ids=ids[start : start + _PAGE]))
    database.mark(baseline_settled=year if whole else None)
    return len(ids)
