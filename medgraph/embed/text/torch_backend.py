"""The encoder in torch: run it on a GPU, or convert it for ONNX Runtime."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from medgraph.common.arrays import Floats, normalize
from medgraph.common.parallel import thread_map
from medgraph.embed.device import has_bfloat16
from medgraph.embed.text.onnx_backend import OnnxBackend
from medgraph.errors import DownloadError
from medgraph.progress import Advance, log

TOKENS_PER_BATCH = 65_536
MIN_COSINE = 0.985  # on the probes, which are shorter and so fare worse than abstracts; below it, no int8

_SENTENCES = [
    "Renal clearance of metformin in older adults with type 2 diabetes.",
    "We followed 412 patients for five years after resection of a colorectal tumour.",
    "Knockdown of the receptor reduced phosphorylation of ERK and halted migration in cultured fibroblasts.",
    "Sleep was assessed by questionnaire, and depressive symptoms by a structured interview.",
    "Resistance to carbapenems rose from 3% to 11% among isolates from intensive care units.",
    "These findings suggest that early screening lowers mortality, though larger trials are needed.",
]
_PROBES = [" ".join((_SENTENCES * 2)[start : start + size]) for start in range(6) for size in (1, 3, 6)]


@contextmanager
def _quietly() -> Iterator[None]:
    """Loaders and exporters report much that a user cannot act on."""
    from transformers.utils import logging as transformers_logging

    transformers_logging.disable_progress_bar()
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(logging.NOTSET)


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        with _quietly():
            yield
    except Exception as error:  # the hub's client, transformers and each file format have their own kinds
        raise DownloadError(
            f"Could not load the encoder {name!r}: {str(error).strip().partition(chr(10))[0]} "
            "Check the name and the network, or give --encoder a folder that holds the model."
        ) from error


class _Model(torch.nn.Module):
    def __init__(self, name: str, pooling: str, attention: str | None = None) -> None:
        from sentence_transformers import SentenceTransformer

        super().__init__()
        options = {"dtype": torch.float32, "attn_implementation": attention}
        with loading(name):
            self.model: Any = SentenceTransformer(name, device="cpu", model_kwargs=options)
        self.pooling = pooling
        self.tokenizer = Tokenizer.from_str(self.model.tokenizer.backend_tokenizer.to_str())
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(min(self.model.max_seq_length or 512, 512))
        self.eval()

    def forward(self, ids: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        mask = torch.ones_like(ids) if mask is None else mask
        output: dict[str, torch.Tensor] = self.model({"input_ids": ids, "attention_mask": mask})
        if self.pooling == "cls":
            return output["token_embeddings"][:, 0].clone()  # a view would keep all tokens in memory
        if self.pooling == "mean":
            return (output["token_embeddings"].float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return output["sentence_embedding"]


class TorchBackend:
    """Tokenising is the limit on a GPU, so it runs in threads beside the model."""

    def __init__(self, name: str, pooling: str, device: str) -> None:
        self._device = device
        halved = device != "cpu" and has_bfloat16(device)  # float16 overflows in some encoders
        self._model = _Model(name, pooling).to(device, torch.bfloat16 if halved else torch.float32)

    @torch.inference_mode()
    def encode(self, texts: Sequence[str], advance: Advance) -> Floats:
        order = np.argsort([-len(text) for text in texts], kind="stable")
        groups = ([texts[row] for row in order[start : start + 1024]] for start in range(0, len(texts), 1024))
        parts = []
        for ids, mask in thread_map(self._tokenise, groups, 4):
            size = max(TOKENS_PER_BATCH // ids.shape[1], 1)
            for batch in zip(ids.split(size), mask.split(size), strict=True):
                width = int(batch[1].sum(1).max())
                parts.append(self._model(*(part[:, :width].to(self._device) for part in batch)))
            advance(len(ids))
        return np.asarray(torch.cat(parts).float().cpu().numpy()[np.argsort(order)])

    def _tokenise(self, texts: list[str]) -> tuple[torch.Tensor, torch.Tensor]:
        rows = [encoding.ids or [0] for encoding in self._model.tokenizer.encode_batch_fast(texts)]
        sizes = np.array([len(row) for row in rows])
        mask = np.arange(sizes.max()) < sizes[:, None]
        ids = np.full(mask.shape, self._model.model.tokenizer.pad_token_id or 0, np.int64)
        ids[mask] = np.concatenate(rows)
        return torch.from_numpy(ids), torch.from_numpy(mask).long()


@torch.no_grad()
def export(name: str, pooling: str, folder: Path) -> None:
    """Write model.onnx and tokenizer.json. The weights are int8 if that keeps the vectors."""
    from onnxruntime.quantization import quantize_dynamic

    log.info("Preparing the encoder %s (once)", name)
    model = _Model(name, pooling, attention="eager")
    folder.mkdir()
    exact, small, tokenizer = folder / "exact.onnx", folder / "model.onnx", folder / "tokenizer.json"
    model.tokenizer.save(str(tokenizer))
    probes = [torch.tensor([model.tokenizer.encode(text).ids]) for text in _PROBES]
    expected = normalize(torch.cat([model(ids) for ids in probes]).numpy())
    with _quietly():
        shapes = ({1: torch.export.Dim.DYNAMIC},)
        torch.onnx.export(
            model,
            (probes[1],),
            exact,
            input_names=["ids"],
            dynamic_shapes=shapes,
            external_data=False,
            verbose=False,
        )
        # The reduced range keeps sums from overflowing on CPUs that have AVX2 alone.
        quantize_dynamic(exact, small, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
    found = normalize(OnnxBackend(small, tokenizer).encode(_PROBES, lambda _: None))
    cosine = float((found * expected).sum(1).mean())
    log.debug("int8 weights give a mean cosine of %.4f", cosine)
    if cosine >= MIN_COSINE:
        exact.unlink()
    else:
        exact.replace(small)
