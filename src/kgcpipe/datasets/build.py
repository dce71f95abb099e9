"""From a user's files to a dataset folder."""

from pathlib import Path

import numpy as np
import pandas as pd

from kgcpipe.datasets.dataset import COLUMNS, SPLITS, Dataset, save_dataset
from kgcpipe.datasets.sources import triple_files
from kgcpipe.datasets.split import split_triples
from kgcpipe.files import write_json
from kgcpipe.settings.datasets import DatasetSettings


def build_dataset(settings: DatasetSettings, folder: Path) -> None:
    """Write triples.parquet, entities.parquet and summary.json."""
    tables = [
        pd.read_csv(path, sep="\t", names=COLUMNS, dtype=str, na_filter=False, quoting=3)
        for path in triple_files(settings.path)
    ]
    rows = pd.concat(tables, keys=range(len(tables))).drop_duplicates()
    ends, entities = pd.factorize(pd.concat([rows["head"], rows["tail"]]), sort=True)
    middle, relations = pd.factorize(rows["relation"], sort=True)
    ids = np.column_stack([ends[: len(rows)], middle, ends[len(rows) :]])
    files = rows.index.get_level_values(0)
    parts = [np.unique(ids[files == file], axis=0) for file in range(len(tables))]
    train, valid, test = parts if len(parts) == 3 else split_triples(parts[0], settings.split)
    dataset = Dataset(entities, relations, train, valid, test, entities)
    save_dataset(dataset, folder)
    sizes = {split: len(getattr(dataset, split)) for split in SPLITS}
    write_json(
        folder / "summary.json", {"entities": len(entities), "relations": len(relations), **sizes}
    )
