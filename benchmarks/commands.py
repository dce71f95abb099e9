"""Runs the workflow as a user does."""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from benchmarks.harness import GB, MAXRSS_BYTES, BenchmarkTask, Work
from kgcpipe.errors import KgcError

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak: float  # GB resident in the largest process


def snakemake(folder: Path, config: dict[str, Any], threads: int, *arguments: str) -> Cost:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config), "utf-8")
    log = folder / "snakemake.log"
    command = [sys.executable, "-m", "snakemake", "-s", str(SNAKEFILE), "-c", str(threads)]
    with log.open("wb") as output:
        start = time.perf_counter()
        process = subprocess.Popen([*command, *arguments], cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)  # unlike Popen.wait, tells the peak memory
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise KgcError(f"snakemake {' '.join(arguments)} failed; see {log}")
    return Cost(seconds, usage.ru_maxrss * MAXRSS_BYTES / GB)


def dry_run(task: BenchmarkTask) -> Work:
    target = f"results/tables/{task.dataset}.csv"
    return Work(lambda: snakemake(task.folder / "dry-run", {}, task.threads, target, "--dry-run"))


def table(task: BenchmarkTask) -> Work:
    """From an empty folder to the table of `compgcn`."""
    folder = task.folder / "table"
    config = {
        "models": ["compgcn"],
        "train": {"epochs": task.settings.train.epochs},
        "device": task.device,
    }

    def call() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        snakemake(folder, config, task.threads, f"results/tables/{task.dataset}.csv")

    return Work(call)
