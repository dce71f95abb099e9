"""A seeded graph with heavy-tailed degrees, by default ten times the size of WN18RR."""

from pathlib import Path

import numpy as np
import pandas as pd

from kgcpipe.datasets.graph import COLUMNS
from kgcpipe.files import atomic_path

WN18RR_ENTITIES, WN18RR_TRIPLES, RELATIONS = 40_943, 93_003, 11


def heavy_tailed(scale: float = 10, exponent: float = 2.5, seed: int = 0) -> pd.DataFrame:
    """Triples whose share of entities with degree d falls as d^-exponent.

    Independent draws have almost no triangles and nothing to learn. So a tenth of the triples
    close a path of two others, and a tenth reverse one, each under a relation that follows from it.
    """
    rng = np.random.default_rng(seed)
    entities, triples = round(scale * WN18RR_ENTITIES), round(scale * WN18RR_TRIPLES)
    derived = triples // 10
    drawn = triples - 2 * derived

    def zipf(count: int, power: float, size: int) -> np.ndarray:
        weights = np.arange(1, count + 1) ** -power
        return rng.choice(count, size, p=weights / weights.sum())

    heads = np.arange(drawn) % entities  # every entity is a head, so all of them occur
    tails = rng.permutation(entities)[zipf(entities, 1 / (exponent - 1), drawn)]
    relations = zipf(RELATIONS - 2, 1.0, drawn)
    # Row e starts at entity e, so row `tails[i]` continues row i.
    closed, reversed_ = np.split(np.argsort(relations, kind="stable")[: 2 * derived], 2)
    columns = (
        np.r_[heads, heads[closed], tails[reversed_]],
        np.r_[relations, np.repeat([RELATIONS - 2, RELATIONS - 1], derived)],
        np.r_[tails, tails[tails[closed]], heads[reversed_]],
    )
    table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True))).drop_duplicates()
    return table.astype(str).radd(["e", "r", "e"])


def write_heavy_tailed(path: Path, scale: float, exponent: float, seed: int) -> None:
    with atomic_path(path) as partial:
        heavy_tailed(scale, exponent, seed).to_csv(partial, sep="\t", index=False)
