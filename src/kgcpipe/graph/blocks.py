"""Sparse work in blocks of rows, so that memory follows the result and not the work."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Integers = NDArray[np.integer]
Matrix: TypeAlias = sparse.csr_array  # noqa: UP040, as it is also called

BLOCK_STEPS = 1 << 20


def blocks(steps: Integers) -> list[slice]:
    """Consecutive slices of about BLOCK_STEPS each, given each item's steps. At least one."""
    cuts = np.flatnonzero(np.diff((np.cumsum(steps) - steps) // BLOCK_STEPS)) + 1
    return [slice(start, stop) for start, stop in pairwise([0, *cuts, len(steps)])]


def pattern(rows: Integers, columns: Integers, shape: tuple[int, int]) -> Matrix:
    """A 0/1 matrix with ones at the given distinct places."""
    places = rows.astype(np.int32), columns.astype(np.int32)
    return Matrix((np.ones(len(rows), np.int64), places), shape=shape)


def row_sizes(matrix: Matrix) -> Integers:
    return np.diff(matrix.indptr).astype(np.int64)


def entry_rows(matrix: Matrix) -> Integers:
    """The row of each stored value."""
    return np.arange(matrix.shape[0], dtype=np.int32).repeat(row_sizes(matrix))


def product_steps(left: Matrix, right: Matrix) -> Integers:
    """The multiplications in each row of left @ right, for a 0/1 matrix `left`."""
    return left @ row_sizes(right)


def product_blocks(left: Matrix, right: Matrix) -> Iterator[tuple[slice, Matrix]]:
    for rows in blocks(product_steps(left, right)):
        yield rows, left[rows] @ right


def masked_product(left: Matrix, right: Matrix, mask: Matrix) -> Matrix:
    """(left @ right) ∘ mask."""
    parts = [block * mask[rows] for rows, block in product_blocks(left, right)]
    return sparse.vstack(parts, format="csr")


def mapped(matrix: Matrix, function: Callable[[Integers], Integers]) -> Matrix:
    """The matrix with `function` applied to its stored values, and zeros dropped."""
    result = matrix.copy()
    result.data = function(result.data)
    result.eliminate_zeros()
    return result


def pairs(counts: Integers) -> Integers:
    return counts * (counts - 1) // 2


def pairs_in_rows(matrix: Matrix) -> Iterator[tuple[Integers, Integers, Integers]]:
    """Blocks of (row, column, later column) for every two values stored in one row."""
    rows = entry_rows(matrix)
    positions = np.arange(matrix.nnz)
    later = matrix.indptr[rows + 1] - positions - 1
    for block in blocks(later):
        sizes = later[block]
        offsets = positions[block] + 1 - (sizes.cumsum() - sizes)
        second = np.arange(sizes.sum()) + offsets.repeat(sizes)
        yield rows[block].repeat(sizes), matrix.indices[block].repeat(sizes), matrix.indices[second]
