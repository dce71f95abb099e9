import json
from dataclasses import replace

import numpy as np
import pytest

from kgcpipe.datasets.dataset import load_dataset, save_dataset
from kgcpipe.reranking.holdout import choose_held_out, holdout_folds, write_holdout
from kgcpipe.settings.rerank import HoldoutSettings
from tests.datasets.graphs import built, random_triples, some
from tests.toys import dataset_of, random_dataset


def rows(triples):
    return set(map(tuple, triples.tolist()))


def linked(triples, others):
    pairs = {frozenset(pair) for pair in others[:, ::2].tolist()}
    return np.array([frozenset(pair) in pairs for pair in triples[:, ::2].tolist()])


def split(dataset, **settings):
    held = choose_held_out(dataset, HoldoutSettings(**settings), 0)
    return dataset.train[held], dataset.train[~held]


def test_the_derived_dataset_divides_train_and_has_no_test_triple(tmp_path):
    dataset = random_dataset()
    save_dataset(dataset, tmp_path)
    write_holdout(tmp_path, HoldoutSettings(), 0, tmp_path / "holdout")
    derived = load_dataset(tmp_path / "holdout")
    assert len(derived.test) and not rows(derived.train) & rows(derived.test)
    assert rows(derived.train) | rows(derived.test) == rows(dataset.train)
    assert rows(derived.valid) == rows(dataset.valid)
    assert derived.entities.equals(dataset.entities) and derived.relations.equals(dataset.relations)
    assert json.loads((tmp_path / "holdout/summary.json").read_text())["train"] == len(
        dataset.train
    )


def test_size_is_a_share_up_to_a_limit_and_seeds_differ():
    dataset = random_dataset(entities=100, triples=2020)
    assert abs(len(split(dataset, share=0.2)[0]) - 0.2 * len(dataset.train)) < 8
    assert abs(len(split(dataset, share=0.2, most=50)[0]) - 50) < 5
    first, second = (choose_held_out(dataset, HoldoutSettings(), seed) for seed in (0, 1))
    assert (first != second).any()


def test_linked_pairs_are_held_out_only_if_valid_has_them():
    triples = np.random.default_rng(0).permutation(random_dataset(0, 60, 3, 1500).train)
    train, valid = triples[300:], triples[:300]
    assert linked(*split(dataset_of(train, valid, valid, 60, 3))).mean() > 0.2
    valid = valid[~linked(valid, train)]
    held, rest = split(dataset_of(train, valid, valid, 60, 3))
    assert len(held) > 100 and not linked(held, rest).any()


def test_entities_lose_their_last_triple_only_if_valid_has_unseen_ones():
    triples = np.random.default_rng(0).permutation(random_dataset(0, 600, 3, 900).train)
    train, valid = triples[200:], triples[:200]
    held, rest = split(dataset_of(train, valid, valid, 600, 3))
    assert not np.isin(held[:, ::2], rest[:, ::2]).all()
    valid = valid[np.isin(valid[:, ::2], train[:, ::2]).all(axis=1)]
    held, rest = split(dataset_of(train, valid, valid, 600, 3))
    assert len(held) > 50 and np.isin(held[:, ::2], rest[:, ::2]).all()


def mirrored(share):
    triples = random_triples(0, 150, 3, 1500)
    return triples | {(t, r, h) for h, r, t in some(triples, share)}


def reverse_in(triples, others):
    return np.mean([triple in rows(others[:, ::-1]) for triple in map(tuple, triples.tolist())])


@pytest.mark.parametrize("share", [1, 0.3])
def test_twins_are_held_out_and_folded_together_where_the_dataset_keeps_them_so(share):
    dataset, _ = built(mirrored(share))
    held, rest = split(dataset)
    assert len(held) == pytest.approx(0.1 * len(dataset.train), rel=0.1)
    assert reverse_in(held, rest) == 0
    assert reverse_in(held, held) == pytest.approx(2 * share / (1 + share), abs=0.12)
    folds = holdout_folds(replace(dataset, train=rest, test=held), 4, np.random.default_rng(0))
    assert sorted(np.concatenate(folds)) == list(range(len(held)))
    assert all(len(f) and not reverse_in(held[f], np.delete(held, f, axis=0)) for f in folds)


def test_twins_are_parted_or_left_alone_where_a_given_split_does_so():
    triples = mirrored(0.3)
    valid = some(triples, 0.1)
    assert reverse_in(*split(built(triples - valid, valid, set())[0])) > 0.25
    dataset, _ = built(triples - valid, valid, set())
    dataset = replace(dataset, valid=dataset.valid[~linked(dataset.valid, dataset.train)])
    assert reverse_in(split(dataset)[0], dataset.train) == 0


def test_a_small_target_gives_a_third_of_its_triples_and_others_none():
    dataset, _ = built(random_triples(0, 150, 3, 1500), target="r1")
    held, _ = split(dataset)
    assert set(held[:, 1]) == {1}
    assert len(held) == pytest.approx((dataset.train[:, 1] == 1).sum() / 3, rel=0.05)


def test_the_test_split_changes_nothing():
    dataset, _ = built(mirrored(0.3))
    other = replace(dataset, test=dataset.train[:200, ::-1])
    assert rows(split(dataset)[0]) == rows(split(other)[0])
