"""Metrics of ranks."""

from collections.abc import Iterable

import numpy as np

from kgcpipe.ranking.ranks import Ranks


def mrr(ranks: Ranks) -> float:
    return float(np.mean(1 / ranks))


def summarise(ranks: Ranks, hits: Iterable[int] = (1, 3, 10)) -> dict[str, float]:
    shares = {f"hits@{k}": float(np.mean(ranks <= k)) for k in hits}
    return {"mrr": mrr(ranks), "mr": float(np.mean(ranks)), **shares}
