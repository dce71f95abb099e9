"""The report's charts, as SVG data URLs.

No name of a user's goes into a chart. Legends and bars are HTML, where the browser shows any
script and nothing is read as mathematics.
"""

import base64
import io
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

INK, FAINT, ACCENT = "#4a5361", "#e3e6eb", "#1f63b5"
BASELINE_COLOUR = "#7b8494"
COLOURS = (ACCENT, "#e08a00", "#009e73", "#cc5aa0", "#45aee6", "#d1432f", "#7048b8", "#857018")
STYLE: dict[Any, Any] = {
    "svg.hashsalt": "kgcpipe",  # the same results give the same page
    "font.size": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": INK,
    "axes.labelcolor": INK,
    "xtick.color": INK,
    "ytick.color": INK,
    "grid.color": FAINT,
}


def learning_curves(histories: list[tuple[str, pd.DataFrame]], baseline: float, by: str) -> str:
    """Validation MRR by `epoch` or by cumulative `seconds`; each history comes with its colour."""
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(5, 3.3), layout="constrained")
        axes = figure.add_subplot()
        for colour, history in histories:
            measured = history.assign(seconds=history["seconds"].cumsum()).dropna(
                subset="valid_mrr"
            )
            marker = "." if len(measured) <= 12 else ""
            axes.plot(measured[by], measured["valid_mrr"], color=colour, marker=marker, lw=1.5)
        axes.axhline(baseline, color=BASELINE_COLOUR, linestyle="--", lw=1.2)
        if by == "seconds":
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.xaxis.set_major_formatter("{x:g}")
        else:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlabel("Seconds of training" if by == "seconds" else "Epoch")
        axes.set_ylabel("Validation MRR")
        axes.set_ylim(bottom=0)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
