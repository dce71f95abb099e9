"""What takes seconds or minutes to make is kept inside its run's folder, for later calls."""

import os
import shutil
import weakref
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

from kgcpipe import __version__
from kgcpipe.files import checksum, digest
from kgcpipe.runs.layout import DATASET_FILES, RUN_FILES

CACHE = "cache-"


class Cache:
    """Named by content, since a run folder is written again when its settings or data change."""

    def __init__(self, run_folder: Path) -> None:
        files = (run_folder / name for name in sorted({*RUN_FILES, *DATASET_FILES}))
        self.key = digest([__version__, *(checksum(file) for file in files if file.exists())])
        self._folder = run_folder / f"{CACHE}{self.key}"

    def place(self, name: str) -> Path:
        """Where this file is, or may be written: in a temporary folder if the run is read-only."""
        path = self._folder / name
        if path.exists():
            return path
        with suppress(OSError):
            self._folder.mkdir()
            for old in set(self._folder.parent.glob(f"{CACHE}*")) - {self._folder}:
                shutil.rmtree(old, ignore_errors=True)
        return path if os.access(self._folder, os.W_OK) else self._temporary / name

    @cached_property
    def _temporary(self) -> Path:
        folder = Path(mkdtemp(prefix="kgcpipe-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder
