"""A result table beside the published figures. The two kinds never share a column."""

import csv
from pathlib import Path

from kgcpipe.files import atomic_path
from kgcpipe.studies import published
from kgcpipe.studies.markup import Table, latex, markdown
from kgcpipe.studies.published import Published

Row = dict[str, str]

MEASURED_NOTE = (
    "Filtered test ranks in both directions, as means over the seeds. mrr covers all test triples, "
    "and mrr_seen those whose entities occur in train."
)
PROTOCOL_NOTE = "The protocol names the measured column that a published MRR compares with."


def write_tables(
    name: str, built_in: bool, table_path: Path, markdown_path: Path, latex_path: Path
) -> None:
    """A graph of the user's has no published figures, even under a benchmark's name."""
    with table_path.open(encoding="utf-8", newline="") as file:
        measured = list(csv.DictReader(file))
    benchmark = name if built_in else None
    quoted, twins = published.of_dataset(benchmark), published.of_models(benchmark)
    pairs = [_beside(row, twins[row["model"]]) for row in measured if row["model"] in twins]
    notes = dict.fromkeys(note for row in quoted for note in row.notes)
    tables = [
        Table(f"{name}: measured", [_measured(row) for row in measured], [MEASURED_NOTE]),
        Table(f"{name}: measured beside published", pairs, [PROTOCOL_NOTE]),
        Table(f"{name}: published, not measured here", [_quoted(row) for row in quoted], [*notes]),
    ]
    for path, render in ((markdown_path, markdown), (latex_path, latex)):
        with atomic_path(path) as partial:
            partial.write_text("\n".join(render(table) for table in tables if table.rows), "utf-8")


def _measured(row: Row) -> Row:
    shares = ["mrr", "mrr_std", "mrr_seen", *(key for key in row if key.startswith("hits@"))]
    return {
        **{key: row[key] for key in ("model", "recipe", "seeds")},
        **{key: _rounded(row[key]) for key in shares},
        "mr": _rounded(row["mr"], 1),
        "seconds": _rounded(row["train_seconds"], 0),
        "fitted on": "" if row["fitted_on"] == "train" else row["fitted_on"],
    }


def _beside(row: Row, twin: Published) -> Row:
    return {
        "model": row["model"],
        "measured mrr": _rounded(row["mrr"]),
        "measured mrr_seen": _rounded(row["mrr_seen"]),
        "published MRR": twin.figures["mrr"],
        "protocol": twin.protocol,
        "source": twin.source,
    }


def _quoted(row: Published) -> Row:
    figures = {
        metric.upper().replace("HITS", "Hits"): text or "-" for metric, text in row.figures.items()
    }
    return {"method": row.method, **figures, "protocol": row.protocol, "source": row.source}


def _rounded(cell: str, digits: int = 3) -> str:
    return cell and f"{float(cell):.{digits}f}"
