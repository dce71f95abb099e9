"""The large dense product."""

from typing import Any

import torch
from torch import Tensor

_LARGE = 2**26  # multiplications; below this, setting up a oneDNN kernel costs more than it gains


def product(left: Tensor, right: Tensor) -> Tensor:
    """left @ right. In float32 on a CPU it goes through oneDNN, as bfloat16 does by itself.

    torch's default there is MKL, which takes up to twice as long on an AMD processor: 248 ms
    against 129 for 1,000 × 512 × 14,541 on one Zen 5 core. The public way to oneDNN, `to_mkldnn`,
    loses most of that gain in copies. So this one private operator stays.
    """
    is_large = left.numel() * right.shape[1] >= _LARGE
    if is_large and left.is_cpu and left.dtype == torch.float32 and _HAS_ONEDNN:
        return _DenseProduct.apply(left, right)
    return left @ right


_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.mkl.is_available()


class _DenseProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        ctx.save_for_backward(left, right)
        linear = torch.ops.mkldnn._linear_pointwise
        # It copies a first operand that is not contiguous, so that had better be the smaller.
        if left.is_contiguous() or left.numel() <= right.numel():
            return linear(left, right.T, None, "none", [], "")
        return linear(right.T, left, None, "none", [], "").T.contiguous()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
        (left, right), grad = ctx.saved_tensors, grad.contiguous()
        return (
            product(grad, right.T) if ctx.needs_input_grad[0] else None,
            product(left.T, grad) if ctx.needs_input_grad[1] else None,
        )
