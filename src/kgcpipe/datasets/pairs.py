"""Parallel triples: those that join the same two entities, in either direction."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kgcpipe.datasets.counts import Mask, TripleIndex, beyond_chance
from kgcpipe.datasets.graph import Ids, both_directions

MIN_SHARED = 3
OFTEN = 0.1
MOSTLY = 0.8


def pair_numbers(triples: Ids) -> Ids:
    """A number from 0 for each triple, which parallel triples share."""
    ends = triples[:, ::2]
    return np.unique(ends.min(axis=1) << 32 | ends.max(axis=1), return_inverse=True)[1]


def has_company(groups: Ids) -> Mask:
    """Whether another row has the same number."""
    return np.bincount(groups)[groups] > 1


def expected_in_valid(marked: Mask, train: Ids, valid: Ids) -> float:
    """How many of valid would be marked if each relation had the share that it has in train."""
    asked = np.bincount(valid[:, 1], minlength=train[:, 1].max() + 1)[train[:, 1]]
    return float((asked / np.bincount(train[:, 1])[train[:, 1]])[marked].sum())


def avoids_linked_pairs(train: Ids, valid: Ids) -> bool:
    """Whether triples with a parallel one in train were kept out of valid, as in FB15k-237.

    A random split would give valid about train's own share of them. A tenth of that is no chance.
    """
    of_train, of_valid = np.split(pair_numbers(np.concatenate([train, valid])), [len(train)])
    expected = expected_in_valid(has_company(of_train), train, valid)
    return bool((np.isin(of_valid, of_train).sum() + 1) * 10 <= expected)


def overlaps(index: TripleIndex) -> pd.DataFrame:
    """A row for each `direction` and `relation` that share a tenth of the pairs of either.

    `shared` counts those pairs. `confidence` is their share of the direction's, and `coverage` of
    the relation's. `real` says that the degrees of the entities do not explain them.
    """
    count = index.num_relations
    triples = index.triples[index.triples[:, 0] != index.triples[:, 2]]  # a loop is its own reverse
    sizes = np.tile(np.bincount(triples[:, 1], minlength=count), 2)
    triples = triples[has_company(pair_numbers(triples)) & (sizes[triples[:, 1]] >= MIN_SHARED)]
    entities, directions, answers = both_directions(triples, count).T
    pairs, distinct = pd.factorize(entities << 32 | answers)
    ones = np.ones(len(pairs), np.int64)
    joins = csr_array((ones, (pairs, directions)), (len(distinct), 2 * count)).sign()
    both = (joins.T @ joins[:, :count]).tocoo()
    smaller = np.minimum(sizes[both.row], sizes[both.col])
    kept = (both.row != both.col) & (both.data >= np.maximum(OFTEN * smaller, MIN_SHARED))
    first, second, shared, smaller = (
        column[kept].astype(np.int64) for column in (both.row, both.col, both.data, smaller)
    )

    small, large = np.where(sizes[first] == smaller, [first, second], [second, first])
    same_tail = _same_answer(index, small, large)
    same_head = _same_answer(index, index.flipped(small), index.flipped(large))
    expected = same_head * same_tail / index.sizes[small] / index.sizes[large]
    # Degrees explain a copy of a star too, so a copy counts unless the whole graph is dense.
    copied = (shared >= MOSTLY * smaller) & (4 * sizes[large] < index.num_entities**2)
    return pd.DataFrame(
        {
            "direction": first,
            "relation": second,
            "shared": shared,
            "confidence": shared / sizes[first],
            "coverage": shared / sizes[second],
            "real": copied | (beyond_chance(shared, smaller, expected) >= OFTEN),
        }
    )


def _same_answer(index: TripleIndex, small: Ids, large: Ids) -> np.ndarray:
    """For each two directions, the pairs of a triple of each that have the same answer."""
    found = index.roles[small].tocoo()
    products = found.data * index.times_answer(large[found.row], found.col)
    return np.bincount(found.row, products, len(small))
