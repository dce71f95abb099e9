import numpy as np
import pytest

from kgcpipe.datasets.pairs import avoids_linked_pairs, pair_numbers
from tests.toys import dataset_of, job_of, prepare, train


def test_parallel_triples_share_a_number_in_either_direction():
    triples = np.array([[0, 0, 1], [1, 2, 0], [0, 0, 2], [2, 1, 2], [0, 1, 1]])
    assert pair_numbers(triples).tolist() == [0, 0, 1, 2, 0]


@pytest.mark.parametrize("seed", range(3))
def test_a_random_split_is_not_taken_for_one_that_avoids_linked_pairs(seed):
    rng = np.random.default_rng(seed)
    triples = rng.permutation(np.unique(rng.integers([60, 3, 60], size=(1200, 3)), axis=0))
    train, valid = triples[200:], triples[:200]
    assert not avoids_linked_pairs(train, valid)
    linked = [{head, tail} for head, _, tail in train.tolist()]
    apart = valid[[{head, tail} not in linked for head, _, tail in valid.tolist()]]
    assert avoids_linked_pairs(train, apart)
    assert not avoids_linked_pairs(train, apart[:5])  # too few to tell


@pytest.mark.parametrize("avoids", [False, True])
def test_auto_trains_as_the_split_calls_for(tmp_path, avoids):
    rng = np.random.default_rng(0)
    triples = rng.permutation(np.unique(rng.integers([40, 3, 40], size=(500, 3)), axis=0))
    if avoids:
        pairs = pair_numbers(triples)
        triples = triples[np.argsort(np.bincount(pairs)[pairs] > 1, kind="stable")]
    dataset = dataset_of(triples[70:], triples[:60], triples[60:70], 40, 3)
    prepared = prepare(dataset, tmp_path / "graph")

    def weights(hides):
        settings = {"epochs": 1, "hide_batch_edges": True, "hide_parallel_edges": hides}
        job = job_of("compgcn", dim=8, encoder={"width": 8}, train=settings | {"batch_size": 16})
        return (train(prepared, tmp_path / str(hides), job) / "model.safetensors").read_bytes()

    assert weights(avoids) == weights("auto") != weights(not avoids)
