"""Relations that restate another, and the test triples that they give away."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kgcpipe.datasets.dataset import SPLITS, Dataset

MIN_CONFIDENCE = 0.8
MIN_SUPPORT = 3


def redundancy(dataset: Dataset, listed: int) -> dict[str, Any]:
    """r follows from q when 80% of q's pairs are also pairs of r, as they are or reversed.

    A test triple is answered when train joins its entities by such a q. The confidence counts all
    splits, or holding out a fifth would hide a symmetric relation. Nothing is fitted to it.
    """
    count = dataset.num_relations
    heads, relations, tails = dataset.triples(*SPLITS).T
    # One row for each unordered pair; a triple that runs against it is in column R + r.
    low, high = np.minimum(heads, tails), np.maximum(heads, tails)
    pairs, distinct = pd.factorize(low * dataset.num_entities + high)
    columns = relations + count * (heads > tails)
    flipped = np.roll(np.arange(2 * count), count)

    def joins(rows: slice) -> csr_array:
        between = (heads != tails)[rows].astype(np.int32)  # a self-loop is its own reverse
        return csr_array((between, (pairs[rows], columns[rows])), (len(distinct), 2 * count))

    everything = joins(slice(None))
    both = everything.T @ everything
    support = (both + both[flipped][:, flipped])[:, :count].tocoo()  # [q or its reverse, r]
    confidence = support.data / np.maximum(support.diagonal()[support.row % count], 1)
    strong = (confidence >= MIN_CONFIDENCE) & (support.data >= MIN_SUPPORT)
    strong &= support.row != support.col
    bodies, implied, confidence = support.row[strong], support.col[strong], confidence[strong]

    test = slice(len(heads) - len(dataset.test), None)
    found = joins(slice(len(dataset.train)))[pairs[test]].tocoo()  # [test triple, train column]
    triple = found.row[found.data > 0]
    body = found.col[found.data > 0]
    body = np.where(columns[test][triple] < count, body, flipped[body])
    rules = bodies.astype(np.int64) * count + implied
    applies = np.isin(body.astype(np.int64) * count + relations[test][triple], rules)

    def share(chosen: np.ndarray) -> float:
        return len(np.unique(triple[chosen])) / max(len(dataset.test), 1)

    return {
        "test_answered_by_reverse": share(applies & (body >= count)),
        "test_answered_by_duplicate": share(applies & (body < count)),
        "test_answered_by_either": share(applies),
        "redundant_relations": [
            {
                "relation": dataset.relations[implied[rule]],
                "follows_from": dataset.relations[bodies[rule] % count],
                "reversed": bool(bodies[rule] >= count),
                "confidence": round(float(confidence[rule]), 3),
            }
            for rule in np.lexsort((rules, -support.data[strong]))[:listed]
        ],
    }
