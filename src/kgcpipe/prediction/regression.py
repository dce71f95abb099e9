"""The logistic regression from a link's signals to its log odds."""

import numpy as np
from scipy import sparse
from scipy.special import expit
lazy from scipy.optimize import minimize

from kgcpipe.datasets.graph import Ids
from kgcpipe.prediction.signals import SCORE, Floats, first_estimate

OFFSET_SPREAD = 0.5  # how far a relation's log odds are expected to stray from the others'
KNOTS = (-4, -2.5, -1)  # of the first estimate, where the log odds may bend
# The weights of the first estimate, averaged over both ends; see `features` for the order.
PRIOR = (0.5, 0.0, 0.5, 0.5, 0.0, 0.5, 0.0, 0.0, 0.0, 0.0)


def features(near: Floats, far: Floats) -> Floats:
    """The same whichever end asked."""
    near, far = near[..., :SCORE], far[..., :SCORE]
    # A straight line would be fitted by the many unlikely links, and miss those that are listed.
    bends = np.maximum(first_estimate(near + far)[..., None] / 2 - KNOTS, 0)
    constant = np.ones_like(near[..., :1])
    return np.concatenate([np.minimum(near, far), np.maximum(near, far), bends, constant], axis=-1)


class Regression:
    """A held-out fact shows as one only with chance `share`, since the others are in test."""

    def __init__(
        self, features: Floats, relations: Ids, in_valid: np.ndarray, share: float
    ) -> None:
        self._present, columns = np.unique(relations, return_inverse=True)
        own = sparse.eye_array(len(self._present), format="csr")[columns]
        design = self._design = sparse.hstack([sparse.csr_array(features), own], format="csr")
        prior = np.pad(PRIOR, (0, len(self._present)))
        firmness = np.repeat([1, OFFSET_SPREAD**-2], [len(PRIOR), len(self._present)])

        def loss(values: Floats) -> tuple[float, Floats]:
            chance = expit(design @ values).clip(1e-12, 1 - 1e-12)
            shown, shift = share * chance, values - prior
            surprise = -np.log(np.where(in_valid, shown, 1 - shown)).sum()
            slope = np.where(in_valid, -1, shown / (1 - shown)) * (1 - chance)
            return surprise + firmness @ shift**2 / 2, slope @ design + firmness * shift

        best = minimize(loss, prior, jac=True, method="L-BFGS-B", tol=1e-12).x
        self.weights, self._offsets = np.split(best, [len(PRIOR)])
        self.chances = chance = expit(design @ best)
        information = sparse.diags_array(share * chance * (1 - chance) ** 2 / (1 - share * chance))
        self._precision = (design.T @ information @ design).toarray() + np.diag(firmness)

    def offsets(self, num_relations: int) -> Floats:
        """What each relation adds to the log odds."""
        return np.bincount(self._present, self._offsets, num_relations).astype(float)

    def standard_error(self, rows: np.ndarray) -> float:
        """Of the mean chance of these links, by the delta method."""
        chance = self.chances[rows]
        gradient = (chance * (1 - chance)) @ self._design[rows] / len(chance)
        return float(np.sqrt(gradient @ np.linalg.solve(self._precision, gradient)))
