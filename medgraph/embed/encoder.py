"""Text to unit vectors. On a CPU the model runs in ONNX Runtime, and torch is not imported."""

import ctypes
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from filelock import FileLock

from medgraph.arrays import Floats, unit
from medgraph.embed.fingerprint import Prompts, check_unchanged, declared_prompts, fingerprint
from medgraph.errors import MedgraphError
from medgraph.files import cache_folder, replacing
from medgraph.parallel import cores, in_threads
from medgraph.progress import log

MAX_CHARACTERS = 20_000  # far past any model's length; spares tokenising a whole book

Advance = Callable[[int], object]


class Backend(Protocol):
    def encode(self, texts: Sequence[str], advance: Advance) -> Floats: ...


class Encoder:
    """A Hugging Face model by name or folder, loaded on first use. `prompts` are by default the model's own."""

    def __init__(
        self, name: str, pooling: str = "auto", device: str | None = None, prompts: Prompts | None = None
    ) -> None:
        self.name, self.pooling, self._device = name, pooling, device
        self.id = fingerprint(name, pooling)
        self.prompts = declared_prompts(name, self.id) if prompts is None else prompts

    @property
    def encoding(self) -> dict[str, Any]:
        """What is kept with its vectors, for `encoder_of`."""
        return {"encoder": self.name, "pooling": self.pooling, "encoder_id": self.id, "prompts": list(self.prompts)}

    def encode(self, texts: Sequence[str], advance: Advance = lambda _: None, query: bool = False) -> Floats:
        """(len(texts), dimension). There must be at least one text."""
        prompt = self.prompts[0 if query else 1]
        vectors = self._backend.encode([prompt + text.strip()[:MAX_CHARACTERS] for text in texts], advance)
        if not (finite := np.isfinite(vectors).all(1)).all():
            text = texts[int(finite.argmin())][:60]
            raise MedgraphError(f"The encoder {self.name} gives no finite vector for {text!r}. Choose another.")
        return unit(vectors)

    @cached_property
    def _backend(self) -> Backend:
        if (device := self._device or best_device()) != "cpu":
            from medgraph.embed.encoder_torch import TorchBackend

            return TorchBackend(self.name, self.pooling, device)
        folder = cache_folder("encoders") / self.id
        files = folder / "model.onnx", folder / "tokenizer.json"
        with FileLock(f"{folder}.lock"):
            with suppress(Exception):  # not converted yet, or damaged; its two readers have no common error
                return OnnxBackend(*files)
            from medgraph.embed.encoder_torch import export

            with replacing(folder) as partial:
                export(self.name, self.pooling, partial)
        return OnnxBackend(*files)


_loaded: dict[tuple[object, ...], Encoder] = {}


def encoder_for(name: str, pooling: str = "auto", prompts: Prompts | None = None) -> Encoder:
    """One for each model in a process, so that it is loaded once."""
    encoder = Encoder(name, pooling, prompts=prompts)
    return _loaded.setdefault((name, encoder.id, encoder.prompts), encoder)


def encoder_of(encoding: Mapping[str, Any], remedy: str = "`medgraph embed` trains anew.") -> Encoder:
    """The one that made some vectors. Those of workspace format 1 had no prompts."""
    check_unchanged(encoding, remedy)
    query, document = encoding.get("prompts") or ("", "")
    return encoder_for(encoding["encoder"], encoding["pooling"], (query, document))


class OnnxBackend:
    """One text a call and one call a core: no padding, and a vector never depends on other texts."""

    def __init__(self, model: Path, tokenizer: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(tokenizer))

    def encode(self, texts: Sequence[str], advance: Advance) -> Floats:
        vectors = []
        for vector in in_threads(self._one, texts, cores(), ahead=64):
            vectors.append(vector)
            advance(1)
        return np.concatenate(vectors)

    def _one(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text).ids or [0]], np.int64)
        return np.asarray(self._session.run(None, {"ids": ids})[0])


@cache
def best_device() -> str:
    """MEDGRAPH_DEVICE, or "cuda" where torch can use it. Asks torch only if NVIDIA's driver is there."""
    if chosen := os.environ.get("MEDGRAPH_DEVICE"):
        return chosen
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() and can_compute("cuda") else "cpu"


def can_compute(device: str) -> bool:
    """torch finds GPUs that are too old for its kernels, and would fail in the middle of a run."""
    import torch

    try:
        torch.ones(2, 2, device=device).square().sum().item()
    except (RuntimeError, AssertionError) as error:
        log.warning("This torch cannot use the GPU, so the CPU does the work: %s", str(error).partition("\n")[0])
        return False
    return True
