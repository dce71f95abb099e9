"""A constant matrix to multiply by."""

from functools import cache
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from kgcpipe.models.sparse import Pattern

_DENSE_SHARE = 0.15  # a fuller matrix is multiplied faster as a dense one


class FixedMatrix:
    """Stored sparse or dense, whichever is faster."""

    def __init__(self, matrix: sparse.csr_array, device: torch.device) -> None:
        matrix = matrix.astype(np.float32)
        self._is_dense = matrix.nnz >= _DENSE_SHARE * matrix.shape[0] * matrix.shape[1]
        if self._is_dense:
            values = torch.as_tensor(matrix.toarray(), device=device)
        else:
            self._pattern = Pattern(matrix.tocoo().row, matrix.indices, matrix.shape, device)
            values = torch.as_tensor(matrix.data, device=device)
        self._values = cache(values.to)  # by type
        self._transposed = cache(lambda dtype: values[self._pattern.transposed[1]].to(dtype))

    def times(self, dense: Tensor) -> Tensor:
        values = self._values(dense.dtype)
        return values @ dense if self._is_dense else self._pattern.sum(dense, values)

    def transposed_times(self, dense: Tensor) -> Tensor:
        if self._is_dense:
            return self._values(dense.dtype).T @ dense
        return self._pattern.transposed[0].sum(dense, self._transposed(dense.dtype))

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _FixedProduct.apply(self, dense)


class _FixedProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: FixedMatrix, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        return matrix.times(dense)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        return None, ctx.matrix.transposed_times(grad)
