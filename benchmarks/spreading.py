"""Training on two ranks, and from disk."""

import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import asdict

import numpy as np
import psutil
import pyarrow as pa

from benchmarks.common import MEDGRAPH, Inputs, report, settle
from medgraph.common.arrays import normalize
from medgraph.common.files import write_json
from medgraph.common.triples import TYPES, Triples, hashes, save_texts
from medgraph.embed import evaluation
from medgraph.embed.run import Run
from medgraph.embed.run_files import describe
from medgraph.embed.settings import Settings
from medgraph.embed.text.cache import TextCache
from medgraph.embed.text.encoder import encoder_for
from medgraph.schema import RELATIONS

_TWO_RANKS = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2", "-m", "medgraph"]


def _trained(command: list) -> dict:
    """Seconds, each training process's peak megabytes that no file backs, and the gigabytes read from disk."""
    start, peaks, read = time.perf_counter(), Counter(), psutil.disk_io_counters().read_bytes
    child = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while child.poll() is None:
        with suppress(psutil.Error):
            for member in child.children() or [child]:
                info = member.memory_info()
                peaks[member.pid] = max(peaks[member.pid], (info.rss - info.shared) >> 20)
        time.sleep(0.2)
    if child.returncode:
        raise RuntimeError(f"failed: {command}")
    return {
        "seconds": time.perf_counter() - start,
        "megabytes": [it for it in peaks.values() if it > 400],
        "GB read": (psutil.disk_io_counters().read_bytes - read) / 2**30,
    }


def spread(inputs: Inputs) -> None:
    """The topic without its dev and test links: in one process, on two ranks, and a part at a time from disk."""
    shutil.rmtree(folder := inputs.scratch / "spread", ignore_errors=True)
    inputs.topic.embed()
    inputs.topic.export_triples(folder)
    whole = Triples.load(folder)
    (split := evaluation.split(whole)).train.save(folder)
    ways = {
        "one process": MEDGRAPH,
        "two ranks": _TWO_RANKS,
        "from disk": ["env", "MEDGRAPH_MEMORY_GB=0.3", *MEDGRAPH],
    }
    for way, command in ways.items():
        settle()
        measured = _trained([*command, "embed", "--folder", folder])
        run = Run.load(folder)
        rows = [row for row in evaluation.evaluate(run, whole, split.dev) if row["method"] == "TransE"]
        report(
            "spread",
            way=way,
            **measured,
            training=run.record["training_seconds"],
            ranks=run.record.get("ranks"),
            mrr={it["relation"]: it["mrr"] for it in rows},
        )


def large_table(inputs: Inputs) -> None:
    """One epoch of a random graph with a 4.3 GB table. From disk, only 3 GB is left free; turn swap off."""
    shutil.rmtree(folder := inputs.scratch / "large_table", ignore_errors=True)
    papers, nodes, random = 100_000, 3_000_000, np.random.default_rng(0)
    links = {name: np.empty((2, 0), np.int32) for name in RELATIONS}
    links["CITES"] = np.stack(
        [np.sort(random.integers(papers, size=nodes)), random.integers(papers, nodes, nodes)]
    ).astype("i4")
    counts = dict.fromkeys(TYPES, 0) | {"paper": papers, "work": nodes - papers}
    Triples(counts, pa.array(np.arange(nodes)).cast(pa.large_string()), np.zeros(papers, "i4"), links).save(folder)
    save_texts(folder, [texts := [*map(str, range(papers))]])
    TextCache(folder / "texts", encoder_for(Settings.encoder)).add(
        hashes(texts), normalize(random.normal(size=(papers, 384)))
    )
    write_json(folder / "export.json", {"settings": asdict(Settings(epochs=1))})
    for way, command in {"one process": MEDGRAPH, "two ranks": _TWO_RANKS, "from disk": MEDGRAPH}.items():
        (folder / "vectors.safetensors").unlink(missing_ok=True)
        taken = np.ones(psutil.virtual_memory().available - (3 << 30) if way == "from disk" else 0, np.uint8)
        measured = _trained([*command, "embed", "--folder", folder])
        del taken
        report("large_table", way=way, **measured, training=describe(folder)["training_seconds"])
    shutil.rmtree(folder)


BENCHMARKS = [spread, large_table]
