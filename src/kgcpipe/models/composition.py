"""The compositions φ(w_r ∘ e_h, e_r) of CLGAT-KGC Eq. 3 and SE-KGC Eq. 7.

Each is affine in e_h, so an attention logit v · φ is e_h · q_r + c_r for small tables q and c.
Tables have a row for each relation: `relations` is e_r, `scale` is w_r (None for ones).
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

from kgcpipe.models.fusion import fusable
from kgcpipe.models.message_graph import MessageGraph
from kgcpipe.models.sparse import Selection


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
        return _Affine.apply(entities, graph.sources, graph.relations, scale, -relations)

    def logit_tables(self, relations: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor | None]:
        return vectors, -(relations * vectors).sum(1)


class Mult(Composition):
    def messages(
        self, graph: MessageGraph, entities: Tensor, relations: Tensor, scale: Tensor | None
    ) -> Tensor:
        factor = relations if scale is None else scale * relations
        return _Affine.apply(entities, graph.sources, graph.relations, factor, None)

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
        sources: Selection | None = graph.sources
        if scale is not None:  # w_r comes before the transform, which is then one for each pair
            entities = _Affine.apply(entities, sources, graph.relations, scale, None)
            sources = None
        spectra = entities @ self.left.to(entities.dtype)
        return _Affine.apply(spectra, sources, graph.relations, relations @ self.right, None)

    def project(self, matrices: Tensor) -> Tensor:
        return self.back @ matrices

    def logit_tables(self, relations: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor | None]:
        return (relations @ self.right * vectors) @ self.left.T, None


COMPOSITIONS: dict[str, type[Composition]] = {"sub": Sub, "mult": Mult, "corr": Corr}


def _rows(table: Tensor, index: Tensor | None) -> Tensor:
    return table if index is None else table.index_select(0, index)


@fusable
def _affine(
    entities: Tensor,
    sources: Tensor | None,
    relations: Tensor,
    factor: Tensor | None,
    shift: Tensor | None,
) -> Tensor:
    rows = _rows(entities, sources)
    if factor is not None:
        rows = _rows(factor, relations).mul_(rows)
    return rows if shift is None else _rows(shift, relations).add_(rows)


@fusable
def _partials(
    grad: Tensor, entities: Tensor, sources: Tensor | None, relations: Tensor, factor: Tensor
) -> tuple[Tensor, Tensor]:
    return _rows(factor, relations).mul_(grad), _rows(entities, sources) * grad


class _Affine(torch.autograd.Function):
    """entities[sources] ∘ factor[relations] + shift[relations]; any None part is left out."""

    @staticmethod
    def forward(
        ctx: Any,
        entities: Tensor,
        sources: Selection | None,
        relations: Selection,
        factor: Tensor | None,
        shift: Tensor | None,
    ) -> Tensor:
        entities = entities.detach()
        factor, shift = (t if t is None else t.detach().to(entities.dtype) for t in (factor, shift))
        ctx.parts = entities, sources, relations, factor
        return _affine(entities, sources and sources.columns, relations.columns, factor, shift)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        entities, sources, relations, factor = ctx.parts
        of_shift = relations.transposed_sum(grad) if ctx.needs_input_grad[4] else None
        of_factor = None
        if factor is not None:
            index = sources and sources.columns
            grad, of_rows = _partials(grad, entities, index, relations.columns, factor)
            of_factor = relations.transposed_sum(of_rows)
        return sources.transposed_sum(grad) if sources else grad, None, None, of_factor, of_shift
