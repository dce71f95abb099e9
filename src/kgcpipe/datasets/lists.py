"""The smaller files beside a graph: display names, queries and candidates."""

from pathlib import Path

import pandas as pd

from kgcpipe.datasets.formats import read_table
from kgcpipe.datasets.graph import COLUMNS
from kgcpipe.datasets.headers import LABEL_LAYOUTS, TRIPLE_LAYOUTS, Layout
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import FileSettings, LabelSettings

QUERY_LAYOUTS: list[Layout] = TRIPLE_LAYOUTS + [
    {role: name for role, name in layout.items() if role != asked}
    for asked in ("tail", "head")
    for layout in TRIPLE_LAYOUTS
]
NAME_LAYOUTS: list[Layout] = [
    {"name": name}
    for name in (":ID", "id", "name", "entity", "candidate", "candidates", "node", "head", "tail")
]


def read_labels(settings: LabelSettings) -> dict[str, str]:
    """Of several labels for one name, the first in sorted order."""
    columns = settings.columns.model_dump() if settings.columns else None
    table = read_table(settings, LABEL_LAYOUTS, columns)
    if table.unit == "triple":
        return table.labels
    rows = table.cells[table.cells["label"] != ""].astype(str).sort_values("label", ascending=False)
    return dict(zip(rows["name"].tolist(), rows["label"].tolist(), strict=True))


def read_queries(file: Path | FileSettings) -> pd.DataFrame:
    """Head, relation and tail by line number, with "" for what is left out or is `?`."""
    file = FileSettings.model_validate(file)
    cells = read_table(file, QUERY_LAYOUTS).cells
    if cells.empty:
        raise KgcError(f"{file.path} has no queries.")
    return cells.astype(str).reindex(columns=COLUMNS, fill_value="").replace("?", "")


def read_names(file: Path | FileSettings) -> list[str]:
    """The distinct names of a list, in its order."""
    file = FileSettings.model_validate(file)
    cells = read_table(file, NAME_LAYOUTS).cells
    if "name" not in cells or cells.empty:
        raise KgcError(f"{file.path} has no list of names.")
    return list(cells["name"].unique())
