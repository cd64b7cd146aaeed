"""What users stored with a release opens whole. `tests/released/pin.py` made the archives."""

import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from typeguard import check_type

from medgraph.errors import DatabaseError
from medgraph.results import ClassifierReport
from tests.fixtures import article, article_set, column, grants, write
from tests.released import pin

ROOT = Path(__file__).parents[2]


@pytest.fixture
def released(tmp_path, monkeypatch):
    monkeypatch.delenv("NEO4J_URI", raising=False)
    with tarfile.open(ROOT / "tests/released/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def answers(released, workspace):
    """In a process of its own, since the hub's client reads its settings on import."""
    command = [sys.executable, "-m", "tests.released.pin", "ask", workspace.folder]
    result = subprocess.run(command, cwd=ROOT, env=os.environ | pin.environment(released), capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return json.loads(result.stdout)


@pytest.mark.parametrize("source", ["workspace", "backup.zip"])
def test_format_1_opens_whole(released, own, source):
    workspace = own(source.removesuffix(".zip"))
    if source == "backup.zip":
        workspace.db_restore(released / source)
    found, expected = answers(released, workspace), json.loads((released / "answers.json").read_text())
    # Within what another CPU's int8 arithmetic does to the vectors of new texts.
    assert found.pop("scores") == {name: pytest.approx(own, abs=0.02) for name, own in expected.pop("scores").items()}
    assert found == expected
    for report in workspace.classifiers():
        check_type(report, ClassifierReport)


def test_loading_the_same_files_again_mends_format_1(released, own):
    def mendable():
        return workspace.query(
            "MATCH (p:Paper) WHERE p.pmid IS NULL OR p.pmid IN [50, 70] RETURN p.title AS title, "
            "COLLECT { MATCH (p)-[r:WRITTEN_BY]->(a) RETURN a.name ORDER BY r.position } AS authors, "
            "COLLECT { MATCH (p)-[:CITES]->(w) RETURN w.id ORDER BY w.id } AS cited ORDER BY title"
        )

    workspace, fresh = own("workspace"), own("fresh")
    ids, labels = column(workspace, "MATCH (p:Paper) RETURN p.id ORDER BY p.id"), workspace.labels("default")
    assert "Malaria in 105 cells." in [row["title"] for row in mendable()]
    report = workspace.load(released / "inputs")
    assert (report.files, report.added, report.revised, report.deleted) == (6, 0, 5, 0)
    assert [list(row.values()) for row in mendable()] == [
        ["Bednets against malaria & fever", ["John W. Roe Jr"], ["4", "doc:b"]],
        ["Glucose and obesity", ["Ada Roe"], []],
        ["Islets and insulin", ["Jun Li"], []],
        ["Malaria in 10^5 cells.", ["Ada B van Roe Jr"], []],
        ["Tau tangles and memory", ["Roe AB", "Li J", "Sleep Study Group"], []],
    ]
    assert (column(workspace, "MATCH (p:Paper) RETURN p.id ORDER BY p.id"), workspace.labels("default")) == (
        ids,
        labels,
    )
    assert column(workspace, "MATCH (p:Paper)-[:IN]->(:Box) RETURN p.note") == ["mine"]
    assert column(workspace, "MATCH (p:Paper) WHERE p.predicted_default IS NULL RETURN count(p)") == [5]
    assert workspace.load(released / "inputs").files_already_loaded == 6
    fresh.load(released / "inputs")
    for query in ("MATCH (a:Author) RETURN a.name", "MATCH ()-[r:WRITTEN_BY]->() RETURN r.last_name AS n"):
        assert sorted(column(workspace, query), key=str) == sorted(column(fresh, query), key=str)
    assert answers(released, workspace)["embed"] == "refreshed"


def test_format_1_gains_what_was_declared_later(released, own):
    """Its run has no vector for the relation, and a user may have taken the names."""

    def embed(*options):
        command = [sys.executable, "-m", "medgraph", "embed", "--json", "-w", workspace.folder, *options]
        return json.loads(subprocess.check_output(command, env=os.environ | pin.environment(released)))["action"]

    workspace, funded = own("workspace"), "MATCH (:Paper {language: 'eng'})-->(g:Grant) RETURN g.embedding_run"
    new = write(
        released, "new.xml", article_set(article(99, inside="<Language>eng</Language>" + grants(("1", "", "A", ""))))
    )
    workspace.query("MATCH (p:Paper {pmid: 4}) SET p.language = 'Latin' CREATE (p)-[:FUNDED_BY]->(:Grant)", write=True)
    renames = re.findall(r"medgraph query --write \"(.*)\"", (ROOT / "CHANGELOG.md").read_text())
    for rename, what in zip(renames, ("Paper.language", "FUNDED_BY", "Grant"), strict=True):
        with pytest.raises(DatabaseError, match=f"{what}.* of yours"):
            workspace.load(new)
        workspace.query(rename, write=True)
    before = workspace.run()
    assert (workspace.load(new).added, embed(), column(workspace, funded)) == (1, "refreshed", [None])
    assert workspace.run().relations.tolist() == before.relations.tolist()
    assert (embed("--retrain"), column(workspace, funded)) == ("trained", [workspace.run().id])
    assert column(workspace, "MATCH (p)-[:MY_FUNDED_BY]->(:MyGrant) RETURN p.my_language") == ["Latin"]
    assert column(workspace, "SHOW CONSTRAINTS YIELD name WHERE name = 'grant_id' RETURN name") == ["grant_id"]
    assert workspace.labels("default") == json.loads((released / "answers.json").read_text())["labels"]
