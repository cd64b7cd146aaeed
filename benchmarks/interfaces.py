"""Every command as a whole process, and every method of Workspace, on a small graph and on a large one.

The jobs run in a copy, since they load and train. A command or method that no job times is an error.
"""

import inspect
import itertools
import json
import os
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from typer.main import get_command

from benchmarks.classifying import by_being_reviews
from benchmarks.common import MEDGRAPH, Inputs, process, report, settle, timed
from benchmarks.pages import sample, workspaces
from medgraph import Workspace, cli
from medgraph.graph.server.control import Server
from tests.browser import serving
from tests.fixtures import article, article_set
from tests.nlm_server import NlmServer

COMMANDS, CALLS = 5, 20  # turns of a quick job; a slow one has one of each
NEW = 200  # papers in a load or a fetch


@dataclass(frozen=True)
class Job:
    """`words` and `call` take the turn's random paper, or else what `before` makes of it."""

    name: str
    words: Callable | None
    call: Callable | None
    slow: bool = False
    before: Callable = lambda row: row


def _finding(it: Workspace) -> Iterator[Job]:
    def words(row: dict) -> str:
        return " ".join(row["title"].split()[:4]).lstrip("-")

    yield Job("--help", lambda _: ["--help"], None)
    yield Job("status", lambda _: ["status"], lambda _: it.status())
    yield Job("query, the list", lambda _: ["query"], lambda _: it.named_queries())
    yield Job(
        "query coupling",
        lambda row: ["query", "coupling", "-p", f"pmid={row['id']}"],
        lambda row: it.query("coupling", {"pmid": row["id"]}),
    )
    yield Job("search", lambda row: ["search", words(row)], lambda row: it.search(words(row)))
    yield Job(
        "search --mesh",
        lambda row: ["search", words(row), "--mesh", row["ui"]],
        lambda row: it.search(words(row), mesh=row["ui"]),
    )
    yield Job("similar PMID", lambda row: ["similar", row["id"]], lambda row: it.similar(row["id"]))
    yield Job("similar TERM", lambda row: ["similar", row["ui"]], lambda row: it.similar(row["ui"]))
    for kind in ("cites", "mesh"):
        yield Job(
            f"suggest {kind}",
            lambda row, kind=kind: ["suggest", kind, row["id"]],
            lambda row, kind=kind: it.suggest(kind, row["id"]),
        )


def _browsing(it: Workspace) -> Iterator[Job]:
    yield Job("overview", None, lambda _: it.overview())
    yield Job("most_cited", None, lambda _: it.most_cited())
    yield Job("paper", None, lambda row: it.paper(row["id"]))
    yield Job("papers", None, lambda row: it.papers(row["id"]))
    yield Job("mentions", None, lambda row: it.mentions(row["title"]))
    yield Job("neighbourhood", None, lambda row: it.neighbourhood(row["id"]))
    yield Job("term", None, lambda row: it.term(row["ui"]))
    yield Job("term Humans", None, lambda _: it.term("D006801"))
    yield Job("author", None, lambda row: it.author(row["author"]))
    yield Job("journal", None, lambda row: it.journal(row["journal"]))
    yield Job("find author", None, lambda row: it.find("author", row["author"][-5:]))
    yield Job("paper_map, the first", None, lambda _: it.paper_map(), slow=True)
    yield Job("run", None, lambda _: it.run())


def _classifying(it: Workspace, scratch: Path) -> Iterator[Job]:
    papers = by_being_reviews(it)
    train, test = scratch / "train.jsonl", scratch / "test.jsonl"
    for file, rows in ((train, papers[:1000]), (test, papers[1000:2000])):
        file.write_text("\n".join(map(json.dumps, rows)))
    yield Job("train", lambda _: ["train", "c", train], lambda _: it.train("c", train), slow=True)
    yield Job("evaluate", lambda _: ["evaluate", "c", test], lambda _: it.evaluate("c", test), slow=True)
    yield Job("classifiers", lambda _: ["classifiers"], lambda _: it.classifiers())
    yield Job(
        "predict --explain",
        lambda row: ["predict", "c", row["id"], "--explain"],
        lambda row: it.predict("c", row["id"], explain=True),
    )
    yield Job(
        "predict --all --write",
        lambda _: ["predict", "c", "--all", "--write"],
        lambda _: it.save_predictions("c"),
        True,
    )
    yield Job("predict_all, the first page", None, lambda _: next(it.predict_all("c")), slow=True)
    yield Job("next_to_label", None, lambda _: it.next_to_label("c"), slow=True)
    yield Job("label", None, lambda row: it.label("c", row["id"], "true"))
    yield Job("labels", None, lambda _: it.labels("c"))


