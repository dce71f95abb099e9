"""The largest input that is read, and the checks that refuse more before it is parsed."""

__lazy_modules__ = ["pyarrow"]

from io import BufferedReader
from pathlib import Path

import pyarrow as pa

from kgcpipe.errors import KgcError

MAX_ROWS = 20_000_000
MAX_BYTES = 4_000_000_000
MAX_LINE_LENGTH = 50_000_000
MAX_NAME_LENGTH = 2_000
# With these two, a triple packs into one int64.
MAX_ENTITIES = 10_000_000
MAX_RELATIONS = 50_000

CODECS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}
_BLOCK = 1 << 20


def check_limit(path: Path, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise KgcError(f"{path} is past the limit of {limit:,} {what}.")


def format_ending(path: Path) -> str:
    """In lower case, without its dot and without the ending of a compression."""
    unpacked = path.with_suffix("") if path.suffix.lower() in CODECS else path
    return unpacked.suffix.lower().removeprefix(".")


def open_bytes(path: Path) -> BufferedReader:
    codec = CODECS.get(path.suffix.lower())
    file = path.open("rb")
    return BufferedReader(pa.CompressedInputStream(file, codec)) if codec else file


def check_text_size(path: Path, *, short_lines: bool) -> None:
    """Measure the unpacked file, which is many times quicker than parsing it."""
    check_limit(path, path.stat().st_size, MAX_BYTES, "bytes")
    size = lines = unbroken = 0
    with open_bytes(path) as file:
        while block := file.read(_BLOCK):
            ends = block.count(b"\n") or block.count(b"\r")
            size += len(block)
            lines += ends
            unbroken = unbroken + len(block) if short_lines and not ends else 0
            check_limit(path, size, MAX_BYTES, "bytes")
            check_limit(path, lines, MAX_ROWS, "lines")
            check_limit(path, unbroken, MAX_LINE_LENGTH, "bytes in a line")
