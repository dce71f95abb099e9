"""From the first lines of a delimited file: its delimiter, its quoting and its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from kgcpipe.datasets.headers import FileForm, Positions, Sample, header_key
from kgcpipe.datasets.hints import ReadingDoubt, shown
from kgcpipe.datasets.names import NUMBER, are_numbers, clean_name
from kgcpipe.errors import KgcError

type NumberedRow = tuple[int, list[str]]  # the line on which a row starts, and its cells

# As pandas and spreadsheets write a cell with a quote or a line break, even under KGX's header.
_QUOTED_CELL = re.compile(r'\t"[^\t"]*(?:""|\n)[^\t]*"(?:\t|\r?\n)')


@dataclass(frozen=True)
class TextShape:
    header: list[str]  # empty if there is none
    sample: Sample
    start: int  # how many rows come before the data
    padded_width: int  # more than the header's where the rows, but not it, end in blanks


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def is_comment(cells: Sequence[str]) -> bool:
    """A first cell such as `#python` is a name, unless it stands alone."""
    return cells[0].startswith(("# ", "##", "sep=") if any(cells[1:]) else ("#", "sep="))


def find_delimiter(lines: list[str], form: FileForm, path: Path) -> str:
    """The character that cuts most lines into the same number of cells."""
    fits = {}
    for delimiter in "\t,;|":
        rows = []
        with suppress(csv.Error):  # the real reading reports it, with its line
            for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
                rows.append(cells)
        width, count = _usual_width(rows)
        if width > 1:
            named = any(form.recognise(cells, first=True) for cells in rows[:5] if cells[1:])
            fits[delimiter] = (named, delimiter == "\t", width >= len(form.needs), count)
    best = [delimiter for delimiter, fit in fits.items() if fit == max(fits.values())]
    if len(form.needs) == 1 and not (best and fits[best[0]][0]):
        return "\t"  # a plain list: commas and spaces belong to its names
    if len(best) > 1:
        raise ReadingDoubt(
            f"{path} could be separated by {best[0]!r} or by {best[1]!r}. Set ",
            {"delimiter": best[0]},
            " or ",
            {"delimiter": best[1]},
            ".",
        )
    return best[0] if best else " "


def is_kgx(lines: list[str]) -> bool:
    """Whether the file is KGX's TSV, which has no quoting."""
    keys = {header_key(cell) for line in lines[:1] for cell in line.split("\t")}
    biolink = any("\tbiolink:" in line for line in lines)
    named = {"id", "category"} <= keys or (biolink and {"subject", "predicate", "object"} <= keys)
    return named and not _QUOTED_CELL.search("".join(lines))


def find_shape(
    rows: list[NumberedRow], form: FileForm, header: bool | None, path: Path
) -> TextShape:
    """`header` is the user's setting."""
    if all(is_blank(cells) for _, cells in rows):
        raise KgcError(f"{path} is empty.")
    start = _title_rows(rows, header) if len(form.needs) > 1 else 0
    width, _ = _usual_width(cells for _, cells in rows[start:])
    whole = [i for i, (_, row) in enumerate(rows) if len(row) == width and not is_blank(row)]
    first = next(index for index in whole if index >= start)

    # A header is looked for unless the settings say that there is none, or leave nothing to find.
    if header is None or (header and (form.named or not form.given)):
        full = (i for i, (_, cells) in enumerate(rows) if _filled(cells) >= min(width, 2))
        tops = {next(full, first), first}
        for index, (_, cells) in enumerate(rows):
            top = index in tops and _filled(cells) >= min(width, 2) and _is_apart(rows, index)
            if positions := form.recognise(cells, first=top):
                _check_titles(rows, index, positions, path)
                return _below(rows, index)
    shape = _below(rows, first)
    if header:
        return shape
    if header is None and _names_numbers(shape, form):
        lower = _below(rows, first + 1)  # a header of two rows
        return lower if _names_numbers(lower, form) else shape
    return TextShape([], _sample(rows[start:], width), start, width)


def _below(rows: list[NumberedRow], index: int) -> TextShape:
    header, body = [*map(clean_name, rows[index][1])], rows[index + 1 :]
    usual, _ = _usual_width(cells for _, cells in body)
    return TextShape(header, _sample(body, len(header)), index + 1, usual)


def _sample(rows: list[NumberedRow], width: int) -> Sample:
    data = [cells + [""] * width for _, cells in rows if not is_blank(cells)]
    data = [cells for cells in data if not is_comment(cells)] or data
    return [[clean_name(cells[place]) for cells in data] for place in range(width)]


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_apart(rows: list[NumberedRow], index: int) -> bool:
    """Whether no cell of the row recurs in its column, but where the whole row does."""
    top = rows[index][1]
    others = (cells for _, cells in rows[index + 1 :] if cells != top)
    return len(top) == 1 or not any(
        own == cell != "" for cells in others for own, cell in zip(top, cells, strict=False)
    )


def _names_numbers(shape: TextShape, form: FileForm) -> bool:
    """Whether the first row is words, one of them above a further column of numbers."""
    pairs = list(zip(shape.header, shape.sample, strict=True))
    if len(pairs) <= len(form.needs) or len(form.needs) == 1 or len(shape.sample[0]) < 3:
        return False
    if shape.header == ["", *map(str, range(len(pairs) - 1))]:  # a frame without names
        return True
    if any(re.fullmatch(NUMBER, name) or (name and name in column) for name, column in pairs):
        return False
    return any(
        are_numbers(column)
        and (len(name) > 1 or not (place or name))  # pandas gives its index no name
        and name.lower() not in ("na", "n/a", "nan", "null", "none")
        for place, (name, column) in enumerate(pairs)
    )


def _usual_width(rows: Iterable[list[str]]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it. Comments count least."""
    widths = Counter[int]()
    comments = Counter[int]()
    for cells in rows:
        if not is_blank(cells):
            (comments if is_comment(cells) else widths)[len(cells)] += 1
    return max((widths or comments).items(), key=lambda item: item[::-1], default=(0, 0))


def _title_rows(rows: list[NumberedRow], header: bool | None) -> int:
    """Titles are lone cells with a blank row or a header below. Others may be broken data."""
    above = takewhile(lambda row: _filled(row[1]) < 2, rows[:-1])
    start = max(
        (i + 1 for i, (_, cells) in enumerate(above) if header or is_blank(cells)), default=0
    )
    return 0 if all(is_blank(cells) for _, cells in rows[start:]) else start


def _check_titles(rows: list[NumberedRow], header: int, positions: Positions, path: Path) -> None:
    """Refuse data above the header, where sorting a file puts it."""
    line, names = rows[header]
    full = [
        (index, [cells[p].strip() for p in positions.values()])
        for index, (_, cells) in enumerate(rows)
        if index != header and len(cells) > max(positions.values())
    ]
    seen = Counter(name for _, picked in full for name in set(picked))
    for index, picked in full:
        if index < header and all(picked) and any(seen[name] > 1 for name in picked):
            raise KgcError(
                f"{path}, line {line}: {shown(names)} looks like a header, but line "
                f"{rows[index][0]} above it looks like data. Move the header to the top, or, if it "
                "is data too, set `header` to false."
            )
