"""Training and scoring on arrays, with no database."""

import shutil
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch
import torch._inductor.config

from medgraph.common import arrays
from medgraph.common.arrays import normalize
from medgraph.common.triples import TYPES, Triples
from medgraph.embed import evaluation, training
from medgraph.embed.checkpoint import Checkpoint
from medgraph.embed.device import can_compute
from medgraph.embed.gnn.model import Network
from medgraph.embed.gnn.sampler import Block, NeighbourSampler
from medgraph.embed.interactions import INTERACTIONS
from medgraph.embed.kge import batches, step, trainer
from medgraph.embed.memory_plan import MemoryPlan
from medgraph.embed.run import Run
from medgraph.embed.settings import MODELS, Settings
from medgraph.embed.text.cache import TextCache
from medgraph.embed.text.encoder import Encoder, encoder_of
from medgraph.embed.text.torch_backend import TorchBackend
from medgraph.errors import DownloadError, InputError, MedgraphError
from medgraph.schema import RELATION_ROWS, RELATIONS


@pytest.fixture(scope="module")
def data():
    """200 papers in ten groups that cite within themselves. Their text says little about the groups."""
    random = np.random.default_rng(0)
    counts = dict.fromkeys(TYPES, 0) | {"paper": 200, "work": 50, "author": 40}
    heads = np.repeat(np.arange(200), 8)
    cites = np.stack([heads, heads % 10 + 10 * random.integers(20, size=len(heads))])
    links = {name: np.empty((2, 0), np.int32) for name in RELATIONS}
    bare = np.stack([np.arange(50), 200 + np.arange(50)])
    links["CITES"] = np.unique(np.hstack([cites[:, cites[0] != cites[1]], bare]), axis=1).astype(np.int32)
    links["WRITTEN_BY"] = np.stack([np.arange(200), 250 + np.arange(200) % 40]).astype(np.int32)
    triples = Triples(counts, pa.array(map(str, range(290)), pa.large_string()), np.zeros(200, np.int32), links)
    text = normalize(random.standard_normal((200, 32)) + 0.3 * random.standard_normal((10, 32))[np.arange(200) % 10])
    return training.TrainingData(triples, text, np.arange(200, dtype=np.uint64))


@pytest.mark.parametrize("model", MODELS)
def test_every_model_keeps_the_contract(data, model, tmp_path):
    split = evaluation.split(data.triples, share=0.05)
    shown, settings = replace(data, triples=split.train), Settings(model=model.lower(), epochs=8)
    run = training.train(shown, settings)
    assert (run.graph_embedding.shape, run.graph_embedding.dtype) == ((290, 32), np.float32)
    mrr = {
        row["method"]: row["mrr"]
        for row in evaluation.evaluate(run, data.triples, split.test)
        if row["relation"] == "CITES"
    }
    assert mrr[model] > 1.5 * mrr["text cosine"]

    first, again, other = (training.train(shown, replace(settings, epochs=1, seed=seed)) for seed in (1, 1, 2))
    assert np.array_equal(first.graph_embedding, again.graph_embedding)
    assert not np.array_equal(first.graph_embedding, other.graph_embedding)

    run.save(tmp_path)
    loaded, heads = Run.load(tmp_path), np.arange(5)
    assert np.array_equal(loaded.scores("CITES", heads, slice(0, 290)), run.scores("CITES", heads, slice(0, 290)))
    assert loaded.settings == settings

    refreshed = training.refresh(loaded, data)
    assert 0 < refreshed.fresh.sum() < 200
    assert np.array_equal(refreshed.graph_embedding[~refreshed.fresh], run.graph_embedding[~refreshed.fresh])
    assert np.array_equal(refreshed.relations, run.relations)
    assert np.isfinite(refreshed.graph_embedding).all()

    alone = data.triples.where({name: np.zeros(links.shape[1], bool) for name, links in data.triples.links.items()})
    assert np.isfinite(training.train(replace(data, triples=alone), settings).graph_embedding).all()


