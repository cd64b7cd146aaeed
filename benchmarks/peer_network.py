"""The same network, features and loss as medgraph's, trained on the whole graph at every step."""

import time
from collections.abc import Iterator
from dataclasses import replace

import torch

from medgraph.embed.device import best_device
from medgraph.embed.gnn.model import Model
from medgraph.embed.kge import batches
from medgraph.embed.run import Run

LINKS_A_STEP = 8192  # of each relation
STEPS_A_REPORT = 3


def full_batch(like: Run) -> Iterator[tuple[float, Run]]:
    """Seconds of training so far, and the vectors at that point."""
    device, triples = best_device(), like.triples
    start = time.perf_counter()
    model = Model(triples, like.text_embedding, like.settings, device)
    generator = batches.generator(0, 0, device)
    nodes = torch.arange(triples.nodes, device=device)
    _, (whole,) = model.sampler.sample(nodes, (triples.nodes,), generator)
    features, groups = model.features(nodes), batches.groups(triples, device)
    optimizer = torch.optim.Adam(model.network.parameters(), 0.01)
    spent = 0.0
    while True:
        for _ in range(STEPS_A_REPORT):
            optimizer.zero_grad()
            vectors = model.network(*features, [whole, whole])
            rows = (
                torch.randint(it.links.shape[1], (LINKS_A_STEP,), generator=generator, device=device) for it in groups
            )
            drawn = [batches.draw(*pair, like.settings.negatives, generator) for pair in zip(groups, rows, strict=True)]
            gathered = vectors[torch.stack([torch.cat([batch.ends, batch.negatives], -1) for batch in drawn])]
            sizes = [batches.CHUNK_SIZE, like.settings.negatives]
            loss = sum(model.loss(batch, *own.split(sizes, 2)) for batch, own in zip(drawn, gathered, strict=True))
            loss.backward()
            optimizer.step()
        spent += time.perf_counter() - start
        relations = model.network.relations.detach().cpu().numpy()
        yield spent, replace(like, graph_embedding=vectors.detach().cpu().numpy(), relations=relations)
        start = time.perf_counter()
