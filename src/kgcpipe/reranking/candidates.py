"""The entities that the ranker sees for a query, chosen without knowing its answer."""

import numpy as np
from numpy.typing import NDArray

from kgcpipe.datasets.graph import Ids
from kgcpipe.evidence.adjacency import kernel
from kgcpipe.ranking.scorer import Scores


def choose_candidates(base: Scores, evidence: list[Scores], known: Ids, count: int) -> Ids:
    """Up to `count` entities, taken in turns from the top of each list, the base's twice as fast.

    Zero evidence nominates nobody, and known answers are never candidates.
    """
    skipped = np.zeros(len(base), bool)
    skipped[known] = True
    lists = [_top(base, -np.inf, skipped, count)]
    lists += [_top(np.ascontiguousarray(values), 0.0, skipped, count // 2) for values in evidence]
    turns = [np.arange(len(best)) * (2 if number else 1) for number, best in enumerate(lists)]
    nominees = np.concatenate(lists)[np.concatenate(turns).argsort(kind="stable")]
    _, first = np.unique(nominees, return_index=True)
    return nominees[np.sort(first)[:count]]


@kernel
def _top(values: Scores, floor: float, skipped: NDArray[np.bool_], count: int) -> Ids:
    """Where the `count` largest values above `floor` are, best first, in one pass."""
    best, size = np.zeros(count + 1, np.int64), 0
    for index, value in enumerate(values):
        if value > floor and not skipped[index]:
            place = size
            while place and values[best[place - 1]] < value:
                best[place] = best[place - 1]
                place -= 1
            best[place], size = index, min(size + 1, count)
            if size == count:
                floor = values[best[count - 1]]
    return best[:size]
