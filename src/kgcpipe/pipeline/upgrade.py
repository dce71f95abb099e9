"""The migration of trainings of format version 1, whose folders were named by settings alone."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from kgcpipe.errors import KgcError
from kgcpipe.files import copy_file
from kgcpipe.kinds.kind import Kind, Task
from kgcpipe.kinds.needs import TrainedModel
from kgcpipe.kinds.run import Run
from kgcpipe.runs.folder import read_record, write_run
from kgcpipe.runs.layout import CHECKPOINT

log = logging.getLogger(__name__)


def adopt_released_training(kind: Kind[Any], task: Task[Any]) -> bool:
    """Copy in this very training from a sibling folder. True if that had finished.

    Only a folder's first job does so: a later one is asked to train again.
    """
    begun = task.folder / ".begun"
    # A record names the models that it was built on, but not their settings.
    built_on_others = any(isinstance(n, TrainedModel) for n in kind.needs(task.settings).values())
    first = not (begun.exists() or built_on_others or task.checkpoint.exists())
    begun.touch()
    siblings = task.folder.parent.glob(f"{kind.name}-*-seed{task.seed}") if first else []
    for sibling in sorted(siblings):
        if (sibling / begun.name).exists():
            continue
        if run := _same_run(sibling, task):
            log.info("%s: taking over the finished training in %s", task.title, sibling)
            write_run(task.folder, run.dataset, run.tensors(), run.history, run.record)
            return True
        if _identity(sibling / CHECKPOINT) == task.identity:
            copy_file(sibling / CHECKPOINT, task.checkpoint)
    return False


def _same_run(folder: Path, task: Task[Any]) -> Run | None:
    with suppress(KgcError):  # an unfinished or damaged run is no candidate
        if read_record(folder)["format_version"] == 1:
            run = Run(folder)
            same = (
                run.settings == task.settings
                and run.dataset.entities.equals(task.graph.vocabulary.entities)
                and run.dataset.relations.equals(task.graph.vocabulary.relations)
                and np.array_equal(run.dataset.train, task.graph.triples)
                and np.array_equal(run.dataset.valid, task.valid.triples)
            )
            return run if same else None
    return None


def _identity(checkpoint: Path) -> str | None:
    with suppress(OSError, SafetensorError), safe_open(checkpoint, "numpy") as file:
        return (file.metadata() or {}).get("identity")
    return None
