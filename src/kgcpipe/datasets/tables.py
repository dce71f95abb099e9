"""Any file that kgcpipe reads, as a table of clean names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from kgcpipe.datasets.delimited import read_delimited
from kgcpipe.datasets.headers import Layout, header_words, match_header, shown
from kgcpipe.datasets.names import clean_name
from kgcpipe.datasets.parquet import read_parquet
from kgcpipe.datasets.rdf import read_rdf
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import FileSettings

# Read as delimited text, these would give a puzzling error or nonsense.
OTHER_FORMATS = "7z bz2 graphml json jsonl jsonld md nq ods owl rdf tar tgz xls xlsx xml xz zip zst"


@dataclass
class Table:
    path: Path
    cells: pd.DataFrame  # a categorical column for each role, "" where empty; indexed by `unit`
    unit: str  # "line", "row" or "triple"
    header: dict[str, str] = field(default_factory=dict)  # the file's name for each role
    skipped_lines: int = 0
    literals: int = 0
    labels: dict[str, str] = field(default_factory=dict)

    def place(self, number: int) -> str:
        return f"{self.path}, {self.unit} {number}"

    def drop(self, numbers: pd.Index) -> None:
        if len(numbers):
            kept = self.cells.drop(numbers)
            self.cells = kept.assign(**{r: kept[r].cat.remove_unused_categories() for r in kept})


def read_table(
    file: FileSettings, layouts: Sequence[Layout], columns: Layout | None = None
) -> Table:
    """Read the `columns`, or else those of the first of `layouts` that fits.

    A file without a header gives its columns in order to the first layout with as many roles.
    """
    path = file.path
    ending = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    if ending in OTHER_FORMATS.split():
        raise KgcError(
            f"{path}: .{ending} files are not read. Unpack it, or save it as CSV, TSV, Parquet, "
            "N-Triples or Turtle."
        )
    try:
        if ending in ("parquet", "pq"):
            cells, header = read_parquet(path, layouts, columns)
            table = Table(path, _cleaned(cells), "row", header)
        elif ending in ("nt", "ttl"):
            cells, labels, literals = read_rdf(path, turtle=ending == "ttl")
            labels = {clean_name(name): label for name, label in labels.items()}
            table = Table(path, _cleaned(cells), "triple", literals=literals, labels=labels)
        else:
            cells, lines, header, skipped = read_delimited(file, layouts, columns)
            table = Table(path, _cleaned(cells).set_index(lines), "line", header, skipped)
            if file.header is not False and len(layouts[0]) > 1:
                _drop_repeated_headers(table, [columns or {}, *layouts])
    except OSError as error:
        raise KgcError(f"Cannot read {path}: {error.strerror or error}") from error
    table.drop(table.cells.index[(table.cells == "").all(axis=1)])
    return table


def _cleaned(cells: pa.Table) -> pd.DataFrame:
    """Each distinct text is cleaned once, not once a row."""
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


def _drop_repeated_headers(table: Table, layouts: Sequence[Layout]) -> None:
    """Joining files leaves their headers among the data."""
    own = [clean_name(name).lower() for name in table.header.values()]
    words = [*header_words(layouts), *own]
    wordy = np.ones(len(table.cells), dtype=bool)
    for _, column in table.cells.items():
        wordy &= column.cat.categories.str.lower().isin(words)[column.cat.codes]
    rows = table.cells[wordy]
    repeated = np.zeros(len(rows), dtype=bool)
    for line, *cells in rows.drop_duplicates().itertuples():
        if [cell.lower() for cell in cells] == own:
            repeated |= (rows.astype(str) == cells).all(axis=1).to_numpy()
        elif len(set(cells)) == len(cells) and match_header(cells, layouts, table.path):
            raise KgcError(
                f"{table.place(line)}: {shown(cells)} looks like a header among the data. Keep "
                "one header at the top, or none with `header: false`."
            )
    table.skipped_lines += int(repeated.sum())
    table.drop(rows.index[repeated])
