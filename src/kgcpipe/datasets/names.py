"""When two pieces of text are one name, and when they only look alike."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any
from unicodedata import normalize

import pandas as pd

NUMBER = r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?%?"
_INVISIBLE = str.maketrans({"\xa0": " ", "\u2007": " ", "\u202f": " ", "\u200b": "", "\ufeff": ""})
_QUOTED = re.compile(r"'([^']+)'|\"([^\"]+)\"")


def clean_name(text: str) -> str:
    """Trimmed and NFC-normalised, with plain spaces for no-break ones and no zero-width ones."""
    return (text if text.isascii() else normalize("NFC", text.translate(_INVISIBLE))).strip()


def are_numbers(cells: Iterable[str], pattern: str = NUMBER) -> bool:
    """Whether nearly all of the filled cells are. Columns of numbers have the odd `NA`."""
    filled = [cell for cell in cells if cell]
    return sum(bool(re.fullmatch(pattern, cell)) for cell in filled) > 0.75 * len(filled)


def are_weights(cells: Sequence[str]) -> bool:
    """Whether they are numbers with fractions, which ids do not have."""
    fractions = (re.search(r"[.,]0*[1-9]|[eE]-|%", c) for c in cells if re.fullmatch(NUMBER, c))
    return are_numbers(cells) and any(fractions)


def listed(cell: str) -> list[str]:
    """The items of a cell such as `a|b` (KGX), `a;b` (Neo4j) or `['a', 'b']` (pandas)."""
    if cell.startswith(("['", '["')) and cell.endswith("]"):
        return [single or double for single, double in _QUOTED.findall(cell)]
    return [item for text in cell.split("|" if "|" in cell else ";") if (item := text.strip())]


def case_twins(names: pd.Index) -> list[list[str]]:
    """Groups of names that differ only in letter case, letter width or a final period."""
    keys = names.str.removesuffix(".").str.lower().to_series(index=names)
    wide = ~names.str.isascii()
    keys[wide] = [normalize("NFKC", name).casefold().removesuffix(".") for name in names[wide]]
    groups = defaultdict(list)
    for name, key in keys[keys.duplicated(keep=False)].items():
        groups[key].append(name)
    return list(groups.values())


def brief(value: Any) -> str:
    """A count, a share, or the first few of a list of names or of groups, as a note shows it."""
    if not isinstance(value, list):
        return f"{value:,}" if isinstance(value, int) else f"{value:.1%}"
    items = [" / ".join(item[:5]) if isinstance(item, list) else item for item in value[:5]]
    return "; ".join(items) + "; and more" * (len(value) > 5)
