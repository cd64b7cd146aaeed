"""A short life of a workspace, and ways to interrupt it."""

import hashlib
import json
import re
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from medgraph import Workspace
from tests.fixtures import article_set, deletion, descriptor_set, dump, labelled, topic_article, write


def life(folder, papers=3000):
    """Each command, with the lines by which it announces its stages. 3,000 papers make the first load an import."""
    first = write(folder, "first.xml", article_set(*map(topic_article, range(1, papers + 1))))
    later = [topic_article(pmid).replace("Study", "Revised") for pmid in range(papers * 2 // 3, papers * 3 // 2)]
    second = write(folder, "second.xml", article_set(*later, deletion(7, 8)).replace("2020<", "2021<"))
    labels = write(folder, "labels.jsonl", "\n".join(map(json.dumps, labelled(10, papers // 5))))
    return [
        (["load", first, write(folder, "desc.xml", descriptor_set())], ["Importing into Neo4j", "Starting Neo4j"]),
        (["load", second], ["Writing papers"]),
        (["embed", "--epochs", "3"], ["Encoding text", "Training TransE", "Writing vectors", "Building vector"]),
        (["train", "topics", labels], ["Growing trees", "Weighing the sources"]),
    ]


def start(folder, command):
    words = [sys.executable, "-m", "medgraph", *map(str, command), "--workspace", str(folder)]
    return psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def finish(process, may_fail=False):
    """A failure must be a message, never a traceback."""
    errors = process.communicate()[1]
    assert "Traceback" not in errors and (may_fail or not process.returncode), errors
    return errors


def kill(folder, command, stage, victim, delay=0.0):
    """SIGKILL "medgraph" or "neo4j" that long into a stage, and say whether the command was still running."""
    process = start(folder, command)
    next((line for line in process.stderr if line.startswith(stage)), None)
    time.sleep(delay)
    targets = [process] if victim == "medgraph" else []
    while not targets and process.poll() is None:
        flag = f"--home-dir={folder / 'neo4j'}"
        targets = [it for it in psutil.process_iter(["cmdline"]) if flag in (it.info["cmdline"] or ())]
        with suppress(psutil.Error):
            targets += [it for it in process.children() if it.name() == "java"]
    if running := process.poll() is None:
        for target in targets:
            with suppress(psutil.Error):
                target.kill()
    if victim == "neo4j":
        finish(process, may_fail=True)
    process.wait()
    return running


def outcome(folder):
    """A digest of the graph with its vectors, a search and the predictions, whatever the run is called."""
    with Workspace(folder) as workspace:
        graph = sorted(re.sub(r'"embedding_run": "[^"]*"', "", row) for row in dump(workspace, vectors=4))
        found = workspace.search("revised", k=5000, meaning=False)
        predictions = [workspace.predict(it["name"], 1, 2, 3) for it in workspace.classifiers()]
        state = graph, sorted(row["id"] for row in found), predictions, workspace.status()["vectors"]
    return hashlib.sha256(json.dumps(state).encode()).hexdigest()
