"""DistMult (CLGAT-KGC Eq. 16) and ComplEx."""

import torch
from torch import Tensor

from kgcpipe.models.decoders.base import Decoder


class DistMult(Decoder):
    def query(self, entities: Tensor, relations: Tensor, dtype: torch.dtype) -> Tensor:
        return entities * relations

    def relation_query(self, entities: Tensor, answers: Tensor) -> Tensor:
        return entities * answers


def complex_product(left: Tensor, right: Tensor) -> Tensor:
    (a, b), (c, d) = left.chunk(2, 1), right.chunk(2, 1)
    return torch.cat([a * c - b * d, a * d + b * c], 1)


class ComplEx(Decoder):
    """Re Σ e · r · conj(answer). A vector holds its real parts, then its imaginary parts."""

    def query(self, entities: Tensor, relations: Tensor, dtype: torch.dtype) -> Tensor:
        return complex_product(entities, relations)

    def relation_query(self, entities: Tensor, answers: Tensor) -> Tensor:
        (a, b), (c, d) = entities.chunk(2, 1), answers.chunk(2, 1)
        return torch.cat([a * c + b * d, a * d - b * c], 1)

    def cubed_norm(self, vectors: Tensor) -> Tensor:
        real, imaginary = vectors.chunk(2, 1)
        squares = real * real + imaginary * imaginary + 1e-30  # the root has no gradient at 0
        return (squares * squares.sqrt()).sum()
