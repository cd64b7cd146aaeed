"""One contract for every method, and the particulars of the two papers' methods."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse
from transformers import AutoModel, AutoTokenizer

from medgraph import Workspace
from medgraph.classify.corpus import Corpus, Document
from medgraph.classify.doc2doc import model
from medgraph.classify.doc2doc.graph import GraphSettings, Nodes
from medgraph.classify.options import METHODS, Options
from medgraph.classify.transformer.inputs import InputLayout
from medgraph.classify.transformer.model import Network
from medgraph.embed.settings import Settings
from medgraph.embed.text.encoder import encoder_for
from medgraph.errors import InputError
from medgraph.services.dataset import sources, vocabulary
from tests.fixtures import labelled

TEXT = "Lacunar stroke and malaria in senility"


def corpus_of(workspace, *documents):
    found = sources(
        workspace._context.folder,
        workspace._context.database(),
        vocabulary(workspace._context),
        encoder_for(Settings.encoder),
        False,
    )
    return Corpus(documents, replace(found, run=workspace.run(), entity_run=workspace.run()))


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_keeps_the_contract(embedded, tiny_bert, method, multilabel):
    def rows(first, last):
        several = {"t0": [], "t1": ["x"], "t2": ["x", "y"]}
        return [it | {"labels": several[it["labels"][0]]} if multilabel else it for it in labelled(first, last)]

    options = {"encoder": tiny_bert, "learning_rate": 2e-3, "epochs": 8} if method == "literature-graph" else {}
    report = embedded.train("any", rows(1, 70), rows(70, 91), method=method, **options)
    assert (report["multilabel"], report["text_only"]["micro_f1"]) == (multilabel, 1)
    assert embedded.evaluate("any", rows(91, 121))["micro_f1"] > 0.9
    unseen = {"id": "new", "text": "Metformin lowers glucose and insulin in diabetic obesity", "references": "PMID:5"}
    together = embedded.predict("any", 100, unseen, 101, explain=True)[1]
    (alone,) = Workspace().predict("any", unseen)
    assert sorted(alone["labels"]) == (["x", "y"] if multilabel else ["t2"])
    assert alone["scores"] == pytest.approx(together["scores"], abs=1e-4)
    assert together["neighbours"]


def layout_of(**given):
    tokenizer = AutoTokenizer.from_pretrained(Settings.encoder)
    options = Options.of({"method": "literature-graph", **given})
    return (
        tokenizer,
        options,
        InputLayout.of(tokenizer.backend_tokenizer, tokenizer.mask_token_id, options.max_tokens, options),
    )


def test_the_transformers_input(embedded):
    corpus, run = corpus_of(embedded, Document("7", TEXT), Document("8", "malaria " * 50)), embedded.run()
    tokenizer, _, layout = layout_of(max_tokens=24)
    item, long = layout.inputs(corpus)
    words = tokenizer.convert_ids_to_tokens(item.ids)
    assert item.positions[: len(words) + 1] == [*range(len(words)), 0]
    assert [words[place] for place in item.positions[len(words) + 1 :]] == ["lac", "malaria", "sen"]
    assert np.array_equal(item.tokens["paper"], run.graph_embedding[run.triples.rows_of(["7"], "paper")])
    assert np.array_equal(
        item.tokens["entities"][1:2], run.graph_embedding[run.triples.rows_of(["D000007"], "descriptor")]
    )
    assert (len(long.ids), len(long.terms), len(long.positions), long.ids[-1]) == (12, 10, 23, tokenizer.sep_token_id)

    masked = layout_of(mask_entities=True, inputs="text,entities,entity-graph")[2].inputs(corpus)[0]
    assert [it for it in tokenizer.convert_ids_to_tokens(masked.ids[1:-1]) if it != "[MASK]"] == ["and", "in"]
    assert masked.positions[-6:] == item.positions[-3:] * 2
    bare = layout_of(inputs="paper,entities")[2].inputs(corpus)[0]
    assert (len(bare.ids), bare.positions[2:]) == (2, item.positions[-4:])


@pytest.mark.parametrize(
    ("head", "combine", "width"), [("cls,token,vector", "concat", 96), ("token,vector", "max", 32)]
)
def test_the_head(embedded, tiny_bert, head, combine, width):
    corpus = corpus_of(embedded, Document("7", TEXT), Document("8", TEXT), Document("7", "insulin " * 30))
    _, options, layout = layout_of(head=head, combine=combine)
    torch.manual_seed(0)
    network = Network(AutoModel.from_pretrained(tiny_bert), options, layout.widths(corpus.sources), 2)
    logits = network.logits(inputs := layout.inputs(corpus))
    assert (network.head.in_features, network.projections["entities"].in_features) == (width, 384)
    assert not np.allclose(logits[0], logits[1], atol=1e-3)
    assert network.logits(inputs[:1])[0] == pytest.approx(logits[0], abs=1e-5)


def test_entity_graph_vectors(embedded, tiny_bert):
    options = {"method": "literature-graph", "encoder": tiny_bert, "inputs": "text,entity-graph", "epochs": 1}
    with pytest.raises(InputError, match="embed --graph entities"):
        embedded.train("entities", labelled(1, 30), **options)
    folder = embedded.embed(graph="entities", epochs=1).folder
    assert folder.endswith(embedded.train("entities", labelled(1, 30), **options)["entity_folder"])
    assert len(embedded.predict("entities", text=TEXT)[0]["scores"]) == 3


def test_the_document_graph(embedded):
    texts = ["malaria in children", "malaria in infants", "insulin pumps", "tax law"]
    documents = [Document(f"doc:{n}", text, references=["doc:0"] * (n == 3)) for n, text in enumerate(texts)]
    corpus = corpus_of(embedded, *documents)
    candidates = Nodes.of(corpus).candidates(corpus, 3)
    assert candidates.edges(GraphSettings(3, -1, False)).toarray().tolist() == (1 - np.eye(4)).tolist()
    assert candidates.edges(GraphSettings(3, 0.6, False))[[0]].indices.tolist() == [1]
    assert candidates.edges(GraphSettings(3, 0.6, True))[[0]].indices.tolist() == [1, 3]


def test_netmf_factorises_deepwalks_matrix():
    adjacency = np.kron(np.eye(3), 1 - np.eye(4))
    adjacency[0, 5] = adjacency[5, 0] = 1
    step = adjacency / adjacency.sum(1, keepdims=True)
    matrix = np.log(np.maximum(adjacency.sum() * (step + step @ step) / 2 / adjacency.sum(1), 1))
    vectors = model.netmf(sparse.csr_array(adjacency), 12, 0)
    assert np.linalg.matrix_power(vectors @ vectors.T, 2) == pytest.approx(matrix @ matrix, abs=1e-3)
