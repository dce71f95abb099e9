"""Softmax within segments: over an entity's incoming messages, or over its motifs."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from kgcpipe.datasets.graph import Ids

try:
    from torch_scatter import segment_csr
except ImportError:  # the `scatter` extra is not installed
    segment_csr = None


class Segments:
    """Consecutive runs of equal `owners`, which are sorted and leave no owner out."""

    def __init__(self, owners: Ids, device: torch.device) -> None:
        self._owners = torch.as_tensor(owners, device=device)
        offsets = np.searchsorted(owners, np.arange(owners[-1] + 2))
        self._offsets = torch.as_tensor(offsets, device=device)

    def spread(self, values: Tensor, reduce: str) -> Tensor:
        """The "max" or "sum" of each value's segment."""
        if segment_csr is None:
            reduced = torch.segment_reduce(values, reduce, offsets=self._offsets, unsafe=True)
        else:
            reduced = segment_csr(values, self._offsets, reduce=reduce)
        return reduced.index_select(0, self._owners)

    def softmax(self, logits: Tensor) -> Tensor:
        return _Softmax.apply(self, logits)


class _Softmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, segments: Segments, logits: Tensor) -> Tensor:
        weights = (logits - segments.spread(logits, "max")).exp_()
        weights /= segments.spread(weights, "sum")
        ctx.segments = segments
        ctx.save_for_backward(weights)
        return weights

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        (weights,) = ctx.saved_tensors
        return None, weights * (grad - ctx.segments.spread(weights * grad, "sum"))
