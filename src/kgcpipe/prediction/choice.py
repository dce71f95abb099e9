"""Which runs predict: all seeds of the model that is best on valid."""

import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from kgcpipe.errors import KgcError, nearest


def read_metrics(run_folders: Iterable[Path]) -> pd.DataFrame:
    """A row a run: its metrics.json and its `folder`."""
    return pd.DataFrame(
        {**json.loads((folder / "metrics.json").read_text("utf-8")), "folder": folder}
        for folder in run_folders
    )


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
        (closest,) = nearest(model, metrics["model"])
        raise KgcError(f"There is no run of the model {model!r}. The nearest is {closest!r}.")
    return list(chosen.sort_values("seed")["folder"])
