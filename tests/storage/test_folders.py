"""A workspace's folder as people copy, move, link and name it."""

import shutil
import zipfile

import pytest

from medgraph import Workspace
from medgraph.errors import DatabaseError
from medgraph.graph.server import processes
from tests.fixtures import article, article_set, cli, cli_json, column, dump, write

PMIDS = "MATCH (p:Paper) RETURN p.pmid ORDER BY p.pmid"


def test_a_server_is_known_by_its_store(own, tmp_path):
    def load(workspace, pmid):
        workspace.load(write(tmp_path, f"{pmid}.xml", article_set(article(pmid))))

    first, moved = own("a"), own("b")
    load(first, 1)
    (first.folder / "neo4j/server.json").write_text('{"pi')
    assert (first.status()["server"], len(processes.started_in(first.folder / "neo4j"))) == ("running", 1)

    shutil.copytree(first.folder, tmp_path / "snapshot")
    assert Workspace(tmp_path / "snapshot").status()["server"] == "stopped"
    shutil.rmtree(first.folder)
    (tmp_path / "snapshot").rename(first.folder)
    load(first, 2)
    first.db_stop()
    load(first, 3)

    first.folder.rename(moved.folder)
    assert moved.db_backup(tmp_path / "b.zip")["graph"]
    assert (processes.started_in(first.folder / "neo4j"), first.folder.exists()) == ([], False)
    assert column(moved, PMIDS) == [1, 2, 3]
    assert len(moved.search("title", meaning=False)) == 3


@pytest.mark.parametrize("how", ["link", "setting"])
def test_a_graph_that_is_kept_elsewhere(own, topic_files, tmp_path, monkeypatch, how):
    monkeypatch.setattr("medgraph.graph.loader.BULK_FROM", 1)
    first, copy, elsewhere = own("first"), own("copy"), tmp_path / "disk"
    first.db_start()
    first.db_stop()
    home = first.folder / "neo4j"
    password = (home / "password").read_text()
    (home / ("data/databases" if how == "link" else "data")).rename(elsewhere)
    if how == "link":
        (home / "data/databases").symlink_to(elsewhere)
    else:
        write(home, "conf/local.conf", f"server.directories.data={elsewhere}\n")
    first.load(topic_files)
    assert ((home / "password").read_text(), list(home.rglob("neostore.nodestore.db"))) == (password, [])
    graph = dump(first)
    first.db_backup(tmp_path / "a.zip")
    assert "neo4j/data/databases/neo4j/neostore" in zipfile.ZipFile(tmp_path / "a.zip").namelist()
    copy.db_restore(tmp_path / "a.zip")
    assert dump(copy) == graph

    shutil.copytree(first.folder, tmp_path / "twin", symlinks=True)
    with pytest.raises(DatabaseError, match=f"in use by the workspace {first.folder}"):
        Workspace(tmp_path / "twin").query("RETURN 1")
    if how == "link":
        first.db_stop()
        elsewhere.rename(tmp_path / "unmounted")
        with pytest.raises(DatabaseError, match="Is its disk mounted"):
            first.db_backup(tmp_path / "b.zip")


def test_any_path_in_any_locale(own, tmp_path, monkeypatch):
    workspace = own("reviews, Müller = 2 (50%) $x")
    papers = write(workspace.folder.parent, "é, è.xml", article_set(*map(article, range(1, 3001))))
    monkeypatch.delenv("NEO4J_URI", raising=False)
    monkeypatch.setenv("LC_ALL", "C")
    result = cli("load", papers, "-w", workspace.folder)
    assert (result.returncode, "Importing into Neo4j" in result.stderr) == (0, True), result.stderr
    assert cli_json("status", "-w", workspace.folder)["papers"] == 3000


def test_runs_belong_to_one_database(own, workspace, topic_files, tmp_path):
    mine = own()
    mine.load(topic_files)
    run = mine.embed(epochs=1).run
    mine.db_backup(tmp_path / "before.zip")
    with Workspace(mine.folder) as shared:
        shared.load(topic_files)
        for seed in range(3):
            shared.embed(epochs=1, seed=seed)
        assert (mine.run().id, mine.embed().action, len(list(mine.folder.glob("runs/*")))) == (run, "none", 3)
        mine.embed(seed=1), mine.embed(seed=2)
        assert (shared.embed().action, len(list(mine.folder.glob("runs/*")))) == ("none", 4)
        mine.db_restore(tmp_path / "before.zip", replace=True)
        assert (shared.embed().action, mine.run().id, len(list(mine.folder.glob("runs/*")))) == ("none", run, 3)
