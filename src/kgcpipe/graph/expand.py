"""The message graph: training triples, their inverses and one self-loop an entity."""

from __future__ import annotations

# The motif jobs only read edges, and pandas would take half of their time to load.
__lazy_modules__ = ["kgcpipe.datasets.dataset", "kgcpipe.datasets.graph"]

from pathlib import Path

import numpy as np

from kgcpipe.datasets.dataset import load_dataset
from kgcpipe.datasets.graph import Ids, both_directions
from kgcpipe.files import atomic_path


def expand(train: Ids, num_entities: int, num_relations: int) -> Ids:
    """[2T + N, 3] rows of (source, relation, target): train, inverses in that order, self-loops."""
    entities = np.arange(num_entities)
    loops = np.column_stack([entities, np.full(num_entities, 2 * num_relations), entities])
    return np.concatenate([both_directions(train, num_relations), loops])


def write_edges(dataset_folder: Path, path: Path) -> None:
    dataset = load_dataset(dataset_folder)
    edges = expand(dataset.train, dataset.num_entities, dataset.num_relations)
    with atomic_path(path) as partial:
        np.savez(partial, edges=edges)


def read_edges(path: Path) -> Ids:
    with np.load(path) as archive:
        return archive["edges"]
