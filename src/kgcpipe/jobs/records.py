"""Whether a step's outputs are current, told by content: dates mislead after any copy."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from kgcpipe.files import atomic_path, checksum, digest

RECORDS = Path("results/.made")  # travels with the results
TRIGGERS = Path(".snakemake/kgcpipe")


def made_from(basis: str, sources: list[Path]) -> str:
    return digest([basis, [checksum(path) for path in sources]])


def is_recorded(name: str, expected: str) -> bool:
    record = RECORDS / name
    return record.exists() and record.read_text("utf-8") == expected


def write_record(name: str, content: str) -> None:
    with atomic_path(RECORDS / name) as partial:
        partial.write_text(content, "utf-8")


def trigger(name: str, fire: bool, outputs: Iterable[Path] = ()) -> Path:
    """A file for the step's job to take as input. Firing it makes Snakemake run the job again."""
    path = TRIGGERS / name / "changed"  # alone in its folder, as Snakemake lists a folder only once
    if fire or not path.exists():
        with atomic_path(path) as partial:  # new text too: Snakemake compares small files' content
            partial.write_text(str(time.time_ns()), "utf-8")
        latest = max((output.stat().st_mtime for output in outputs if output.exists()), default=0)
        if fire and latest >= path.stat().st_mtime:  # as after unzipping in another time zone
            os.utime(path, (latest + 1, latest + 1))
    return path
