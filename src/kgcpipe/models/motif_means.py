"""SE-KGC Eq. 1 and 2, diag(C)⁻¹ · C · X, on a graph from which some edges may be hidden.

Off the diagonal, a row of C sums to (motif size − 1) · diag(C). So a mean is the entity's own
features plus (motif size − 1) times a weighted mean of the others, whichever of them are hidden.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from kgcpipe.datasets.graph import Ids
from kgcpipe.graph.operators import MotifOperator, off_diagonal
from kgcpipe.models.fixed_matrix import FixedMatrix
from kgcpipe.models.sparse import Pattern


class Links:
    """The ordered pairs of entities that an edge joins. Self-loops make each (e, e) one of them."""

    def __init__(self, edges: Ids, num_entities: int, device: torch.device) -> None:
        self.num_entities, self.device = num_entities, device
        keys = edges[:, 0] * num_entities + edges[:, 2]
        self._keys, of_edge = np.unique(keys, return_inverse=True)
        self._of_edge = torch.as_tensor(of_edge, device=device)
        ends = np.divmod(self._keys, num_entities)
        self.matrix = sparse.csr_array((np.ones(len(self._keys), np.int64), ends))

    def numbers(self, sources: Ids, targets: Ids) -> Tensor:
        keys = sources.astype(np.int64) * self.num_entities + targets
        return torch.as_tensor(np.searchsorted(self._keys, keys), device=self.device)

    def visible(self, kept: Tensor) -> Tensor:
        """1 for each link that keeps one of its edges, else 0."""
        return kept.new_zeros(len(self._keys)).index_add_(0, self._of_edge, kept).clamp_max_(1)


class _OnLinks(Pattern):
    """Some `rows` of a matrix whose entries all lie on links."""

    def __init__(self, matrix: sparse.csr_array, rows: Ids, links: Links) -> None:
        entries = matrix[rows].tocoo()
        super().__init__(entries.row, entries.col, entries.shape, links.device)
        self._links = links.numbers(rows[entries.row], entries.col)
        self._values = torch.as_tensor(entries.data, dtype=torch.float32, device=links.device)
        diagonal = np.flatnonzero(rows[entries.row] == entries.col)
        self.diagonal = torch.as_tensor(diagonal, device=links.device)

    def values(self, visible: Tensor | None) -> Tensor:
        return self._values * (1 if visible is None else visible.index_select(0, self._links))

    def row_sums(self, values: Tensor) -> Tensor:
        return torch.segment_reduce(values, "sum", offsets=self.offsets, unsafe=True)


class _Weights(NamedTuple):
    near: Tensor
    far: Tensor
    hops: tuple[Tensor, Tensor] | None


class MotifMean:
    """The motif's features for its `members`: the entities in some instance."""

    def __init__(self, operator: MotifOperator, motif_size: int, links: Links) -> None:
        self.members = members = np.flatnonzero(operator.instances)
        others = off_diagonal(operator.matrix)
        near, size = others * links.matrix, len(operator.instances)
        far = (others - near)[members]
        self._near = _OnLinks(near + sparse.eye_array(size, format="csr"), members, links)
        self._far = FixedMatrix(far, links.device) if far.nnz else None
        self._far_sums = torch.as_tensor(far.sum(axis=1), dtype=torch.float32, device=links.device)
        self._rows = torch.as_tensor(members, device=links.device)
        self._others = motif_size - 1
        self._hops = None
        if operator.squared is not None:
            self._hops = [_OnLinks(operator.squared, r, links) for r in (np.arange(size), members)]

    def _weights(self, visible: Tensor | None) -> _Weights:
        near = self._near.values(visible).index_fill_(0, self._near.diagonal, 0)
        sums, hops = self._near.row_sums(near) + self._far_sums, None
        returns = torch.zeros_like(sums)
        if self._hops:
            first, second = (hop.values(visible) for hop in self._hops)
            degrees = self._hops[0].row_sums(first)
            returns = degrees.index_select(0, self._rows)  # the diagonal of A·A
            onward = second * degrees.index_select(0, self._hops[1].columns)
            sums += self._hops[1].row_sums(onward) - returns
        # With all the others hidden, the entity stands in for them.
        shares = torch.where(sums > 0, self._others / sums, 0)
        own = torch.where(sums > 0, 1 - shares * returns, 1 + self._others)
        near = (near * shares.index_select(0, self._near.rows)).index_copy_(
            0, self._near.diagonal, own
        )
        if self._hops:
            hops = first, second * shares.index_select(0, self._hops[1].rows)
        return _Weights(near, shares[:, None], hops)

    @cached_property
    def _with_all_edges(self) -> _Weights:
        return self._weights(None)

    def __call__(self, features: Tensor, visible: Tensor | None) -> Tensor:
        """`visible` is from `Links.visible`."""
        weights = self._with_all_edges if visible is None else self._weights(visible)
        means = self._near.multiply(weights.near, features)
        if self._far:
            means = means.addcmul_(weights.far.to(means.dtype), self._far @ features)
        if self._hops and weights.hops:
            reached = self._hops[0].multiply(weights.hops[0], features)
            means = means.add_(self._hops[1].multiply(weights.hops[1], reached))
        return means
