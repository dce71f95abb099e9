"""Links as text, which stays text in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd

from kgcpipe.files import atomic_path

FORMULA_START = r"^([=+\-@\t\n])"
PATH_SEPARATOR = " | "


def split_evidence(evidence: str) -> list[str]:
    """The paths in a cell. Each ends with its support, whereas a name may hold the separator."""
    return re.split(rf"(?<=\d\)){re.escape(PATH_SEPARATOR)}", evidence) if evidence else []


def without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""
    text = [name for name in table if pd.api.types.is_string_dtype(table[name])]
    # Python's CSV writer quotes a line feed but not a lone carriage return, which starts a row.
    cells = {name: table[name].str.replace(r"\r\n?", "\n", regex=True) for name in text}
    return table.assign(
        **{name: cells[name].str.replace(FORMULA_START, r"'\1", regex=True) for name in text}
    )


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with atomic_path(path) as partial:
        without_formulas(table).to_csv(partial, index=False)
