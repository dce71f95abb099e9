"""What takes seconds to fit is kept beside the first run, where that can be written."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from kgcpipe import __version__
from kgcpipe.errors import KgcError
from kgcpipe.files import write_json
from kgcpipe.prediction.calibration import Calibration
from kgcpipe.runs.layout import RUN_FILES


def cache_folder(run_folders: Sequence[Path]) -> Path:
    """Named by content, since a run folder is written again when its settings or data change."""
    digest = hashlib.sha256(__version__.encode())
    for path in (folder / name for folder in run_folders for name in RUN_FILES):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return run_folders[0] / f"cache-{digest.hexdigest()[:16]}"


def kept_calibration(cache: Path, fit: Callable[[], Calibration]) -> Calibration:
    path = cache / "calibration.json"
    with suppress(OSError, ValueError, TypeError):
        return Calibration(**json.loads(path.read_bytes()))
    calibration = fit()
    with suppress(KgcError):
        write_json(path, asdict(calibration))
    return calibration


def keep_path_statistics(cache: Path, threads: int | None) -> None:
    from kgcpipe.evidence.explain import QUICK_BUDGET
    from kgcpipe.evidence.rules import RULES_FILE, write_rules

    if not (cache / RULES_FILE).exists() and os.access(cache.parent, os.W_OK):
        with suppress(KgcError):
            write_rules(cache.parent, QUICK_BUDGET, cache / RULES_FILE, threads)
