"""The training loop of GCN and GAT."""

import torch

from medgraph.common.arrays import Floats
from medgraph.common.triples import Triples
from medgraph.embed.checkpoint import Checkpoint
from medgraph.embed.gnn.model import Model
from medgraph.embed.kge import batches
from medgraph.embed.settings import Settings
from medgraph.progress import progress

LEARNING_RATE = 0.004
STEPS_PER_EPOCH = 60  # a network's weights are shared, so it need not see every link


def train(
    triples: Triples,
    nodes: Floats,
    relations: Floats,
    settings: Settings,
    device: str,
    checkpoint: Checkpoint | None = None,
) -> None:
    """Replace `nodes`, whose first rows are the text vectors, by the network's output, and fill `relations`."""
    model = Model(triples, nodes[: triples.text_nodes].copy(), settings, device)
    optimizer = torch.optim.Adam(model.network.parameters(), settings.learning_rate or LEARNING_RATE)
    state = dict(model.network.state_dict())
    for name, parameter in model.network.named_parameters():
        moments = {"exp_avg": torch.zeros_like(parameter), "exp_avg_sq": torch.zeros_like(parameter)}
        optimizer.state[parameter] = moments | {"step": torch.tensor(0.0)}
        state |= {f"{name}.{key}": value for key, value in optimizer.state[parameter].items()}
    done = checkpoint.restore(state) if checkpoint else 0

    groups = batches.oversampled(batches.groups(triples, device), triples)
    # By the root of their size, so that small relations are learned too.
    shares = torch.tensor([group.links.shape[1] for group in groups], device=device).sqrt()
    size = batches.round_to_chunks(settings.batch_size or (512 if device == "cpu" else 4096))
    with progress(f"Training {settings.model}", STEPS_PER_EPOCH * settings.epochs, "batches") as advance:
        advance(STEPS_PER_EPOCH * done)
        for epoch in range(done, settings.epochs if groups else 0):
            generator = batches.generator(settings.seed, epoch, device)
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * (1 - epoch / settings.epochs)
            for chosen in torch.multinomial(shares, STEPS_PER_EPOCH, True, generator=generator).tolist():
                count = groups[chosen].links.shape[1]
                # A small part of a relation at a time, since a batch's links are left out of its neighbourhoods.
                drawn = batches.round_to_chunks(min(size, count // 8 + 1))
                rows = torch.randint(count, (drawn,), generator=generator, device=device)
                optimizer.zero_grad()
                model.batch_loss(
                    batches.draw(groups[chosen], rows, settings.negatives, generator), generator
                ).backward()
                optimizer.step()
                advance(1)
            if checkpoint:
                checkpoint.offer(state, epoch + 1)
    model.infer(nodes, batches.generator(settings.seed, settings.epochs, device))
    relations[:] = model.network.relations.detach().cpu().numpy()
