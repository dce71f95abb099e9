"""The cells of a delimited text file, each row with its line."""

import codecs
import csv
from array import array
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from io import TextIOWrapper
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from kgcpipe.datasets.headers import FileForm, Positions
from kgcpipe.datasets.hints import ReadingDoubt, shown
from kgcpipe.datasets.layout import (
    NumberedRow,
    TextShape,
    find_delimiter,
    find_shape,
    is_blank,
    is_comment,
    is_kgx,
)
from kgcpipe.datasets.limits import MAX_LINE_LENGTH, check_text_size, open_bytes
from kgcpipe.datasets.sheet import SAMPLE_ROWS, Sheet, cleaned
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import FileSettings

BATCH_CELLS = 1 << 16


def read_delimited(file: FileSettings, form: FileForm) -> Sheet:
    path = file.path
    check_text_size(path, short_lines=True)
    encoding = "utf-8-sig" if codecs.lookup(file.encoding).name == "utf-8" else file.encoding
    with ExitStack() as stack:
        stack.callback(csv.field_size_limit, csv.field_size_limit(MAX_LINE_LENGTH))
        text = stack.enter_context(TextIOWrapper(open_bytes(path), encoding, newline=""))
        wide = text.buffer.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            lines = list(islice(text, SAMPLE_ROWS))
            delimiter = file.delimiter or find_delimiter(lines, form, path)
            quotes = not is_kgx(lines) if file.quotes is None else file.quotes
            rows = _rows(chain(lines, text), delimiter, quotes, path)
            top = list(islice(rows, SAMPLE_ROWS))
            shape = find_shape(top, form, file.header, path)
            positions = form.locate(shape.header, shape.sample, path)
            sheet = _collect(chain(top[shape.start :], rows), shape, positions, path)
        except UnicodeError as error:
            raise ReadingDoubt(
                f"{path} is not {file.encoding} text. Save it as UTF-8, or name its encoding: "
                "Excel's would be ",
                {"encoding": "utf-16" if wide else "windows-1252"},
                ".",
            ) from error
    titles = sum(not is_blank(cells) for _, cells in top[: shape.start]) - bool(shape.header)
    sheet.skipped_lines += titles
    return sheet


def _rows(lines: Iterable[str], delimiter: str, quotes: bool, path: Path) -> Iterator[NumberedRow]:
    quoting = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, delimiter):
                raise csv.Error(f"it runs on to line {reader.line_num}")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ReadingDoubt(
            f"{path}, line {line}: a quote is not closed in the right place ({error}). Mend the "
            "quotes, or, if they are part of the names, set ",
            {"quotes": False},
            ".",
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


def _collect(
    rows: Iterator[NumberedRow], shape: TextShape, positions: Positions, path: Path
) -> Sheet:
    """Cells move into Arrow a batch at a time, as Python strings take several times the room."""
    width = len(shape.sample)
    longest = max(width, shape.padded_width)
    needed = max(positions.values()) + 1
    chunks: dict[str, list[pa.Array]] = {role: [] for role in positions}
    lines, hashed = array("q"), array("q")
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
                # Programs add or leave out empty cells at the end of a row. But a name cut by the
                # delimiter can spill into a last column that is unused and mostly empty.
                spilt = len(cells) > longest and needed < width
                if not is_blank(cells[width - spilt :]):
                    raise KgcError(
                        f"{path}, line {line} has {len(cells)} cells, not {width}: {shown(cells)}. "
                        "Put a name that holds the delimiter in double quotes."
                    )
                cells = (cells + [""] * width)[:width]
            batch += cells
            lines.append(line)
        if "#" in "".join(starts := batch[::width]):
            numbered = zip(lines[-len(starts) :], starts, strict=True)
            hashed.extend(line for line, cell in numbered if cell.startswith("#"))
        for role, place in positions.items():
            chunks[role].append(pa.array(batch[place::width], pa.large_string()))
    columns = {role: pa.chunked_array(parts, pa.large_string()) for role, parts in chunks.items()}
    table = cleaned(pa.table(columns)).set_index(np.asarray(lines))
    return Sheet(path, table, "line", shape.header, positions, shape.sample, comments, hashed)
