"""Make a small workspace with a release's code, and ask any later code what it holds.

    python -m tests.released.pin make tests/released/format-N.tar.xz    # with the release first on the path
    python -m tests.released.pin ask WORKSPACE

The archive has `workspace/`, its `backup.zip`, the `inputs/` it was loaded from, the `answers.json` that the release
gave, and `hub/`, a Hugging Face cache with a made-up encoder. That goes by name, so no path of the maker's matters.
"""

import json
import os
import re
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from medgraph import Workspace
from tests.fixtures import TOPICS, article, article_set, deletion, descriptor_set, dump, labelled, supplement_set
from tests.fixtures import topic_article as topic

ENCODER = "made-up/format-encoder"
METHODS = ("default", "literature-graph", "gcn", "gat", "netmf")
ROE = "<Author><LastName>van Roe</LastName><ForeName>Ada B</ForeName><Suffix>Jr</Suffix></Author>"
# Format 1 misread the exponent, the table's markup, its authors, and its references in words.
INPUTS = {
    "pubmed26n0001.xml": article_set(
        *map(topic, range(1, 46)), article(50, "Malaria in 10<sup>5</sup> cells.", None, [ROE]), article(51)
    ),
    "pubmed26n0002.xml": article_set(deletion(51)),
    "desc2026.xml": descriptor_set(),
    "supp2026.xml": supplement_set(),
    "saved.nbib": "PMID- 60\nLR  - 20200101\nTI  - Insulin and sugar.\nFAU - Li, Jun\nMH  - Insulin\nSO  - J 2.\n",
    "mine.csv": (
        "id,pmid,title,authors,year,doi,references\n"
        'a,,Bednets <i>against</i> malaria &amp; fever,"Roe, John W., Jr.",2001,,b; pmid:4\n'
        'b,,Tau tangles and memory,"Roe AB, Li J; Sleep Study Group.",2002,,\n'
        'c,70,Glucose and obesity,Ada Roe,2003,,"Poe F., On sugar, J Test, 11, 3, (2020)"\n'
        ",,Islets <b>and</b> insulin,Jun Li,2004,10.1/x,\n"
    ),
}


def environment(folder):
    return {"HF_HUB_CACHE": str(folder / "hub"), "HF_HUB_OFFLINE": "1"}


def make_encoder(hub):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    model = hub / f"models--{ENCODER.replace('/', '--')}"
    words = sorted({*re.findall(r"[a-z]+", " ".join(text for _, text in TOPICS)), "malaria", "study", "of", "and"})
    vocabulary = {word: row for row, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    bert = BertModel(BertConfig(vocab_size=len(vocabulary), max_position_embeddings=64, **shape))
    bert.embeddings.word_embeddings.weight.data *= 20  # so that words count for more than their positions
    bert.save_pretrained(snapshot := model / "snapshots" / ("0" * 40))
    BertTokenizer(vocab=vocabulary, model_max_length=64).save_pretrained(snapshot)
    (model / "refs").mkdir()
    (model / "refs/main").write_text(snapshot.name)


def make(target):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ.update(environment(folder))
        make_encoder(folder / "hub")
        (folder / "inputs").mkdir()
        for name, text in INPUTS.items():
            (folder / "inputs" / name).write_text(text)
        with Workspace(folder / "workspace") as workspace:
            workspace.load(folder / "inputs")
            workspace.embed(encoder=ENCODER)
            for method in METHODS:
                workspace.train(method, labelled(1, 31), method=method, headings=True)
            workspace.train("own-run", mesh="Dementia", method="literature-graph")
            for paper, label in ((31, "t1"), ("a", "t0"), (32, "t2"), ("a", "t1"), (32, None)):
                workspace.label("default", paper, label)
            workspace.save_predictions("default")
            workspace.query(
                "MATCH (p:Paper {id: 'doc:a'}) SET p.note = 'mine' CREATE (p)-[:IN]->(:Box {name: 'box'})", write=True
            )
            workspace.embed()
            (folder / "answers.json").write_text(json.dumps(ask(workspace)))
            workspace.db_stop()
            workspace.db_backup(folder / "backup.zip")
        shutil.rmtree(folder / "workspace/neo4j/logs")
        with tarfile.open(target, "w:xz") as archive:
            for part in sorted(folder.iterdir()):
                archive.add(part, part.name)


def ask(workspace):
    """Through the documented API alone. `scores` depend a little on the CPU, and the rest not at all."""
    run, documents = workspace.run(), [3, 40, "a", {"text": "Artemisinin and bednets against malaria"}]
    found = {
        "similar": workspace.similar(7, k=5),
        "search": workspace.search("mosquito", k=3, meaning=False),
        "suggest": workspace.suggest("cites", 40, k=3),
    }
    return {
        "graph": dump(workspace),
        "run": [run.id, run.graph_embedding.tolist(), run.text_embedding.tolist(), run.relations.tolist()],
        "vectors": workspace.status()["vectors"],
        "embed": workspace.embed().action,
        "labels": workspace.labels("default"),
        "classifiers": [[it["name"], it["labels"], it["accuracy"]] for it in workspace.classifiers()],
        "found": {name: [row.get("target", row["id"]) for row in rows] for name, rows in found.items()},
        "scores": {
            "meaning": [row["score"] for row in workspace.similar(text="insulin and glucose", k=3)],
            **{name: [row["score"] for row in rows] for name, rows in found.items()},
            **{
                name: [score for row in workspace.predict(name, *documents) for score in row["scores"].values()]
                for name in (*METHODS, "own-run")
            },
        },
    }


if __name__ == "__main__":
    if sys.argv[1] == "make":
        make(Path(sys.argv[2]))
    else:
        with Workspace(sys.argv[2]) as opened:
            print(json.dumps(ask(opened)))
