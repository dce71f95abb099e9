"""The one file from which a training continues."""

import json
import logging
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from kgcpipe.runs.folder import Tensors, check_format, write_tensors
from kgcpipe.runs.layout import FORMAT_VERSION

log = logging.getLogger(__name__)


@dataclass
class Progress:
    steps: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)
    first_loss: float = 0.0
    epoch_loss: float = 0.0  # summed over the steps of the unfinished epoch
    epoch_seconds: float = 0.0
    best_epoch: int = 0
    resumed_from_epoch: int = 0
    finished: bool = False


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    identity: str  # a digest of the settings, the seed and the data
    seconds: float = 120  # between two saves

    def save(self, progress: Progress, tensors: dict[str, Tensor]) -> None:
        arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
        text = json.dumps(asdict(progress))
        metadata = {
            "format_version": str(FORMAT_VERSION),
            "identity": self.identity,
            "progress": text,
            "checksum": _checksum(text, arrays),
        }
        write_tensors(self.path, arrays, metadata)

    def load(self) -> tuple[Progress, dict[str, Tensor]] | None:
        """None where there is nothing that this training may continue from."""
        if not self.path.exists():
            return None
        try:
            with safe_open(self.path, "numpy") as file:
                metadata, names = file.metadata(), file.keys()
                check_format(int(metadata["format_version"]), self.path)
                if metadata["identity"] != self.identity:
                    log.warning("%s is from other data or settings; starting afresh", self.path)
                    return None
                arrays = {name: file.get_tensor(name) for name in names}
            if _checksum(metadata["progress"], arrays) != metadata["checksum"]:
                raise ValueError("wrong checksum")
            progress = Progress(**json.loads(metadata["progress"]))
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            log.warning("%s is damaged (%s); starting afresh", self.path, error)
            return None
        return progress, {name: torch.tensor(array) for name, array in arrays.items()}


def _checksum(text: str, arrays: Tensors) -> str:
    value = zlib.crc32(text.encode())
    for name in sorted(arrays):
        value = zlib.crc32(
            np.ascontiguousarray(arrays[name]).data, zlib.crc32(name.encode(), value)
        )
    return f"{value:08x}"
