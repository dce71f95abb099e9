"""Tables as CSV, TSV, Parquet and Excel. Text stays text in a spreadsheet."""

import json
import math
import re
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
lazy from openpyxl import Workbook
lazy from openpyxl.cell import WriteOnlyCell

from kgcpipe.errors import KgcError

FORMULA_START = r"^([=+\-@\t\n])"
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CELL = 2**20 - 1, 2**14, 2**15 - 1
# What XML cannot hold is written as _x001B_, so text of that shape needs its own _ escaped.
EXCEL_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """With an apostrophe before any text that a spreadsheet would run as a formula."""
    table = flat(table)
    text = [name for name in table if pd.api.types.is_string_dtype(table[name].dropna())]
    # Python's CSV writer quotes a line feed but not a lone carriage return, which starts a row.
    cells = {name: table[name].str.replace(r"\r\n?", "\n", regex=True) for name in text}
    return table.assign(
        **{name: cells[name].str.replace(FORMULA_START, r"'\1", regex=True) for name in text}
    )


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """With text for column names, and the `reasons`, if any, as JSON."""
    if "reasons" in table:
        cells = [json.dumps(list(each), ensure_ascii=False) for each in table["reasons"]]
        table = table.assign(reasons=pd.array(cells, dtype=str))
    return table.rename(columns=str)


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as plain Python values, without the cells that are missing, empty or infinite."""
    return [
        {name: cell for name, cell in row.items() if cell != "" and _is_given(cell)}
        for row in table.to_dict("records")
    ]


def to_delimited(table: pd.DataFrame, path: Path, separator: str = ",") -> None:
    without_formulas(table).to_csv(path, sep=separator, index=False)


def to_parquet(table: pd.DataFrame, path: Path) -> None:
    table.rename(columns=str).to_parquet(path, index=False)


def to_excel(table: pd.DataFrame, path: Path) -> None:
    if len(table) > EXCEL_ROWS or len(table.columns) > EXCEL_COLUMNS:
        raise KgcError(
            f"An Excel sheet holds {EXCEL_ROWS:,} rows of {EXCEL_COLUMNS:,} columns, and this "
            f"table has {len(table):,} of {len(table.columns):,}. Write .csv or .parquet."
        )
    table, book = flat(table), Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value if _is_given(value) else None
        # `DataFrame.to_excel` would store "=1+1" as a formula and "#N/A" as an error.
        text = WriteOnlyCell(sheet, _excel_text(value))
        text.data_type = "s"
        return text

    with path.open("wb") as file:
        for row in chain([table.columns], table.astype(object).to_numpy()):
            sheet.append([cell(value) for value in row])
        book.save(file)


def _is_given(cell: object) -> bool:
    return math.isfinite(cell) if isinstance(cell, float) else not (cell is None or cell is pd.NA)


def _excel_text(text: str) -> str:
    """Escaped, and cut with an ellipsis where it is longer than a cell, in UTF-16 units."""
    text = EXCEL_ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    units = text.encode("utf-16-le")
    if len(units) <= 2 * EXCEL_CELL:
        return text
    return units[: 2 * EXCEL_CELL - 2].decode("utf-16-le", "ignore") + "…"
