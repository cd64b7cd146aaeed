import json
import socket
import stat
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from medgraph import Workspace
from medgraph.errors import DatabaseError, DownloadError, InputError
from medgraph.graph.database import Database
from medgraph.graph.server import distribution
from tests.fixtures import article, article_set, cli, cli_json, column, write


def servers(workspace):
    flag = f"--home-dir={workspace.folder / 'neo4j'}"
    return [process for process in psutil.process_iter(["cmdline"]) if flag in (process.info["cmdline"] or ())]


def test_own_server(own, address, tmp_path):
    """Beside the server that the other tests share, so two run side by side."""
    workspace = own()
    assert workspace.status()["server"] == "none"
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: cli("db", "start", "-w", workspace.folder, "--json"), range(2))
    assert (first.stderr + second.stderr).count("stays up until `medgraph db stop`") == 1
    status = json.loads(first.stdout)
    assert status["uri"] == json.loads(second.stdout)["uri"] != address.uri
    (server,) = servers(workspace)
    listening = [
        it.laddr.ip for it in server.net_connections() if it.status == "LISTEN" or it.type == socket.SOCK_DGRAM
    ]
    assert [ip.removeprefix("::ffff:") for ip in listening] == ["127.0.0.1"]
    password_file = workspace.folder / "neo4j/password"
    assert stat.S_IMODE(password_file.stat().st_mode) == 0o600
    password = password_file.read_text().strip()
    assert password != address.password
    assert password not in first.stdout + first.stderr + " ".join(server.cmdline())

    workspace.load(write(tmp_path, "a.xml", article_set(article(1))))
    from py2neo import Graph

    assert Graph(status["uri"], auth=(status["username"], password)).evaluate("MATCH (p:Paper) RETURN p.pmid") == 1

    server.kill()
    server.wait(30)
    assert column(workspace, "MATCH (p:Paper) RETURN p.pmid") == [1]
    assert cli_json("db", "stop", "-w", workspace.folder) == {"stopped": True}
    assert (servers(workspace), workspace.status()["server"], workspace.db_stop()) == ([], "stopped", False)


def test_unreachable_server_and_wrong_password(workspace, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "not-the-password")
    with pytest.raises(DatabaseError, match="refused the user 'neo4j'"):
        Workspace().status()
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{unused.getsockname()[1]}")
        result = cli("query", "RETURN 1")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: Cannot reach Neo4j at bolt://127.0.0.1")
    assert len(result.stderr.splitlines()) == 1
    monkeypatch.setenv("NEO4J_URI", "ftp://127.0.0.1")
    with pytest.raises(DatabaseError, match="NEO4J_URI is not an address"):
        Workspace().status()


def test_a_failed_download_leaves_no_jar(nlm_server, tmp_path, monkeypatch):
    monkeypatch.setenv("MEDGRAPH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("MEDGRAPH_MAVEN_URL", nlm_server.url)
    with pytest.raises(DownloadError, match="Could not download Neo4j"):
        distribution.java()
    nlm_server.any_jar = b"not the jar"
    with pytest.raises(DownloadError, match="wrong SHA-256"):
        distribution.java()
    assert not list(tmp_path.rglob("*.jar"))


def test_newer_formats_are_refused(workspace, address, tmp_path):
    write(tmp_path, "later/workspace.json", '{"format": 99}')
    with pytest.raises(InputError, match="has format 99"):
        Workspace(tmp_path / "later")
    with Database(address) as database:
        database.mark(schema_version=99)
    with pytest.raises(DatabaseError, match="schema version 99"):
        workspace.status()


def test_an_old_server_is_named(address):
    with Database(address) as database, pytest.raises(DatabaseError, match=r"runs Neo4j 5\.26\.30; medgraph needs"):
        database._check_server("Neo4j/5.26.30")


def test_a_mistyped_workspace_is_not_created(tmp_path):
    with pytest.raises(InputError, match="There is no workspace"):
        Workspace(tmp_path / "typo").query("RETURN 1")
    assert not (tmp_path / "typo").exists()


def test_somebody_elses_folder_is_not_taken_over(tmp_path):
    kept = write(tmp_path, "runs/theirs.txt", "x")
    with pytest.raises(InputError, match="is no workspace"):
        Workspace(tmp_path).db_start()
    assert kept.exists()
