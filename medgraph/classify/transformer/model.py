"""The classifier of Ida, Miwa and Sasaki (2023): a fine-tuned transformer that also reads graph vectors as tokens."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from medgraph.classify.calibration import Calibrator
from medgraph.classify.corpus import Corpus, LabelledCorpus
from medgraph.classify.options import Options
from medgraph.classify.serialization import Stored
from medgraph.classify.torch_training import BestEpoch, loss_of
from medgraph.classify.transformer.inputs import Input, InputLayout
from medgraph.common.arrays import Floats, Ints
from medgraph.embed.device import best_device, has_bfloat16
from medgraph.embed.text.torch_backend import loading
from medgraph.progress import log, progress

BATCH = 8
_HEAD_RATE = 20  # times the encoder's: the head and the projections start from nothing


class Network(torch.nn.Module):
    def __init__(self, encoder: Any, options: Options, widths: dict[str, int], outputs: int) -> None:
        super().__init__()
        self.encoder, self.parts, self.combine = encoder, options.head_parts, options.combine
        hidden = encoder.config.hidden_size
        self.projections = torch.nn.ModuleDict(
            {
                kind: torch.nn.Identity() if width == hidden else torch.nn.Linear(width, hidden)
                for kind, width in widths.items()
            }
        )
        self.dropout = torch.nn.Dropout(0.1)
        self.head = torch.nn.Linear(hidden * (len(self.parts) if self.combine == "concat" else 1), outputs)

    def embed(self, item: Input) -> Tensor:
        """(tokens, hidden): the subwords, then the paper, then the entities."""
        words = self.encoder.get_input_embeddings()(torch.tensor(item.ids, device=self.head.weight.device))
        return torch.cat([words, *(self._project(kind, vectors) for kind, vectors in item.tokens.items())])

    def forward(self, batch: list[Input]) -> Tensor:
        device = self.head.weight.device
        positions = pad_sequence([torch.tensor(item.positions) for item in batch], True, -1).to(device)
        states = self.encoder(
            inputs_embeds=pad_sequence([self.embed(item) for item in batch], True),
            attention_mask=(positions >= 0).long(),
            position_ids=positions.clamp(min=0) + _first_position(self.encoder),
        ).last_hidden_state
        parts = []
        for part in self.parts:
            if part == "vector":
                vectors = self._project("paper", np.stack([item.paper for item in batch]))
                parts.append(torch.nn.functional.layer_norm(vectors, vectors.shape[1:]))  # the scale of the others
            else:
                parts.append(states[range(len(batch)), [len(item.ids) * (part == "token") for item in batch]])
        joined = torch.cat(parts, 1) if self.combine == "concat" else torch.stack(parts).amax(0)
        logits: Tensor = self.head(self.dropout(joined)).float()
        return logits

    @torch.no_grad()
    def logits(self, inputs: list[Input]) -> Floats:
        """In float32, so that a document's scores do not depend on its batch."""
        self.eval()
        order = np.argsort([len(item.positions) for item in inputs], kind="stable")
        parts = [self([inputs[row] for row in order[start : start + BATCH]]) for start in range(0, len(order), BATCH)]
        return np.asarray(torch.cat(parts).cpu().numpy()[np.argsort(order)])

    def _project(self, kind: str, vectors: Floats) -> Tensor:
        projected: Tensor = self.projections[kind](torch.tensor(vectors, device=self.head.weight.device)).float()
        return projected


def _first_position(encoder: Any) -> int:
    """RoBERTa and MPNet count positions from after their padding id."""
    return int(getattr(encoder.embeddings, "padding_idx", -1)) + 1


