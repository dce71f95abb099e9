"""The report stage: one HTML page that needs no network and runs no script."""

import json
from collections.abc import Iterable
from importlib.metadata import version
from itertools import cycle
from pathlib import Path
from platform import python_version
from typing import Any

import jinja2
import pandas as pd
import yaml

from kgcpipe import __version__
from kgcpipe.files import atomic_path
from kgcpipe.graph.catalogue import MOTIFS
from kgcpipe.prediction.export import split_evidence
from kgcpipe.reporting import figures
from kgcpipe.reporting.comparison import Comparison, compare

HIGHLIGHTS = 10


def write_report(
    name: str, dataset_folder: Path, run_folders: Iterable[Path], summary_path: Path, path: Path
) -> None:
    comparison = compare(run_folders)
    predictions = json.loads(summary_path.read_bytes())
    on_test = predictions["calibration"]["on_test"]
    page = _template().render(
        name=name,
        graph=json.loads((dataset_folder / "summary.json").read_bytes()),
        comparison=comparison,
        predictions=predictions,
        highlights=_highlights(predictions["best_links"]),
        reliability=figures.reliability_diagram(on_test["bins"]) if on_test else None,
        learning=_learning(comparison),
        motif_weights=_motif_weights(comparison),
        versions={
            "kgcpipe": __version__,
            "Python": python_version(),
            **{library: version(library) for library in ("snakemake", "scipy", "numba")},
        },
    )
    with atomic_path(path) as partial:
        partial.write_text(page, "utf-8")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kgcpipe.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": _number,
        "paths": split_evidence,
        "yaml": lambda value: yaml.safe_dump(value, allow_unicode=True, sort_keys=False),
    }
    return environment.get_template("page.html")


def _number(value: float | None, form: str = ".3f") -> str:
    return "–" if value is None or pd.isna(value) else format(value, form).replace("-", "−")


def _highlights(links: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The likeliest links, with every relation's best before any relation's second."""
    table = pd.DataFrame(links, columns=["relation"])
    rows = table.groupby("relation").cumcount().nsmallest(HIGHLIGHTS).index
    return [links[row] for row in sorted(rows)]


def _learning(comparison: Comparison) -> dict[str, Any] | None:
    # Only a neural model's history counts epochs over the graph and holds the true validation MRR.
    neural = [entry for entry in comparison.entries if entry.records[0]["kind"] == "neural"]
    if not neural:
        return None
    colours = dict(zip((entry.name for entry in neural), cycle(figures.COLOURS)))
    histories = [
        (colours[entry.name], pd.read_csv(folder / "history.csv"))
        for entry in neural
        for folder in entry.folders
    ]
    baseline = comparison.baseline.row["valid_mrr"] if comparison.baseline else None
    charts = {by: figures.learning_curves(histories, baseline, by) for by in ("epoch", "seconds")}
    return {"colours": colours, "charts": charts}


def _motif_weights(comparison: Comparison) -> pd.DataFrame:
    """Motifs × models, averaged over seeds."""
    return pd.DataFrame(
        {
            entry.name: pd.DataFrame(record["motif_weights"] for record in entry.records).mean()
            for entry in comparison.entries
            if entry.records[0].get("motif_weights")
        }
    ).pipe(lambda table: table.reindex([motif for motif in MOTIFS if motif in table.index]))
