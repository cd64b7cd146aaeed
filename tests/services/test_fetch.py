import itertools
import random
import traceback
from datetime import date

import pandas as pd
import pytest

from medgraph.errors import DownloadError, InputError
from medgraph.ingest.nlm import Nlm
from tests.fixtures import (
    article,
    article_set,
    cli,
    cli_json,
    column,
    deletion,
    descriptor_set,
    dump,
    supplement_set,
    write,
)

KEY = "0123secretkey"
PAPERS = "MATCH (p:Paper) RETURN p.pmid ORDER BY p.pmid"


@pytest.fixture
def nlm(nlm_server, monkeypatch):
    monkeypatch.setenv("NCBI_API_KEY", KEY)
    return Nlm(attempts=3, timeout=0.3, first_wait=0.01)


@pytest.mark.parametrize("crowded", [False, True])
def test_a_search_past_the_limit_is_split_by_date(nlm, nlm_server, crowded):
    nlm_server.papers = dict.fromkeys(range(1, 12_001), "")
    if crowded:
        nlm_server.entered = lambda pmid: date(2001, 1, 1)
    nlm._interval = 0
    assert nlm.search("all", 20_000).pmids == [str(pmid) for pmid in range(1, 12_001)]
    with pytest.raises(InputError, match="finds 12,000 papers"):
        nlm.search("all", 100)


def test_a_search_that_loses_papers_fails(nlm, nlm_server):
    nlm_server.papers = dict.fromkeys(range(1, 10_101), "")
    nlm_server.entered = lambda pmid: date(1500 if pmid < 200 else 2000, 1, 1)
    with pytest.raises(DownloadError, match="counts 10,100 papers but listed 9,901"):
        nlm.search("all", 20_000)


@pytest.mark.parametrize("fault", [429, 502, "timeout", "stall", "error", "page", "short", "drop"])
def test_passing_faults_are_retried(nlm, nlm_server, tmp_path, fault):
    nlm_server.add(1)
    nlm_server.faults = [fault, None, fault]
    assert nlm.records(nlm.search("all", 10).pmids, tmp_path).found == {"1"}
    assert [method for _, method, _, _ in nlm_server.requests] == ["POST"] * 4


@pytest.mark.parametrize("fault", [400, 429, "error"])
def test_the_key_is_sent_and_never_shown(nlm, nlm_server, fault):
    nlm_server.faults = [fault] * 3
    with pytest.raises(DownloadError, match="NCBI_API_KEY") as caught:
        nlm.search("all", 10)
    assert nlm_server.requests[0][3]["api_key"] == KEY
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_requests_keep_to_three_a_second(nlm_server):
    nlm = Nlm()
    for _ in range(3):
        nlm.search("all", 10)
    assert all(b[0] - a[0] >= 1 / 3 for a, b in itertools.pairwise(nlm_server.requests))


def test_a_download_resumes_and_is_verified(nlm, nlm_server, tmp_path):
    name = "pubmed26n0001.xml.gz"
    nlm_server.publish(f"/pubmed/baseline/{name}", random.Random(0).randbytes(300_000).hex())
    nlm_server.faults = [None, "garbled", "drop"]
    assert nlm.release_file("baseline", name, tmp_path).read_bytes() == nlm_server.files[f"/pubmed/baseline/{name}"]
    assert "Range" in nlm_server.requests[-1][3]
    nlm_server.faults = [None] + ["garbled"] * 3
    with pytest.raises(DownloadError, match="checksum is wrong"):
        nlm.release_file("baseline", name, tmp_path / "other")
    assert not list((tmp_path / "other").iterdir())


def test_a_page_in_place_of_mesh(nlm, nlm_server, tmp_path):
    nlm_server.publish("/mesh/desc2026.gz", descriptor_set())
    with pytest.raises(DownloadError, match=r"supp2026\.gz from NLM: a web page"):
        nlm.mesh(tmp_path, supplements=True)


