"""What the workflow says before its first job and after its last."""

import csv
import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from kgcpipe.jobs.process import ERROR_PREFIX

# Patterns of the columns to print.
SHOWN = "model|seeds|mrr.*|hits@.*|epochs|train_seconds|fitted_on"
SHOWN_OF_STUDY = "variant|best|reference|valid_mrr|mrr|difference.*|published_mrr"


class Training(NamedTuple):
    dataset: str
    model: str
    seed: int


def announcement(trainings: list[Training]) -> str:
    lines = [f"About to train {len(trainings)} model{'s' * (len(trainings) > 1)}:"]
    for (dataset, model), group in groupby(sorted(trainings), key=lambda training: training[:2]):
        seeds = ", ".join(str(training.seed) for training in group)
        lines.append(f"  {dataset}: {model}, seed {seeds}")
    lines += [
        "For less, end the command with: --config 'models=[frequency,complex]' 'train={epochs: 5}'",
        "Ctrl-C is safe: the same command continues from the last checkpoint.",
    ]
    return "\n".join(lines) + "\n"


def failures(logs: Iterable[Path]) -> str:
    lines = [f"{log}: {_last_error(log)}" for log in logs]
    advice = "Finished jobs are kept: the same command runs only what is left."
    return "\n".join(["", "Failed jobs, by their logs:", *lines, advice])


def _last_error(log: Path) -> str:
    text = log.read_text("utf-8", errors="replace") if log.exists() else ""
    _, found, message = text.rpartition(f" {ERROR_PREFIX}")
    return message.strip() if found else "stopped from outside, as by a limit on memory or time"


def aligned(table: Path, pattern: str = SHOWN) -> str:
    """The main columns of a result table, for a terminal."""
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    shown = [key for key in rows[0] if re.fullmatch(pattern, key) and any(row[key] for row in rows)]
    columns = [[key, *(_cell(key, row[key]) for row in rows)] for key in shown]
    widths = [max(map(len, column)) for column in columns]
    lines = [
        "  ".join(map(str.ljust, line, widths, strict=True)).rstrip()
        for line in zip(*columns, strict=True)
    ]
    return "\n".join(lines)


def _cell(column: str, text: str) -> str:
    is_share = column.startswith(("mrr", "hits@", "valid_mrr", "difference"))
    return f"{float(text):.3f}" if text and is_share else text
