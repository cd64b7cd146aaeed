"""Two layers of PyG's GCN or GAT over a graph of documents, trained on the whole graph at once."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from medgraph.classify.calibration import Calibrator
from medgraph.classify.corpus import LabelledCorpus
from medgraph.classify.torch_training import BestEpoch, loss_of
from medgraph.common.arrays import Floats, Ints
from medgraph.embed.device import best_device
from medgraph.embed.gnn.model import GATConv, GCNConv

HIDDEN = 32
STEPS = 100
_CHECK_EVERY = 10
_PATIENCE = 3  # checks


class Network(torch.nn.Module):
    def __init__(self, method: str, inputs: int, outputs: int) -> None:
        super().__init__()
        if method == "gcn":
            self.first, self.second = GCNConv(inputs, HIDDEN, cached=True), GCNConv(HIDDEN, outputs, cached=True)
        else:
            self.first = GATConv(inputs, HIDDEN // 2, heads=2, residual=True)
            self.second = GATConv(HIDDEN, outputs, residual=True)
        self.dropout = torch.nn.Dropout(0.5)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        logits: Tensor = self.second(self.dropout(self.first(x, edge_index).relu()), edge_index)
        return logits


def _tensors(features: Floats, edges: sparse.csr_array) -> tuple[Tensor, Tensor]:
    targets, sources = edges.nonzero()
    x = torch.tensor(features * np.float32(features.shape[1] ** 0.5 / 4))
    return x.to(best_device()), torch.tensor(np.stack([sources, targets]), dtype=torch.long).to(best_device())


@torch.no_grad()
def logits(method: str, parameters: dict[str, Floats], features: Floats, edges: sparse.csr_array) -> Floats:
    network = Network(method, features.shape[1], len(parameters["second.bias"]))
    network.load_state_dict({name: torch.tensor(values) for name, values in parameters.items()})
    return np.asarray(network.to(best_device()).eval()(*_tensors(features, edges)).cpu().numpy())


def fit(
    method: str,
    features: Floats,
    edges: sparse.csr_array,
    train: tuple[Ints, LabelledCorpus],
    dev: tuple[Ints, LabelledCorpus],
    seed: int,
) -> tuple[dict[str, Floats], Calibrator, float]:
    """Returns the best parameters, their calibrator and their dev loss. Each split comes with its rows in the graph."""
    torch.manual_seed(seed)
    graph, targets = _tensors(features, edges), torch.tensor(train[1].targets, device=best_device())
    network = Network(method, features.shape[1], targets.shape[1]).to(best_device())
    optimizer = torch.optim.Adam(network.parameters(), 0.02, weight_decay=5e-4 / (targets.shape[1] ** 0.5))
    best, bad_checks = BestEpoch(dev[1]), 0
    for step in range(1, STEPS + 1):
        optimizer.zero_grad()
        loss_of(train[1].task, network.train()(*graph)[train[0]], targets).backward()
        optimizer.step()
        if step % _CHECK_EVERY == 0:
            with torch.no_grad():
                loss = best.offer(network.eval()(*graph)[dev[0]].cpu().numpy(), network)
            bad_checks = bad_checks + 1 if loss > best.loss else 0
            if bad_checks == _PATIENCE:
                break
    return best.parameters, best.calibrator, best.loss
