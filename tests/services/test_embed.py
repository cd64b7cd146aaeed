"""Refreshing, retraining and writing back, on a real server."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import BertConfig, BertModel

from medgraph import Workspace
from medgraph.common.files import cache_folder
from medgraph.embed.run import Run
from medgraph.errors import InputError
from medgraph.storage.folder import WorkspaceFolder
from tests.fixtures import article, article_set, cli, cli_json, column, deletion, labelled, topic_article, write

# A real kill, at a chosen point: after the first page of vectors.
KILLED = """
import os, signal, medgraph.graph.database as d
run = d.Database.run
def dying(self, name, *slots, **parameters):
    rows = run(self, name, *slots, **parameters)
    if name == "write_text_and_graph_vectors" and slots[0]["label"] == "Work":
        os.kill(os.getpid(), signal.SIGKILL)
    return rows
d.Database.run = dying
import medgraph.graph.vectors as v; v.VECTORS_PER_TRANSACTION = 20
from medgraph.cli import main; main()
"""


def vectors(workspace):
    query = "MATCH (n) WHERE n.graph_embedding IS NOT NULL RETURN "
    query += "coalesce(n.id, n.ui, n.name, n.year) AS key, n.graph_embedding AS v"
    return {row["key"]: row["v"] for row in workspace.query(query)}


def runs(workspace):
    return column(workspace, "MATCH (p:Paper) RETURN DISTINCT p.embedding_run")


@pytest.fixture
def trained(workspace, topic_files):
    workspace.load(topic_files)
    assert workspace.embed().action == "trained"
    return workspace


@pytest.fixture
def bert(tiny_bert):
    """Its conversion goes to the user's cache, which also has Neo4j, so it is removed afterwards."""
    yield tiny_bert
    for path in cache_folder("encoders").glob(f"{Path(tiny_bert).name}-*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def test_a_refresh_places_what_changed_and_moves_nothing_else(trained, tmp_path):
    before, run = vectors(trained), trained.run().id
    assert trained.embed().action == "none"
    unindexed = article(122, "Metformin and glucose in obesity.", references=[2, 5, 8], journal=("J9", "New", "N"))
    revised = topic_article(4).replace("Study 4", "Trial 4").replace("2020", "2021")
    trained.load(write(tmp_path, "new.xml", article_set(topic_article(121), unindexed, revised, deletion(120))))
    assert (trained.status()["vectors"], trained.status()["papers_to_embed"]) == ("behind", 3)
    assert {row["pmid"] % 3 for row in trained.similar(121)} == {1}
    assert 120 not in [row["target"] for row in trained.suggest("cites", 117, k=200)]
    with pytest.raises(InputError, match="run that first: 121"):
        trained.suggest("cites", 121)

    report = cli_json("embed")
    assert (report["action"], report["run"], report["papers"], report["written"]) == ("refreshed", run, 121, 4)
    after = vectors(trained)
    assert {key for key in before | after if before.get(key) != after.get(key)} == {"4", "120", "121", "122", "New"}
    assert column(trained, "MATCH (n) RETURN count(n.stale)") == [0]
    assert {row["pmid"] % 3 for row in trained.similar(121, by="graph")} == {1}
    assert trained.suggest("mesh", 122)[0]["target"] == "D000000009"
    assert trained.suggest("journal", 122)[0]["target"] == "J2"

    trained.query("MATCH (p:Paper {pmid: 9}) SET p.title = 'Edited by hand'", write=True)
    assert trained.embed().placed == 1


def test_a_killed_write_back_is_never_seen_and_is_finished(trained):
    old, answers = (
        trained.run().id,
        (trained.similar(30), trained.search("memory", from_year=2000), trained.suggest("cites", 30)),
    )
    killed = subprocess.run([sys.executable, "-c", KILLED, "embed", "--seed", "5"], capture_output=True)
    assert killed.returncode == -signal.SIGKILL
    assert len(runs(trained)) == 2
    assert trained.status()["vectors"] == "being written"
    for found, expected in zip(
        (trained.similar(30), trained.search("memory", from_year=2000), trained.suggest("cites", 30)),
        answers,
        strict=True,
    ):
        assert [row["id"] for row in found] == [row["id"] for row in expected]
        assert [row["score"] for row in found] == pytest.approx([row["score"] for row in expected], abs=1e-3)
    report = trained.embed()
    assert (report.action, runs(trained), trained.run().settings.seed) == ("resumed", [report.run], 5)
    assert report.run != old
    assert trained.embed().action == "none"


def test_the_paper_preset_at_another_dimension(trained, bert):
    report = trained.embed(preset="paper", encoder=bert, epochs=2, min_author_papers=11)
    run = trained.run()
    assert (report.action, report.dimension, run.settings.pooling) == ("trained", 32, "cls")
    assert run.triples.links["INDEXED_WITH"].shape[1] == 120
    prolific = column(trained, "MATCH (a:Author) WHERE COUNT { (a)<--() } >= 11 RETURN count(a)")[0]
    assert 0 < run.triples.counts["author"] == prolific < 24
    assert {len(vector) for vector in vectors(trained).values()} == {32}
    assert len(trained.similar(30)) == len(trained.search("memory")) == 10
    assert trained.embed().action == "none"


def test_runs_that_are_not_written_back(trained):
    before = vectors(trained)
    entities = Run.load(trained.folder / trained.embed(graph="entities").folder)
    assert (entities.triples.counts["paper"], entities.triples.nodes) == (0, 11)
    assert {name for name, links in entities.triples.links.items() if links.size} == {"BROADER", "MAPPED_TO"}
    saved = trained.embed(write=False, model="ComplEx")
    assert (saved.action, vectors(trained)) == ("saved", before)
    with pytest.raises(InputError, match="no papers"):
        trained.import_run(trained.folder / "runs" / f"saved-{entities.id}")
    trained.import_run(saved.folder)
    assert runs(trained) == [saved.run]


def test_training_elsewhere(workspace, topic_files, tmp_path, monkeypatch):
    workspace.load(topic_files)
    workspace.export_triples(tmp_path / "out")
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("NEO4J_URI", "unusable:")
        report = cli_json("embed", "--folder", tmp_path / "out", "--model", "RotatE")
    workspace.load(write(tmp_path, "new.xml", article_set(topic_article(121))))
    assert cli_json("embed", "--import", tmp_path / "out")["run"] == report["run"]
    assert (
        vectors(workspace)["7"]
        == Run.load(tmp_path / "out").graph_embedding[workspace.run().triples.rows_of(["7"], "paper")[0]].tolist()
    )
    assert (workspace.embed().placed, runs(workspace)) == (1, [report["run"]])
    with pytest.raises(InputError, match="no finished embedding run"):
        workspace.import_run(tmp_path)


def test_one_writer_and_one_owner(trained, tmp_path):
    with WorkspaceFolder(trained.folder).writing():
        result = cli("embed")
        assert len(trained.similar(30)) == 10
    assert (result.returncode, "Another command is writing" in result.stderr) == (75, True)
    with Workspace(tmp_path / "colleague") as other:
        assert other.similar(30) == trained.similar(30)
        with pytest.raises(InputError, match="Use the workspace that made them"):
            other.embed()


def test_tiny_graphs(workspace, tmp_path):
    with pytest.raises(InputError, match="no papers"):
        workspace.embed()
    workspace.load(write(tmp_path, "a.csv", "id,year\nonly,2001\n"))
    for model in ("TransE", "GAT"):
        assert workspace.embed(model=model).papers == 1
        assert np.isfinite(list(vectors(workspace).values())).all()
    assert workspace.similar("only") == workspace.similar("only", find="terms") == []
    assert [workspace.suggest(relation, "only") for relation in ("cites", "mesh", "journal")] == [[], [], []]
    with pytest.raises(InputError, match="too few"):
        workspace.evaluate_links()


def test_demo_refuses_other_papers(workspace, topic_files):
    workspace.load(topic_files)
    with pytest.raises(InputError, match="holds other papers"):
        workspace.demo()


def test_demo(workspace, monkeypatch, caplog):
    monkeypatch.setattr("medgraph.services.demo.PAPERS", 150)
    result = workspace.demo()
    assert (result["papers"], result["mesh_tree"]) == (150, False)
    assert "NLM did not answer" in caplog.text
    assert column(workspace, "MATCH (p:Paper) RETURN count(p.abstract)") == [150]
    assert len(workspace.similar(result["example"])) == 10
    assert workspace.demo()["action"] == "none"


def test_a_run_knows_its_encoder(workspace, topic_files, bert, tmp_path):
    def reweigh(seed):
        torch.manual_seed(seed)
        BertModel(BertConfig.from_pretrained(folder)).save_pretrained(folder)

    def as_format_1():
        path = workspace.folder / "runs" / workspace._context.database().marker()["embedding_folder"] / "run.json"
        path.write_text(json.dumps({key: it for key, it in json.loads(path.read_text()).items() if key != "encoding"}))
        workspace._context.database().mark(encoder_id=None, prompts=None)

    folder = shutil.copytree(bert, tmp_path / Path(bert).name)
    workspace.load(topic_files)
    workspace.embed(encoder=str(folder), epochs=1)
    workspace.train("topics", labelled(1, 20))
    (folder / "model.safetensors").touch()
    assert (workspace.embed().action, len(workspace.predict("topics", 30))) == ("none", 1)
    as_format_1()
    assert workspace.embed().action == "none"
    reweigh(1)
    assert (workspace.status()["vectors"], len(workspace.similar(30))) == ("behind", 10)
    for asked in (lambda: workspace.search("tau"), lambda: workspace.predict("topics", 30)):
        with pytest.raises(InputError, match="has changed since"):
            asked()
    assert (workspace.embed().action, workspace.status()["vectors"]) == ("trained", "current")
    as_format_1()
    reweigh(2)
    assert workspace.embed().action == "trained"


@pytest.mark.parametrize("name", ["run.json", "nodes.parquet", "triples.parquet", "vectors.safetensors"])
def test_a_truncated_run_is_named_and_can_be_replaced(trained, name):
    (path,) = trained.folder.glob(f"runs/*/{name}")
    path.write_bytes(path.read_bytes()[:-9])
    assert (trained.status()["vectors"], str(path) in trained.status()["problem"]) == ("damaged", True)
    for asked in (trained.embed, lambda: Workspace().suggest("cites", 30)):
        with pytest.raises(InputError, match=f"{name} is missing, truncated.*--retrain"):
            asked()
    assert (trained.embed(retrain=True).action, trained.status()["vectors"]) == ("trained", "current")


def test_truncated_text_vectors_are_made_again(trained):
    before = np.array(trained.run().text_embedding)
    for shard in trained.folder.glob("texts/*/*"):
        shard.write_bytes(shard.read_bytes()[:-100])
    trained.embed(retrain=True)
    assert np.array_equal(trained.run().text_embedding, before)
