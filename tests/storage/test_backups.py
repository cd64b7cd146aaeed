import stat
import zipfile

import pytest

from medgraph import Workspace
from medgraph.errors import DatabaseError, InputError
from medgraph.graph.database import Database
from tests.fixtures import article, article_set, cli_json, deletion, dump, labelled, write


def test_backup_and_restore(own, topic_files, tmp_path):
    first, second, file = own("first"), own("second"), tmp_path / "backup.zip"
    first.load(topic_files)
    first.embed(epochs=1)
    first.embed(seed=1)
    first.train("topics", labelled(1, 20))
    first.label("topics", 50, "t2")

    def contents(workspace):
        answers = workspace.predict("topics", 30), workspace.labels("topics"), workspace.suggest("cites", 30)
        return dump(workspace), answers, workspace.similar(30), workspace.search("malaria"), workspace.embed().action

    before = contents(first)
    assert cli_json("db", "backup", file, "-w", first.folder)["graph"]
    assert (first.status()["server"], stat.S_IMODE(file.stat().st_mode)) == ("running", 0o600)
    with pytest.raises(InputError, match=r"exists\. Choose another name"):
        first.db_backup(file)
    second.db_restore(file)
    assert contents(second) == before
    assert [len(list(it.folder.glob("runs/*"))) for it in (first, second)] == [2, 1]
    assert stat.S_IMODE((second.folder / "neo4j/password").stat().st_mode) == 0o600

    second.load(write(tmp_path, "more.xml", article_set(article(500))))
    with pytest.raises(InputError, match="holds a workspace"):
        second.db_restore(file)
    content = bytearray(file.read_bytes())
    content[content.rindex(b'"labels": ["t2"]') + 12] ^= 1
    for damaged in (bytes(content), bytes(content[:-500])):
        with pytest.raises(InputError, match="truncated, damaged or no backup"):
            second.db_restore(write(tmp_path, "damaged.zip", damaged), replace=True)
    assert second.status()["papers"] == 121

    (second.folder / "restoring").touch()  # as a kill between two of its renames leaves it
    with pytest.raises(InputError, match="run `db restore` again"):
        second.query("RETURN 1")
    second.db_restore(file)
    assert dump(second) == before[0]


def test_backups_that_cannot_be(workspace, tmp_path):
    workspace.load(write(tmp_path, "a.xml", article_set(article(1))))
    with pytest.raises(InputError, match="NEO4J_URI"):
        workspace.db_backup(tmp_path / "a.zip")
    assert not workspace.db_backup(tmp_path / "a.zip", files_only=True)["graph"]
    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as archive:
        archive.writestr("workspace.json", '{"format": 99}')
    with pytest.raises(InputError, match=r"newer\.zip has format 99"):
        Workspace(tmp_path / "new").db_restore(tmp_path / "newer.zip")
    assert not (tmp_path / "new").exists()


def test_on_a_shared_server_other_nodes_are_left_alone(workspace, address, topic_files, tmp_path):
    def run(query):
        with Database(address) as database, database.session() as session:
            return session.run(query).data()

    run("CREATE (:Gene {id: '1', embedding_run: 'theirs', graph_embedding: [1.0]})-[:CITES]->(:Gene {name: 'Ada'})")
    run("CREATE INDEX paper_text FOR (n:Gene) ON n.name")
    try:
        with pytest.raises(DatabaseError, match="'paper_text' that medgraph did not make"):
            workspace.load(topic_files)
    finally:
        run("DROP INDEX paper_text")
    workspace.load(topic_files)
    run("MATCH (p:Paper {pmid: 1}) CREATE (:Gene {name: 'linked'})-[:STUDIED_IN]->(p)")
    theirs = "MATCH (n:Gene) RETURN properties(n) AS own, COUNT { (n)--() } AS links ORDER BY n.name"
    before = run(theirs)
    workspace.embed(epochs=1)
    workspace.load(write(tmp_path, "gone.xml", article_set(deletion(1, 2))))
    workspace.embed(seed=1)
    assert run(theirs) == before


def test_a_backup_without_the_graph_leaves_the_graph_its_run(workspace, topic_files, tmp_path):
    workspace.load(topic_files)
    workspace.embed(epochs=1)
    workspace.label("screen", 1, "in")
    workspace.db_backup(tmp_path / "a.zip", files_only=True)
    run = workspace.embed(seed=1).run
    workspace.label("screen", 1, "out")
    workspace.db_restore(tmp_path / "a.zip", replace=True)
    assert (workspace.run().id, workspace.embed().action) == (run, "none")
    assert workspace.labels("screen") == [{"id": "1", "labels": ["in"]}]
