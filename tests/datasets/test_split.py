import numpy as np
import pytest

from kgcpipe.datasets.split import hold_out, split_triples
from kgcpipe.errors import KgcError
from kgcpipe.settings.measuring import SplitSettings
from tests import toys


def random_triples(seed, entities, relations, count):
    rng = np.random.default_rng(seed)
    return np.unique(rng.integers([entities, relations, entities], size=(count, 3)), axis=0)


def sizes(triples):
    return np.bincount(triples[:, 1]).tolist()


@pytest.mark.parametrize("seed", range(30))
def test_splits_partition_the_graph_and_train_has_every_name(seed):
    triples = random_triples(seed, entities=5 + 8 * seed, relations=1 + seed % 9, count=200)
    train, valid, test = split_triples(triples, SplitSettings(seed=seed))
    assert sorted(np.concatenate([train, valid, test]).tolist()) == triples.tolist()
    assert min(len(valid), len(test)) > 0
    assert set(train[:, ::2].flat) == set(triples[:, ::2].flat)
    assert set(train[:, 1]) == set(triples[:, 1])


def test_each_relation_gives_its_share():
    triples = np.array([(i % 20, r, i // 20) for r, n in enumerate([400, 100]) for i in range(n)])
    assert sizes(triples[hold_out(triples, 0.25, seed=0)]) == [100, 25]
    splits = split_triples(triples, SplitSettings(valid=0.05, test=0.2))
    assert [sizes(split) for split in splits] == [[300, 75], [20, 5], [80, 20]]


def test_the_seed_decides():
    triples = random_triples(0, 20, 3, 300)
    first, again, other = (hold_out(triples, 0.2, seed).tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_relation_reaches_every_split(seed):
    rare = [(0, 2, 1), (2, 2, 3), (4, 2, 5), (6, 2, 7)]
    triples = np.concatenate([random_triples(seed, 30, 2, 500), rare])
    assert [sizes(split)[2] for split in split_triples(triples, SplitSettings())] == [2, 1, 1]


def test_five_chains_of_200_triples_over_205_entities_split():
    triples = np.array([(i, i % 4, i + 1) for i in range(205) if i % 41 != 40])
    train, valid, test = split_triples(triples, SplitSettings())
    assert (len(train), len(valid), len(test)) == (160, 20, 20)
    assert len(set(train[:, ::2].flat)) == 205


def test_five_stars_of_200_triples_over_205_entities_say_why_not(tmp_path):
    triples = np.array([(i // 41 * 41, 0, i) for i in range(205) if i % 41])
    folder = toys.prepare(
        toys.dataset_of(*split_triples(triples, SplitSettings()), 205, 1), tmp_path
    )
    with pytest.raises(KgcError, match=r"200 triples over 205 entities.*cannot spare"):
        toys.train(folder, tmp_path / "run", toys.job_of("frequency"))


def test_a_self_loop_counts_once_for_its_entity():
    assert not hold_out(np.array([(0, 0, 0), (1, 0, 1), (2, 0, 2)]), 0.5, seed=0).any()
