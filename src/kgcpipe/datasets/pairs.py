"""Parallel triples: those that join the same two entities, in either direction."""

import numpy as np

from kgcpipe.datasets.graph import Ids


def pair_numbers(triples: Ids) -> Ids:
    """A number from 0 for each triple, which parallel triples share."""
    ends = triples[:, ::2]
    return np.unique(ends.min(axis=1) << 32 | ends.max(axis=1), return_inverse=True)[1]


def avoids_linked_pairs(train: Ids, valid: Ids) -> bool:
    """Whether triples with a parallel one in train were kept out of valid, as in FB15k-237.

    A random split would give valid about train's own share of them. A tenth of that is no chance.
    """
    of_train, of_valid = np.split(pair_numbers(np.concatenate([train, valid])), [len(train)])
    expected = np.mean(np.bincount(of_train)[of_train] > 1) * len(valid)
    return bool((np.isin(of_valid, of_train).sum() + 1) * 10 <= expected)