def _loading(it: Workspace, scratch: Path, nlm: NlmServer, mesh: Path) -> Iterator[Job]:
    """Made-up papers, and downloads from a local server, so no network is timed."""
    numbers = itertools.count(1)

    def new() -> dict[int, str]:
        first = 10**8 + next(numbers) * NEW
        return {pmid: article(pmid, f"Study {pmid}", references=[pmid - 1]) for pmid in range(first, first + NEW)}

    def as_file(_) -> Path:
        (file := scratch / "new.xml").write_text(article_set(*new().values()))
        return file

    def as_records(_) -> Path:
        nlm.papers = new()
        (file := scratch / "pmids.txt").write_text("\n".join(map(str, nlm.papers)))
        return file

    def as_release(kind: str) -> Callable:
        return lambda _: nlm.publish(f"/pubmed/{kind}/pubmed26n{next(numbers):04}.xml.gz", article_set(*new().values()))

    nlm.files["/mesh/desc2026.gz"] = mesh.read_bytes()
    yield Job("embed, nothing to do", lambda _: ["embed"], lambda _: it.embed())
    yield Job("load", lambda file: ["load", file], lambda file: it.load(file), True, as_file)
    yield Job("load, already loaded", lambda _: ["load", scratch / "new.xml"], lambda _: it.load(scratch / "new.xml"))
    yield Job("embed after a load", lambda _: ["embed"], lambda _: it.embed(), True, lambda _: it.load(as_file(_)))
    yield Job("fetch pubmed", lambda _: ["fetch", "pubmed", "x"], lambda _: it.fetch_pubmed("x"), True, as_records)
    yield Job("fetch pmids", lambda file: ["fetch", "pmids", file], lambda file: it.fetch_pmids(file), True, as_records)
    yield Job(
        "fetch baseline", lambda _: ["fetch", "baseline"], lambda _: it.fetch_baseline(), True, as_release("baseline")
    )
    yield Job(
        "fetch updates", lambda _: ["fetch", "updates"], lambda _: it.fetch_updates(), True, as_release("updatefiles")
    )
    yield Job("fetch mesh", lambda _: ["fetch", "mesh", "--no-supplements"], lambda _: it.fetch_mesh(False), True)


def _embedding(it: Workspace, scratch: Path) -> Iterator[Job]:
    """The texts are encoded already."""
    out = scratch / "triples"
    yield Job("export triples", lambda _: ["export", "triples", out], lambda _: it.export_triples(out), True)
    yield Job(
        "export vectors", lambda _: ["export", "vectors", scratch], lambda _: it.export_vectors(scratch), slow=True
    )
    yield Job("evaluate links", lambda _: ["evaluate", "links"], lambda _: it.evaluate_links(), slow=True)
    yield Job("embed --folder", lambda _: ["embed", "--folder", out], None, slow=True)
    yield Job("embed --import", lambda _: ["embed", "--import", out], lambda _: it.import_run(out), slow=True)


def _removing(it: Workspace) -> Iterator[Job]:
    def trained(_) -> str:
        return it.train("gone", by_being_reviews(it)[:50])["name"]

    yield Job("remove papers", lambda row: ["remove", "papers", row["id"]], lambda row: it.remove_papers(row["id"]))
    yield Job(
        "remove classifier",
        lambda name: ["remove", "classifier", name],
        lambda name: it.remove_classifier(name),
        True,
        trained,
    )


