"""Incidence matrices. igraph lists the triangles; the other motifs grow from edges and those."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from kgcpipe.graph.blocks import (
    Integers,
    Matrix,
    blocks,
    entry_rows,
    pairs_in_rows,
    pattern,
    product_steps,
)
from kgcpipe.graph.catalogue import SIZES
from kgcpipe.graph.census import Census
from kgcpipe.graph.simple import SimpleGraph


def incidence(census: Census, motif: str) -> sparse.csc_array:
    """B, entities × instances."""
    census.require_listable(motif)
    count, size = census.count(motif), SIZES[motif]
    members = np.concatenate(list(_instances(census, motif))) if count else np.empty((0, size))
    entities = np.sort(members.astype(np.int32), axis=1).ravel()
    starts = np.arange(0, len(entities) + 1, size, dtype=np.int32)
    # int32 values, so that a user's B @ B.T cannot overflow.
    values = np.ones(len(entities), np.int32)
    return sparse.csc_array((values, entities, starts), shape=(census.graph.num_entities, count))


def members_of(matrix: sparse.csc_array, motif: str) -> Integers:
    """[instances, motif size]: the entities in each column of an incidence matrix."""
    return matrix.indices.reshape(-1, SIZES[motif])


def _instances(census: Census, motif: str) -> Iterator[Integers]:
    graph = census.graph
    match motif:
        case "edge":
            yield graph.edges
        case "wedge":
            centres = np.arange(graph.num_entities, dtype=np.int32)
            yield from _add_two(graph, centres, graph.adjacency, adjacent=False)
        case "triangle":
            yield census.triangles.members
        case "cycle":
            for opposite, between in _opposite_corners(graph):
                yield from _add_two(graph, opposite, between, adjacent=False)
        case "diamond":
            yield from _add_two(graph, graph.edges, census.triangles.closers, adjacent=False)
        case "clique":
            yield from _add_two(graph, graph.edges, census.triangles.top_closers, adjacent=True)


def _add_two(
    graph: SimpleGraph, bases: Integers, candidates: Matrix, *, adjacent: bool
) -> Iterator[Integers]:
    """Each base with every two of its row's candidates that are, or are not, adjacent."""
    for rows, first, second in pairs_in_rows(candidates):
        keep = graph.adjacent(first, second) == adjacent
        yield np.column_stack([bases[rows[keep]], first[keep], second[keep]])


def _opposite_corners(graph: SimpleGraph) -> Iterator[tuple[Integers, Matrix]]:
    """Unlinked pairs (top, far), each with its common neighbours, where top outranks them all."""
    size = graph.num_entities
    for rows in blocks(product_steps(graph.down, graph.adjacency)):
        down = graph.down[rows]
        onward = graph.adjacency[down.indices]
        step = entry_rows(onward)
        top, middle, far = (entry_rows(down) + rows.start)[step], down.indices[step], onward.indices
        keep = (graph.rank[far] < graph.rank[top]) & ~graph.adjacent(top, far)
        keys, pair = np.unique(top[keep].astype(np.int64) * size + far[keep], return_inverse=True)
        yield np.column_stack(np.divmod(keys, size)), pattern(pair, middle[keep], (len(keys), size))
