"""Each page through Streamlit's AppTest, and the API under it."""

import html
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

import medgraph.app
from medgraph.errors import InputError
from tests.fixtures import ODD

APP = Path(medgraph.app.__file__).parent
PAGES = sorted(path.stem for path in APP.glob("views/[a-z]*.py"))


def opened(page, **query):
    app = AppTest.from_file(APP / "main.py", default_timeout=60).run()
    app.query_params.update(query)
    return run(app.switch_page(f"views/{page}.py"))


def run(element):
    app = element.run()
    assert not app.exception
    return app


def text(app):
    return html.unescape(re.sub(r"<[^>]*>", "", " ".join(element.proto.body for element in app.get("html"))))


def click(app, label):
    return run(next(button for button in app.button if button.label == label).click())


def test_what_pages_are_made_of(browsable):
    paper = browsable.paper(500)
    assert ([it["pmid"] for it in paper["references"]], paper["retracted"]) == ([1, 4], True)
    assert 500 in [it["pmid"] for it in browsable.paper(4)["citers"]]
    assert (browsable.paper(9001)["loaded"], browsable.paper(9001)["citations"] > 0) == (False, True)
    assert [browsable.term("Nervous System Diseases", subtree)["paper_count"] for subtree in (True, False)] == [81, 0]
    assert browsable.term("Vascular Diseases")["paper_count"] == 60  # Lacunar is under Stroke in another branch
    assert [[it["name"] for it in path] for path in browsable.term("stroke, lacunar")["paths"]] == [
        ["Nervous System Diseases", "Stroke"]
    ]
    pages = [browsable.journal("J 2", 15, skip) for skip in (0, 15, 30)]
    assert [it["pmid"] for page in pages for it in page["papers"]] == list(range(119, 0, -3))
    assert sum(year["papers"] for year in pages[0]["years"]) == 40
    assert browsable.find("term", "SENIL") == [{"key": "D000002", "name": "Dementia", "papers": 0}]
    (degree,) = browsable.query("MATCH (:Paper {pmid: 4})--(n) WHERE NOT n:Year RETURN count(DISTINCT n) AS n")
    around = browsable.neighbourhood(4, 6)
    assert (len(around["nodes"]), around["hidden"]) == (7, degree["n"] - 6)
    points = browsable.paper_map("text")["papers"]
    topics = {point["cluster"]: set() for point in points}
    for point in points:
        topics[point["cluster"]] |= {point["pmid"] % 3} if point["pmid"] < 500 else set()
    assert (len(points), max(map(len, topics.values()))) == (121, 1)
    with pytest.raises(InputError, match="No author 'Nobody'"):
        browsable.author("Nobody")


@pytest.mark.parametrize(
    ("page", "query", "shown"),
    [
        ("overview", {}, ["Vectors are up to date", "Stroke60", "J 040"]),
        ("search", {"q": "bednets"}, ["bednets", "by words and meaning"]),
        ("paper", {}, ["Most cited"]),
        (
            "paper",
            {"id": "500"},
            [ODD, "A <i>Roe&Co", "Similar by graph", "Suggested headings", "0 hidden", "References (2)"],
        ),
        ("paper", {"id": "9001"}, ["PMID 9001", "Cited by"]),
        ("term", {}, ["Stroke60"]),
        ("term", {"ui": "D000002"}, ["About dementia.", "C10.100", "40 papers", "Related terms"]),
        ("term", {"ui": "C000001"}, ["Mapped to", "0 papers"]),
        ("author", {"name": "A <i>Roe&Co"}, ["1 paper", ODD]),
        ("journal", {"id": "J2"}, ["Journal 2", "40 papers"]),
        ("map", {}, ["121 papers"]),
    ],
)
def test_pages(browsable, page, query, shown):
    app = opened(page, **query)
    assert [part for part in shown if part not in text(app)] == []
    assert [it.value for it in app.error] == ["This paper has been retracted."] * (query.get("id") == "500")


def test_controls(browsable):
    assert "0 papers" in text(run(opened("term", ui="D000002").toggle[0].set_value(False)))
    app = opened("map")
    for colour in ("year", "label of topics"):
        assert not run(app.selectbox[0].set_value(colour)).error
    app = opened("search", q="amyloid")
    app.number_input[0].set_value(2014)
    assert re.findall(r"Study (\d+)", text(click(app, "Search"))) == ["120"]
    assert "Not in the graph" in opened("paper", id="![](http://b.invalid)").error[0].value


def test_cypher(browsable):
    app = opened("cypher")
    assert "Fill in" in click(app, "Run").error[0].value
    run(app.selectbox[0].set_value("citing_retracted"))
    assert "0 rows" in text(click(app, "Run"))
    run(app.radio[0].set_value("Editor"))
    assert "hidden" in text(click(app, "Run"))
    app.text_area[0].set_value("UNWIND range(1, 2000) AS n RETURN n, CASE WHEN n = 1 THEN 'a' ELSE [n] END AS mixed")
    assert (len(click(app, "Run").dataframe[0].value), "first 1,000" in app.warning[0].value) == (1000, True)
    for query in ("MATCH (n) DETACH DELETE n", "SHOW USERS", "LOAD CSV FROM 'file:///a.csv' AS row RETURN row"):
        app.text_area[0].set_value(query)
        assert "Queries are read" in click(app, "Run").error[0].value


def test_classify(browsable, tmp_path):
    app = opened("classify")
    app.text_area[0].set_value("Bednets against the malaria mosquito")
    assert re.search(r"What speaks for “t1”.*bednets", text(click(app, "Classify")))
    run(app.radio[1].set_value("PMIDs"))
    app.text_area[0].set_value(f"{' '.join(map(str, range(40, 60)))}, 888, {__file__}")
    assert (len(click(app, "Classify").dataframe[0].value), "888" in app.warning[0].value) == (20, True)
    run(app.radio(key="task").set_value("Label"))
    click(click(click(app, "t0"), "t1"), "Undo the last label")
    assert [row["labels"] for row in browsable.labels("topics")] == [["t0"]]
    click(app, "Retrain")
    assert "30 examples" in text(run(app.radio(key="task").set_value("Report")))
    run(app.radio(key="task").set_value("Train"))
    app.text_input[0].set_value("topics")
    app.text_input[1].set_value("Dementia")
    assert "has that name already" in click(app, "Train").error[0].value
    app.text_input[0].set_value("dementia")
    assert "Finding “Dementia”" in text(click(app, "Train"))


def test_browsing_needs_no_torch(browsable):
    code = """
import sys
from tests.app.test_pages import opened
for page, query in [("paper", {"id": "7"}), ("term", {"ui": "D000008"}), ("map", {}), ("cypher", {})]:
    assert not opened(page, **query).error
sys.exit("torch" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code], cwd=APP.parents[1]).returncode == 0


@pytest.mark.parametrize("page", PAGES)
def test_with_the_database_down(page, tmp_path, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{unused.getsockname()[1]}")
        monkeypatch.setenv("MEDGRAPH_WORKSPACE", str(tmp_path))
        assert "Check that it is running" in opened(page).error[0].value


def test_from_empty_to_embedded(workspace, topic_files):
    for page in PAGES:
        assert re.search("workspace is empty|no classifier yet", opened(page).info[0].value)
    workspace.load(topic_files)
    for page, query in [("search", {"q": "tau"}), ("paper", {"id": "7"}), ("term", {"ui": "Stroke"}), ("map", {})]:
        app = opened(page, **query)
        assert ("need vectors" in app.info[0].value, list(app.error)) == (True, [])
    assert "Vectors are up to date" in text(click(opened("overview"), "Make vectors"))
