"""The encoder on a CPU, in ONNX Runtime."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from medgraph.common.arrays import Floats
from medgraph.common.parallel import cores, thread_map
from medgraph.progress import Advance


class OnnxBackend:
    """A batch size of one, and a thread for each core: no padding, and a vector never depends on other texts."""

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
        for vector in thread_map(self._one, texts, cores(), ahead=64):
            vectors.append(vector)
            advance(1)
        return np.concatenate(vectors)

    def _one(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text).ids or [0]], np.int64)
        return np.asarray(self._session.run(None, {"ids": ids})[0])
