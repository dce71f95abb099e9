"""Relations that restate another, and the test triples that they give away."""

from typing import Any

import numpy as np

from kgcpipe.datasets.counts import TripleIndex
from kgcpipe.datasets.dataset import SPLITS, Dataset
from kgcpipe.datasets.pairs import MOSTLY, companions, overlaps


def redundancy(dataset: Dataset, listed: int) -> dict[str, Any]:
    """r follows from q when 80% of q's pairs are also pairs of r, as they are or reversed.

    A test triple is answered when train joins its entities by such a q. The confidence counts all
    splits, or holding out a fifth would hide a symmetric relation. Nothing is fitted to it.
    """
    count, test = dataset.num_relations, dataset.questions("test").triples
    rules = overlaps(TripleIndex(dataset.graph(*SPLITS))).query(f"confidence >= {MOSTLY}")
    rows, directions, _ = companions(
        TripleIndex(dataset.graph("train")),
        test[test[:, 0] != test[:, 2]],
        rules["relation"].to_numpy(),
        rules["direction"].to_numpy(),
    )

    def share(answered: np.ndarray) -> float:
        return len(np.unique(answered)) / max(len(test), 1)

    largest = rules.sort_values(["shared", "direction", "relation"], ascending=[False, True, True])
    return {
        "test_answered_by_reverse": share(rows[directions >= count]),
        "test_answered_by_duplicate": share(rows[directions < count]),
        "test_answered_by_either": share(rows),
        "redundant_relations": [
            {
                "relation": dataset.relations[rule["relation"]],
                "follows_from": dataset.relations[rule["direction"] % count],
                "reversed": rule["direction"] >= count,
                "confidence": round(rule["confidence"], 3),
            }
            for rule in largest.head(listed).to_dict("records")
        ],
    }
