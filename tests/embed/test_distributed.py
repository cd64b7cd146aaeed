"""Training on two ranks, and with a table on disk."""

import json
import shutil
import subprocess
import sys
import time
from dataclasses import asdict, replace

import numpy as np
import psutil
import pyarrow as pa
import pytest

from medgraph.common.arrays import normalize
from medgraph.common.triples import TYPES, Triples, hashes, save_texts
from medgraph.embed import evaluation, offline, training
from medgraph.embed.kge import partitions
from medgraph.embed.run import Run
from medgraph.embed.settings import Settings
from medgraph.embed.text.cache import TextCache
from medgraph.embed.text.encoder import encoder_for
from medgraph.schema import RELATIONS

PAPERS = 1501
# With a checkpoint after every epoch.
RANK = "from medgraph.embed.checkpoint import Checkpoint; Checkpoint.due = True; from medgraph.cli import main; main()"


@pytest.fixture(scope="module")
def graph():
    """Papers in thirty groups that cite within themselves."""
    random = np.random.default_rng(0)
    heads = np.repeat(np.arange(PAPERS), 10)
    cites = np.stack([heads, heads % 30 + 30 * random.integers(50, size=len(heads))])
    links = {name: np.empty((2, 0), np.int32) for name in RELATIONS}
    links["CITES"] = np.unique(cites[:, cites[0] != cites[1]], axis=1).astype(np.int32)
    links["WRITTEN_BY"] = np.stack([np.arange(PAPERS), PAPERS + np.arange(PAPERS) % 300]).astype(np.int32)
    counts = dict.fromkeys(TYPES, 0) | {"paper": PAPERS, "author": 300}
    whole = Triples(
        counts, pa.array(map(str, range(PAPERS + 300)), pa.large_string()), np.zeros(PAPERS, np.int32), links
    )
    return whole, evaluation.split(whole, share=0.05)


def quality(run, graph):
    rows = evaluation.evaluate(run, graph[0], graph[1].test)
    return next(row["mrr"] for row in rows if (row["method"], row["relation"]) == (run.settings.model, "CITES"))


def torchrun(folder, *options):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2", "--no-python"]
    command = [*launcher, *options, sys.executable, "-c", RANK, "embed", "--folder", str(folder), "--json"]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_two_ranks(graph, tmp_path):
    folder, texts = tmp_path / "export", [f"paper number {n}" for n in range(PAPERS)]
    graph[1].train.save(folder)
    save_texts(folder, [texts[:701], texts[701:]])
    (folder / "export.json").write_text(json.dumps({"settings": asdict(Settings(epochs=30))}))
    random = np.random.default_rng(0)
    # All but forty of the texts have vectors already, which say nothing of the groups.
    TextCache(folder / "texts", encoder_for(Settings.encoder)).add(
        hashes(texts[40:]), normalize(random.normal(size=(PAPERS - 40, 384)))
    )
    single, killed = (shutil.copytree(folder, tmp_path / name) for name in ("single", "killed"))

    output, errors = torchrun(folder).communicate()
    assert json.loads(output)["action"] == "saved", errors
    run = Run.load(folder)
    assert run.record["ranks"] == [{"rows": 901, "texts": 751}, {"rows": 900, "texts": 750}]
    offline.train_folder(single)
    assert np.array_equal(run.text_embedding, Run.load(single).text_embedding)
    assert quality(run, graph) == pytest.approx(quality(Run.load(single), graph), rel=0.15)
    assert quality(run, graph) > 0.05

    launcher = torchrun(killed, "--max-restarts=1")
    while not list(killed.glob("checkpoints/*rank-1-of-2.[3-9].safetensors")):
        assert launcher.poll() is None
        time.sleep(0.005)
    launcher.children()[1].kill()
    output, errors = launcher.communicate(timeout=120)
    assert "Resuming after epoch" in errors
    assert np.array_equal(Run.load(killed).graph_embedding, run.graph_embedding)
    assert not list(killed.glob("checkpoints/*.safetensors"))


def test_parts_hold_every_triple_once(graph):
    whole = graph[0]
    parts = list(partitions.split(whole, 400, np.random.default_rng(0)))
    assert max(len(rows) for rows, _ in parts) <= 400
    for name, links in whole.links.items():
        found = np.hstack([rows[part.links[name]] for rows, part in parts])
        assert sorted(found.T.tolist()) == sorted(links.T.tolist())


def test_a_table_larger_than_memory_trains_from_disk(graph, tmp_path, monkeypatch):
    text = normalize(np.random.default_rng(0).normal(size=(PAPERS, 384)))
    data = training.TrainingData(graph[1].train, text, np.arange(PAPERS, dtype=np.uint64))
    in_memory = training.train(data, Settings(epochs=20))
    monkeypatch.setattr("medgraph.common.memory.available", lambda: 2_500_000)  # the table has 2.8 MB
    run = training.train(data, Settings(epochs=20), tmp_path)
    assert isinstance(run.graph_embedding.base, np.memmap)
    assert quality(run, graph) == pytest.approx(quality(in_memory, graph), rel=0.15)
    hashed = data.text_hashes.copy()
    hashed[:5] += 7
    refreshed = training.refresh(run, replace(data, text_hashes=hashed), tmp_path)
    assert (refreshed.graph_embedding != run.graph_embedding).any(1).nonzero()[0].tolist() == [0, 1, 2, 3, 4]
    assert not list(tmp_path.iterdir())
