"""SE-KGC's semantic enhancement, Eq. 3-6."""

import numpy as np
import torch
from torch import Tensor, nn

from kgcpipe.graph.catalogue import SIZES
from kgcpipe.graph.operators import MotifOperator
from kgcpipe.models.layers import Dropout, xavier
from kgcpipe.models.motif_means import Links, MotifMean
from kgcpipe.models.softmax import Segments
from kgcpipe.models.sparse import Pattern
from kgcpipe.settings.neural import FeatureSettings


class MotifFeatures(nn.Module):
    def __init__(
        self,
        settings: FeatureSettings,
        operators: dict[str, MotifOperator],
        links: Links,
        width: int,
    ) -> None:
        super().__init__()
        self.links, num_entities, device = links, links.num_entities, links.device
        self.combine, self.names = settings.combine, settings.motifs
        self.motif_score = xavier(width, 1)  # f of Eq. 3
        self.source_score = xavier(width, 1) if self.combine == "attention" else None  # Eq. 4
        self.dropout = Dropout(settings.attention_dropout)

        self.means = {
            name: MotifMean(operators[name], SIZES[name], links)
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

    def _attend(self, features: Tensor, kept: Tensor | None) -> tuple[Tensor, Tensor]:
        """Every (entity, motif) feature, motif by motif, and Eq. 3's weights entity by entity."""
        visible = None if kept is None else self.links.visible(kept)
        blocks = [mean(features, visible) for mean in self.means.values()]
        rows = torch.cat([*blocks, features.index_select(0, self.loners)])
        logits = _score(rows, self.motif_score).index_select(0, self.choices.columns)
        return rows, self.by_entity.softmax(logits)

    def forward(self, features: Tensor, kept: Tensor | None) -> Tensor:
        rows, weights = self._attend(features, kept)
        enhanced = self.choices.multiply(self.dropout(weights), rows)  # Eq. 3
        if self.source_score is not None:  # Eq. 4: a softmax of two is a sigmoid of their gap
            gap = enhanced - features
            share = torch.sigmoid(_score(gap, self.source_score)).to(gap.dtype)
            return torch.addcmul(features, share[:, None], gap)
        return enhanced if self.combine == "replace" else torch.cat([enhanced, features], 1)

    def mean_weights(self, features: Tensor) -> dict[str, float]:
        """Each motif's weight in Eq. 3, averaged over the entities that have the motif."""
        _, weights = self._attend(features, None)
        by_motif = weights[self.choices.columns.argsort()]
        sizes = [len(mean.members) for mean in self.means.values()]
        blocks = by_motif[: sum(sizes)].split(sizes) if sizes else ()
        means = {name: block.mean().item() for name, block in zip(self.means, blocks, strict=True)}
        return {name: means.get(name, 0.0) for name in self.names}


def _score(rows: Tensor, vector: Tensor) -> Tensor:
    return (rows @ vector.to(rows.dtype)).squeeze(1).float()
