"""The models of one dataset side by side: who leads, by how much, and on which relations."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from kgcpipe.prediction.choice import best_model, read_metrics, saw_valid
from kgcpipe.reporting.bootstrap import (
    Interval,
    by_triple,
    interval,
    paired_difference,
    reciprocal_ranks,
)
from kgcpipe.reporting.table import summarise_models
from kgcpipe.runs.folder import read_record

DIRECTIONS = ["tail", "head"]


@dataclass(frozen=True)
class Entry:
    """One model, over its seeds."""

    name: str
    row: dict[str, Any]  # of the result table
    folders: list[Path]
    records: list[dict[str, Any]]
    mrr: Interval
    gap: Interval  # the leader's MRR minus this one's
    by_direction: pd.Series
    by_relation: pd.DataFrame  # relations × directions

    @property
    def saw_valid(self) -> bool:
        return saw_valid(self.row["fitted_on"])

    @property
    def is_baseline(self) -> bool:
        return self.records[0]["kind"] == "frequency"


@dataclass(frozen=True)
class Comparison:
    entries: list[Entry]  # best on test first
    leader: Entry  # best on valid
    test_counts: pd.Series  # by relation, largest first

    @property
    def hits(self) -> list[str]:
        return [column for column in self.leader.row if column.startswith("hits@")]

    @property
    def baseline(self) -> Entry | None:
        return next((entry for entry in self.entries if entry.is_baseline), None)

    @property
    def rival(self) -> Entry | None:
        """The leader's strongest fair rival on test, the baseline apart."""
        others = (entry for entry in self.entries if entry is not self.leader)
        return next((e for e in others if not e.saw_valid and not e.is_baseline), None)


def compare(run_folders: Iterable[Path]) -> Comparison:
    metrics = read_metrics(dict.fromkeys(run_folders))
    folders = metrics.groupby("model")["folder"].agg(list)
    leader = best_model(metrics)
    leading = by_triple(reciprocal_ranks(folders[leader]))
    entries = {}
    table = summarise_models(metrics).sort_values("mrr", ascending=False, kind="stable")
    for row in table.to_dict("records"):
        name = row["model"]
        reciprocals = reciprocal_ranks(folders[name])
        triples = by_triple(reciprocals)
        entries[name] = Entry(
            name,
            row,
            folders[name],
            [read_record(folder) for folder in folders[name]],
            mrr=interval(triples),
            gap=paired_difference(leading, triples),
            by_direction=reciprocals.groupby("direction").mean(),
            by_relation=reciprocals.groupby(["relation", "direction"]).mean().unstack()[DIRECTIONS],
        )
    counts = leading.groupby("relation").size().sort_values(ascending=False, kind="stable")
    return Comparison(list(entries.values()), entries[leader], counts)