@pytest.mark.parametrize("name", INTERACTIONS)
def test_gradients_are_those_of_pykeens_interaction_and_loss(name):
    from pykeen.losses import CrossEntropyLoss

    interaction, generator = INTERACTIONS[name], torch.Generator().manual_seed(0)
    true, false, angles = (
        torch.randn(shape, generator=generator).double() / 3 for shape in ((2, 2, 5, 8), (2, 2, 3, 8), (4,))
    )
    relation = torch.cat([angles.cos(), angles.sin()])
    ours = step.gradients(interaction, true, relation, false, torch.zeros(2, 2, 5, 3, dtype=torch.bool))

    leaves = [tensor.clone().requires_grad_() for tensor in (true, false, relation)]
    t, f, r = (torch.complex(*x.chunk(2, -1)) if interaction.operator == "complex" else x for x in leaves)
    module, (heads, tails) = interaction.to_pykeen(), t[:, :, :, None]

    def score(*triple):
        return -module(*triple).square() if name == "RotatE" else module(*triple)

    positive = score(heads, r, tails)
    loss = sum(
        CrossEntropyLoss(reduction="sum").process_slcwa_scores(
            *(
                scores.flatten(0, 1) * interaction.logit_scale / (2 if interaction.by_distance else 1)
                for scores in (positive, negative)
            )
        )
        for negative in (score(f[0][:, None], r, tails), score(heads, r, f[1][:, None]))
    )
    theirs = [gradient / interaction.logit_scale for gradient in torch.autograd.grad(loss, leaves)]
    compared = [list(ours), theirs]
    if name == "RotatE":  # a rotation stays on the unit circle, so only the gradient along it counts
        for gradients in compared:
            gradients[2] = (gradients[2] * torch.cat([-angles.sin(), angles.cos()])).view(2, -1).sum(0)
    for mine, expected in zip(*compared, strict=True):
        torch.testing.assert_close(mine, expected)


@pytest.mark.parametrize("model", INTERACTIONS)
def test_scores_and_ranks_agree_with_pykeen(data, model):
    from pykeen.evaluation import RankBasedEvaluator

    whole = data.triples
    split = evaluation.split(whole, share=0.05)
    run = training.train(replace(data, triples=split.train), Settings(model=model, epochs=2))
    theirs, hidden, everyone = run.to_pykeen(), split.test["CITES"], slice(0, whole.nodes)

    def mapped(links):
        return torch.tensor(np.stack([links[0], 0 * links[0], links[1]], 1)).long()

    scores = theirs.predict_t(mapped(hidden)[:, :2]).detach().numpy()
    np.testing.assert_allclose(run.scores("CITES", hidden[0], everyone), scores, atol=1e-4)
    known = evaluation.adjacency(whole.links["CITES"], whole.nodes)
    ours = evaluation.metrics(
        hidden[0], evaluation.ranks(lambda heads: run.scores("CITES", heads, everyone), hidden, known, everyone)
    )
    loops = mapped(np.tile(np.arange(200), (2, 1)))  # a paper is never a candidate for itself
    result = RankBasedEvaluator().evaluate(
        theirs,
        mapped(hidden),
        additional_filter_triples=[mapped(whole.links["CITES"]), loops],
        targets=["tail"],
        batch_size=64,
        use_tqdm=False,
    )
    for name in ("mrr", "hits@1", "hits@3", "hits@10"):
        assert ours[name] == pytest.approx(result.get_metric(f"tail.realistic.{name}"), abs=1e-3)


@pytest.mark.parametrize("name", INTERACTIONS)
def test_a_step_compiles_as_one_graph(name):
    """As it is on a GPU. This checks the tracing, not CUDA's kernels."""
    interaction, states = INTERACTIONS[name], []
    for compiled in (False, True):
        torch.manual_seed(0)
        state = {"nodes": torch.randn(50, 8), "relations": torch.from_numpy(interaction.identity(RELATION_ROWS, 8))}
        state |= {f"{key}_squares": torch.zeros(len(table)) for key, table in state.items()}
        take = step.SparseAdagrad(interaction, state, 0.1).step
        take = torch.compile(take, fullgraph=True, backend="aot_eager") if compiled else take
        take((torch.tensor([1]), torch.randint(50, (2, 3, 10)), torch.randint(50, (2, 3, 4))))
        states.append(state)
    torch.testing.assert_close(*states)


def test_metrics_by_hand():
    # The first head's two links stand at places 1 and 4; the second head's is past 30.
    found = evaluation.metrics(np.array([1, 1, 2]), np.array([1.0, 3.0, 40.0]))
    assert (found["map@30"], found["hits@3"]) == (0.375, 0.6667)


def test_a_split_hides_reverses_and_orphans_no_node(data):
    split = evaluation.split(data.triples, share=0.2)
    shown = np.hstack(list(split.train.links.values()))
    assert len(np.unique(shown)) == data.triples.nodes
    hidden = {frozenset(pair) for part in (split.dev, split.test) for pair in part["CITES"].T.tolist()}
    assert len(hidden) > 300
    assert hidden.isdisjoint(map(frozenset, shown.T.tolist()))


