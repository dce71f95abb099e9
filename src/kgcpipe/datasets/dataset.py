"""A split graph as integer triples, and its two Parquet files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kgcpipe.errors import KgcError
from kgcpipe.files import atomic_path

Ids = NDArray[np.int64]

COLUMNS = ("head", "relation", "tail")
SPLITS = ("train", "valid", "test")


@dataclass(frozen=True)
class Dataset:
    """Names are in sorted order, so that an index says nothing about its split."""

    entities: pd.Index
    relations: pd.Index
    train: Ids  # [triples, 3]: head, relation, tail
    valid: Ids
    test: Ids
    labels: pd.Index  # a display name for each entity; its own name where it has none

    @property
    def num_entities(self) -> int:
        return len(self.entities)

    @property
    def num_relations(self) -> int:
        return len(self.relations)

    def triples(self, *splits: str) -> Ids:
        return np.concatenate([getattr(self, split) for split in splits])


def both_directions(triples: Ids, num_relations: int) -> Ids:
    """The triples, then each as (tail, relation + num_relations, head)."""
    return np.concatenate([triples, triples[:, ::-1] + [0, num_relations, 0]])


def save_dataset(dataset: Dataset, folder: Path) -> None:
    ids = dataset.triples(*SPLITS)
    sizes = [len(getattr(dataset, split)) for split in SPLITS]
    triples = {
        "head": dataset.entities[ids[:, 0]],
        "relation": dataset.relations[ids[:, 1]],
        "tail": dataset.entities[ids[:, 2]],
        "split": pd.Index(SPLITS).repeat(sizes),
    }
    entities = {"name": dataset.entities, "label": dataset.labels}
    for name, columns in (("entities", entities), ("triples", triples)):
        with atomic_path(folder / f"{name}.parquet") as partial:
            pd.DataFrame(columns).to_parquet(partial, index=False)


def _read(path: Path, **options: Any) -> pd.DataFrame:
    try:
        return pd.read_parquet(path, **options)
    except (OSError, ValueError) as error:
        raise KgcError(f"{path} is missing or damaged: {error}") from error


def load_dataset(folder: Path) -> Dataset:
    """Read the graph of a dataset folder or a run folder."""
    table = _read(folder / "entities.parquet")
    # Dictionary columns look each distinct name up once, not once a row.
    triples = _read(folder / "triples.parquet", read_dictionary=[*COLUMNS, "split"])
    entities = pd.Index(table["name"])
    relations = triples["relation"].cat.categories.sort_values()
    ids = np.column_stack(
        [
            names.get_indexer(triples[column].cat.categories)[triples[column].cat.codes]
            for column, names in zip(COLUMNS, (entities, relations, entities), strict=True)
        ]
    ).astype(np.int64)
    train, valid, test = (ids[(triples["split"] == split).to_numpy()] for split in SPLITS)
    return Dataset(entities, relations, train, valid, test, pd.Index(table["label"]))
