"""Seeded hold-outs by relation that leave every entity and relation in the rest."""

import numpy as np
from numpy.typing import NDArray

from kgcpipe.datasets.dataset import Dataset
from kgcpipe.datasets.graph import Ids
from kgcpipe.errors import KgcError
from kgcpipe.settings.measuring import SplitSettings


def hold_out(triples: Ids, share: float, seed: int, at_least: int = 1) -> NDArray[np.bool_]:
    """A mask over the rows of `triples` that picks `share` of each relation.

    A rare relation gives `at_least` triples, up to half of its own. No entity loses its last
    triple, so a sparse graph may give fewer. The choice depends on the order of the rows.
    """
    heads, relations, tails = triples.T
    degrees = np.bincount(np.concatenate([heads, tails[tails != heads]])).tolist()
    held = np.zeros(len(triples), dtype=bool)
    # Rare relations choose first, while their entities still have triples to spare.
    for rows in sorted(_shuffled_groups(relations, seed), key=len):
        size = len(rows)
        quota = min(max(round(share * size), min(at_least, size // 2)), size - 1)
        for row, head, tail in zip(rows.data, heads[rows].data, tails[rows].data, strict=True):
            if quota == 0:
                break
            if degrees[head] > 1 and degrees[tail] > 1:
                held[row] = True
                degrees[head] -= 1
                degrees[tail] -= head != tail
                quota -= 1
    return held


def split_triples(triples: Ids, settings: SplitSettings) -> tuple[Ids, Ids, Ids]:
    """Train, valid and test in the order of `triples`. All is train where too few can be spared."""
    # One hold-out for both, or the first could take all that a sparse graph can spare.
    share = settings.valid + settings.test
    held = hold_out(triples, share, settings.seed, at_least=2)
    spare = triples[held]
    if len(spare) < 2:
        return triples, triples[:0], triples[:0]
    in_valid = np.zeros(len(spare), dtype=bool)
    singles = 0
    for rows in _shuffled_groups(spare[:, 1], settings.seed):
        if len(rows) == 1:  # such relations take turns, test first
            count = singles % 2
            singles += 1
        else:
            count = min(max(round(len(rows) * settings.valid / share), 1), len(rows) - 1)
        in_valid[rows[:count]] = True
    return triples[~held], spare[in_valid], spare[~in_valid]


def _shuffled_groups(relations: Ids, seed: int) -> list[Ids]:
    """For each relation that occurs, its rows in random order."""
    rows = np.random.default_rng(seed).permutation(len(relations))
    narrow = relations.astype(np.min_scalar_type(relations.max(initial=0)))  # for a radix sort
    rows = rows[np.argsort(narrow[rows], kind="stable")]
    return [group for group in np.split(rows, np.bincount(relations).cumsum()) if len(group)]


def why_unsplit(num_triples: int, num_entities: int) -> str:
    return (
        f"Cannot split {num_triples:,} triples over {num_entities:,} entities: valid and test need "
        "triples whose entities and relation also occur in train, and this graph cannot spare "
        "two. To train, add more triples for each entity, or give a folder with train, valid and "
        "test files."
    )


def require_split(dataset: Dataset) -> None:
    """A graph that cannot be split has a dataset and motifs, but no models."""
    if not (len(dataset.valid) and len(dataset.test)):
        raise KgcError(why_unsplit(len(dataset.train), dataset.num_entities))
