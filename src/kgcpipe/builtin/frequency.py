"""The counting baseline. A model that does not beat it has learned nothing of the query entity."""

from __future__ import annotations

__lazy_modules__ = [
    "kgcpipe.datasets.graph",
    "kgcpipe.kinds.run",
    "kgcpipe.ranking.scorer",
    "numpy",
    "scipy",
]

import numpy as np
from scipy import sparse

from kgcpipe.datasets.graph import Graph, Ids, both_directions
from kgcpipe.kinds.kind import Fitted, GraphSize, Kind, Model, Resources, Task
from kgcpipe.kinds.run import Run
from kgcpipe.ranking.scorer import Scores
from kgcpipe.settings.base import ModelSettings


class Frequency(Kind[ModelSettings]):
    settings = ModelSettings
    inductive = True
    uses_threads = False

    def resources(self, settings: ModelSettings, size: GraphSize) -> Resources:
        return Resources(1000 + size.triples // 1000, 10)

    def fit(self, task: Task[ModelSettings]) -> Fitted:
        return Fitted({})  # the counts come from the graph that it scores over

    def load(self, run: Run) -> Model:
        return FrequencyModel()


class FrequencyModel(Model):
    def on(self, graph: Graph) -> AnswerCounts:
        return AnswerCounts(graph)


class AnswerCounts:
    """How often each entity answers each relation or its inverse."""

    def __init__(self, graph: Graph) -> None:
        _, directions, answers = both_directions(graph.triples, graph.num_relations).T
        self._counts = sparse.csr_array(
            (np.ones(len(answers), np.float32), (directions, answers)),
            shape=(2 * graph.num_relations, graph.num_entities),
        )

    def scores(self, entities: Ids, relations: Ids) -> Scores:
        return self._counts[relations].toarray()
