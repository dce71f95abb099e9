"""The answers that a set of triples gives to each query."""

import numpy as np

from kgcpipe.datasets.graph import Ids, both_directions, spread


class AnswerIndex:
    """Holds both directions: relation R + r asks for the heads of r."""

    def __init__(self, triples: Ids, num_entities: int, num_relations: int) -> None:
        self.num_entities = num_entities
        entities, relations, answers = both_directions(triples, num_relations).T
        keys = self._key(entities, relations)
        self.order = np.argsort(keys, kind="stable")
        self._keys, self.answers = keys[self.order], answers[self.order]

    def _key(self, entities: Ids, relations: Ids) -> Ids:
        return relations * self.num_entities + entities

    def spans(self, entities: Ids, relations: Ids) -> tuple[Ids, Ids]:
        """Where each query's answers start in `answers`, and how many there are."""
        keys = self._key(entities, relations)
        starts = np.searchsorted(self._keys, keys)
        return starts, np.searchsorted(self._keys, keys, side="right") - starts

    def lookup(self, entities: Ids, relations: Ids) -> tuple[Ids, Ids]:
        """Every (position of a query, one of its answers)."""
        rows, places = spread(*self.spans(entities, relations))
        return rows, self.answers[places]
