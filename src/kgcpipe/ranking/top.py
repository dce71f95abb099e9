"""The best k of many scores."""

import numpy as np

from kgcpipe.datasets.graph import Ids


def top(values: np.ndarray, k: int) -> Ids:
    """Where the k largest values are, best first, leaving out -inf. Ties go to the earliest."""
    cut = np.partition(values, -k)[-k] if k < len(values) else -np.inf
    above = np.flatnonzero(values > cut)
    best = above[np.argsort(-values[above], kind="stable")]
    if cut == -np.inf:
        return best
    return np.concatenate([best, np.flatnonzero(values == cut)[: k - len(best)]])
