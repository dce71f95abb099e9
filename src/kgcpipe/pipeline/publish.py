"""The publishing stage: a training and its evaluation, under a model's name."""

import json
import shutil
from pathlib import Path

from kgcpipe.files import copy_file, write_json
from kgcpipe.runs.folder import copy_run
from kgcpipe.runs.layout import DATASET_FILES


def publish_run(
    training: Path, evaluation: Path, dataset_folder: Path, model: str, recipe: str, folder: Path
) -> None:
    """The run takes the dataset's present files, whose labels may be newer than the training."""
    for earlier in folder.glob("*/"):  # bases and caches of the model that was here
        shutil.rmtree(earlier)
    names = {"model": model, "recipe": recipe}
    copy_run(training, folder, {name: dataset_folder / name for name in DATASET_FILES}, **names)
    copy_file(evaluation / "ranks.parquet", folder / "ranks.parquet")
    metrics = json.loads((evaluation / "metrics.json").read_bytes())
    write_json(folder / "metrics.json", metrics | names)
