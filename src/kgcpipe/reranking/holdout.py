"""Training triples set aside for the ranker, drawn the way the validation triples were."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kgcpipe.datasets.dataset import Dataset, load_dataset, save_dataset
from kgcpipe.datasets.pairs import avoids_linked_pairs, pair_numbers
from kgcpipe.datasets.split import hold_out, require_split
from kgcpipe.files import write_json
from kgcpipe.settings.rerank import HoldoutSettings


def choose_held_out(dataset: Dataset, settings: HoldoutSettings, seed: int) -> NDArray[np.bool_]:
    """A mask over train. Valid settles two questions only: those in the comments below."""
    train, valid = dataset.train, dataset.valid
    size = min(settings.share * len(train), settings.most)

    # Were triples whose ends have another link in train kept out of valid, as in FB15k-237?
    pairs = pair_numbers(train)
    eligible = np.bincount(pairs)[pairs] == 1
    if not (eligible.any() and avoids_linked_pairs(train, valid)):
        eligible[:] = True
    share = min(size / eligible.sum(), 0.5)

    # May an entity lose its last triple, as in WN18RR? A handful of strays does not count.
    held = np.zeros(len(train), bool)
    unseen = ~np.isin(valid[:, ::2], train[:, ::2]).all(axis=1)
    if unseen.sum() > 0.01 * len(valid):
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(eligible))
        _, first_of_relation = np.unique(train[rows, 1], return_index=True)
        held[np.delete(rows, first_of_relation)[: round(share * len(rows))]] = True
    else:
        held[eligible] = hold_out(train[eligible], share, seed)
    held[0] |= not held.any() and len(train) > 1  # a dataset needs a test split
    return held


def write_holdout(dataset_folder: Path, settings: HoldoutSettings, seed: int, folder: Path) -> None:
    """The hold-out stage: a dataset whose test split is the held-out part of train."""
    dataset = load_dataset(dataset_folder)
    require_split(dataset)
    held = choose_held_out(dataset, settings, seed)
    save_dataset(replace(dataset, train=dataset.train[~held], test=dataset.train[held]), folder)
    # `train` decides the size class, and a base must have the same settings on both datasets.
    sizes = {"entities": dataset.num_entities, "train": len(held), "held_out": int(held.sum())}
    write_json(folder / "summary.json", sizes)
