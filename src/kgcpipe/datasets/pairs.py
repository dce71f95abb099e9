"""Parallel triples: those that join the same two entities, in either direction."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kgcpipe.datasets.counts import Mask, Shares, TripleIndex, beyond_chance
from kgcpipe.datasets.graph import Ids, both_directions

MIN_SHARED = 3
OFTEN = 0.1
MOSTLY = 0.8
MOST_DRAWS, ALL_DRAWS = 4000, 2_000_000


def pair_numbers(triples: Ids) -> Ids:
    """A number from 0 for each triple, which parallel triples share."""
    heads, _, tails = triples.T
    keys = np.minimum(heads, tails) << 32 | np.maximum(heads, tails)
    return np.unique(keys, return_inverse=True)[1]


def has_company(groups: Ids) -> Mask:
    """Whether another row has the same number."""
    return np.bincount(groups)[groups] > 1


def expected_in_valid(marked: Mask, train: Ids, valid: Ids) -> float:
    """How many of valid would be marked at train's rate, in the relations that valid has."""
    alike = np.isin(train[:, 1], valid[:, 1])
    return float(marked[alike].sum() / max(int(alike.sum()), 1) * len(valid))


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
    the relation's. `real` says that chance does not explain them.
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
    expected = smaller * _shuffled_share(index, small, large)
    # Shuffling keeps a copy of a star too, so a copy counts unless the whole graph is dense.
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


def companions(
    index: TripleIndex, triples: Ids, relations: Ids, directions: Ids
) -> tuple[Ids, Ids, Ids]:
    """The graph's triples that join the ends of `triples` in a direction listed for their relation.

    Each is given as the row in `triples`, the direction, and the row in the graph.
    """
    shape = index.num_relations, 2 * index.num_relations
    listed = csr_array((np.ones(len(relations), bool), (relations, directions)), shape)
    rows, tried = np.array(listed[triples[:, 1]].nonzero(), np.int64)
    found = index.find(triples[rows, 0], tried, triples[rows, 2])
    return rows[found >= 0], tried[found >= 0], found[found >= 0]


def _shuffled_share(index: TripleIndex, small: Ids, large: Ids) -> Shares:
    """For each two directions, the share of `small` that `large` has once its ends are shuffled.

    So hubs, types and dense blocks are part of chance.
    """
    draws = np.clip(ALL_DRAWS // max(len(small), 1), 10, MOST_DRAWS)
    exact = index.sizes[large] <= draws
    rows, rng = np.repeat(np.flatnonzero(~exact), draws), np.random.default_rng(0)
    entities, answers = (index.draw(ends[rows], rng) for ends in (index.flipped(small), small))
    drawn = np.bincount(rows, index.find(entities, large[rows], answers) >= 0, len(small)) / draws
    # A small `large` is quicker to go through than to draw for.
    rows, entities, answers = index.links(large[exact])
    rows = np.flatnonzero(exact)[rows]
    ways = index.pairings(entities, small[rows], answers)
    return drawn + np.bincount(rows, ways, len(small)) / index.sizes[small] ** 2
