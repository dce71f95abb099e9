"""Pick the reader for a file."""

from collections.abc import Sequence

import numpy as np

from kgcpipe.datasets.delimited import read_delimited
from kgcpipe.datasets.headers import Layout, header_words, match_header, shown
from kgcpipe.datasets.parquet import read_parquet
from kgcpipe.datasets.rdf import read_rdf
from kgcpipe.datasets.table import Table
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import FileSettings

# Read as delimited text, these would give a puzzling error or nonsense.
OTHER_FORMATS = "7z bz2 graphml json jsonl jsonld md nq ods owl rdf tar tgz xls xlsx xml xz zip zst"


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
            table = read_parquet(path, layouts, columns)
        elif ending in ("nt", "ttl"):
            table = read_rdf(path, turtle=ending == "ttl")
        else:
            table = read_delimited(file, layouts, columns)
            if file.header is not False and len(layouts[0]) > 1:
                _drop_repeated_headers(table, [columns or {}, *layouts])
    except OSError as error:
        raise KgcError(f"Cannot read {path}: {error.strerror or error}") from error
    table.drop(table.cells.index[(table.cells == "").all(axis=1)])
    return table


def _drop_repeated_headers(table: Table, layouts: Sequence[Layout]) -> None:
    """Joining files leaves their headers among the data."""
    own = [name.lower() for name in table.header.values()]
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
