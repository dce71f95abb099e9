"""Take one graph through every stage by Snakemake, and print each stage's time and peak memory.

python -m benchmarks.stages heavy-tailed
python -m benchmarks.stages fb15k-237 --models se-kgc-concat --until co-occurrence
"""

__lazy_modules__ = ["benchmarks.generate"]

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.commands import snakemake
from benchmarks.generate import write_heavy_tailed
from benchmarks.machine import apart
from benchmarks.report import duration, markdown_header, markdown_row
from kgcpipe.datasets.catalogue import BUILTIN
from kgcpipe.errors import KgcError
from kgcpipe.graph.catalogue import cooccurrence_needed
from kgcpipe.machine import usable_cores
from kgcpipe.planning.config import DEFAULT_MODELS, Config, parse_config

GENERATED = "heavy-tailed"
WN18RR_SPLIT = {"valid": 0.033, "test": 0.033}
STAGES = (
    "dataset",
    "expansion",
    "counts",
    "incidence",
    "co-occurrence",
    "training",
    "evaluation",
    "table",
    "predictions",
    "report",
)


def jobs(stage: str, dataset: str, config: Config) -> Iterator[tuple[str, list[str]]]:
    """The name and targets of each Snakemake call of a stage."""
    if stage in ("training", "evaluation"):
        file = "settings.json" if stage == "training" else "metrics.json"
        for model in config.models:
            yield f"{stage}, `{model}`", [f"runs/{dataset}/{model}/seed0/{file}"]
        return
    matrices = cooccurrence_needed(config.motifs)
    targets = {
        "dataset": [f"datasets/{dataset}/summary.json"],
        "expansion": [f"graphs/{dataset}/edges.npz"],
        "counts": [f"motifs/{dataset}/counts.csv"],
        "incidence": [f"motifs/{dataset}/listed.txt"],
        "co-occurrence": [f"motifs/{dataset}/{motif}.cooccurrence.npz" for motif in matrices],
        "table": [f"tables/{dataset}.csv"],
        "predictions": [f"predictions/{dataset}.csv"],
        "report": [f"reports/{dataset}.html"],
    }
    yield stage, targets[stage]


def measure(options: argparse.Namespace, folder: Path) -> None:
    raw: dict[str, Any] = {"models": options.models, "device": options.device}
    if options.epochs:
        raw["train"] = {"epochs": options.epochs}
    if options.motifs:
        raw["motifs"] = options.motifs
    if options.dataset == GENERATED:
        raw["datasets"] = {GENERATED: {"path": "edges.tsv", "split": WN18RR_SPLIT}}
    config = parse_config(raw)
    if options.dataset == GENERATED:
        apart(_generate, options, folder / "edges.tsv")
    print(markdown_header(("Stage", "Time", "Peak memory")))
    for stage in STAGES[: STAGES.index(options.until) + 1]:
        for name, targets in jobs(stage, options.dataset, config):
            paths = [f"results/{target}" for target in targets]
            cost = snakemake(folder, raw, usable_cores(options.threads), *paths)
            print(markdown_row([name, duration(cost.seconds), f"{cost.peak:.1f} GB"]), flush=True)
    print("\nTimes include Snakemake's start. Memory is that of the stage's largest process.")


def _generate(options: argparse.Namespace, path: Path) -> None:
    write_heavy_tailed(path, options.scale, options.exponent, options.seed)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.stages",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("dataset", choices=[GENERATED, *BUILTIN])
    add("--models", nargs="+", default=list(DEFAULT_MODELS))
    add("--motifs", nargs="+")
    add("--epochs", type=int, default=1, help="of each training (1); 0 keeps the recipe's")
    add("--until", choices=STAGES, default=STAGES[-1], help="the last stage")
    add("--device", default="cpu")
    add("--threads", type=int)
    add("--folder", type=Path, help="a new folder for the results, in place of a temporary one")
    add("--scale", type=float, default=10, help="the generated graph's size over WN18RR's (10)")
    add("--exponent", type=float, default=2.5, help="of its degrees (2.5); lower gives larger hubs")
    add("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    if options.folder and options.folder.exists():
        parser.error(f"{options.folder} exists; finished stages in it would not be timed")
    folder = options.folder or Path(tempfile.mkdtemp(prefix="kgcpipe-stages-"))
    try:
        measure(options, folder)
    except KgcError as error:
        sys.exit(f"Error: {error}")  # the folder stays, for its logs
    if not options.folder:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
