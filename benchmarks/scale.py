"""Every stage on made-up MEDLINE with stand-in text vectors."""

import threading
import time
from collections import Counter
from contextlib import contextmanager

import numpy as np
import psutil

from benchmarks import synthetic
from benchmarks.common import MEDGRAPH, Inputs, process, report, timed
from medgraph import Workspace
from medgraph.progress import listening

EPOCHS = 1  # training takes as long for each further one


@contextmanager
def stages():
    """Yields the seconds of each step that reports progress, and the peak of the machine's memory in use."""
    found, clock, over = Counter(), ["other", time.perf_counter()], threading.Event()

    def hear(what: str, _=None) -> None:
        now = time.perf_counter()
        found[clock[0]] += now - clock[1]
        clock[:] = what, now

    def watch() -> None:
        while not over.wait(0.5):
            memory = psutil.virtual_memory()
            found["peak GB"] = max(found["peak GB"], (memory.total - memory.available) / 2**30)

    threading.Thread(target=watch, daemon=True).start()
    try:
        with listening(hear):
            yield found
    finally:
        hear("other")
        over.set()


def _scale(inputs: Inputs, papers: int) -> None:
    files = synthetic.write(inputs.scratch / f"synthetic{papers}", papers)
    later = synthetic.write(inputs.scratch / f"synthetic{papers}", papers, papers, papers + papers // 100)
    with inputs.empty() as folder, Workspace(folder) as workspace:

        def measure(name: str, work) -> None:
            with stages() as found:
                seconds = timed(work)
            report("scale", papers=papers, step=name, seconds=seconds, **found)

        measure("load", lambda: workspace.load(*files))
        measure("word index", lambda: workspace.search("topic", meaning=False))
        synthetic.stand_in_vectors(files + later, folder / "texts")
        measure("embed", lambda: workspace.embed(epochs=EPOCHS))
        run = workspace.run()
        sizes = {part.name: sum(it.stat().st_size for it in part.rglob("*")) / 2**30 for part in folder.iterdir()}
        report(
            "scale",
            papers=papers,
            nodes=run.triples.nodes,
            triples=run.triples.size,
            **{f"{name} GB": sizes[name] for name in ("neo4j", "runs", "texts")},
        )
        pmids = np.random.default_rng(0).integers(1, papers, 30).tolist()
        questions = {
            "similar": lambda pmid: workspace.similar(pmid),
            "search": lambda pmid: workspace.search(workspace.papers(pmid)[0]["title"][-40:]),
            "paper": lambda pmid: workspace.paper(pmid),
            "coupling": lambda pmid: workspace.query("coupling", {"pmid": pmid}),
            "suggest": lambda pmid: workspace.suggest("cites", pmid),
        }
        medians = {
            name: float(np.median([timed(lambda it=it, ask=ask: ask(it)) for it in pmids]))
            for name, ask in questions.items()
        }
        report(
            "scale",
            papers=papers,
            step="queries",
            **medians,
            commonest_term=timed(lambda: workspace.term("D000000")),
            overview=timed(workspace.overview),
        )
        measure("load 1% more", lambda: workspace.load(*later))
        measure("refresh", workspace.embed)
        measure("stop", workspace.db_stop)
        measure("start", workspace.db_start)
        measure("suggest as a command", lambda: process(*MEDGRAPH, "suggest", "cites", pmids[0], "-w", folder))
        measure("export vectors", lambda: workspace.export_vectors(folder / "exported"))


def scale_100k(inputs: Inputs) -> None:
    _scale(inputs, 100_000)


def scale_1m(inputs: Inputs) -> None:
    _scale(inputs, 1_000_000)


BENCHMARKS = [scale_100k, scale_1m]
