"""What a user's file holds, in a form that can be compared between calls."""

import hashlib
from pathlib import Path

from kgcpipe.errors import KgcError


def checksum(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise KgcError(f"Cannot read {path}: {error.strerror}") from error
