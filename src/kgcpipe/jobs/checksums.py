"""What the user's files hold, in a form that can be compared between calls."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def checksums(paths: Iterable[Path]) -> list[str]:
    return [_checksum(path) for path in paths]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
