"""When two pieces of text are one name, and when they only look alike."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

_INVISIBLE = str.maketrans({"\xa0": " ", "\u2007": " ", "\u202f": " ", "\u200b": "", "\ufeff": ""})


def clean_name(text: str) -> str:
    """Trimmed and NFC-normalised, with plain spaces for no-break ones and no zero-width ones."""
    return (text if text.isascii() else normalize("NFC", text.translate(_INVISIBLE))).strip()


def case_twins(names: Iterable[str]) -> list[list[str]]:
    """Groups of names that differ only in letter case, letter width or a final period."""
    first: dict[str, str] = {}
    later = defaultdict(list)
    for name in names:
        key = normalize("NFKC", name).casefold().removesuffix(".")
        if first.setdefault(key, name) != name:
            later[key].append(name)
    return [[first[key], *others] for key, others in later.items()]


def brief(value: Any) -> str:
    """A count, a share, or the first few of a list of names or of groups, as a note shows it."""
    if not isinstance(value, list):
        return f"{value:,}" if isinstance(value, int) else f"{value:.1%}"
    items = [" / ".join(item[:5]) if isinstance(item, list) else item for item in value[:5]]
    return "; ".join(items) + "; and more" * (len(value) > 5)
