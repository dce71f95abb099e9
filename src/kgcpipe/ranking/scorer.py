"""The one interface that evaluation and prediction see."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from kgcpipe.datasets.graph import Ids

Scores = NDArray[np.float32]


class Scorer(Protocol):
    def scores(self, entities: Ids, relations: Ids) -> Scores:
        """Scores of all entities as answers to each query: [queries, entities], higher is better.

        With R relations, relation r < R asks (entity, r, ?) and R + r asks (?, r, entity).
        The caller owns the array and may write to it.
        """
        ...
