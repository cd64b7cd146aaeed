"""The classifiers' scores and times, through the public API."""

import gzip
import json
import shutil
import statistics
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from benchmarks.common import MEDGRAPH, Inputs, process, report, settle, timed
from medgraph import Workspace

INPUTS = ("text", "text,paper", "text,paper,entities")
# Fewer and shorter than the defaults, so that two cores finish in a few hours.
TUNING = {"method": "literature-graph", "epochs": 3, "max_tokens": 256, "learning_rate": 2e-4}


def rows(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        return [json.loads(line) for line in lines]


def splits(inputs: Inputs, corpus: str) -> list[Path]:
    return [inputs.need("corpora") / corpus / f"{split}.jsonl.gz" for split in ("train", "dev", "test")]


def folds(review: Path) -> list[tuple[list[dict], None, list[dict]]]:
    labelled = [{name: row[name] for name in ("id", "labels", "fold")} for row in rows(review)]
    return [
        ([row for row in labelled if row["fold"] != fold], None, [row for row in labelled if row["fold"] == fold])
        for fold in range(5)
    ]


def scored(workspace: Workspace, train, dev, test, name: str = "benchmark", **options) -> dict:
    seconds = timed(lambda: workspace.train(name, train, dev, **options))
    return workspace.evaluate(name, test) | {"seconds": seconds}


def summary(name: str, measure: str, results: list[dict], **about: object) -> None:
    values = [result[measure] for result in results]
    report(
        name,
        **about,
        **{measure: statistics.mean(values)},
        each=values,
        interval=results[0]["intervals"][measure] if len(results) == 1 else None,
        text_only=statistics.mean(result["text_only"][measure] for result in results),
        calibration_error=statistics.mean(result["calibration_error"] for result in results),
        seconds=statistics.mean(result["seconds"] for result in results),
    )


def embedded(inputs: Inputs, name: str, *files: Path) -> Workspace:
    workspace = inputs.loaded(name, [inputs.need("mesh"), *files])
    workspace.embed()
    return workspace


def default_method(inputs: Inputs) -> None:
    """With only the descriptors loaded, and no text encoded beforehand."""
    workspace = inputs.loaded("mesh", [inputs.need("mesh")])
    for corpus, measure in {
        "ohsumed23": "accuracy",
        "hoc": "micro_f1",
        "aaai_fn": "macro_f1",
        "bbc": "macro_f1",
    }.items():
        shutil.rmtree(workspace.folder / "texts", ignore_errors=True)
        summary("default_method", measure, [scored(workspace, *splits(inputs, corpus))], corpus=corpus)
    workspace.db_stop()


def screening(inputs: Inputs) -> None:
    for review in sorted(inputs.need("reviews").glob("*.jsonl")):
        workspace = embedded(inputs, review.stem, review)
        summary("screening", "average_precision", [scored(workspace, *it) for it in folds(review)], review=review.stem)
        workspace.db_stop()


def doc2doc(inputs: Inputs) -> None:
    """The test documents are loaded without their labels, which puts them in the networks' graph."""
    for corpus in ("aaai_fn", "bbc"):
        files = splits(inputs, corpus)
        workspace = inputs.loaded(corpus, files[2:])
        for method in ("gcn", "gat", "netmf"):
            results = [scored(workspace, *files, method=method, seed=seed) for seed in range(2)]
            summary("doc2doc", "macro_f1", results, corpus=corpus, method=method)
        workspace.db_stop()


def doc2doc_links(inputs: Inputs) -> None:
    """GAT on each review as it is, and on its titles and abstracts alone."""
    for review in sorted(inputs.need("reviews").glob("*.jsonl")):
        texts = [{name: row[name] for name in ("id", "title", "abstract")} for row in rows(review)]
        (file := inputs.scratch / "review.jsonl").write_text("\n".join(map(json.dumps, texts)))
        for links in (True, False):
            workspace = inputs.loaded(f"{review.stem}-{'links' if links else 'text'}", [review if links else file])
            results = [scored(workspace, *fold, method="gat") for fold in folds(review)]
            summary("doc2doc_links", "average_precision", results, review=review.stem, links=links)
            workspace.db_stop()


def literature_graph(inputs: Inputs) -> None:
    """HoC is loaded beside the NLM files, whose headings train the terms' vectors."""
    workspace = embedded(inputs, "hoc-graph", *inputs.nlm_files, *splits(inputs, "hoc"))
    for corpus, measure, seeds in (("hoc", "micro_f1", 3), ("ohsumed23", "accuracy", 1)):
        for kinds in INPUTS:
            files = splits(inputs, corpus)
            results = [scored(workspace, *files, inputs=kinds, seed=seed, **TUNING) for seed in range(seeds)]
            summary("literature_graph", measure, results, corpus=corpus, inputs=kinds)
    review = min(inputs.need("reviews").glob("*.jsonl"), key=lambda path: len(rows(path)))
    workspace = embedded(inputs, review.stem, review)
    for kinds in INPUTS:
        results = [scored(workspace, *fold, inputs=kinds, **TUNING) for fold in folds(review)]
        summary("literature_graph", "average_precision", results, corpus=review.stem, inputs=kinds)


def by_being_reviews(workspace: Workspace) -> list[dict]:
    """The papers in a mixed but fixed order, labelled by whether they are reviews."""
    return workspace.query(
        "MATCH (p:Paper) WHERE p.pmid IS NOT NULL RETURN p.pmid AS pmid, "
        "toString('Review' IN p.publication_types) AS labels ORDER BY p.pmid % 97, pmid"
    )


def classifier_speed(inputs: Inputs) -> None:
    """On 1,000 papers of the topic. The peer reads the words alone."""
    workspace = inputs.topic
    workspace.embed()
    papers = by_being_reviews(workspace)
    (file := inputs.scratch / "labels.jsonl").write_text("\n".join(map(json.dumps, papers[:1000])))
    train = [*MEDGRAPH, "train", "speed", file, "-w", workspace.folder]
    settle()
    first, again = process(*train), process(*train)
    texts = [f"{paper['title']} {paper['abstract']}" for paper in workspace.papers(*(it["pmid"] for it in papers))]
    labels = [paper["labels"] for paper in papers[:1000]]
    peer = timed(lambda: LinearSVC().fit(TfidfVectorizer(ngram_range=(1, 2)).fit_transform(texts[:1000]), labels))
    report(
        "classifier_speed",
        first_train=first,
        train_again=again,
        python=timed(lambda: workspace.train("speed")),
        tfidf_svm=peer,
    )
    workspace.predict("speed", text="warm")
    one = {
        "pmid": [timed(lambda it=it: workspace.predict("speed", it["pmid"], explain=True)) for it in papers[1000:1040]],
        "text": [
            timed(lambda it=it: workspace.predict("speed", text=f"New. {it}", explain=True)) for it in texts[-40:]
        ],
    }
    report("classifier_speed", **{f"one_{kind}_p95": float(np.quantile(own, 0.95)) for kind, own in one.items()})


BENCHMARKS = [default_method, screening, doc2doc, doc2doc_links, literature_graph, classifier_speed]
