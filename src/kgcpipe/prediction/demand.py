"""How many answers each query is likely to lack, from the graph's edges alone.

A model ranks the answers to a query but does not say whether the query has any left: it names a
best nationality for a film too. So hide a tenth of the edges, and regress how many edges of each
relation an entity lost on the edges that it kept.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kgcpipe.datasets.graph import Graph, Ids
from kgcpipe.ranking.top import top

HIDDEN_SHARE = 0.1
ROUNDS = 5
FITTED_DIRECTIONS = 1_024  # the commonest; the fit is cubic in their number


class Demand:
    def __init__(self, graph: Graph, weights: NDArray[np.float64] | None = None) -> None:
        """`weights`: those of an earlier Demand of this graph, which saves the fit."""
        counts = _counts(graph, graph.triples)
        self._totals = counts.sum(axis=0)
        fitted = top(self._totals, FITTED_DIRECTIONS)
        self._column = np.full(len(self._totals), -1)
        self._column[fitted] = np.arange(len(fitted))
        self.weights = _fit(graph, counts, fitted) if weights is None else weights
        self._profiles = _profile(counts[:, fitted])
        self._counts = counts.tocsc()
        self._degree_shares = counts.sum(axis=1) / self._totals.sum()
        self._floors = 0.1 * HIDDEN_SHARE * (1 + self._totals) / graph.num_entities

    def of(self, direction: int, entities: Ids | slice = slice(None)) -> NDArray[np.float64]:
        """The demand of these entities' queries; by default, of every entity's."""
        if (column := self._column[direction]) >= 0:
            profiles = self._profiles if isinstance(entities, slice) else self._profiles[entities]
            estimates = profiles @ self.weights[column]
        else:
            # A rare relation lacks half its edges where it has some, and half by degree.
            estimates = self._totals[direction] * self._degree_shares
            own = slice(*self._counts.indptr[direction : direction + 2])
            estimates[self._counts.indices[own]] += self._counts.data[own]
            estimates = estimates[entities] * HIDDEN_SHARE / 2
        return np.maximum(estimates, self._floors[direction])

    def of_questions(self, questions: Ids) -> NDArray[np.float64]:
        found = np.empty(len(questions))
        for direction in np.unique(questions[:, 1]):
            rows = questions[:, 1] == direction
            found[rows] = self.of(direction, questions[rows, 0])
        return found


def _fit(graph: Graph, counts: sparse.csr_array, fitted: Ids) -> NDArray[np.float64]:
    """[fitted directions, profile]: ridge regression, by its normal equations."""
    size = 2 * len(fitted) + 1
    gram, moments = np.eye(size), np.zeros((size, len(fitted)))
    part = _parts(graph)
    for hidden in range(ROUNDS):
        lost = _counts(graph, graph.triples[part == hidden])
        kept = counts - lost
        profile = _profile(kept[:, fitted])
        # Counts vary more at hubs, which would otherwise decide the fit.
        weighted = profile.T @ sparse.diags_array(1 / (1 + kept.sum(axis=1)))
        gram += weighted @ profile
        moments += weighted @ lost[:, fitted]
    return np.linalg.solve(gram, moments).T.copy()


def _parts(graph: Graph) -> Ids:
    """The edges between two entities are hidden together, or one would give its twin away."""
    ends = np.sort(graph.triples[:, [0, 2]])
    pairs, pair = np.unique(ends[:, 0] << 32 | ends[:, 1], return_inverse=True)
    return np.random.default_rng(0).integers(round(1 / HIDDEN_SHARE), size=len(pairs))[pair]


def _counts(graph: Graph, triples: Ids) -> sparse.csr_array:
    """[entities, directions]: how many answers each query has."""
    heads, relations, tails = triples.T
    ones, shape = np.ones(len(triples)), (graph.num_entities, graph.num_relations)
    halves = [sparse.csr_array((ones, (ends, relations)), shape) for ends in (heads, tails)]
    return sparse.hstack(halves, format="csr")


def _profile(counts: sparse.csr_array) -> sparse.csr_array:
    constant = np.ones((counts.shape[0], 1))
    return sparse.hstack([counts, counts > 0, sparse.csr_array(constant)], format="csr")
