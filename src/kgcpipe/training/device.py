"""Where and in which precision training runs."""

import getpass
import logging
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CDLL
from functools import cache
from itertools import cycle
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from threadpoolctl import ThreadpoolController

from kgcpipe.errors import KgcError
from kgcpipe.machine import usable_cores

log = logging.getLogger(__name__)

_OMP_PAUSE_SOFT = 1  # omp.h


@contextmanager
def training_device(name: str, threads: int | None, seed: int) -> Iterator[torch.device]:
    """The device for the setting `device`, with torch seeded and its threads set.

    Build the network inside the block. Afterwards the process is as it was.
    """
    with claim_device(name) as device, cpu_threads(threads):
        cards = [device] if device.type == "cuda" else []
        with torch.random.fork_rng(cards):
            torch.default_generator.manual_seed(seed)  # torch.manual_seed would seed every card
            if cards:
                torch.cuda.manual_seed(seed)
            yield device


@contextmanager
def cpu_threads(threads: int | None) -> Iterator[None]:
    """Meanwhile torch has this many threads, and they round denormal numbers to zero."""
    before = torch.get_num_threads(), sys.float_info.min / 2 == 0
    # A sharp softmax is full of denormals, and they are slow.
    _set_cpu(usable_cores(threads), flush_denormals=True)
    try:
        yield
    finally:
        _set_cpu(*before)


def _set_cpu(threads: int, flush_denormals: bool) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(flush_denormals)
    # A thread takes that mode from its parent once, so OpenMP's workers have to start anew.
    for library in _openmp_libraries():
        library.omp_pause_resource_all(_OMP_PAUSE_SOFT)


@cache
def _openmp_libraries() -> list[CDLL]:
    loaded = ThreadpoolController().select(user_api="openmp").lib_controllers
    return [each.dynlib for each in loaded if hasattr(each.dynlib, "omp_pause_resource_all")]


def product_dtype(device: torch.device, precision: str = "auto") -> torch.dtype:
    """The type for large products. "auto" is bfloat16 where the hardware has it."""
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if is_native else torch.float32


@contextmanager
def claim_device(name: str) -> Iterator[torch.device]:
    """The device for the setting `device`. Local jobs each get a card of their own."""
    cards = 0 if name == "cpu" else torch.cuda.device_count()
    if name in ("auto", "cpu") and not cards:
        yield torch.device("cpu")
        return
    _, _, number = name.partition(":")
    if int(number or 0) >= cards:
        raise KgcError(f"device is '{name}', but torch sees {cards} CUDA devices; use device: auto")
    choices = [int(number)] if number else list(range(cards))
    with claim_card(choices) as card, torch.cuda.device(card):
        yield torch.device("cuda", card)


@contextmanager
def claim_card(cards: list[int]) -> Iterator[int]:
    """Wait until one of these cards is free of this user's other trainings, and hold it."""
    if "SLURM_JOB_ID" in os.environ and len(cards) == 1:  # Slurm has chosen it for this job
        yield cards[0]
        return
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    for attempt, card in enumerate(cycle(cards)):
        name = visible.split(",")[card].strip() if visible else card
        lock = FileLock(Path(tempfile.gettempdir(), f"kgcpipe-{getpass.getuser()}-gpu-{name}.lock"))
        if attempt == len(cards):
            log.info("Waiting for a free GPU")
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            time.sleep(0 if attempt < len(cards) else 0.2)
            continue
        with held:
            yield card
        return
