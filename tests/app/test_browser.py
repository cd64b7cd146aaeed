"""The main journeys in a real browser."""

import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import CHROMIUM, browsing, serving, settled
from tests.fixtures import ODD, cli, write

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def served(browsable):
    with serving(browsable.folder) as (process, url):
        yield process, url


@pytest.fixture
def page(served):
    with browsing(served[1]) as page:
        strays = []
        page.on("request", lambda it: it.url.startswith((served[1], "data:", "blob:")) or strays.append(it.url))
        page.on("dialog", lambda it: strays.append(it.message))
        yield page
        assert strays == []


def downloaded(page, label):
    settled(page)
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return Path(download.value.path()).read_text(encoding="utf-8-sig")


def test_it_listens_on_loopback_alone(served, browsable):
    process, url = served
    assert [it.laddr.ip for it in process.net_connections() if it.status == "LISTEN"] == ["127.0.0.1"]
    assert "Choose another --port" in cli("app", "--port", url.rpartition(":")[2]).stderr


def test_from_a_search_to_a_paper_a_term_and_back(page):
    page.goto("/search")
    page.get_by_label("Words, or a description").fill("senility onerror")
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_role("link", name=ODD)).to_be_visible()
    assert "'" + ODD in [row["title"] for row in csv.DictReader(downloaded(page, "CSV").splitlines())]
    assert f"TI  - {ODD}" in downloaded(page, "RIS")
    page.get_by_role("link", name=ODD).click()
    expect(page.locator("h1")).to_have_text(ODD)
    expect(page.get_by_text("This paper has been retracted.")).to_be_visible()
    expect(page.get_by_role("link", name="PubMed 500")).to_have_attribute(
        "href", "https://pubmed.ncbi.nlm.nih.gov/500/"
    )
    expect(page.locator("mark")).to_have_text(["Malaria", "senility"])
    page.locator("mark a").last.click()
    expect(page.locator("h1")).to_have_text("Dementia")
    assert page.url.endswith("/term?ui=D000002")
    page.go_back()
    page.reload()
    expect(page.locator("h1")).to_have_text(ODD)
    settled(page)
    page.locator("path[aria-label*='kind: author']").click(force=True)
    expect(page.locator("h1")).to_have_text("A <i>Roe&Co")


def test_a_selection_on_the_map_becomes_a_list(page):
    page.goto("/map")
    (canvas := page.locator("[data-testid=stVegaLiteChart] :is(canvas, svg.marks)")).wait_for()
    settled(page)
    page.wait_for_timeout(500)
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 8, box["y"] + 8)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] - 8, steps=5)
    page.mouse.up()
    count = int(page.get_by_text(re.compile(r"\d+ papers selected")).inner_text().split()[0])
    assert 0 < count < 121
    assert downloaded(page, "RIS").count("ER  - ") == count


def test_training_from_an_upload_and_classifying(page, tmp_path):
    table = write(
        tmp_path,
        "labels.csv",
        "pmid,labels\n" + "".join(f"{n},{'in' if n % 3 == 1 else 'out'}\n" for n in range(1, 40)),
    )
    page.goto("/classify")
    page.get_by_text("Train", exact=True).click()
    page.get_by_label("Name", exact=True).fill("uploaded")
    page.locator("input[type=file]").set_input_files(table)
    expect(page.get_by_text("labels.csv")).to_be_visible()
    page.wait_for_timeout(500)
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_text("39 examples")).to_be_visible()
    settled(page)
    page.get_by_text("Predict", exact=True).click()
    page.get_by_label("Title and abstract").fill("Artemisinin against plasmodium parasites")
    page.get_by_role("button", name="Classify").click()
    expect(page.get_by_text("What speaks for “in”")).to_be_visible()
    assert next(csv.DictReader(downloaded(page, "CSV").splitlines()))["labels"] == "in"


def test_filling_an_empty_workspace(workspace, nlm_server, topic_files):
    nlm_server.add(200)
    with serving(workspace.folder) as (_, url), browsing(url) as page:
        page.goto("/")
        page.locator("input[type=file]").set_input_files(topic_files / "papers.xml")
        expect(page.get_by_text("papers.xml")).to_be_visible()
        page.wait_for_timeout(500)
        page.get_by_role("button", name="Load files").click()
        expect(page.get_by_text("120 papers added")).to_be_visible()
        settled(page)
        page.get_by_label("PubMed search").fill('insulin "unheard of"')
        page.get_by_role("button", name="Fetch papers").click()
        expect(page.get_by_text("1 paper added")).to_be_visible()
        expect(page.get_by_text('read the search as: insulin "unheard of"[All Fields]')).to_be_visible()
        expect(page.get_by_text("does not know the phrase")).to_be_visible()


def test_a_decision_lands_on_the_paper_that_was_seen(page, served, browsable):
    def shown(tab):
        settled(tab)
        return re.search(r"id=(\d+)", tab.locator("h2 a").get_attribute("href"))[1]

    def labels():
        return {row["id"]: row["labels"] for row in browsable.labels("topics")}

    other = page.context.browser.new_page(base_url=served[1])
    for tab in (page, other):
        tab.goto("/classify?classifier=topics&task=Label")
    first = shown(page)
    assert shown(other) == first
    button = page.get_by_role("button", name="t1")
    button.hover()
    page.evaluate(  # the second click comes as soon as the next paper is there, however slow the machine
        """async (first) => {
          const find = () => [...document.querySelectorAll("button")].find((it) => it.innerText == "t1");
          find().click();
          while (document.querySelector("h2 a").href.endsWith("=" + first) || !find()?.getAnimations().length)
            await new Promise(requestAnimationFrame);
          const box = find().getBoundingClientRect();
          document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2).click();
        }""",
        first,
    )
    assert (shown(page) != first, labels()) == (True, {first: ["t1"]})
    other.get_by_role("button", name="t2").click()
    expect(other.get_by_text("has been labelled meanwhile")).to_be_visible()
    assert labels() == {first: ["t1"]}

    page.reload()
    settled(page)
    page.get_by_role("button", name="Undo the last label").click()
    expect(page.get_by_text("0 labels saved")).to_be_visible()
    page.reload()
    assert shown(page) == first
    page.get_by_role("button", name="t0").click()
    expect(page.get_by_text("1 label saved")).to_be_visible()
    assert labels() == {first: ["t0"]}
