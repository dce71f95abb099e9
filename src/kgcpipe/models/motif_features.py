"""SE-KGC's semantic enhancement, Eq. 1-6."""

from functools import cache
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from kgcpipe.graph.operators import MotifOperator
from kgcpipe.models.layers import Dropout, xavier
from kgcpipe.models.softmax import Segments
from kgcpipe.models.sparse import Pattern
from kgcpipe.settings.neural import FeatureSettings

_DENSE_SHARE = 0.15  # a fuller matrix is multiplied faster as a dense one


class FixedMatrix:
    """A constant matrix, stored sparse or dense, to multiply by."""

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


class MotifMean:
    """Eq. 1 and 2 as diag(C)⁻¹ · C · X, for the `members`: the entities in some instance."""

    def __init__(self, operator: MotifOperator, device: torch.device) -> None:
        self.members = np.flatnonzero(operator.instances)
        shares = sparse.diags_array(1 / operator.instances[self.members].astype(np.float32))
        self._direct = FixedMatrix(shares @ operator.matrix[self.members], device)
        self._hops = None
        if operator.squared is not None:
            second = FixedMatrix(shares @ operator.squared[self.members], device)
            self._hops = FixedMatrix(operator.squared, device), second

    def __call__(self, features: Tensor) -> Tensor:
        means = self._direct @ features
        return means + self._hops[1] @ (self._hops[0] @ features) if self._hops else means


class MotifFeatures(nn.Module):
    def __init__(
        self,
        settings: FeatureSettings,
        operators: dict[str, MotifOperator],
        num_entities: int,
        width: int,
        device: torch.device,
    ) -> None:
        super().__init__()
        self.combine, self.names = settings.combine, settings.motifs
        self.motif_score = xavier(width, 1)  # f of Eq. 3
        self.source_score = xavier(width, 1) if self.combine == "attention" else None  # Eq. 4
        self.dropout = Dropout(settings.attention_dropout)

        self.means = {
            name: MotifMean(operators[name], device)
            for name in self.names
            if operators[name].instances.any()
        }
        members = [mean.members for mean in self.means.values()]
        # An entity in no motif keeps its own features: they are its only choice.
        loners = np.setdiff1d(np.arange(num_entities), np.concatenate([[], *members]))
        self.loners = torch.as_tensor(loners, device=device)
        owners = np.concatenate([*members, loners])
        order = np.argsort(owners, kind="stable")
        self.choices = Pattern(owners[order], order, (num_entities, len(owners)), device)
        self.by_entity = Segments(owners[order], device)

    def _attend(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Every (entity, motif) feature, motif by motif, and Eq. 3's weights entity by entity."""
        blocks = [mean(features) for mean in self.means.values()]
        rows = torch.cat([*blocks, features.index_select(0, self.loners)])
        logits = _score(rows, self.motif_score).index_select(0, self.choices.columns)
        return rows, self.by_entity.softmax(logits)

    def forward(self, features: Tensor) -> Tensor:
        rows, weights = self._attend(features)
        enhanced = self.choices.multiply(self.dropout(weights), rows)  # Eq. 3
        if self.source_score is not None:  # Eq. 4: a softmax of two is a sigmoid of their gap
            gap = enhanced - features
            share = torch.sigmoid(_score(gap, self.source_score)).to(gap.dtype)
            return torch.addcmul(features, share[:, None], gap)
        return enhanced if self.combine == "replace" else torch.cat([enhanced, features], 1)

    def mean_weights(self, features: Tensor) -> dict[str, float]:
        """Each motif's weight in Eq. 3, averaged over the entities that have the motif."""
        _, weights = self._attend(features)
        by_motif = weights[self.choices.columns.argsort()]
        sizes = [len(mean.members) for mean in self.means.values()]
        blocks = by_motif[: sum(sizes)].split(sizes) if sizes else ()
        means = {name: block.mean().item() for name, block in zip(self.means, blocks, strict=True)}
        return {name: means.get(name, 0.0) for name in self.names}


def _score(rows: Tensor, vector: Tensor) -> Tensor:
    return (rows @ vector.to(rows.dtype)).squeeze(1).float()
