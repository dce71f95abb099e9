"""The entities that the ranker sees for a query, chosen without knowing its answer."""

import numpy as np

from kgcpipe.datasets.graph import Ids
from kgcpipe.ranking.scorer import Scores
from kgcpipe.ranking.top import top


def choose_candidates(base: Scores, evidence: list[Scores], skipped: Ids, count: int) -> Ids:
    """Up to `count` entities, taken in turns from the top of each list, the base's twice as fast.

    Zero evidence nominates nobody, and the `skipped` entities are never candidates.
    """
    eligible = np.ones(len(base), bool)
    eligible[skipped] = False
    lists = [top(np.where(eligible, base, -np.inf), count)]
    for merits in evidence:
        nominees = np.flatnonzero((merits > 0) & eligible)  # often few, and partition dislikes ties
        lists.append(nominees[top(merits[nominees], count // 2)])
    turns = [np.arange(len(best)) * (2 if number else 1) for number, best in enumerate(lists)]
    nominees = np.concatenate(lists)[np.concatenate(turns).argsort(kind="stable")]
    _, first = np.unique(nominees, return_index=True)
    return nominees[np.sort(first)[:count]]
