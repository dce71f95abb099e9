"""Where and in which precision training runs."""

import getpass
import logging
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from kgcpipe.errors import KgcError
from kgcpipe.machine import keep_freed_memory, usable_cores

log = logging.getLogger(__name__)


def prepare_cpu(threads: int | None) -> None:
    torch.set_flush_denormal(True)  # a sharp softmax is full of them, and they are slow
    torch.set_num_threads(usable_cores(threads))
    keep_freed_memory()


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return torch.cpu._is_avx512_bf16_supported()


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
