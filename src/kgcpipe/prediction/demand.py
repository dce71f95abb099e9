"""How many answers each query is likely to lack, from the training edges alone.

A model ranks the answers to a query but does not say whether the query has any left: it names a
best nationality for a film too. So hide a tenth of the edges, and regress how many edges of each
relation an entity lost on the edges that it kept.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kgcpipe.datasets.dataset import Dataset
from kgcpipe.datasets.graph import Ids, both_directions
from kgcpipe.prediction.ensemble import top

HIDDEN_SHARE = 0.1
ROUNDS = 5
PROFILE_RELATIONS = 1_024  # the commonest, inverses included; the fit is cubic in their number


class Demand:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        counts = self._counts(dataset.train)
        common = top(counts.sum(axis=0), PROFILE_RELATIONS)
        size = 2 * len(common) + 1
        gram, moments = np.eye(size), np.zeros((size, 2 * dataset.num_relations))
        part = np.random.default_rng(0).integers(round(1 / HIDDEN_SHARE), size=len(dataset.train))
        for hidden in range(ROUNDS):
            lost = self._counts(dataset.train[part == hidden])
            kept = counts - lost
            profile = _profile(kept[:, common])
            # Counts vary more at hubs, which would otherwise decide the fit.
            weighted = profile.T @ sparse.diags_array(1 / (1 + kept.sum(axis=1)))
            gram += weighted @ profile
            moments += weighted @ lost
        self._weights = np.linalg.solve(gram, moments)
        self._profiles = _profile(counts[:, common])
        self._floors = 0.1 * HIDDEN_SHARE * (1 + counts.sum(axis=0)) / dataset.num_entities

    def of_relation(self, relation: int) -> NDArray[np.float64]:
        """[entities]; R + r is the inverse of r."""
        return np.maximum(self._profiles @ self._weights[:, relation], self._floors[relation])

    def of_queries(self, queries: Ids) -> NDArray[np.float64]:
        entities, relations = queries.T
        estimates = (self._profiles[entities] * self._weights.T[relations]).sum(axis=1)
        return np.maximum(estimates, self._floors[relations])

    def _counts(self, triples: Ids) -> sparse.csr_array:
        entities, relations, _ = both_directions(triples, self._dataset.num_relations).T
        shape = (self._dataset.num_entities, 2 * self._dataset.num_relations)
        return sparse.csr_array((np.ones(len(entities)), (entities, relations)), shape=shape)


def _profile(counts: sparse.csr_array) -> sparse.csr_array:
    constant = np.ones((counts.shape[0], 1))
    return sparse.hstack([counts, counts > 0, sparse.csr_array(constant)], format="csr")