def test_batches_cover_every_triple_with_negatives_of_its_type(data):
    seen = []
    generator = batches.generator(0, 0, "cpu")
    for group, rows in batches.epoch(batches.groups(data.triples, "cpu"), 100, generator):
        batch = batches.draw(group, rows, 16, generator)
        types = np.searchsorted([200, 250], torch.cat([batch.ends, batch.negatives], -1).flatten(1), "right")
        assert (types == types[:, :1]).all()
        seen += batch.ends.flatten(1).T.tolist()
    assert sorted(seen) == sorted(np.hstack(list(data.triples.links.values())).T.tolist())


def test_sampled_gcn_with_every_neighbour_is_pygs_own(data):
    from torch_geometric.nn.conv.gcn_conv import gcn_norm

    links = torch.tensor(data.triples.links["WRITTEN_BY"]).long()
    triples = data.triples.where(
        {name: np.full(it.shape[1], name == "WRITTEN_BY") for name, it in data.triples.links.items()}
    )
    neighbours, generator = NeighbourSampler(triples, "cpu"), torch.Generator()
    _, (block,) = neighbours.sample(torch.arange(290), (99,), generator)
    expected = torch.sparse_coo_tensor(
        *gcn_norm(torch.cat([links, links.flip(0)], 1), num_nodes=290), check_invariants=True
    )
    found = torch.sparse_coo_tensor(block.edge_index, block.weights, check_invariants=True)
    torch.testing.assert_close(found.to_dense(), expected.to_dense())
    assert len(neighbours.sample(torch.tensor([250]), (2,), generator)[0]) == 3
    assert neighbours.sample(torch.tensor([0]), (9,), generator, held_out=links[:, :1])[0].tolist() == [0]


@pytest.mark.parametrize("model", ["TransE", "GCN"])
def test_a_broken_run_resumes_to_the_same_vectors(data, model, tmp_path, monkeypatch):
    settings, epochs = Settings(model=model, epochs=4), []
    unbroken = training.train(data, settings)

    class Breaking(Checkpoint):
        def offer(self, state, epoch):
            self._due = 0
            super().offer(state, epoch)
            epochs.append(epoch)
            if epochs == [1, 2]:
                raise KeyboardInterrupt

    monkeypatch.setattr(training, "Checkpoint", Breaking)
    with pytest.raises(KeyboardInterrupt):
        training.train(data, settings, tmp_path)
    assert np.array_equal(training.train(data, settings, tmp_path).graph_embedding, unbroken.graph_embedding)
    assert (epochs, list(tmp_path.iterdir())) == ([1, 2, 3, 4], [])


def test_early_messages(data):
    with pytest.raises(InputError, match=r"Unknown model 'TransX'. Choose from: TransE"):
        Settings(model="TransX")
    with pytest.raises(InputError, match=r"need .* GB of memory.*export triples"):
        MemoryPlan.find(replace(data.triples, counts=data.triples.counts | {"work": 10**11}), 384, Settings(), None)
    with pytest.raises(MedgraphError, match="diverged"):
        training.train(data, Settings(learning_rate=1e30))


TEXTS = ["Amyloid plaques in the ageing brain. " * n + "Malaria." for n in (1, 90, 5)] + ["", "Insulin"]


def test_both_encoder_backends_agree_with_sentence_transformers():
    from sentence_transformers import SentenceTransformer

    expected = SentenceTransformer(Settings.encoder, device="cpu").encode(TEXTS)
    encoder = Encoder(Settings.encoder, device="cpu")
    assert (encoder.encode(TEXTS) * expected).sum(1).mean() > 0.985
    assert np.array_equal(encoder.encode(TEXTS[2:3])[0], encoder.encode(TEXTS)[2])
    np.testing.assert_allclose(
        TorchBackend(Settings.encoder, "auto", "cpu").encode(TEXTS, lambda _: None), expected, atol=1e-4
    )


def test_cls_pooling(tiny_bert, tmp_path, monkeypatch):
    from transformers import AutoModel, AutoTokenizer

    monkeypatch.setenv("MEDGRAPH_CACHE", str(tmp_path))
    tokens = AutoTokenizer.from_pretrained(tiny_bert)(TEXTS[0], return_tensors="pt")
    expected = normalize(AutoModel.from_pretrained(tiny_bert)(**tokens).last_hidden_state[0, 0].detach().numpy())
    assert Encoder(tiny_bert, "cls").encode(TEXTS[:1])[0] @ expected > 0.999
    with pytest.raises(DownloadError, match="Could not load the encoder"):
        Encoder(str(tmp_path / "encoders")).encode(["a"])


