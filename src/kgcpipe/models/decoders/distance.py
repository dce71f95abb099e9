"""TransE and RotatE, with the squared Euclidean distance so that they too are one product."""

import torch
from torch import Tensor

from kgcpipe.models.decoders.base import Decoder
from kgcpipe.models.decoders.bilinear import complex_product


class TransE(Decoder):
    """−‖p − answer‖² = [2p, −1, −‖p‖²] · [answer, ‖answer‖², 1], with p = entity + relation."""

    def move(self, entities: Tensor, relations: Tensor) -> Tensor:
        return entities + relations

    def query(self, entities: Tensor, relations: Tensor, dtype: torch.dtype) -> Tensor:
        points = self.move(entities, relations)
        squares = points.square().sum(1, keepdim=True)
        return torch.cat([2 * points, -torch.ones_like(squares), -squares], 1)

    def keys(self, answers: Tensor) -> Tensor:
        squares = answers.square().sum(1, keepdim=True)
        return torch.cat([answers, squares, torch.ones_like(squares)], 1)


class RotatE(TransE):
    """p = entity ∘ relation in complex numbers, the relation's scaled to modulus 1."""

    def move(self, entities: Tensor, relations: Tensor) -> Tensor:
        moduli = torch.hypot(*relations.chunk(2, 1)).clamp_min(1e-12)
        return complex_product(entities, relations / moduli.repeat(1, 2))
