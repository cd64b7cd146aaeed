"""Kills, a full disk, two writers and readers during a refresh, each compared with a clean run."""

import random
import shutil
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from benchmarks.common import Inputs, report
from medgraph import Workspace
from medgraph.graph.server import Server
from tests import faults as harness

ROUNDS = 1
_FREE_MEGABYTES = (0, 3)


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


def faults(inputs: Inputs) -> None:
    steps, delays, trial = _clean(inputs), random.Random(0), inputs.scratch / "trial"
    for command, _, before, expected in steps if (disk := inputs.paths.get("small_disk")) else ():
        for free in _FREE_MEGABYTES:
            with _copy(before, disk / "trial") as folder:
                if before.exists():
                    Workspace(folder).db_start()
                with (disk / "ballast").open("wb") as ballast:
                    ballast.writelines(bytes(1 << 20) for _ in range((shutil.disk_usage(disk).free >> 20) - free))
                try:
                    said = harness.finish(process := harness.start(folder, command), may_fail=True)
                except AssertionError as error:
                    said = f"TRACEBACK {error}"
                (disk / "ballast").unlink()
                message = said.strip()[-260:] if process.returncode else None
                report(
                    "full_disk",
                    command=command[0],
                    free=free,
                    message=message,
                    result=_again(folder, command, expected),
                )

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
