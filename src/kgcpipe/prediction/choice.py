"""Which runs predict: all seeds of the model that is best on valid."""

import filecmp
import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from kgcpipe.errors import KgcError
from kgcpipe.runs.folder import read_record


def read_metrics(run_folders: Iterable[Path]) -> pd.DataFrame:
    """A row a run: its metrics.json and its `folder`."""
    rows = []
    for folder in run_folders:
        path = folder / "metrics.json"
        try:
            rows.append({**json.loads(path.read_bytes()), "folder": folder})
        except (OSError, ValueError) as error:
            raise KgcError(f"Cannot read {path}: {error}") from error
    return pd.DataFrame(rows)


def saw_valid(fitted_on: str) -> bool:
    return "valid" in fitted_on


def best_model(metrics: pd.DataFrame) -> str:
    """The highest mean validation MRR, with ties broken by name.

    A model that was fitted on valid has seen the answers, so it wins only where all have.
    """
    fair = metrics[~metrics["fitted_on"].map(saw_valid)]
    rivals = fair if len(fair) else metrics
    return rivals["valid_mrr"].astype(float).fillna(0).groupby(rivals["model"]).mean().idxmax()


def choose_runs(run_folders: Iterable[Path], model: str | None = None) -> list[Path]:
    metrics = read_metrics(run_folders)
    model = model or best_model(metrics)
    chosen = metrics[metrics["model"] == model]
    if chosen.empty:
        trained = ", ".join(metrics["model"].unique())
        raise KgcError(f"There is no run of the model {model!r}, only of {trained}.")
    return list(chosen.sort_values("seed")["folder"])


def find_runs(folder: Path, model: str | None = None, neural_only: bool = False) -> list[Path]:
    """`folder` if it is a run, or else the chosen model's runs below it."""
    if (folder / "settings.json").is_file():
        return choose_runs([folder], model) if model else [folder]
    found = [*folder.glob("*/metrics.json"), *folder.glob("*/*/metrics.json")]
    runs = [path.parent for path in sorted(found, key=lambda path: path.stat().st_mtime)]
    if not runs:
        raise KgcError(
            f"There is no finished run in {folder}. "
            "A run is a folder such as results/runs/kinship/complex/seed0."
        )
    # Models and seeds that have left the config keep their runs, on older data or settings.
    graph = runs[-1] / "triples.parquet"
    settings = {run: _settings_with_bases(run) for run in runs}
    newest = {run.parent: settings[run] for run in runs}
    runs = [
        run
        for run in runs
        if filecmp.cmp(run / graph.name, graph, shallow=False)
        and settings[run] == newest[run.parent]
    ]
    if neural_only and not model:
        runs = [run for run in runs if read_record(run)["kind"] == "neural"] or runs
    return choose_runs(runs, model)


def _settings_with_bases(run: Path) -> list[object]:
    return [read_record(path.parent)["settings"] for path in sorted(run.rglob("settings.json"))]
