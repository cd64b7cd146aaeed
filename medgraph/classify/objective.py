"""What the methods in torch share: the loss, and keeping the state that does best on the dev documents."""

import numpy as np
import torch
from torch import Tensor

from medgraph.arrays import Floats
from medgraph.classify.corpus import Labelled, Task
from medgraph.classify.stack import Stack
from medgraph.errors import MedgraphError


def loss_of(task: Task, logits: Tensor, targets: Tensor) -> Tensor:
    if task.softmax:
        return torch.nn.functional.cross_entropy(logits, targets)
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets)


class Best:
    """States are compared after calibration, since a network grows too sure of itself while it still improves."""

    stack: Stack
    parameters: dict[str, Floats]

    def __init__(self, dev: Labelled) -> None:
        self._dev, self.loss = dev, np.inf

    def offer(self, logits: Floats, network: torch.nn.Module) -> float:
        if not np.isfinite(logits).all():
            raise MedgraphError("Training diverged, and nothing was saved. Try a lower --learning-rate.")
        stack = Stack.fit(self._dev.task, [logits], self._dev.targets)
        if (loss := self._dev.log_loss(stack([logits]))) < self.loss:
            self.loss, self.stack = loss, stack
            self.parameters = {name: it.detach().cpu().numpy().copy() for name, it in network.state_dict().items()}
        return loss
