"""Chooses a torch device, and controls its precision and its random numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import psutil
import torch

from medkg.errors import InputError


def choose_device(name: str) -> torch.device:
    """Return the named device, where `auto` means CUDA if present. A missing one is an error."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, number = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (number or "0").isdecimal()):
        raise InputError(f"unknown device {name!r}: use auto, cpu, cuda or cuda:N")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise InputError(f"device {name!r} was asked for, but torch finds no such CUDA GPU")
    return torch.device(name)


@cache
def fast_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 if the hardware supports it natively, as emulation is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        abilities = torch.cpu.get_capabilities()
        native = abilities.get("avx512_bf16", False) or abilities.get("amx_bf16", False)
    return torch.bfloat16 if native else torch.float32


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    return int(psutil.virtual_memory().available)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed torch's random numbers for the block, on a GPU too if `device` is one."""
    on_gpu = device is not None and device.type == "cuda"
    with torch.random.fork_rng(range(torch.cuda.device_count() if on_gpu else 0)):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.manual_seed_all(seed)
        yield


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Use deterministic algorithms in the block, as CUDA otherwise sums rows in any order."""
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
