"""The arithmetic that a model cannot do without: its dense and sparse products, two operations
to each multiplication. Activations, losses and the optimiser count as free."""

from itertools import pairwise

import numpy as np

from kgcpipe.models.network import TrainingGraph
from kgcpipe.settings.neural import NeuralSettings, image_shape


def step_operations(settings: NeuralSettings, graph: TrainingGraph, batch: int) -> float:
    contrast = batch * graph.num_entities * settings.output_width if settings.contrast.alpha else 0
    learned = _encoder(settings, graph) + batch * _query(settings, graph) + contrast
    # The backward pass repeats a product for each factor that has a gradient.
    return 2 * (3 * learned + 2 * _motifs(settings, graph))


def evaluation_operations(settings: NeuralSettings, graph: TrainingGraph, queries: int) -> float:
    encoding = _motifs(settings, graph) + _encoder(settings, graph)
    return 2 * (encoding + queries * _query(settings, graph))


def _motifs(settings: NeuralSettings, graph: TrainingGraph) -> int:
    operators = graph.operators.values()
    direct = sum(operator.matrix.nnz for operator in operators)
    hops = sum(2 * operator.squared.nnz for operator in operators if operator.squared is not None)
    return (direct + hops) * settings.dim


def _encoder(settings: NeuralSettings, graph: TrainingGraph) -> int:
    """One sum for each edge, and one matrix for each direction in which an entity has any."""
    _, relations, targets = graph.edges.T
    sums = len(np.unique(3 * targets + relations // graph.num_relations))
    widths = [settings.input_width] + [settings.output_width] * settings.encoder.layers
    head = sum(inner * (len(graph.edges) + sums * outer) for inner, outer in pairwise(widths))
    return settings.encoder.heads * head


def _query(settings: NeuralSettings, graph: TrainingGraph) -> int:
    decoder, width = settings.decoder, settings.output_width
    rows, columns = image_shape(width)
    places = {
        "conve": (rows - decoder.kernel + 1) * (columns - decoder.kernel + 1),
        "interacte": rows * columns * decoder.permutations,
    }.get(decoder.name, 0)
    return places * decoder.filters * (decoder.kernel**2 + width) + graph.num_entities * width