def test_no_text_is_encoded_twice(tmp_path):
    class Counting(Encoder):
        def encode(self, texts, advance):
            encoded.extend(texts)
            return super().encode(texts)

    encoded = []
    store = TextCache(tmp_path, Counting(Settings.encoder))
    store.vectors(lambda: [["a", "b"], ["a"]])
    _, vectors = store.vectors(lambda: [["c", "a", "b", "a", "c"]])
    assert encoded == ["a", "b", "c"]
    assert np.array_equal(vectors, Encoder(Settings.encoder).encode(list("cabac")))


def test_a_hub_does_not_swamp_gcn():
    block = Block(torch.tensor([[0, 1], [0, 0]]), torch.tensor([1.0, 1e4]), 1)
    loop = Block(torch.tensor([[0], [0]]), torch.ones(1), 1)
    model = Network("GCN", 8)
    torch.nn.init.ones_(model.lin_out.weight)
    assert model(torch.ones(2, 8), torch.ones(2, len(TYPES) + 2), [block, loop]).abs().max() < 100


def test_cls_vectors_do_not_hold_on_to_all_tokens(tiny_bert):
    vectors = TorchBackend(tiny_bert, "cls", "cpu")._model(torch.ones(2, 50, dtype=torch.long))
    assert vectors.untyped_storage().nbytes() == vectors.numel() * 4


def test_a_vector_that_overflows_is_never_stored(tiny_bert, tmp_path):
    encoder = Encoder(tiny_bert)
    encoder._backend = backend = TorchBackend(tiny_bert, "auto", "cpu")
    next(backend._model.parameters()).data *= torch.inf
    with pytest.raises(MedgraphError, match="no finite vector for 'Insulin'"):
        TextCache(tmp_path, encoder).encode(["Insulin"])
    assert not list(tmp_path.rglob("*.safetensors"))


def test_prompts_are_applied(tiny_bert, tmp_path):
    from sentence_transformers import SentenceTransformer

    peer = SentenceTransformer(tiny_bert, prompts={"query": "insulin: ", "document": "malaria fever: "})
    peer.save(folder := str(tmp_path / "prompted"))
    encoder = Encoder(folder)
    encoder._backend = TorchBackend(folder, "auto", "cpu")
    assert encoder.encode(["tau"], query=True) == pytest.approx(normalize(peer.encode_query(["tau"])), abs=1e-5)
    assert TextCache(tmp_path, encoder).encode(["tau"]) == pytest.approx(
        normalize(peer.encode_document(["tau"])), abs=1e-5
    )
    assert Encoder(str(shutil.copytree(tiny_bert, tmp_path / "e5-small-v2"))).prompts == ("query: ", "passage: ")
    assert encoder_of({"encoder": folder, "pooling": "auto"}).prompts == ("", "")  # as format 1 made its vectors


def test_a_damaged_conversion_is_made_again(tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setenv("MEDGRAPH_CACHE", str(tmp_path))
    before = Encoder(tiny_bert).encode(TEXTS)
    next(tmp_path.rglob("model.onnx")).write_bytes(b"\x08")
    assert np.array_equal(Encoder(tiny_bert).encode(TEXTS), before)


def test_training_goes_on_without_a_compiler(monkeypatch, caplog, tmp_path):
    def trained(take):
        state = {"nodes": torch.eye(4), "relations": torch.zeros(1, 4)}
        state |= {f"{name}_squares": torch.zeros(len(table)) for name, table in state.items()}
        ids = torch.tensor([0]), torch.tensor([[[0]], [[1]]]), torch.tensor([[[2]], [[3]]])
        for _ in range(2):
            take(step.SparseAdagrad(INTERACTIONS["TransE"], state, 0.1), ids)
        return state["nodes"]

    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    with torch._inductor.config.patch({"cpp.cxx": (str(tmp_path / "no-compiler"),)}):
        assert torch.equal(trained(trainer.CompiledStep()), trained(step.SparseAdagrad.step))
    assert caplog.text.count("without torch.compile") == 1


def test_a_gpu_that_torch_cannot_use_is_named(caplog):
    assert (can_compute("cpu"), can_compute("cuda:99"), "the CPU does the work" in caplog.text) == (True, False, True)


@pytest.mark.parametrize("k", [1, 7, 500])
def test_nearest_is_exact(monkeypatch, k):
    monkeypatch.setattr(arrays, "_ROWS", 30)
    monkeypatch.setattr(arrays, "_PRODUCTS", 100)
    queries, table = (np.random.default_rng(rows).standard_normal((rows, 8), np.float32) for rows in (20, 95))
    rows, products = arrays.nearest(queries, table, k)
    assert np.array_equal(rows, np.argsort(-queries @ table.T)[:, :k])
    assert products == pytest.approx(np.take_along_axis(queries @ table.T, rows, 1), abs=1e-5)
