"""Times the sides of one row: each in a process of its own, taking turns."""

import math
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection
from pathlib import Path
from pkgutil import resolve_name
from statistics import median
from typing import Any

import psutil

from kgcpipe.settings.neural import NeuralSettings

GB = 1e9
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024
POLL_SECONDS = 0.05
WARM_CALLS, WARM_SECONDS = 5, 1.0
OPTIMIZERS = {"adam": "Adam", "adagrad": "Adagrad"}  # the peers' classes in torch.optim


@dataclass(frozen=True)
class BenchmarkTask:
    """All that a side needs to set its work up."""

    dataset: str
    folder: Path  # where the workflow has written this work's inputs
    settings: NeuralSettings
    device: str
    threads: int

    @property
    def dataset_folder(self) -> Path:
        return self.folder / "results/datasets" / self.dataset

    @property
    def edges_path(self) -> Path:
        return self.folder / "results/graphs" / self.dataset / "edges.npz"

    @property
    def motif_folder(self) -> Path:
        return self.folder / "results/motifs" / self.dataset


@dataclass(frozen=True)
class Work:
    call: Callable[[], object]
    scale: float = 1.0  # calls in the row's whole work, where one call is a sample of it
    unit: str = ""  # what one call covers in that case
    operations: float = 0.0  # floating-point operations that one call cannot do without
    warm_calls: int = 1


@dataclass(frozen=True)
class TimedSide:
    name: str
    builder: str  # "module:function" that gives the Work, so that only the side imports it
    task: BenchmarkTask
    scaled: bool = True  # False reports one call: a step, and not the epoch
    memory_cap: float = math.inf  # GB


@dataclass
class Timing:
    samples: list[float] = field(default_factory=list)  # seconds for the row's whole work
    peak: float = 0.0  # GB: resident memory, or the card's with CUDA
    note: str = ""
    operations: float = 0.0
    crashed: bool = False

    @property
    def seconds(self) -> float | None:
        return median(self.samples) if self.samples else None


def time_sides(sides: list[TimedSide], repeats: int, sample_seconds: float) -> dict[str, Timing]:
    """Only one process works at a time. A side that fails has no samples, and a note of why."""
    timings = {}
    with ExitStack() as stack:
        running = {s.name: stack.enter_context(_started(s, sample_seconds)) for s in sides}
        for _ in range(repeats):
            for name, sample in list(running.items()):
                timings[name] = sample()
                if not timings[name].samples:
                    del running[name]
    return timings


@contextmanager
def _started(side: TimedSide, sample_seconds: float) -> Iterator[Callable[[], Timing]]:
    ours, theirs = multiprocessing.Pipe()
    spawn = multiprocessing.get_context("spawn")
    process = spawn.Process(target=_serve, args=(side, sample_seconds, theirs))

    def sample() -> Timing:
        if process.pid is None:  # a later start, so that imports do not run beside a sample
            process.start()
            theirs.close()
        watched = psutil.Process(process.pid)
        try:
            ours.send(None)
            while not ours.poll(POLL_SECONDS):
                if watched.memory_info().rss > side.memory_cap * GB:
                    process.kill()
                    process.join()
                    return Timing(note=f"stopped at the cap of {side.memory_cap:g} GB")
            return ours.recv()
        except (EOFError, ConnectionError, psutil.NoSuchProcess):
            process.join()
            return Timing(note=f"failed with exit code {process.exitcode}", crashed=True)

    try:
        yield sample
    finally:
        ours.close()  # the process ends when it reads that
        if process.pid is not None:
            process.join(timeout=10)
            process.kill()


def _serve(side: TimedSide, sample_seconds: float, parent: Connection) -> None:
    build = resolve_name(side.builder)
    torch: Any = sys.modules.get("torch")  # a side that only runs commands stays small
    on_card = torch is not None and side.task.device.startswith("cuda")
    if torch is not None:
        torch.set_num_threads(side.task.threads)
        torch.manual_seed(0)
    work: Work = build(side.task)
    if not side.scaled:
        work = replace(work, scale=1, unit="")

    def seconds_a_call(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            work.call()
        if on_card:
            torch.cuda.synchronize(side.task.device)
        return (time.perf_counter() - start) / calls

    # The first calls allocate and capture, so they are not samples.
    warm = [seconds_a_call(1) for _ in range(work.warm_calls)]
    while len(warm) < WARM_CALLS and sum(warm) < WARM_SECONDS:
        warm.append(seconds_a_call(1))
    calls = max(1, round(sample_seconds / min(warm)))

    note = f"scaled from samples of {calls} × {work.unit}" if work.unit else ""
    timing = Timing(note=note, operations=work.operations * work.scale)
    while True:
        try:
            parent.recv()
        except EOFError:
            return
        timing.samples.append(seconds_a_call(calls) * work.scale)
        peak = torch.cuda.max_memory_allocated(side.task.device) if on_card else _peak_resident()
        timing.peak = peak / GB
        parent.send(timing)


def _peak_resident() -> int:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return max(usage.ru_maxrss for usage in usages) * MAXRSS_BYTES
