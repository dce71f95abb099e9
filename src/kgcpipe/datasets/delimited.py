"""The cells of a delimited text file, each row with its line."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from io import TextIOWrapper
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgcpipe.datasets.graph import Ids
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
TEXT = pa.large_string()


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
            source = _RowSource(chain(lines, text), delimiter, quotes, path)
            top = list(islice(source.rows(), SAMPLE_ROWS))
            shape = find_shape(top, form, file.header, path)
            positions = form.locate(shape.header, shape.sample, path)
            sheet = _collect(top[shape.start :], source, shape, positions)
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


@dataclass
class _RowSource:
    lines: Iterator[str]
    delimiter: str
    quotes: bool
    path: Path
    line: int = 1  # the next one's number

    def rows(self, block: Sequence[str] = ()) -> Iterator[NumberedRow]:
        """The rows that start in `block`, which was taken from the lines, or else all."""
        reader = csv.reader(
            chain(block, self.lines),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        start = self.line
        try:
            for cells in reader:
                line, after = self.line, start + reader.line_num
                if after > line + 1 and _swallows_rows(cells, self.delimiter):
                    raise csv.Error(f"it runs on to line {after - 1}")
                self.line = after
                yield line, cells
                if block and reader.line_num >= len(block):
                    return
        except csv.Error as error:
            raise ReadingDoubt(
                f"{self.path}, line {self.line}: a quote is not closed in the right place "
                f"({error}). Mend the quotes, or, if they are part of the names, set ",
                {"quotes": False},
                ".",
            ) from error

    def plain(self, block: list[str], width: int) -> pa.Array | None:
        """The block's cells, row after row, if its lines need only be cut."""
        if self.delimiter == " " or (self.quotes and '"' in "".join(block)):
            return None
        rows = pc.split_pattern(pc.utf8_rtrim(pa.array(block, TEXT), "\r\n"), self.delimiter)
        return rows.flatten() if (pc.list_value_length(rows).to_numpy() == width).all() else None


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
    top: list[NumberedRow], source: _RowSource, shape: TextShape, positions: Positions
) -> Sheet:
    """Cells move into Arrow a batch at a time, as Python strings take several times the room."""
    width = len(shape.sample)
    chunks: dict[str, list[pa.Array]] = {role: [] for role in positions}
    numbers: list[Ids] = []
    hashed, comments = [], 0
    block: list[str] = []
    while not numbers or (block := list(islice(source.lines, BATCH_CELLS // width + 1))):
        if block and (cells := source.plain(block, width)) is not None:
            lines = np.arange(source.line, source.line + len(block))
            source.line += len(block)
        else:
            parsed = source.rows(block) if block else top
            cells, lines, skipped = _fitted(parsed, shape, positions, source.path)
            comments += skipped
        for role, place in positions.items():
            chunks[role].append(cells.take(np.arange(place, len(cells), width)))
        starts = pc.starts_with(pc.utf8_ltrim(cells[::width], " "), "#")
        numbers.append(lines)
        hashed.append(lines[np.array(starts)])
    columns = {role: pa.chunked_array(parts, TEXT) for role, parts in chunks.items()}
    table = cleaned(pa.table(columns)).set_index(np.concatenate(numbers))
    header, sample = shape.header, shape.sample
    return Sheet(
        source.path, table, "line", header, positions, sample, comments, np.concatenate(hashed)
    )


def _fitted(
    rows: Iterable[NumberedRow], shape: TextShape, positions: Positions, path: Path
) -> tuple[pa.Array, Ids, int]:
    """The cells of the rows of data, as many for each, their lines, and the number of comments."""
    width = len(shape.sample)
    needed, longest = max(positions.values()) + 1, max(width, shape.padded_width)
    batch: list[str] = []
    lines, comments = [], 0
    for line, cells in rows:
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
    return pa.array(batch, TEXT), np.array(lines, np.int64), comments
