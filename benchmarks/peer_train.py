"""The usual ways to train TransE. Each returns triples a second, counting the training loop alone."""

import logging
import re
import sys
import time
from pathlib import Path

import numpy as np
import torch

from medgraph.common.triples import Triples
from medgraph.schema import NODE_TYPES, RELATIONS


def biggraph(folder: Path, dimension: int, negatives: int, batch_size: int) -> float:
    """PyTorch-BigGraph with a worker a core, typed nodes and uniform negatives; the best of three epochs."""
    import h5py
    from torchbiggraph.config import parse_config
    from torchbiggraph.train import train

    from medgraph.common.parallel import cores

    triples, data = Triples.load(folder), folder / f"biggraph-{batch_size}"
    data.mkdir()
    labels = dict.fromkeys(node.label for node in NODE_TYPES.values())
    kinds = {label: [node for node in NODE_TYPES.values() if node.label == label] for label in labels}
    spans = {kind: triples.span_of(nodes) for kind, nodes in kinds.items()}
    for kind, span in spans.items():
        (data / f"entity_count_{kind}_0.txt").write_text(f"{span.stop - span.start}\n")
    ends = {name: (relation.head.label, relation.tail.label) for name, relation in RELATIONS.items()}
    with h5py.File(data / "edges_0_0.h5", "w") as file:
        file.attrs["format_version"] = 1
        for side, name in enumerate(("lhs", "rhs")):
            parts = [links[side] - spans[ends[relation][side]].start for relation, links in triples.links.items()]
            file[name] = np.concatenate(parts).astype(np.int64)
        file["rel"] = np.repeat(np.arange(len(ends)), [links.shape[1] for links in triples.links.values()])
    config = {
        "entity_path": str(data),
        "edge_paths": [str(data)],
        "checkpoint_path": str(data / "model"),
        "entities": {kind: {"num_partitions": 1} for kind in kinds},
        "relations": [{"name": name, "lhs": a, "rhs": b, "operator": "translation"} for name, (a, b) in ends.items()],
        "dimension": dimension,
        "comparator": "l2",
        "loss_fn": "softmax",
        "global_emb": False,
        "num_uniform_negs": negatives,
        "num_batch_negs": 0,
        "batch_size": batch_size,
        "num_epochs": 3,
        "eval_fraction": 0,
        "workers": cores(),
        "hogwild_delay": 0,
        "lr": 0.1,
    }
    messages: list[str] = []
    handler = logging.Handler()
    handler.emit = lambda record: messages.append(record.getMessage())
    logging.getLogger("torchbiggraph").addHandler(handler)
    logging.getLogger("torchbiggraph").setLevel(logging.INFO)
    train(parse_config(config))
    return max(int(edges) / float(s) for edges, s in re.findall(r"(\d+) edges in ([\d.]+) s", "\n".join(messages)))


def pykeen(folder: Path, dimension: int, negatives: int, batch_size: int) -> float:
    """PyKEEN's stock loop over the whole table of nodes, for three steps."""
    from pykeen.models import TransE
    from pykeen.training import SLCWATrainingLoop
    from pykeen.triples import CoreTriplesFactory

    triples = Triples.load(folder)
    rows = [np.stack([h, np.full(len(h), number), t], 1) for number, (h, t) in enumerate(triples.links.values())]
    sample = np.random.default_rng(0).permutation(np.concatenate(rows))[: 3 * batch_size]
    factory = CoreTriplesFactory(torch.from_numpy(sample).long(), triples.nodes, len(RELATIONS))
    model = TransE(triples_factory=factory, embedding_dim=dimension, scoring_fct_norm=2, random_seed=0)
    loop = SLCWATrainingLoop(
        model=model.to("cuda" if torch.cuda.is_available() else "cpu"),
        triples_factory=factory,
        optimizer="adagrad",
        automatic_memory_optimization=False,
        negative_sampler_kwargs={"num_negs_per_pos": negatives},
    )
    start = time.perf_counter()
    loop.train(factory, num_epochs=1, batch_size=batch_size, use_tqdm=False, pin_memory=False)
    return len(sample) / (time.perf_counter() - start)


def pyg(folder: Path, dimension: int, negatives: int, batch_size: int) -> float:
    """PyG's TransE with sparse gradients, which always draws one negative; twenty steps."""
    from torch_geometric.nn import TransE

    triples, device = Triples.load(folder), "cuda" if torch.cuda.is_available() else "cpu"
    model = TransE(triples.nodes, len(RELATIONS), dimension, p_norm=2, sparse=True).to(device)
    optimizer = torch.optim.Adagrad(model.parameters())
    links = torch.from_numpy(triples.links["CITES"]).long().to(device)
    start = time.perf_counter()
    for _ in range(20):
        heads, tails = links[:, torch.randint(links.shape[1], (batch_size,), device=device)]
        optimizer.zero_grad()
        loss = model.loss(heads, torch.zeros_like(heads), tails)
        loss.backward()
        optimizer.step()
        loss.item()
    return 20 * batch_size / (time.perf_counter() - start)


if __name__ == "__main__":
    peers = {"biggraph": biggraph, "pykeen": pykeen, "pyg": pyg}
    print(peers[sys.argv[1]](Path(sys.argv[2]), *map(int, sys.argv[3:])))
