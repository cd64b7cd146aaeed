"""Kills, a full disk, two writers and readers during a refresh, each compared with a clean run."""

import random
import shutil
import sys
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.common import Inputs, report
from medgraph import Workspace
from medgraph.graph.server.control import Server
from tests import faults as harness

ROUNDS = 1


@contextmanager
def _copy(source: Path, target: Path):
    shutil.rmtree(target, ignore_errors=True)
    if source.exists():
        shutil.copytree(source, target)
    try:
        yield target
    finally:
        Server(target / "neo4j").stop()
        shutil.rmtree(target, ignore_errors=True)


def _clean(inputs: Inputs):
    """Each step's command and stages, the workspace before it, and the outcome after it."""
    shutil.rmtree(folder := inputs.scratch / "faults", ignore_errors=True)
    steps = []
    for number, (command, stages) in enumerate(harness.life(folder)):
        if (live := folder / "live").exists():
            shutil.copytree(live, folder / f"before{number}")
        harness.finish(harness.start(live, command))
        steps.append((command, stages, folder / f"before{number}", harness.outcome(live)))
        Server(live / "neo4j").stop()
    return steps


def _again(folder: Path, command: list, expected: str) -> str:
    try:
        harness.finish(harness.start(folder, command))
    except AssertionError as error:
        return f"failed: {str(error)[-300:]}"
    return "same" if harness.outcome(folder) == expected else "different"


def _full_disk(disk: Path, command: list, stage: str | None, before: Path, expected: str) -> None:
    """The disk fills before the command, or when a stage starts, so that it is Neo4j that cannot write."""
    with _copy(before, disk / "trial") as folder:
        process = stage and harness.start(folder, command)
        if process:
            next(line for line in process.stderr if line.startswith(stage))
            process.suspend()
        with suppress(OSError), (disk / "ballast").open("wb", buffering=0) as ballast:
            while ballast.write(bytes(1 << 20)):
                pass
        if process:
            process.resume()
        said = (process or harness.start(folder, command)).communicate()[1]
        (disk / "ballast").unlink()
        result = _again(folder, command, expected)
        report("full_disk", command=command[0], stage=stage, message=said.strip()[-400:], result=result)


def faults(inputs: Inputs) -> None:
    if (disk := inputs.paths.get("small_disk")) and shutil.disk_usage(disk).total > 2 << 30:
        sys.exit(f"{disk} would be filled, and its file system is larger than 2 GB. Mount a small one.")
    steps, delays, trial = _clean(inputs), random.Random(0), inputs.scratch / "trial"
    for command, stages, before, expected in steps if disk else ():
        for stage in (None, *(it for it in stages if it.startswith(("Importing", "Writing")))):
            _full_disk(disk, command, stage, before, expected)

    (first, *_), (second, _, _, loaded), (embed, _, unembedded, embedded), (_, _, whole, _) = steps
    for commands, before, expected in (
        ([first, second], trial / "none", loaded),
        ([[*embed, "--wait"]] * 2, unembedded, embedded),
    ):
        with _copy(before, trial) as folder:
            for process in [harness.start(folder, command) for command in commands]:
                harness.finish(process)
            report("two_writers", command=commands[0][0], same=harness.outcome(folder) == expected)
    with _copy(whole, trial) as folder, Workspace(folder) as workspace:
        answers = [workspace.suggest("cites", 30)[0]["score"]]
        refresh = harness.start(folder, ["embed", "--retrain"])
        while refresh.poll() is None:
            answers.append(workspace.suggest("cites", 30)[0]["score"])
            assert len(workspace.similar(30)) == len(workspace.search("malaria")) == 10
        harness.finish(refresh)
        report(
            "queries_during_refresh",
            rounds=len(answers),
            answers=len(set(answers)),
            same=harness.outcome(folder) == embedded,
        )

    for _ in range(ROUNDS):
        for victim in ("medgraph", "neo4j"):
            results = Counter()
            for command, stages, before, expected in steps:
                for stage in stages:
                    with _copy(before, trial) as folder:
                        hit = harness.kill(folder, command, stage, victim, delays.random() ** 2)
                        results[f"{stage}: {_again(folder, command, expected) if hit else 'finished first'}"] += 1
            report("kills", victim=victim, **results)


BENCHMARKS = [faults]