@dataclass(frozen=True)
class Transformer(Stored):
    options: dict[str, Any]
    config: dict[str, Any]
    layout: InputLayout
    widths: dict[str, int]
    parameters: dict[str, Floats]
    calibrator: Calibrator

    @cached_property
    def _network(self) -> Network:
        from transformers import AutoConfig, AutoModel

        encoder = AutoModel.from_config(AutoConfig.for_model(**self.config))
        network = Network(encoder, Options(**self.options), self.widths, len(self.calibrator.bias))
        network.load_state_dict({name: torch.tensor(values) for name, values in self.parameters.items()})
        return network.to(best_device())

    def probabilities(self, corpus: Corpus) -> Floats:
        return self.calibrator([self._network.logits(self.layout.inputs(corpus))])

    def evidence(self, corpus: Corpus, labels: Ints) -> list[Counter[tuple[str, str]]]:
        """The terms that were read, by their number of mentions."""
        names = corpus.sources.vocabulary.names
        return [Counter(("term", names[term]) for term in item.terms) for item in self.layout.inputs(corpus)]


def fit(train: LabelledCorpus, dev: LabelledCorpus, others: Corpus, options: Options) -> Transformer:
    """The epoch that does best on the dev documents is kept."""
    from transformers import AutoModel, AutoTokenizer

    device, task = best_device(), train.task
    torch.manual_seed(options.seed)
    with loading(str(options.encoder)):
        encoder = AutoModel.from_pretrained(options.encoder, dtype=torch.float32)
        tokenizer: Any = AutoTokenizer.from_pretrained(options.encoder)
    for name, module in encoder.named_modules():  # without dropout inside attention, a CPU has a fused kernel for it
        if isinstance(module, torch.nn.Dropout) and name.endswith(("self.dropout", "attention.dropout")):
            module.p = 0
    max_tokens = min(options.max_tokens, encoder.config.max_position_embeddings - _first_position(encoder))
    subwords = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    layout = InputLayout.of(subwords, tokenizer.mask_token_id, max_tokens, options)
    inputs, dev_inputs = layout.inputs(train.corpus), layout.inputs(dev.corpus)
    widths = layout.widths(train.corpus.sources)
    targets = torch.tensor(train.targets, device=device)
    network = Network(encoder, options, widths, targets.shape[1]).to(device)
    rates = targets.mean(0).clamp(1e-3, 1 - 1e-3)
    network.head.bias.data = rates.log() if task.softmax else rates.logit()
    encoder.get_input_embeddings().requires_grad_(device != "cpu")  # updating the table is a CPU step's largest part

    rate = options.learning_rate or 1.5e-4 * (384 / encoder.config.hidden_size) ** 2
    new = [*network.head.parameters(), *network.projections.parameters()]
    groups: Any = [
        {"params": [parameter for parameter in encoder.parameters() if parameter.requires_grad]},
        {"params": new, "lr": rate * _HEAD_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, rate, fused=True)
    steps = options.epochs * math.ceil(len(inputs) / BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(10 * (step + 1), steps - step) / steps)
    best, random = BestEpoch(dev), np.random.default_rng(options.seed)
    with progress("Fine-tuning", options.epochs * len(inputs), "documents") as advance:
        for epoch in range(options.epochs):
            network.train()
            for rows in _batches(inputs, random):
                with torch.autocast(torch.device(device).type, torch.bfloat16, has_bfloat16(device)):
                    logits = network([inputs[row] for row in rows])
                optimizer.zero_grad()
                loss_of(task, logits, targets[rows]).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
                optimizer.step()
                schedule.step()
                advance(len(rows))
            loss = best.offer(network.logits(dev_inputs), network)
            log.debug("Epoch %d: dev loss %.4f", epoch + 1, loss)
    config = {name: value for name, value in encoder.config.to_diff_dict().items() if not name.startswith("_")}
    config = {name: value for name, value in config.items() if name not in ("id2label", "label2id")}
    return Transformer(asdict(options), config, layout, widths, best.parameters, best.calibrator)


def _batches(inputs: list[Input], random: np.random.Generator) -> Iterator[Ints]:
    """Length-bucketed batches, so that little is padding."""
    order = np.argsort([len(item.positions) for item in inputs] * random.uniform(0.9, 1.1, len(inputs)))
    return (order[start : start + BATCH] for start in random.permutation(range(0, len(order), BATCH)))
