"""`python -m benchmarks faults` has many more trials, and a full disk."""

import resource

import psutil
import pytest

from medgraph.errors import DatabaseError
from tests import faults
from tests.fixtures import cli, column, dump


def test_killed_commands_end_as_a_clean_run(own, workspace, tmp_path, monkeypatch):
    steps = faults.life(tmp_path, papers=600)
    for command, _ in steps:
        faults.finish(faults.start(workspace.folder, command))
    clean = faults.outcome(workspace.folder)

    monkeypatch.delenv("NEO4J_URI")
    folder = own().folder
    kills = [
        [("Writing papers", "medgraph")],
        [("Writing papers", "neo4j")],
        [("Training TransE", "medgraph"), ("Writing vectors", "neo4j"), ("Building vector", "medgraph")],
        [("Growing trees", "medgraph")],
    ]
    for (command, _), own_kills in zip(steps, kills, strict=True):
        assert all(faults.kill(folder, command, stage, victim) for stage, victim in own_kills)
        faults.finish(faults.start(folder, command))
    assert faults.outcome(folder) == clean


def test_two_writers_at_once(workspace, tmp_path):
    loads = [command for command, _ in faults.life(tmp_path, papers=300)[:2]]
    for process in [faults.start(workspace.folder, command) for command in reversed(loads)]:
        faults.finish(process)
    together = dump(workspace)
    workspace.query("MATCH (n) WHERE NOT n:Medgraph DETACH DELETE n", write=True)
    for command in loads:
        workspace.load(*command[1:])
    assert dump(workspace) == together


def test_a_server_that_could_not_write_is_restarted(own):
    """A limit on the size of its files fails its writes as a full disk does."""
    workspace = own()
    workspace.db_start()
    workspace.query("CREATE (:Note {n: 1})", write=True)
    psutil.Process(workspace._context.database().address.pid).rlimit(resource.RLIMIT_FSIZE, (4096, 4096))
    with pytest.raises(DatabaseError, match="its disk is full"):
        workspace.query("CREATE (:Note {n: 2})", write=True)
    workspace.query("CREATE (:Note {n: 3})", write=True)
    assert column(workspace, "MATCH (note:Note) RETURN note.n ORDER BY note.n") == [1, 3]


def test_two_workspaces_take_turns_on_one_database(workspace, topic_files, tmp_path):
    other = tmp_path / "other"
    with workspace._context.writing():
        waiting = faults.start(other, ["load", topic_files])
        assert "Waiting for another workspace" in waiting.stderr.readline()
        assert cli("embed", "-w", tmp_path / "third").returncode == 75
        workspace.load(topic_files)
        before = dump(workspace)
        assert waiting.poll() is None
    faults.finish(waiting)
    assert dump(workspace) == before
