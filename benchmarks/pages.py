"""The app in Chromium, and the search for neighbours under it, on a small graph and on one of 50,000 papers."""

from urllib.parse import urlencode

import numpy as np

from benchmarks.classifying import embedded
from benchmarks.common import Inputs, report, settle, timed
from medgraph import Workspace
from medgraph.common import arrays
from tests.browser import browsing, serving, settled

VISITS = 20
# Resolves once the script has run to its end and the frame after that is drawn.
_FOLLOW = """url => new Promise(done => {
  const app = document.querySelector("[data-test-script-state]");
  new MutationObserver((_, observer) => {
    if (app.dataset.testScriptState !== "notRunning") return;
    observer.disconnect();
    const charts = () => [...document.querySelectorAll("[data-testid=stVegaLiteChart]")];
    const drawn = () => charts().every(it => it.querySelector(".marks"));
    const look = () => requestAnimationFrame(drawn() ? done : look);
    look();
  }).observe(app, {attributeFilter: ["data-test-script-state"]});
  history.pushState({}, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
})"""


def sample(workspace: Workspace, count: int) -> list[dict]:
    """Random indexed papers, each with one of its terms, authors and its journal: busy ones come up most."""
    return workspace.query(
        """MATCH (p:Paper) WHERE EXISTS { (p)-[:INDEXED_WITH]->() } AND EXISTS { (p)-[:WRITTEN_BY]->() }
        WITH p ORDER BY rand() LIMIT $count
        RETURN p.id AS id, p.title AS title, head([(p)-[:WRITTEN_BY]->(a) | a.name]) AS author,
          head(COLLECT { MATCH (p)-[:INDEXED_WITH]->(m) RETURN m.ui ORDER BY rand() }) AS ui,
          head([(p)-[:PUBLISHED_IN]->(j) | j.nlm_id]) AS journal""",
        {"count": count},
    )


def workspaces(inputs: Inputs):
    inputs.topic.embed()
    yield inputs.topic
    inputs.topic.db_stop()
    yield embedded(inputs, "hoc-graph", *inputs.nlm_files)


def pages(inputs: Inputs) -> None:
    """Each visit is to a paper, term, author or journal that was not shown before."""
    for workspace in workspaces(inputs):
        papers, rows = workspace.status()["papers"], sample(workspace, VISITS + 2)
        visits = {
            "overview": ["/"] * len(rows),
            "search": [f"/search?{urlencode({'q': ' '.join(row['title'].split()[:4])})}" for row in rows],
            "paper": [f"/paper?id={row['id']}" for row in rows],
            "term": [f"/term?ui={row['ui']}" for row in rows],
            "Humans": ["/term?ui=D006801"] * len(rows),
            "author": [f"/author?{urlencode({'name': row['author']})}" for row in rows],
            "journal": [f"/journal?id={row['journal']}" for row in rows],
            **{name: [f"/{name}"] * len(rows) for name in ("map", "classify", "cypher")},
        }
        times = {name: [] for name in visits}
        with serving(workspace.folder) as (_, url), browsing(url) as page:
            page.goto("/cypher")
            settled(page)
            for turn in range(len(rows)):
                for name, urls in visits.items():
                    times[name].append(timed(lambda it=urls[turn], page=page: page.evaluate(_FOLLOW, it)))
                    assert not page.get_by_test_id("stException").count()
            loads = [timed(lambda it=it, page=page: (page.goto(it), settled(page))) for it in visits["paper"][:5]]
        report("pages_first_visit", papers=papers, **{name: own[0] for name, own in times.items()})
        report("pages_p95", papers=papers, **{name: float(np.quantile(own[2:], 0.95)) for name, own in times.items()})
        report("page_by_url", papers=papers, median=float(np.median(loads)))


def neighbours(inputs: Inputs) -> None:
    for workspace in workspaces(inputs):
        papers, rows, run = workspace.status()["papers"], sample(workspace, 150), workspace.run()
        settle()
        for by, table in (("text", run.text_embedding), ("graph", run.graph_embedding)):
            span = run.triples.span("paper")
            vectors, seconds, shares = arrays.normalize(table[span]), [], []
            seeds = run.triples.rows_of([row["id"] for row in rows], "paper") - span.start
            for row, exact in zip(rows, arrays.nearest(vectors[seeds], vectors, 11)[0], strict=True):
                found = []
                seconds.append(timed(lambda: found.extend(workspace.similar(row["id"], by=by))))  # noqa: B023
                wanted = [key for key in run.triples.keys_at(exact + span.start) if key != row["id"]][:10]
                shares.append(len({it["id"] for it in found} & {*wanted}) / 10)
            median, p95 = np.quantile(seconds[50:], [0.5, 0.95]).tolist()
            report("neighbours", papers=papers, by=by, median=median, p95=p95, recall_at_10=float(np.mean(shares)))


BENCHMARKS = [pages, neighbours]
