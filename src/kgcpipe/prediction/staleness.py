"""Whether a dataset's runs still stand for the user's files."""

import filecmp
import json
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from kgcpipe.errors import KgcError
from kgcpipe.files import checksum

CONFIG, SOURCE, TRIPLES = "config.yaml", "source.json", "triples.parquet"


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
    if not dataset or not (dataset / SOURCE).is_file():
        return None
    project, source = dataset.parents[2], read_yaml(dataset / SOURCE)
    for name, digest in source["files"].items():
        if (project / name).is_file() and checksum(project / name) != digest:
            return name
    if (project / CONFIG).is_file():
        entry = (read_yaml(project / CONFIG).get("datasets") or {}).get(dataset.name)
        if json.loads(json.dumps(entry, default=str)) != source["config_entry"]:
            return f"datasets.{dataset.name} in {CONFIG}"
    return None


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML or JSON file."""
    try:
        return dict(
            (json.loads if path.suffix == ".json" else yaml.safe_load)(path.read_bytes()) or {}
        )
    except (OSError, ValueError, TypeError, yaml.YAMLError) as error:
        raise KgcError(f"Cannot read {path}: {error}") from error
