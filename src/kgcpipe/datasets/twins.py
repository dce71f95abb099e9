"""Twins: triples that restate each other, and so must not be split."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import pdtr

from kgcpipe.datasets.counts import SIGNIFICANCE, TripleIndex
from kgcpipe.datasets.graph import Graph, Ids
from kgcpipe.datasets.pairs import (
    companions,
    expected_in_valid,
    has_company,
    overlaps,
    pair_numbers,
)


def twin_groups(graph: Graph) -> Ids:
    """A number from 0 for each triple, which twins share, and the twins of twins.

    Twins join the same two entities, by the same relation reversed or by two relations that often
    come together, and more often than by chance.
    """
    count, size = graph.num_relations, len(graph.triples)
    parallel = np.flatnonzero(has_company(pair_numbers(graph.triples)))
    if not len(parallel):
        return np.arange(size)
    index = TripleIndex(graph)
    often = overlaps(index).query("real")
    relations = np.append(often["relation"], np.arange(count))
    directions = np.append(often["direction"], np.arange(count) + count)
    rows, _, twins = companions(index, graph.triples[parallel], relations, directions)
    links = csr_array((np.ones(len(rows), bool), (parallel[rows], twins)), (size, size))
    return connected_components(links, directed=False)[1].astype(np.int64)


def keeps_twins_together(groups: Ids, train: Ids, valid: Ids) -> bool:
    """Whether valid was drawn in whole groups. `groups` numbers train and then valid.

    Not so if its twins are mostly in train, as in WN18RR, or if it lacks twins, as in FB15k-237.
    """
    of_train, of_valid = np.split(groups, [len(train)])
    parted = np.isin(of_valid, of_train)
    whole = (has_company(of_valid) & ~parted).sum()
    expected = expected_in_valid(has_company(of_train), train, valid)
    lacking = 2 * whole < expected and pdtr(whole // 2, expected / 2) < SIGNIFICANCE  # by the pair
    return bool(parted.sum() <= whole and not lacking)


def first_of_groups(groups: Ids, keys: np.ndarray) -> Ids:
    """For each group, the row that has its lowest key."""
    first = np.empty(groups.max(initial=-1) + 1, np.int64)
    first[groups] = np.arange(len(groups))
    rows = np.flatnonzero(has_company(groups))  # sorting only these is much quicker
    rows = rows[np.lexsort((keys[rows], groups[rows]))]
    rows = rows[np.flatnonzero(np.diff(groups[rows], prepend=-1))]
    first[groups[rows]] = rows
    return first
