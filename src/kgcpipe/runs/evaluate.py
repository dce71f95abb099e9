"""The evaluation stage: a run's ranks and metrics."""

from pathlib import Path

import numpy as np
import pandas as pd

from kgcpipe.datasets.dataset import Dataset, load_dataset
from kgcpipe.files import atomic_path, write_json
from kgcpipe.machine import keep_freed_memory, limit_threads
from kgcpipe.ranking.metrics import mrr, summarise
from kgcpipe.ranking.ranks import rank_split
from kgcpipe.ranking.scorer import Scorer
from kgcpipe.runs.folder import read_record, training_seconds
from kgcpipe.runs.scorers import load_scorer


def evaluate_run(
    run_folder: Path, hits: list[int], threads: int | None = None, into: Path | None = None
) -> None:
    """Write ranks.parquet and metrics.json, by default into the run folder."""
    into = into or run_folder
    record, dataset = read_record(run_folder), load_dataset(run_folder)
    scorer = load_scorer(run_folder)
    limit_threads(threads)
    keep_freed_memory()
    valid, test = (_rank_table(scorer, dataset, split) for split in ("valid", "test"))
    with atomic_path(into / "ranks.parquet") as partial:
        pd.concat([valid, test]).to_parquet(partial, index=False)

    history = pd.read_csv(run_folder / "history.csv")
    ranks, seen = test["rank"].to_numpy(), test["seen"].to_numpy()
    metrics = {
        **{key: record.get(key) for key in ("model", "recipe", "seed", "fitted_on")},
        **summarise(ranks, hits),
        "mrr_seen": mrr(ranks[seen]) if seen.any() else None,
        "valid_mrr": mrr(valid["rank"].to_numpy()),
        "epochs": len(history),
        "best_epoch": record.get("best_epoch", 0),
        "train_seconds": training_seconds(run_folder),
        "resumed_from_epoch": record.get("resumed_from_epoch", 0),
    }
    write_json(into / "metrics.json", metrics)


def _rank_table(scorer: Scorer, dataset: Dataset, split: str) -> pd.DataFrame:
    triples = getattr(dataset, split)
    in_train = np.zeros(dataset.num_entities, bool)
    in_train[dataset.train[:, [0, 2]]] = True
    heads, relations, tails = np.tile(triples, (2, 1)).T
    return pd.DataFrame(
        {
            "split": split,
            "head": dataset.entities[heads],
            "relation": dataset.relations[relations],
            "tail": dataset.entities[tails],
            "direction": np.repeat(["tail", "head"], len(triples)),
            "rank": rank_split(scorer, dataset, split),
            "seen": in_train[heads] & in_train[tails],
        }
    )
