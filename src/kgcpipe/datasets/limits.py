"""The largest input that is read, and the checks that refuse more before it is parsed."""

import gzip
import zlib
from io import BufferedReader
from pathlib import Path

from kgcpipe.errors import KgcError

MAX_ROWS = 20_000_000
MAX_BYTES = 4_000_000_000
MAX_NAME_LENGTH = 2_000
# With these two, a triple packs into one int64.
MAX_ENTITIES = 10_000_000
MAX_RELATIONS = 50_000

_BLOCK = 1 << 20


def check_limit(path: Path, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise KgcError(f"{path} is past the limit of {limit:,} {what}.")


def open_bytes(path: Path) -> BufferedReader | gzip.GzipFile:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def check_text_size(path: Path, *, short_lines: bool) -> None:
    """Measure the unpacked file, which is many times quicker than parsing it."""
    check_limit(path, path.stat().st_size, MAX_BYTES, "bytes")
    size = lines = 0
    try:
        with open_bytes(path) as file:
            while block := file.read(_BLOCK):
                ends = block.count(b"\n") or block.count(b"\r")
                if short_lines and not ends and len(block) == _BLOCK:
                    raise KgcError(f"{path} is no table: it has a line of a megabyte or more.")
                size += len(block)
                lines += ends
                check_limit(path, size, MAX_BYTES, "bytes")
                check_limit(path, lines, MAX_ROWS, "lines")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise KgcError(f"{path} is not a whole gzip file: {error}") from error
