"""What NLM's new year no longer has. A baseline and a MeSH release each replace the one before as a whole."""

from itertools import count, takewhile

from medgraph.graph import nodes
from medgraph.graph.database import Database
from medgraph.graph.history import History
from medgraph.ingest.stamps import release_of


def terms(database: Database) -> int:
    """A release that renews fewer records than it lacks is an excerpt, and retires none."""
    retired = 0
    for slots in ({"label": "Descriptor"}, {"label": "Supplement"}):
        editions = database.run("mesh_editions", slots)
        for edition in editions:
            lacking = sum(other["records"] for other in editions if other["edition"] < edition["edition"])
            if 0 < lacking <= edition["renewed"]:
                retired += database.value("retire_terms", slots, edition=edition["edition"])
                break
    return retired


def papers(database: Database, loaded: list[str]) -> int:
    """Remove the papers that only an earlier year's files have, as far as the newest baseline is loaded.

    Its files are in the order of PMIDs. `loaded` are the names in this load.
    """
    files = {release: file for file in History.of(database).files if (release := release_of(file["name"]))}
    marker, years = database.marker(), {release[0] for release in map(release_of, loaded) if release}
    year = max(files, default=(0, 0))[0]
    earlier = [number for file_year, number in files if file_year < year]
    if not (years and earlier) or (years == {year} and marker.get("baseline_settled") == year):
        return 0
    consecutive = [files[year, n] for n in takewhile(lambda n: "papers" in files.get((year, n), ()), count(1))]
    listed_year, listed = marker.get("baseline_files", (None, 0))
    if not consecutive or (listed_year == year and len(consecutive) < listed):
        return 0
    complete = listed_year == year or any(file["deletes"] for file in consecutive)  # only updates delete
    reach = None if complete or len(consecutive) >= max(earlier) else max(file["reach"] for file in consecutive)
    limit = sum(file["papers"] for file in consecutive)
    names = [file["name"] for (file_year, _), file in files.items() if file_year < year]
    ids = database.value("papers_of_files", names=dict.fromkeys(names, True), reach=reach, limit=limit + 1)
    if len(ids) > limit:  # the new files are excerpts
        return 0
    nodes.remove_papers(database, ids)
    database.mark(baseline_settled=year if complete else None)
    return len(ids)
