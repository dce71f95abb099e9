"""Motif counts, taken without listing anything but triangles."""

__lazy_modules__ = ["igraph"]  # it loads Matplotlib

from collections.abc import Iterator
from functools import cached_property

import igraph
import numpy as np

from kgcpipe.errors import KgcError
from kgcpipe.graph.blocks import Matrix, entry_rows, pairs, product_blocks, product_steps
from kgcpipe.graph.catalogue import MAX_INSTANCES, MAX_STEPS, fits
from kgcpipe.graph.simple import SimpleGraph, Triangles


class TooLarge(KgcError):
    """The graph is past one of the limits in the catalogue."""


class Census:
    """Each count is taken when first asked for, and raises TooLarge if it would cost too much."""

    def __init__(self, graph: SimpleGraph) -> None:
        self.graph = graph

    def count(self, motif: str) -> int:
        return int(getattr(self, f"_{motif}s"))

    def require_listable(self, motif: str) -> None:
        if not fits(motif, count := self.count(motif)):
            raise TooLarge(
                f"The graph has {count:,} {motif}s, and an incidence matrix may hold"
                f" {MAX_INSTANCES:,}."
            )

    @cached_property
    def triangles(self) -> Triangles:
        self.require_listable("triangle")
        listed = igraph.Graph(self.graph.num_entities, self.graph.edges).list_triangles()
        return Triangles(self.graph, np.array(listed, np.int32).reshape(-1, 3))

    @property
    def _edges(self) -> int:
        return len(self.graph.edges)

    @property
    def _wedges(self) -> int:
        return int(pairs(self.graph.degrees).sum()) - 3 * self._triangles

    @cached_property
    def _triangles(self) -> int:
        return self._linked_pairs(self.graph.up, "triangles")

    @cached_property
    def _cycles(self) -> int:
        chorded = self._diamonds + 3 * self._cliques
        # A ring of four is two paths from its highest entity to the opposite one.
        rank, rings = self.graph.rank, 0
        for rows, paths in _affordable_product(self.graph.down, self.graph.adjacency, "cycles"):
            lower = rank[paths.indices] < rank[rows][entry_rows(paths)]
            rings += int(pairs(paths.data[lower]).sum())
        return rings - chorded

    @property
    def _diamonds(self) -> int:
        return int(pairs(self.triangles.per_edge).sum()) - 6 * self._cliques

    @cached_property
    def _cliques(self) -> int:
        return self._linked_pairs(self.triangles.top_closers, "cliques")

    def _linked_pairs(self, groups: Matrix, name: str) -> int:
        """How often two entities in one row of `groups` are adjacent."""
        steps = _affordable_product(groups, self.graph.up, name)
        return sum((reached * groups[rows]).sum() for rows, reached in steps)


def _affordable_product(left: Matrix, right: Matrix, name: str) -> Iterator[tuple[slice, Matrix]]:
    if (steps := product_steps(left, right).sum()) > MAX_STEPS:
        raise TooLarge(f"Counting {name} takes {steps:,} steps, and the limit is {MAX_STEPS:,}.")
    return product_blocks(left, right)
