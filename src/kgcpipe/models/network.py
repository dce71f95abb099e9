"""A neural model: entity features → encoder → decoder."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from kgcpipe.datasets.graph import Ids
from kgcpipe.graph.operators import MotifOperator
from kgcpipe.models.decoders.catalogue import build_decoder
from kgcpipe.models.encoders.catalogue import LAYERS
from kgcpipe.models.encoders.message_graph import MessageGraph
from kgcpipe.models.layers import xavier
from kgcpipe.models.motif_features import MotifFeatures
from kgcpipe.models.motif_means import Links
from kgcpipe.settings.neural import NeuralSettings


@dataclass(frozen=True)
class TrainingGraph:
    """All that a model is fitted from."""

    num_entities: int
    num_relations: int
    edges: Ids  # from `graph.expand`: the training triples, their inverses, self-loops
    operators: dict[str, MotifOperator] = field(default_factory=dict)

    @property
    def triples(self) -> Ids:
        return self.edges[: (len(self.edges) - self.num_entities) // 2]


class Vectors(NamedTuple):
    entities: Tensor  # [N, width]
    relations: Tensor  # [2R, width]: no query asks for the self-loop


class Network(nn.Module):
    def __init__(self, settings: NeuralSettings, graph: TrainingGraph, device: torch.device):
        super().__init__()
        size, relations = graph.num_entities, graph.num_relations
        self.entities = _table(size, settings.dim, settings.init_scale)
        self.relations = _table(2 * relations + 1, settings.input_width, settings.init_scale)
        self.features = None
        if settings.motifs:
            links = Links(graph.edges, size, device)
            self.features = MotifFeatures(settings.features, graph.operators, links, settings.dim)
        widths = [settings.input_width] + [settings.output_width] * settings.encoder.layers
        self.layers = nn.ModuleList(
            LAYERS[settings.encoder.name](settings.encoder, relations, *pair)
            for pair in pairwise(widths)
        )
        self.graph = MessageGraph(graph.edges, size, relations, device) if self.layers else None
        self.decoder = build_decoder(settings, size)
        self.to(device)

    @property
    def is_shallow(self) -> bool:
        """Whether the decoder reads the embedding table itself."""
        return not (self.features or self.layers)

    def encode(
        self,
        dtype: torch.dtype = torch.float32,
        kept: Tensor | None = None,
        rows: Tensor | None = None,
    ) -> tuple[Vectors, Vectors]:
        """The encoder's input and output. `kept` is 0 for each row of `edges` to hide, else 1.

        With `rows`, the last layer encodes those entities alone, and normalises over them.
        """
        entities = self.entities if self.is_shallow else self.entities.to(dtype)
        relations: Tensor = self.relations
        if self.features:
            entities = self.features(entities, kept)
        inputs = Vectors(entities, relations[:-1])
        for layer in self.layers:
            wanted = rows if layer is self.layers[-1] else None
            entities, relations = layer(self.graph, entities, relations, kept, wanted)
        return inputs, Vectors(entities, relations[:-1])

    @torch.no_grad()
    def vectors(self) -> Vectors:
        """The encoder's output as evaluation sees it. Leaves the network in evaluation mode."""
        return Vectors(*(part.detach() for part in self.eval().encode()[1]))


def _table(rows: int, width: int, scale: float | None) -> nn.Parameter:
    return xavier(rows, width) if scale is None else nn.Parameter(torch.randn(rows, width) * scale)