def _upkeep(it: Workspace, scratch: Path) -> Iterator[Job]:
    """A backup and a restore are of a stopped server. A running one adds a stop and a start."""
    file = scratch / "backup.zip"
    yield Job("db start", lambda _: ["db", "start"], lambda _: it.db_start(), True, lambda _: it.db_stop())
    yield Job("db stop", lambda _: ["db", "stop"], lambda _: it.db_stop(), True, lambda _: it.db_start())
    yield Job("db backup", lambda _: ["db", "backup", file, "--replace"], lambda _: it.db_backup(file, True), True)
    yield Job("db restore", lambda _: ["db", "restore", file, "--replace"], lambda _: it.db_restore(file, True), True)


def _time(job: Job, it: Workspace, rows: Iterator[dict]) -> dict[str, float]:
    def median(turns: int, work: Callable) -> float:
        if job.slow:
            settle()
        given = (job.before(next(rows)) for _ in range(1 if job.slow else turns))
        return statistics.median(timed(lambda: work(own)) for own in given)  # noqa: B023

    seconds = {}
    if job.words:
        seconds["command"] = median(COMMANDS, lambda own: process(*MEDGRAPH, "-w", it.folder, *job.words(own)))
    if job.call:
        seconds["call"] = median(CALLS, job.call)
    return seconds


def _check_coverage(jobs: list[Job]) -> None:
    commands = {
        f"{name} {own}".removesuffix(" NAME").strip()
        for name, command in get_command(cli.application()).commands.items()
        for own in getattr(command, "commands", [""])
    }
    methods = {name for name, _ in inspect.getmembers(Workspace, inspect.isfunction) if not name.startswith("_")}
    untimed = {name for name in commands if not any(job.words and job.name.startswith(name) for job in jobs)}
    untimed |= methods - {name for job in jobs if job.call for name in job.call.__code__.co_names}
    if untimed := untimed - {"app", "demo", "close"}:
        raise RuntimeError(f"No job times {sorted(untimed)}")


def _dump_and_load(it: Workspace, scratch: Path) -> dict[str, float]:
    """The peer of a backup, which saves the graph alone, and compresses it."""
    server = Server(it.folder / "neo4j")
    words = {"dump": [f"--to-path={scratch}"], "load": [f"--from-path={scratch}", "--overwrite-destination"]}
    seconds = {
        name: timed(lambda: server._admin(server.folders, ["database", name, "neo4j", *own], []))  # noqa: B023
        for name, own in words.items()
    }
    return seconds | {f"{name} MB": (scratch / name).stat().st_size >> 20 for name in ("backup.zip", "neo4j.dump")}


def interfaces(inputs: Inputs) -> None:
    for source in workspaces(inputs):
        papers = source.status()["papers"]
        source.db_stop()
        with inputs.empty() as folder, Workspace(folder) as it, NlmServer() as nlm:
            (scratch := folder / "files").mkdir(parents=True)
            source.db_backup(scratch / "backup.zip")
            it.db_restore(scratch / "backup.zip")
            rows = itertools.cycle(sample(it, 500))
            jobs = [*_finding(it), *_browsing(it), *_classifying(it, scratch), *_embedding(it, scratch)]
            jobs += [*_loading(it, scratch, nlm, inputs.need("mesh")), *_removing(it), *_upkeep(it, scratch)]
            _check_coverage(jobs)
            report("interfaces", papers=papers, job="app", command=timed(lambda: _until_served(folder)))
            paths = {"EUTILS": "", "PUBMED": "/pubmed", "MESH": "/mesh"}
            with patch.dict(os.environ, {f"MEDGRAPH_{name}_URL": nlm.url + path for name, path in paths.items()}):
                for job in jobs:
                    report("interfaces", papers=papers, job=job.name, **_time(job, it, rows))
            report("interfaces", papers=papers, job="neo4j-admin", **_dump_and_load(it, scratch))


def demo(inputs: Inputs) -> None:
    """With Neo4j, the encoder and the papers downloaded already, and without MeSH."""
    with inputs.empty() as folder, patch.dict(os.environ, {"MEDGRAPH_MESH_URL": "unset:"}):
        report("demo", command=process(*MEDGRAPH, "demo", "--no-app", "-w", folder))


def _until_served(folder: Path) -> None:
    with serving(folder) as (app, _):
        app.kill()


BENCHMARKS = [interfaces, demo]
