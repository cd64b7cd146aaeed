"""Text to unit vectors. On a CPU the model runs in ONNX Runtime, and torch is not imported."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from filelock import FileLock

from medgraph.common.arrays import Floats, normalize
from medgraph.common.files import atomic_write, cache_folder
from medgraph.embed.device import best_device
from medgraph.embed.text.fingerprint import Prompts, check_unchanged, declared_prompts, fingerprint
from medgraph.embed.text.onnx_backend import OnnxBackend
from medgraph.errors import MedgraphError
from medgraph.progress import Advance

MAX_CHARACTERS = 20_000  # far past any model's length; spares tokenising a whole book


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
        return normalize(vectors)

    @cached_property
    def _backend(self) -> Backend:
        if (device := self._device or best_device()) != "cpu":
            from medgraph.embed.text.torch_backend import TorchBackend

            return TorchBackend(self.name, self.pooling, device)
        folder = cache_folder("encoders") / self.id
        files = folder / "model.onnx", folder / "tokenizer.json"
        with FileLock(f"{folder}.lock"):
            with suppress(Exception):  # not converted yet, or damaged; its two readers have no common error
                return OnnxBackend(*files)
            from medgraph.embed.text.torch_backend import export

            with atomic_write(folder) as partial:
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