def test_fetch_pubmed_and_pmids(workspace, nlm_server, tmp_path):
    nlm_server.add(1, references=[2, 9])
    assert cli_json("fetch", "pubmed", "all")["added"] == 1
    assert workspace.fetch_pubmed("nothing").papers == 0
    nlm_server.add(2, references=[3])
    nlm_server.add(3)
    report = cli_json("fetch", "pmids", write(tmp_path, "list.csv", "PMID\n1\n8\n"), "--follow-citations")
    assert (report["added"], report["unchanged"], report["not_found"]) == (1, 1, ["8", "9"])
    assert column(workspace, PAPERS) == [1, 2]

    before = dump(workspace)
    nlm_server.faults = [None, 400]
    result = cli("fetch", "pubmed", "all")
    assert (result.returncode, "NLM refused" in result.stderr, "Traceback" in result.stderr) == (1, True, False)
    assert dump(workspace) == before


def test_fetch_baseline_updates_and_mesh(workspace, nlm, nlm_server):
    for path, xml in {
        "/pubmed/baseline/pubmed25n0001.xml.gz": article_set(article(99)),
        "/pubmed/baseline/pubmed26n0001.xml.gz": article_set(article(1)),
        "/pubmed/baseline/pubmed26n0002.xml.gz": article_set(article(2)),
        "/pubmed/updatefiles/pubmed26n0003.xml.gz": article_set(article(3), deletion(1)),
        "/mesh/desc2025.gz": "old",
        "/mesh/desc2026.gz": descriptor_set(),
        "/mesh/supp2026.gz": supplement_set(),
    }.items():
        nlm_server.publish(path, xml)
    with pytest.raises(InputError, match="2026 baseline, which is not loaded"):
        workspace.fetch_updates()
    assert workspace.fetch_baseline(last=1).added == 1
    assert workspace.fetch_baseline().files == 1
    assert workspace.fetch_updates().deleted == 1
    nlm_server.requests.clear()
    assert workspace.fetch_updates().files == 0
    assert len(nlm_server.requests) == 1
    assert column(workspace, PAPERS) == [2, 3]
    assert workspace.fetch_mesh().terms_added == 11


def test_a_second_fetch_goes_on_from_the_batches_of_the_first(workspace, nlm, nlm_server, monkeypatch):
    def asked():
        return [fields["id"] for _, _, path, fields in nlm_server.requests if "efetch" in path]

    monkeypatch.setattr("medgraph.ingest.nlm.IDS_PER_REQUEST", 2)
    for pmid in range(2, 8):
        nlm_server.add(pmid)
    nlm_server.faults = [None, None, None, 403]
    with pytest.raises(DownloadError):
        workspace.fetch_pubmed("all")
    (workspace.folder / "downloads/efetch-4-5.xml.gz").write_bytes(b"\x1f\x8b")
    nlm_server.add(1)
    nlm_server.requests.clear()
    assert (workspace.fetch_pubmed("all").added, asked()) == (7, ["1,4", "5,6", "7"])
    nlm_server.add(2, title="Revised.", revised="2021-01-01")
    assert workspace.fetch_pubmed("all").revised == 1
    nlm_server.faults = ["no ids"]
    assert workspace.fetch_pmids([9999999999]).not_found == ["9999999999"]


def test_how_pubmed_read_the_query_is_shown(workspace, nlm_server):
    result = cli("fetch", "pubmed", 'tau AND "quite unheard of"')
    assert 'PubMed does not know the phrase: "quite unheard of"' in result.stderr
    assert 'query translation  tau AND "quite unheard of"[All Fields]' in result.stdout


def test_pmids_from_pandas(workspace, nlm_server):
    nlm_server.papers = {pmid: article(pmid) for pmid in (1, 2, 3)}
    given = (pd.Series([1.0]), pd.DataFrame({"PMID": [2, 9]}), 3)
    assert [(report.added, report.not_found) for report in map(workspace.fetch_pmids, given)] == [
        (1, []),
        (1, ["9"]),
        (1, []),
    ]
