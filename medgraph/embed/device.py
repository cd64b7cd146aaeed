"""The device that torch computes on."""

import ctypes
import os
from functools import cache

from medgraph.progress import log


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

    if not torch.version.cuda:
        log.warning("There is an NVIDIA driver, but this torch was built without CUDA, so the CPU does the work.")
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


def has_bfloat16(device: str) -> bool:
    import torch

    if device.startswith("cuda"):
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device == "cpu" and bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())
