"""From the first lines of a delimited file: its delimiter, its header and its columns."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from kgcpipe.datasets.headers import (
    Layout,
    Positions,
    match_header,
    missing_columns,
    numbered,
    shown,
)
from kgcpipe.errors import KgcError

Row = tuple[int, list[str]]  # the line on which a row starts, and its cells


@dataclass(frozen=True)
class Shape:
    positions: Positions
    header: list[str] | None
    start: int  # how many rows come before the data
    width: int  # the number of cells in a row
    padded_width: int = 0  # more than `width` where the rows, but not the header, end in blanks


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def is_comment(cells: Sequence[str]) -> bool:
    """A first cell such as `#python` is a name, unless it stands alone."""
    return cells[0].startswith(("# ", "##", "sep=") if any(cells[1:]) else ("#", "sep="))


def find_delimiter(lines: list[str], layouts: Sequence[Layout], path: Path) -> str:
    """The character that cuts most lines into the same number of cells."""
    roles = len(layouts[0])
    fits = {}
    for delimiter in "\t,;|":
        rows = []
        with suppress(csv.Error):  # the real reading reports it, with its line
            for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
                rows.append(cells)
        width, count = _usual_width(rows)
        if width > 1:
            named = any(match_header(cells, layouts, path) for cells in rows[:5])
            fits[delimiter] = (named, delimiter == "\t", width >= roles, count)
    best = [delimiter for delimiter, fit in fits.items() if fit == max(fits.values())]
    if roles == 1 and not (best and fits[best[0]][0]):
        return "\t"  # a plain list: commas and spaces belong to its names
    if len(best) > 1:
        raise KgcError(
            f"{path} could be separated by {best[0]!r} or by {best[1]!r}. Set `delimiter`."
        )
    return best[0] if best else " "


def find_shape(
    rows: list[Row],
    layouts: Sequence[Layout],
    columns: Layout | None,
    header: bool | None,
    path: Path,
) -> Shape:
    """`columns` and `header` are the user's settings; `layouts` are the usual headers."""
    if all(is_blank(cells) for _, cells in rows):
        raise KgcError(f"{path} is empty.")
    by_number = numbered(columns or {})
    by_name = columns is not None and len(by_number) < len(columns)
    # A header is looked for unless the settings say that there is none, or leave nothing to find.
    if header is None or (header and (by_name or not columns)):
        known = [columns] if columns and by_name else layouts
        for index, (_, cells) in enumerate(rows):
            if positions := match_header(cells, known, path):
                positions |= by_number
                if max(positions.values()) >= len(cells):
                    raise missing_columns(path, columns or {}, cells)
                _check_titles(rows, index, positions, path)
                usual, _ = _usual_width(cells for _, cells in rows[index + 1 :])
                return Shape(positions, cells, index + 1, len(cells), usual)
            if len(layouts[0]) == 1 and not is_blank(cells):
                break  # further down a plain list, `name` is a name

    start = _title_rows(rows, header) if len(layouts[0]) > 1 else 0
    body = [cells for _, cells in rows[start:]]
    width, _ = _usual_width(body)
    first = next(i for i, cells in enumerate(body) if len(cells) == width and not is_blank(cells))
    if columns and (by_name or max(by_number.values()) >= width):
        raise missing_columns(path, columns, body[first])
    positions = by_number or _by_order(body, first, layouts, path)
    if header:
        return Shape(positions, body[first], start + first + 1, width)
    return Shape(positions, None, start, width)


def _usual_width(rows: Iterable[list[str]]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it. Comments count least."""
    widths = Counter[int]()
    comments = Counter[int]()
    for cells in rows:
        if not is_blank(cells):
            (comments if is_comment(cells) else widths)[len(cells)] += 1
    return max((widths or comments).items(), key=lambda item: item[::-1], default=(0, 0))


def _title_rows(rows: list[Row], header: bool | None) -> int:
    """Titles are lone cells with a blank row or a header below. Others may be broken data."""
    above = takewhile(lambda row: sum(bool(cell.strip()) for cell in row[1]) < 2, rows[:-1])
    start = max(
        (i + 1 for i, (_, cells) in enumerate(above) if header or is_blank(cells)), default=0
    )
    return 0 if all(is_blank(cells) for _, cells in rows[start:]) else start


def _check_titles(rows: list[Row], header: int, positions: Positions, path: Path) -> None:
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
                f"{rows[index][0]} above it looks like data. Move the header to the top, or set "
                "`header: false` if it is data too."
            )


def _by_order(
    body: list[list[str]], first: int, layouts: Sequence[Layout], path: Path
) -> Positions:
    """Without known names, the file must have just the columns that are needed."""
    width = len(body[first])
    filled = {
        index
        for cells in body
        if len(cells) == width
        for index, cell in enumerate(cells)
        if cell.strip()
    }
    for indices in (range(width), sorted(filled)):
        for layout in layouts:
            if len(layout) == len(indices):
                return dict(zip(layout, indices, strict=True))
    roles = list(layouts[0])
    found = f"{path} has {len(filled)} column{'s' * (len(filled) != 1)} ({shown(body[first])})"
    if len(filled) < len(roles):
        raise KgcError(f"{found}, but needs {len(roles)}: {', '.join(roles)}.")
    example = ", ".join(f"{role}: {number}" for number, role in enumerate(roles, 1))
    raise KgcError(
        f"{found} and no header that says which to take. Set `columns` to their names or "
        f"numbers, as in `columns: {{{example}}}`."
    )
