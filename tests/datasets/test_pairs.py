from itertools import product

import numpy as np
import pytest

from kgcpipe.datasets import pairs
from kgcpipe.datasets.counts import TripleIndex
from kgcpipe.datasets.graph import both_directions
from tests.toys import random_dataset


@pytest.mark.parametrize(("most_draws", "error"), [(4000, 1e-12), (40, 0.15)])
def test_the_shuffled_share_is_that_of_all_pairings(monkeypatch, most_draws, error):
    monkeypatch.setattr(pairs, "MOST_DRAWS", most_draws)
    graph = random_dataset().graph("train")
    links = both_directions(graph.triples, 3)
    known = set(map(tuple, links.tolist()))
    small, large = np.array(list(product(range(6), repeat=2))).T
    expected = [
        np.mean([(h, b, t) in known for h, t in product(*links[links[:, 1] == a][:, ::2].T)])
        for a, b in zip(small, large, strict=True)
    ]
    found = pairs._shuffled_share(TripleIndex(graph), small, large)
    assert found == pytest.approx(expected, abs=error)
