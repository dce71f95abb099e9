"""The compositions φ(w_r ∘ e_h, e_r) of CLGAT-KGC Eq. 3 and SE-KGC Eq. 7.

Each is affine in e_h, so an attention logit v · φ is e_h · q_r + c_r for small tables q and c.
Tables have a row for each relation: `relations` is e_r, `scale` is w_r (None for ones).
"""

import math

import torch
from torch import Tensor, nn

from kgcpipe.models.dense import product
from kgcpipe.models.encoders.message_graph import MessageGraph
from kgcpipe.models.sparse import row_products


class Composition(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()

    def messages(
        self, graph: MessageGraph, entities: Tensor, relations: Tensor, scale: Tensor | None
    ) -> Tensor:
        """One row for each (source, relation) pair, in the basis that `project` takes."""
        raise NotImplementedError

    def project(self, matrices: Tensor) -> Tensor:
        """W_dir [directions, width, out], as it applies to the rows of `messages`."""
        return matrices

    def logit_tables(self, relations: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor | None]:
        """q and c such that vectors[r] · message = (w_r ∘ e_h) · q[r] + c[r]."""
        raise NotImplementedError


class Sub(Composition):
    def messages(
        self, graph: MessageGraph, entities: Tensor, relations: Tensor, scale: Tensor | None
    ) -> Tensor:
        shifts = graph.relations.take(-relations.to(entities.dtype))
        return _scaled_sources(graph, entities, scale).add_(shifts)

    def logit_tables(self, relations: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor | None]:
        return vectors, -(relations * vectors).sum(1)


class Mult(Composition):
    def messages(
        self, graph: MessageGraph, entities: Tensor, relations: Tensor, scale: Tensor | None
    ) -> Tensor:
        return _scaled_sources(graph, entities, relations if scale is None else scale * relations)

    def logit_tables(self, relations: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor | None]:
        return relations * vectors, None


class Corr(Composition):
    """(a ⋆ b)[k] = Σ_i a[i] b[i + k], computed as ((a · left) ∘ (b · right)) · back.

    That is the Fourier transform, with each complex product written as three real ones.
    """

    left: Tensor
    right: Tensor
    back: Tensor

    def __init__(self, width: int) -> None:
        super().__init__(width)
        frequencies = torch.arange(width // 2 + 1, dtype=torch.float64)
        angles = torch.outer(torch.arange(width), frequencies) * (2 * math.pi / width)
        cos, sin = angles.cos(), angles.sin()
        copies = 2 - (2 * frequencies % width == 0).double()  # most have a mirror image
        bases = {
            "left": torch.cat([cos, sin, cos + sin], 1),
            "right": torch.cat([cos, sin, cos - sin], 1),
            "back": (torch.cat([cos + sin, cos - sin, -sin], 1) * copies.repeat(3) / width).T,
        }
        for name, basis in bases.items():
            self.register_buffer(name, basis.float().contiguous(), persistent=False)

    def messages(
        self, graph: MessageGraph, entities: Tensor, relations: Tensor, scale: Tensor | None
    ) -> Tensor:
        left, spectra = self.left.to(entities.dtype), relations @ self.right
        if scale is None:
            return _scaled_sources(graph, product(entities, left), spectra)
        # w_r comes before the transform, so there is one transform for each pair.
        transformed = product(_scaled_sources(graph, entities, scale), left)
        return transformed * graph.relations.take(spectra.to(entities.dtype))

    def project(self, matrices: Tensor) -> Tensor:
        return self.back @ matrices

    def logit_tables(self, relations: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor | None]:
        return (relations @ self.right * vectors) @ self.left.T, None


COMPOSITIONS: dict[str, type[Composition]] = {"sub": Sub, "mult": Mult, "corr": Corr}


def _scaled_sources(graph: MessageGraph, entities: Tensor, factors: Tensor | None) -> Tensor:
    """Each pair's source entity, times its relation's row of `factors`."""
    if factors is None:
        return graph.sources.take(entities)
    return row_products(graph.sources, entities, graph.relations, factors.to(entities.dtype))
