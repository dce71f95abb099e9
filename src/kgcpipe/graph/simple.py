"""The simple undirected graph that motifs live in, and its triangles."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kgcpipe.graph.blocks import Integers, Matrix, entry_rows, pattern


class SimpleGraph:
    """Directions, repeats and self-loops are dropped.

    Entities are ranked by degree, and each edge points up, from its lower end to its higher one.
    No entity then has more than √(2·edges) edges up, which keeps hubs cheap.
    """

    def __init__(self, ends: Integers, num_entities: int) -> None:
        self.num_entities = num_entities
        self.shape = (num_entities, num_entities)
        first, second = ends[ends[:, 0] != ends[:, 1]].T
        linked = pattern(np.r_[first, second], np.r_[second, first], self.shape)
        self.adjacency: Matrix = linked.sign()
        self.degrees: Integers = self.adjacency.sum(axis=1)
        self.rank = np.argsort(np.argsort(self.degrees, kind="stable")).astype(np.int32)
        rows, columns = entry_rows(self.adjacency), self.adjacency.indices
        rises = self.rank[rows] < self.rank[columns]
        self.edges = np.column_stack([rows[rises], columns[rises]])  # [edges, 2]: lower, higher
        self.up = pattern(rows[rises], columns[rises], self.shape)
        self.down: Matrix = self.up.T.tocsr()
        self._numbers = self._upward(np.arange(1, len(self.edges) + 1))

    def edge_ids(self, first: Integers, second: Integers) -> Integers:
        """Each pair's row in `edges`, or -1."""
        if len(first) == 0:  # SciPy answers an empty look-up with a sparse array
            return first
        rises = self.rank[first] < self.rank[second]
        return self._numbers[np.where(rises, first, second), np.where(rises, second, first)] - 1

    def adjacent(self, first: Integers, second: Integers) -> NDArray[np.bool_]:
        return self.edge_ids(first, second) >= 0

    def on_edges(self, values: Integers) -> Matrix:
        """The symmetric matrix with one value for each row of `edges`."""
        upward = self._upward(values)
        return upward + upward.T

    def _upward(self, values: Integers) -> Matrix:
        return Matrix((values, self.up.indices, self.up.indptr), shape=self.shape)


@dataclass(frozen=True)
class Triangles:
    graph: SimpleGraph
    members: Integers  # [triangles, 3]

    @cached_property
    def corners(self) -> Integers:
        """The members in rising rank."""
        order = self.graph.rank[self.members].argsort(axis=1)
        return np.take_along_axis(self.members, order, axis=1)

    @cached_property
    def sides(self) -> Integers:
        """[triangles, 3]: the edge opposite each corner."""
        low, middle, high = self.corners.T
        ends = (middle, high), (low, high), (low, middle)
        return np.column_stack([self.graph.edge_ids(*pair) for pair in ends])

    @cached_property
    def per_edge(self) -> Integers:
        return np.bincount(self.sides.ravel(), minlength=len(self.graph.edges))

    @cached_property
    def closers(self) -> Matrix:
        """P, edges × entities: 1 where the entity closes a triangle on the edge."""
        return self._by_edge(self.sides.ravel(), self.corners.ravel())

    @cached_property
    def top_closers(self) -> Matrix:
        """The part of P where the entity outranks both ends: one value a triangle."""
        return self._by_edge(self.sides[:, 2], self.corners[:, 2])

    def _by_edge(self, edges: Integers, entities: Integers) -> Matrix:
        return pattern(edges, entities, (len(self.graph.edges), self.graph.num_entities))
