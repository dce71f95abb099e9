"""Small building blocks: dropout from random bytes, and batch norm fused with what follows."""

import math
from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from kgcpipe.models.fusion import fusable


def xavier(*shape: int) -> nn.Parameter:
    """A matrix, or a stack of matrices, with Glorot's initial scale."""
    return nn.Parameter(torch.randn(shape) * math.sqrt(2 / sum(shape[-2:])))


class Dropout(nn.Module):
    """Dropout with its rate rounded to 1/256: one 64-bit draw then decides eight values."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.threshold = round(rate * 256)

    def draw(self, shape: Sequence[int], device: torch.device) -> Tensor | None:
        """Random bytes, or None while nothing is dropped."""
        if not (self.training and self.threshold):
            return None
        count = math.prod(shape)
        words = torch.empty(math.ceil(count / 8), dtype=torch.int64, device=device)
        return words.random_(-(2**63), None).view(torch.uint8)[:count].view(*shape)

    def forward(self, values: Tensor) -> Tensor:
        return _drop(values, self.draw(values.shape, values.device), self.threshold)


def _drop(values: Tensor, noise: Tensor | None, threshold: int) -> Tensor:
    if noise is None:
        return values
    kept = (noise.to(values.dtype) - (threshold - 1)).clamp_(0, 1)  # comparisons are slower
    return values * kept.mul_(256 / (256 - threshold))


class Activation(nn.Module):
    """Batch norm over dimension 1 (if `channels` is given), then `function`, then dropout."""

    def __init__(self, function: Callable[[Tensor], Tensor], channels: int | None, dropout: float):
        super().__init__()
        self.function = function
        self.norm = nn.BatchNorm1d(channels) if channels else None
        self.dropout = Dropout(dropout)

    def forward(self, values: Tensor, noise_shape: Sequence[int] | None = None) -> Tensor:
        """A `noise_shape` with ones in it shares each dropout decision along those dimensions."""
        noise = self.dropout.draw(noise_shape or values.shape, values.device)
        norm = self.norm and (
            self.norm.running_mean,
            self.norm.running_var,
            self.norm.weight,
            self.norm.bias,
            self.training,
        )
        return _activate(values, norm, self.function, noise, self.dropout.threshold)


@fusable
def _activate(
    values: Tensor,
    norm: tuple | None,
    function: Callable[[Tensor], Tensor],
    noise: Tensor | None,
    threshold: int,
) -> Tensor:
    if norm:
        values = F.batch_norm(values.flatten(2) if values.dim() > 3 else values, *norm).view_as(
            values
        )
    return _drop(function(values), noise, threshold)
