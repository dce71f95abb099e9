"""Whether a dataset's runs still stand for the user's files."""

import filecmp
import json
from pathlib import Path
from typing import Any

import pandas as pd

from kgcpipe.errors import KgcError
from kgcpipe.files import checksum
from kgcpipe.planning.config_file import read_config_file
from kgcpipe.runs.layout import SOURCE

CONFIG, TRIPLES = "config.yaml", "triples.parquet"


def built_dataset(runs_folder: Path) -> Path | None:
    """results/datasets/NAME for results/runs/NAME, if it is there."""
    runs_folder = runs_folder.absolute()
    folder = runs_folder.parent.parent / "datasets" / runs_folder.name
    return folder if runs_folder.parent.name == "runs" and (folder / TRIPLES).is_file() else None


def same_graph(first: Path, second: Path) -> bool:
    """Whether two run or dataset folders hold the same triples in the same splits."""
    files = first / TRIPLES, second / TRIPLES
    # Another version of pyarrow writes the same table as other bytes.
    return filecmp.cmp(*files, shallow=False) or pd.read_parquet(files[0]).equals(
        pd.read_parquet(files[1])
    )


def changed_input(runs_folder: Path) -> str | None:
    """What has changed since the dataset was read, if anything. A file may be absent."""
    dataset = built_dataset(runs_folder)
    if not dataset or not (source := read_source(dataset)):
        return None
    project = dataset.parents[2]
    for name, digest in source["files"].items():
        if (project / name).is_file() and checksum(project / name) != digest:
            return name
    if (project / CONFIG).is_file():
        entries = read_config_file(project / CONFIG).get("datasets")
        entry = entries.get(dataset.name) if isinstance(entries, dict) else None
        if json.loads(json.dumps(entry, default=str)) != source["config_entry"]:
            return f"datasets.{dataset.name} in {CONFIG}"
    return None


def read_source(dataset: Path) -> dict[str, Any]:
    """Where a dataset folder came from. Empty for a folder from before that was recorded."""
    path = dataset / SOURCE
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except (OSError, ValueError) as error:
        raise KgcError(f"Cannot read {path}: {error}") from error
