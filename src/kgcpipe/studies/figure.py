"""A study's figure: a line a row, in panels that share their labels."""

from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from kgcpipe.files import atomic_path
from kgcpipe.reporting.bootstrap import LEVEL
from kgcpipe.reporting.figures import ACCENT, BASELINE_COLOUR, COLOURS, STYLE
from kgcpipe.settings.motifs import MOTIFS

PANELS = {
    "valid_mrr": "Validation MRR",
    "mrr": "Test MRR",
    "difference": "Test MRR minus the reference's",
}
BEST_COLOUR = COLOURS[1]


def draw_study(table: pd.DataFrame, title: str, path: Path) -> None:
    has_weights = any(f"weight_{motif}" in table for motif in MOTIFS)
    labels = table["variant"].mask(table["reference"], table["variant"] + " (reference)")
    panels = len(PANELS) + has_weights
    inches = (2.6 * panels + 0.075 * labels.str.len().max(), 1.5 + 0.28 * len(table))
    with matplotlib.rc_context({**STYLE, "text.parse_math": False}):
        figure = Figure(figsize=inches, layout="constrained")
        axes = figure.subplots(1, panels, sharey=True)
        for panel, (column, label) in zip(axes, PANELS.items(), strict=False):
            _draw_intervals(panel, table, column)
            panel.set_xlabel(label)
        axes[len(PANELS) - 1].axvline(0, color=BASELINE_COLOUR, linestyle="--", lw=1.2, zorder=1)
        if has_weights:
            _draw_weights(axes[-1], table)
        axes[0].set_yticks(table.index, labels)
        axes[0].set_ylim(len(table) - 0.5, -0.5)
        key = f"Lines are {LEVEL:.0%} bootstrap intervals. ◆ is the best on validation."
        figure.suptitle(f"{title}\n{key}", fontsize="medium")
        with atomic_path(path) as partial:
            figure.savefig(partial, dpi=150)


def _draw_intervals(axes: Axes, table: pd.DataFrame, column: str) -> None:
    for best, rows in table.groupby("best"):
        colour, marker = (BEST_COLOUR, "D") if best else (ACCENT, "o")
        axes.hlines(rows.index, rows[f"{column}_low"], rows[f"{column}_high"], colour, lw=1.5)
        axes.scatter(rows[column], rows.index, 24, colour, marker=marker, zorder=3)
    axes.xaxis.set_major_locator(MaxNLocator(4))


def _draw_weights(axes: Axes, table: pd.DataFrame) -> None:
    left = pd.Series(0.0, table.index)
    for motif, colour in zip(MOTIFS, COLOURS, strict=False):
        if f"weight_{motif}" in table:
            weights = table[f"weight_{motif}"].fillna(0)
            axes.barh(table.index, weights, 0.6, left, color=colour, label=motif)
            left = left + weights
    axes.set_xlabel("Learned motif weights")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, labelspacing=0.2)
