"""Timing, memory and the inputs that the benchmarks share."""

import gzip
import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import psutil

from medgraph import Workspace
from medgraph.embed import offline, training
from medgraph.embed.settings import Settings
from medgraph.graph.connection import Connection
from medgraph.graph.server.control import Server
from medgraph.services import demo
from medgraph.services.export import training_graph

MEDGRAPH = [sys.executable, "-m", "medgraph"]


def report(name: str, **figures: object) -> None:
    rounded = {key: float(f"{value:.4g}") if isinstance(value, float) else value for key, value in figures.items()}
    print(json.dumps({"benchmark": name, **rounded}), flush=True)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(*command: object) -> float:
    """The seconds that a whole process takes."""
    return timed(lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True))


def watched(*command: object) -> tuple[float, int]:
    """Seconds, and the peak megabytes of the command's Python processes together."""
    start, peak = time.perf_counter(), 0
    child = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        with suppress(psutil.Error):
            family = [child, *child.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family if member.name() != "java"))
        with suppress(psutil.TimeoutExpired):
            if child.wait(0.25):
                raise RuntimeError(f"failed: {command}")
            return time.perf_counter() - start, peak >> 20


def settle() -> None:
    """Wait for the servers' background work, so that it slows nobody's turn."""
    while psutil.cpu_percent(1) > 15:
        pass


@dataclass
class Inputs:
    scratch: Path
    topic_files: list[Path]
    paths: dict[str, Path | None] = field(default_factory=dict)

    def need(self, option: str) -> Path:
        return self.paths.get(option) or sys.exit(f"This benchmark needs --{option}.")

    @property
    def nlm_files(self) -> list[Path]:
        return [demo.baseline_file(name) for name in ("pubmed20n0014.xml.gz", "pubmed21n1298.xml.gz")]

    def copies(self, count: int) -> list[Path]:
        """The two NLM files several times over, each time with other PMIDs and surnames."""
        paths = []
        for copy in range(count):
            for source in self.nlm_files:
                paths.append(path := self.scratch / f"copy{copy}-{source.name}")
                if not path.exists():
                    xml = gzip.decompress(source.read_bytes())
                    xml = re.sub(rb'(<PMID[^>]*>|IdType="pubmed">)(\d+)', rb"\g<1>\g<2>%d" % copy, xml)
                    path.write_bytes(gzip.compress(xml.replace(b"</LastName>", b"%d</LastName>" % copy), 3))
        return paths

    @contextmanager
    def empty(self) -> Iterator[Path]:
        """A folder for one throwaway workspace."""
        folder = self.scratch / "throwaway"
        shutil.rmtree(folder, ignore_errors=True)
        settle()
        try:
            yield folder
        finally:
            Server(folder / "neo4j").stop()
            shutil.rmtree(folder, ignore_errors=True)

    @cached_property
    def nlm(self) -> Workspace:
        return self.loaded("nlm", self.nlm_files)

    @cached_property
    def topic(self) -> Workspace:
        if not self.topic_files:
            sys.exit("This benchmark needs --topic: PubMed files that cite each other, and MeSH descriptors.")
        return self.loaded("topic", self.topic_files)

    def loaded(self, name: str, files: list[Path]) -> Workspace:
        workspace = Workspace(self.scratch / name)
        workspace.load(*files)
        settle()
        return workspace

    def data(self, workspace: Workspace) -> training.TrainingData:
        """A workspace's graph with its text vectors."""
        (folder := self.scratch / "export").mkdir(exist_ok=True)
        triples = training_graph(database(workspace), Settings(), folder).triples
        data = offline.encode_texts(triples, folder, Settings(), workspace.folder / "texts")
        settle()
        return data


def database(workspace: Workspace):
    return Connection(workspace.folder / "neo4j").open()
