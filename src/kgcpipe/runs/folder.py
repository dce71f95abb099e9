"""Write, read and publish a run folder. Nothing in it is a pickle."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from filelock import FileLock, Timeout
from pydantic import BaseModel
from safetensors import SafetensorError

from kgcpipe import __version__
from kgcpipe.datasets.dataset import Dataset, save_dataset
from kgcpipe.errors import KgcError
from kgcpipe.files import atomic_path, copy_file, write_json
from kgcpipe.runs.layout import CHECKPOINT, FORMAT_VERSION, RECORD, RUN_FILES

Tensors = dict[str, np.ndarray]

log = logging.getLogger(__name__)

HISTORY_COLUMNS = ("epoch", "seconds", "loss", "valid_mrr")


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Be the only process that writes this run. The lock dies with its process."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        log.warning("Another process is writing %s; waiting for it", folder)
        held = lock.acquire()
    with held:
        for abandoned in folder.glob(".partial-*"):
            abandoned.unlink()
        yield


def write_run(
    folder: Path,
    dataset: Dataset,
    *,
    kind: str,
    settings: BaseModel | dict[str, Any],
    seed: int,
    tensors: Tensors,
    history: list[dict[str, Any]],
    **facts: Any,
) -> None:
    (folder / RECORD).unlink(missing_ok=True)
    save_dataset(dataset, folder)
    write_tensors(folder / "model.safetensors", tensors)
    with atomic_path(folder / "history.csv") as partial:
        pd.DataFrame(history, columns=None if history else HISTORY_COLUMNS).to_csv(
            partial, index=False
        )
    record = {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "seed": seed,
        "entities": dataset.num_entities,
        "relations": dataset.num_relations,
        "fitted_on": "train",
        **facts,
        "settings": settings if isinstance(settings, dict) else settings.model_dump(mode="json"),
        "versions": {"kgcpipe": __version__, "torch": version("torch"), "numpy": np.__version__},
    }
    write_json(folder / RECORD, record)


def write_tensors(path: Path, tensors: Tensors, metadata: dict[str, str] | None = None) -> None:
    # safetensors writes an array's buffer as it lies, whatever its strides.
    contiguous = {name: np.asarray(array, order="C") for name, array in tensors.items()}
    with atomic_path(path) as partial:
        partial.write_bytes(safetensors.numpy.save(contiguous, metadata))


def check_format(version: object, path: Path) -> None:
    if version != FORMAT_VERSION:
        raise KgcError(
            f"{path} has format version {version}, and kgcpipe {__version__} reads version "
            f"{FORMAT_VERSION}. Upgrade kgcpipe to open it."
        )


def read_record(folder: Path) -> dict[str, Any]:
    """The content of settings.json, after a check that the folder is a whole run that we know."""
    if not (folder / RECORD).is_file():
        raise KgcError(f"{folder} is not a run folder: it has no {RECORD}")
    try:
        record = json.loads((folder / RECORD).read_bytes())
        check_format(record["format_version"], folder)
    except (ValueError, KeyError, TypeError) as error:
        raise KgcError(f"{folder / RECORD} is damaged: {error}") from error
    for name in RUN_FILES:
        if not (folder / name).is_file():
            raise KgcError(f"The run folder {folder} lacks {name}")
    return record


def training_seconds(folder: Path) -> float:
    epochs = pd.read_csv(folder / "history.csv")["seconds"]
    return read_record(folder).get("train_seconds", float(epochs.sum()))


def read_tensors(folder: Path, prefixes: tuple[str, ...] = ("",)) -> Tensors:
    """The model's tensors whose names start with one of `prefixes`."""
    path = folder / "model.safetensors"
    try:
        with safetensors.safe_open(path, "numpy") as file:
            names = file.keys()
            return {name: file.get_tensor(name) for name in names if name.startswith(prefixes)}
    except (OSError, SafetensorError) as error:
        raise KgcError(f"{path} is missing or damaged: {error}") from error


def publish_run(training_folder: Path, run_folder: Path, *, model: str, recipe: str) -> None:
    """Copy a training under a model's name.

    Hard links would share modification times, which Snakemake reads as changes.
    """
    record = read_record(training_folder)
    (run_folder / RECORD).unlink(missing_ok=True)
    for source in sorted(training_folder.rglob("*")):
        relative = source.relative_to(training_folder)
        private = source.name.startswith(".") or str(relative) in (RECORD, CHECKPOINT)
        if source.is_file() and not private:
            copy_file(source, run_folder / relative)
    write_json(run_folder / RECORD, {"model": model, "recipe": recipe} | record)
    (training_folder / CHECKPOINT).unlink(missing_ok=True)
