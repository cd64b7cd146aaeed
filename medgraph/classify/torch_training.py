"""What the methods in torch share: the loss, and model selection on the dev documents."""

import numpy as np
import torch
from torch import Tensor

from medgraph.classify.calibration import Calibrator
from medgraph.classify.corpus import LabelledCorpus, Task
from medgraph.common.arrays import Floats
from medgraph.errors import MedgraphError


def loss_of(task: Task, logits: Tensor, targets: Tensor) -> Tensor:
    if task.softmax:
        return torch.nn.functional.cross_entropy(logits, targets)
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets)


class BestEpoch:
    """Keeps the parameters with the lowest dev loss after calibration, since networks grow overconfident early."""

    calibrator: Calibrator
    parameters: dict[str, Floats]

    def __init__(self, dev: LabelledCorpus) -> None:
        self._dev, self.loss = dev, np.inf

    def offer(self, logits: Floats, network: torch.nn.Module) -> float:
        if not np.isfinite(logits).all():
            raise MedgraphError("Training diverged, and nothing was saved. Try a lower --learning-rate.")
        calibrator = Calibrator.fit(self._dev.task, [logits], self._dev.targets)
        if (loss := self._dev.log_loss(calibrator([logits]))) < self.loss:
            self.loss, self.calibrator = loss, calibrator
            self.parameters = {
                name: tensor.detach().cpu().numpy().copy() for name, tensor in network.state_dict().items()
            }
        return loss
