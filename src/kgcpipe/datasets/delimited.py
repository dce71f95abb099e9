"""The cells of a delimited text file, each row with its line."""

import codecs
import csv
from array import array
from collections.abc import Iterable, Iterator, Sequence
from io import TextIOWrapper
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from kgcpipe.datasets.graph import Ids
from kgcpipe.datasets.headers import Layout, shown
from kgcpipe.datasets.layout import Row, Shape, find_delimiter, find_shape, is_blank, is_comment
from kgcpipe.datasets.limits import check_text_size, open_bytes
from kgcpipe.datasets.table import Table, cleaned
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import FileSettings

SAMPLE_ROWS = 100
BATCH_CELLS = 1 << 16


def read_delimited(file: FileSettings, layouts: Sequence[Layout], columns: Layout | None) -> Table:
    path = file.path
    check_text_size(path, short_lines=True)
    encoding = "utf-8-sig" if codecs.lookup(file.encoding).name == "utf-8" else file.encoding
    try:
        with TextIOWrapper(open_bytes(path), encoding, newline="") as text:
            lines = list(islice(text, SAMPLE_ROWS))
            delimiter = file.delimiter or find_delimiter(lines, layouts, path)
            rows = _rows(chain(lines, text), delimiter, file)
            sample = list(islice(rows, SAMPLE_ROWS))
            shape = find_shape(sample, layouts, columns, file.header, path)
            cells, numbers, comments = _collect(chain(sample[shape.start :], rows), shape, path)
    except UnicodeError as error:
        raise KgcError(
            f"{path} is not {file.encoding} text. Save it as UTF-8, or set `encoding`: "
            'windows-1252 for Excel\'s CSV, utf-16 for its "Unicode text".'
        ) from error
    table = Table(path, cleaned(cells).set_index(numbers), "line")
    titles = sum(not is_blank(row) for _, row in sample[: shape.start]) - bool(shape.header)
    table.skipped_lines = titles + comments
    if shape.header:
        table.name_columns(shape.header, shape.positions)
    return table


def _rows(lines: Iterable[str], delimiter: str, file: FileSettings) -> Iterator[Row]:
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if file.quotes else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, delimiter):
                raise csv.Error(f"it runs on to line {reader.line_num}")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise KgcError(
            f"{file.path}, line {line}: a cell is too long or its quote is not closed in the "
            f"right place ({error}). Mend the quotes, or set `quotes: false` if they are part "
            "of the names."
        ) from error


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines is whole rows between two stray quotes: without
    them, its first and last line would have equally many cells."""
    for index, cell in enumerate(cells):
        lines = [line for line in cell.splitlines() if line]
        if len(lines) > 1:
            opening = index + lines[0].count(delimiter)
            closing = lines[-1].count(delimiter) + len(cells) - 1 - index
            if opening == closing and delimiter in cell:
                return True
    return False


def _collect(rows: Iterator[Row], shape: Shape, path: Path) -> tuple[pa.Table, Ids, int]:
    """The cells, their lines and the number of comments. Cells move into Arrow a batch at a time,
    as Python strings take several times the room."""
    width, longest = shape.width, max(shape.width, shape.padded_width)
    needed = max(shape.positions.values()) + 1
    chunks: dict[str, list[pa.Array]] = {role: [] for role in shape.positions}
    lines = array("q")
    comments = 0
    for first in rows:
        batch: list[str] = []
        for line, cells in chain([first], islice(rows, BATCH_CELLS // width)):
            if len(cells) != width:
                if is_blank(cells):
                    continue
                if is_comment(cells) and not needed <= len(cells) <= longest:
                    comments += 1
                    continue
                cells = _fitted(line, cells, shape, path)
            batch += cells
            lines.append(line)
        for role, position in shape.positions.items():
            chunks[role].append(pa.array(batch[position::width], pa.large_string()))
    columns = {role: pa.chunked_array(parts, pa.large_string()) for role, parts in chunks.items()}
    return pa.table(columns), np.asarray(lines), comments


def _fitted(line: int, cells: list[str], shape: Shape, path: Path) -> list[str]:
    """Programs add or leave out empty cells at the end of a row. Any other surplus is a fault."""
    last = shape.width - 1
    # A name cut by the delimiter can spill into a last column that is unused and mostly empty.
    spilt = (
        len(cells) > max(shape.width, shape.padded_width) and last not in shape.positions.values()
    )
    if not is_blank(cells[last if spilt else shape.width :]):
        raise KgcError(
            f"{path}, line {line} has {len(cells)} cells, not {shape.width}: {shown(cells)}. "
            "Put a name that holds the delimiter in double quotes."
        )
    return (cells + [""] * shape.width)[: shape.width]
