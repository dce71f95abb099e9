"""CLGAT-KGC's contrastive terms, Eq. 12-15, each as a mean over its anchors."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from kgcpipe.models.network import Vectors
from kgcpipe.settings.neural import ContrastSettings
from kgcpipe.training.losses import Positives, candidate_loss, cross_entropy

_KMEANS_ROUNDS = 10


def _unit(vectors: Tensor) -> Tensor:
    return vectors * (vectors * vectors).sum(1, keepdim=True).clamp_min(1e-24).rsqrt()


def kmeans(points: Tensor, clusters: int) -> tuple[Tensor, Tensor]:
    """Lloyd's centres and each point's nearest one, with no copy off the device."""
    centres = points[torch.randperm(len(points), device=points.device)[:clusters]]
    labels = torch.arange(clusters, device=points.device)

    def assign() -> Tensor:
        return (points @ centres.T - centres.square().sum(1) / 2).argmax(1)

    for _ in range(_KMEANS_ROUNDS):
        members = (labels[:, None] == assign()).float()
        sizes = members.sum(1, keepdim=True)
        centres = torch.where(sizes > 0, members @ points / sizes, centres)
    return centres, assign()


class Contrast(nn.Module):
    prototypes: Tensor
    cluster_of: Tensor

    def __init__(self, settings: ContrastSettings, num_entities: int, width: int) -> None:
        super().__init__()
        self.settings = settings
        clusters = max(1, min(settings.clusters, num_entities // 2))
        self.register_buffer("prototypes", torch.zeros(clusters, width))
        self.register_buffer("cluster_of", torch.zeros(num_entities, dtype=torch.int64))

    def cluster(self, entities: Tensor) -> None:
        centres, nearest = kmeans(F.normalize(entities), len(self.prototypes))
        self.prototypes.copy_(F.normalize(centres))
        self.cluster_of.copy_(nearest)

    def forward(
        self,
        anchors: Tensor,
        encoded: Vectors,
        inputs: Vectors,
        negatives: Tensor | None,
        dtype: torch.dtype,
    ) -> Tensor:
        """α · L_S + β · L_P of Eq. 22, times the common scale.

        `encoded` holds the anchors' rows only. Rivals are all entities, or sampled `negatives`.
        """
        settings = self.settings

        def term(queries: Tensor, keys: Tensor, own: Tensor, dtype: torch.dtype) -> Tensor:
            queries = _unit(queries) / settings.temperature
            return candidate_loss(cross_entropy, queries, keys, Positives.one_each(own), dtype)

        def in_order(rows: Tensor) -> Tensor:
            return torch.arange(len(rows), device=rows.device)

        loss = encoded.entities.new_zeros(())
        if settings.alpha:
            keys, own = inputs.entities, anchors
            if negatives is not None:
                keys, own = keys.index_select(0, torch.cat([own, negatives])), in_order(own)
            entity_term = term(encoded.entities, _unit(keys), own, dtype)  # Eq. 12
            keys = _unit(inputs.relations)
            relation_term = term(encoded.relations, keys, in_order(keys), torch.float32)  # Eq. 13
            loss = loss + settings.alpha * (entity_term + settings.omega * relation_term)  # Eq. 14
        if settings.beta:  # Eq. 15
            own = self.cluster_of[anchors]
            loss = loss + settings.beta * term(
                encoded.entities, self.prototypes, own, torch.float32
            )
        return settings.scale * loss
