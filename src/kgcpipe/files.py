"""Writes that either finish or leave the old file as it was, and names for content."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from kgcpipe.errors import KgcError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a sibling path with the same ending, which becomes `path` when the block succeeds."""
    partial = path.parent / f".partial-{os.getpid()}-{path.name}"
    try:
        if path.exists() and not path.is_file():  # renaming would replace even a device
            raise KgcError(f"Cannot write {path}: it is not a regular file")
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise KgcError(f"Cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def copy_file(source: Path, target: Path) -> None:
    with atomic_path(target) as partial:
        shutil.copyfile(source, partial)


def write_json(path: Path, content: Any) -> None:
    with atomic_path(path) as partial:
        partial.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8")


def checksum(path: Path) -> str:
    """The SHA-256 of a file's content."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise KgcError(f"Cannot read {path}: {error.strerror}") from error


def digest(content: Any) -> str:
    """A short name for plain values, whatever the order of their keys."""
    text = json.dumps(content, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:12]
