"""The error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class KgcError(Exception):
    """A fault that the user can mend. Commands and jobs print it without a traceback."""


def nearest(name: str, valid: Iterable[str], count: int = 1) -> list[str]:
    """The valid names that look most like `name`, best first."""
    return get_close_matches(name, list(valid), n=count, cutoff=0.0)
