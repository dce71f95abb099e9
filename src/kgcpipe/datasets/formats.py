"""Pick the reader for a file."""

import numpy as np
import pandas as pd

from kgcpipe.datasets.columnar import read_frame, read_parquet
from kgcpipe.datasets.delimited import read_delimited
from kgcpipe.datasets.headers import FileForm
from kgcpipe.datasets.hints import shown
from kgcpipe.datasets.limits import format_ending
from kgcpipe.datasets.rdf import read_rdf
from kgcpipe.datasets.sheet import Sheet
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import FileSettings

# Read as delimited text, these would give a puzzling error or nonsense.
OTHER_FORMATS = "7z graphml json jsonl jsonld md nq ods owl rdf tar tgz xls xlsx xml xz zip"


def read_sheet(
    file: FileSettings, form: FileForm, frame: pd.DataFrame | None = None, scope: str = ""
) -> Sheet:
    """The file, or the `frame` that stands for it. `scope` goes into the names of blank nodes."""
    path, ending = file.path, format_ending(file.path)
    try:
        if frame is not None:
            sheet = read_frame(frame, path, form)
        elif ending in OTHER_FORMATS.split():
            raise KgcError(
                f"{path}: .{ending} files are not read. Unpack it, or save it as CSV, TSV, "
                "Parquet, N-Triples or Turtle."
            )
        elif ending in ("parquet", "pq"):
            sheet = read_parquet(path, form)
        elif ending in ("nt", "ttl"):
            sheet = read_rdf(path, scope, turtle=ending == "ttl")
        else:
            sheet = read_delimited(file, form)
    except OSError as error:
        raise KgcError(f"Cannot read {path}: {error.strerror or error}") from error
    if sheet.unit != "triple":
        roles = [role for role in sheet.cells if role in form.core or role.isdecimal()]
        if file.header is not False and len(form.needs) > 1:
            _drop_repeated_headers(sheet, roles, form)
        sheet.drop(sheet.cells.index[(sheet.cells[roles] == "").all(axis=1)])
    return sheet


def _drop_repeated_headers(sheet: Sheet, roles: list[str], form: FileForm) -> None:
    """Joining files leaves their headers among the data."""
    own = [sheet.header[sheet.positions[role]].lower() for role in roles if sheet.header]
    wordy = np.ones(len(sheet.cells), dtype=bool)
    for role in roles:
        if wordy.any():
            wordy &= sheet.by_row(role, sheet.names(role).str.lower().isin([*form.words, *own]))
    rows = sheet.cells.loc[wordy, roles]
    repeated = np.zeros(len(rows), dtype=bool)
    for line, *cells in rows.drop_duplicates().itertuples():
        if [cell.lower() for cell in cells] == own:
            repeated |= (rows.astype(str) == cells).all(axis=1).to_numpy()
        elif len(set(cells)) == len(cells) and form.recognise(cells, first=False):
            raise KgcError(
                f"{sheet.place(line)}: {shown(cells)} looks like a header among the data. Keep one "
                "header at the top. A file that has none needs `header` set to false."
            )
    sheet.skipped_lines += int(repeated.sum())
    sheet.drop(rows.index[repeated])
