from collections import defaultdict

import numpy as np
import pytest

from benchmarks.dwpc import path_counts, step_matrices
from kgcpipe.datasets.domains import Domains
from tests.toys import random_dataset


def test_the_counts_are_sums_over_paths_that_repeat_no_entity():
    dataset = random_dataset(entities=10, relations=2, triples=60)
    steps = step_matrices(dataset, Domains(dataset.graph("train"), dataset.attributes))
    dense, expected = (
        {n: s.toarray() for n, s in steps.items()},
        defaultdict(lambda: np.zeros((10, 10))),
    )

    def extend(path, names, weight):
        for name, matrix in dense.items() if len(names) < 3 else ():
            for end in set(np.flatnonzero(matrix[path[-1]])) - set(path):
                longer = weight * matrix[path[-1], end]
                expected[" ".join([*names, name])][path[0], end] += longer
                extend([*path, end], [*names, name], longer)

    for start in range(10):
        extend([start], [], 1)
    found = dict(path_counts(steps, np.arange(10), np.arange(10)))
    assert len(expected) > 10 and set(expected) <= set(found)
    for name, counts in found.items():
        assert counts == pytest.approx(expected[name], abs=1e-9)
