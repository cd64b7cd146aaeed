"""The speed of text encoding and of training."""

import multiprocessing
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa

from benchmarks.common import Inputs, database, report, settle
from medgraph.common import arrays
from medgraph.common.triples import TYPES, Triples
from medgraph.embed import evaluation, training
from medgraph.embed.device import best_device
from medgraph.embed.interactions import INTERACTIONS
from medgraph.embed.settings import NETWORKS, Settings
from medgraph.embed.text.encoder import Encoder
from medgraph.graph import export
from medgraph.schema import RELATION_ROWS, RELATIONS

ABSTRACTS = (
    "MATCH (p:Paper) WHERE p.abstract IS NOT NULL RETURN p.title + ' ' + p.abstract AS text ORDER BY p.title LIMIT $n"
)


def encode(inputs: Inputs) -> None:
    from sentence_transformers import SentenceTransformer

    count = 1000 if best_device() == "cpu" else 30_000
    texts = [row["text"] for row in inputs.nlm.query(ABSTRACTS, {"n": count}) if row["text"]]
    vectors, rates = {}, {}
    for name, encoder in (("medgraph", Encoder(Settings.encoder)), ("peer", SentenceTransformer(Settings.encoder))):
        encoder.encode(texts[:8])
        settle()
        start = time.perf_counter()
        vectors[name] = encoder.encode(texts)
        rates[name] = len(texts) / (time.perf_counter() - start)
    cosine = float((vectors["medgraph"] * vectors["peer"]).sum(1).mean())
    ours, peer = rates.values()
    report("encode", medgraph_per_s=ours, sentence_transformers_per_s=peer, ratio=ours / peer, mean_cosine=cosine)


def _rate(triples: Triples, dimension: int, settings: Settings) -> float:
    """Triples a second through the product's training call, from random vectors."""
    from medgraph.embed.kge import trainer

    nodes = np.random.default_rng(0).standard_normal((triples.nodes, dimension), np.float32)
    nodes /= dimension**0.5
    relations = INTERACTIONS[settings.model].identity(RELATION_ROWS, dimension)
    start = time.perf_counter()
    return trainer.train(triples, nodes, relations, settings, best_device()) / (time.perf_counter() - start)


def _peer(*arguments: object) -> float:
    command = [sys.executable, Path(__file__).with_name("peer_train.py"), *map(str, arguments)]
    return float(
        subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout.split()[-1]
    )


def train(inputs: Inputs) -> None:
    triples, folder = export.export(database(inputs.nlm)).triples, inputs.scratch / "peers"
    shutil.rmtree(folder, ignore_errors=True)
    triples.save(folder)
    settle()
    rates = {model: _rate(triples, 384, Settings(model=model, epochs=3)) for model in INTERACTIONS}
    report("train", **{f"{model}_per_s": rate for model, rate in rates.items()})
    peers = {"biggraph": (64, [250, 500, 1000]), "pykeen": (1, [65_536, 262_144]), "pyg": (1, [4096])}
    for name, (negatives, sizes) in peers.items():
        rate, size = max((_peer(name, folder, 384, negatives, size), size) for size in sizes)
        report("train", peer=name, negatives=negatives, best_batch=size, per_s=rate, ratio=rates["TransE"] / rate)


def synthetic(nodes: int) -> Triples:
    """Two triples a node, with skewed tails."""
    random = np.random.default_rng(0)
    counts = dict.fromkeys(TYPES, 0) | {"paper": nodes // 5, "work": nodes * 2 // 5, "author": nodes * 2 // 5}
    keys = pa.array(np.arange(sum(counts.values()))).cast(pa.large_string())
    links = {name: np.empty((2, 0), np.int32) for name in RELATIONS}
    triples = Triples(counts, keys, np.zeros(counts["paper"], np.int32), links)
    for name, kind in (("CITES", "work"), ("WRITTEN_BY", "author")):
        tails = triples.span(kind).start + counts[kind] * random.random(nodes) ** 2
        links[name] = np.stack([random.integers(counts["paper"], size=nodes), tails]).astype(np.int32)
    return triples


def _whole_run(nodes: int, folder: Path) -> dict[str, float]:
    import resource

    _rate(synthetic(1000), 384, Settings(epochs=1))
    triples, runtime = synthetic(nodes), psutil.Process().memory_info().rss
    text = arrays.normalize(np.random.default_rng(0).standard_normal((triples.text_nodes, 384), np.float32))
    run = training.train(training.TrainingData(triples, text, np.zeros(len(text), np.uint64)), Settings(epochs=1))
    run.save(folder)
    shutil.rmtree(folder)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    share = (peak - runtime) / run.graph_embedding.nbytes
    del run
    return {"per_s": _rate(triples, 384, Settings(epochs=max(4_000_000 // triples.size, 1))), "peak_over_table": share}


def train_scale(inputs: Inputs) -> None:
    for nodes in (300_000, 3_000_000):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            report("train_scale", nodes=nodes, **pool.submit(_whole_run, nodes, inputs.scratch / "run").result())
    if best_device() != "cpu":
        triples = synthetic(10_000_000)
        for model in INTERACTIONS:
            rate = _rate(triples, 400, Settings(model=model, negatives=100, epochs=100))
            report("train_scale", nodes=triples.nodes, model=model, dimension=400, negatives=100, per_s=rate)


def networks(inputs: Inputs) -> None:
    """Each side's time to a mean Hits@10 on dev links. Full-batch training stops at three times our time."""
    from benchmarks.peer_network import full_batch

    data = inputs.data(inputs.nlm)
    split = evaluation.split(data.triples)
    hidden = {name: links[:, :300] for name, links in split.dev.items()}

    def hits(run) -> float:
        return next(row for row in evaluation.evaluate(run, data.triples, hidden) if row["relation"] == "average")[
            "hits@10"
        ]

    for model in NETWORKS:
        ours = training.train(replace(data, triples=split.train), Settings(model=model, epochs=2))
        seconds, goal, best = ours.record["training_seconds"], hits(ours), 0.0
        for spent, run in full_batch(ours):
            best = max(best, hits(run))
            if best >= goal or spent > 3 * seconds:
                break
        report("networks", model=model, medgraph_s=seconds, hits=goal, full_batch_s=spent, full_batch_hits=best)


BENCHMARKS = [encode, train, train_scale, networks]
