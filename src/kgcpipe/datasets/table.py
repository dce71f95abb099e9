"""What every reader gives: clean names in columns, each row with its place in the file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from kgcpipe.datasets.headers import Positions
from kgcpipe.datasets.names import clean_name


@dataclass
class Table:
    path: Path
    cells: pd.DataFrame  # a categorical column for each role, "" where empty; indexed by `unit`
    unit: str  # "line", "row" or "triple"
    header: dict[str, str] = field(default_factory=dict)  # the file's name for each role
    unused_columns: list[str] = field(default_factory=list)
    skipped_lines: int = 0
    literals: int = 0
    labels: dict[str, str] = field(default_factory=dict)  # from RDF literals

    def name_columns(self, header: Sequence[str], positions: Positions) -> None:
        names = [clean_name(name) for name in header]
        self.header = {role: names[position] for role, position in positions.items()}
        self.unused_columns = [n for p, n in enumerate(names) if n and p not in positions.values()]

    def place(self, number: int) -> str:
        return f"{self.path}, {self.unit} {number}"

    def drop(self, numbers: pd.Index) -> None:
        if len(numbers):
            kept = self.cells.drop(numbers)
            self.cells = kept.assign(**{r: kept[r].cat.remove_unused_categories() for r in kept})


def cleaned(cells: pa.Table) -> pd.DataFrame:
    """Rows count from 1. Each distinct text is cleaned once, not once a row."""
    columns = {}
    for role in cells.column_names:
        raw = cells[role].dictionary_encode().combine_chunks()
        texts = [*map(clean_name, raw.dictionary.to_pylist())] + [""] * bool(raw.null_count)
        codes, names = pd.Index(texts, dtype="str").factorize()
        indices = raw.indices.fill_null(-1).to_numpy()
        used = np.bincount(codes[indices], minlength=len(names)) > 0
        renumbered = (used.cumsum() - 1)[codes]
        columns[role] = pd.Categorical.from_codes(renumbered[indices], names[used])
    return pd.DataFrame(columns, index=pd.RangeIndex(1, cells.num_rows + 1))
