"""Signals, search and calibration against literal versions and a world whose chances are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logsumexp
from sklearn.linear_model import LogisticRegression

from kgcpipe.datasets.graph import both_directions
from kgcpipe.prediction import calibration, search
from kgcpipe.prediction.calibration import PRIOR, calibrate, fit_weights, reliability
from kgcpipe.prediction.demand import Demand
from kgcpipe.prediction.ensemble import Ensemble, top
from kgcpipe.prediction.signals import Signals
from tests.toys import named_dataset

N, R = 150, 2


class Oracle:
    """Scores are the true log chances, on a scale and with an offset a query of its own."""

    def __init__(self, chances):
        both = np.concatenate([chances, chances.transpose(0, 2, 1)])
        offsets = np.random.default_rng(1).normal(scale=20, size=(*both.shape[:2], 1))
        self.table = (4 * np.log(both) + offsets).astype(np.float32)

    def scores(self, entities, relations):
        return self.table[relations, entities]


def named(parts, entities=N):
    names = pd.Index([f"e{n:03}" for n in range(entities)])
    return named_dataset(names, ["r", "s"], *parts)


@pytest.fixture(scope="module")
def world():
    rng = np.random.default_rng(0)
    chances = expit(rng.normal(-6, 3, (R, N, N)))
    chances[:, range(N), range(N)] = 1e-9
    facts = rng.permutation(np.argwhere(rng.random(chances.shape) < chances)[:, [1, 0, 2]])
    dataset = named(np.split(facts, [int(0.6 * len(facts)), int(0.75 * len(facts))]))
    return Ensemble([Oracle(chances)], dataset), Demand(dataset), chances


def all_triples(relation):
    return np.array([(h, relation, t) for h in range(N) for t in range(N) if h != t])


def test_top_is_a_stable_sort_without_hidden_values():
    rng = np.random.default_rng(0)
    for _ in range(200):
        values = rng.choice([-np.inf, 0, 1, 2, 3], rng.integers(12))
        k = rng.integers(1, 14)
        order = sorted(np.flatnonzero(values > -np.inf), key=lambda place: -values[place])
        assert top(values, k).tolist() == order[:k]


def test_signals_match_their_definitions(world):
    ensemble, demand, _ = world
    links = np.random.default_rng(0).integers([N, 2 * R, N], size=(40, 3))
    train = both_directions(ensemble.dataset.train, R).tolist()
    found = Signals(ensemble, demand, 0.25).of_links(links)[0]
    for (entity, relation, answer), signals in zip(links.tolist(), found, strict=True):
        scores = 0.25 * ensemble.scorers[0].table[relation, entity].astype(float)
        known = [t for h, r, t in train if (h, r) == (entity, relation)]
        if answer not in (*known, entity):
            share = scores[answer] - logsumexp(np.delete(scores, [*known, entity]))
            likeness = scores[answer] - logsumexp(np.delete(scores, entity)) + np.log1p(len(known))
            expected = share, likeness, np.log(demand.of_relation(relation)[entity])
            np.testing.assert_allclose(signals, expected, atol=1e-4)


def test_probabilities_are_near_the_true_chances(world):
    ensemble, demand, chances = world
    fitted = calibrate(ensemble, demand)
    signals = Signals(ensemble, demand, fitted.sharpness)
    found = search.search_relation(signals, fitted, 0, 200, 2 * N, np.arange(N))
    chance = chances[0, found.triples[:, 0], found.triples[:, 2]]
    truth = 0.4 * chance / (1 - 0.6 * chance)  # of being held out, given that it is not in train
    assert np.abs(fitted.probability(found.log_odds) - truth).mean() < 0.1
    assert truth.mean() > 0.2
    assert fitted.on_test["error"] < 0.03


def test_the_fit_does_not_read_the_test_triples(world):
    ensemble = world[0]
    dataset = ensemble.dataset
    other = replace(dataset, test=(dataset.test + np.array([1, 0, 3])) % N)
    first, second = (calibrate(Ensemble(ensemble.scorers, d), Demand(d)) for d in (dataset, other))
    assert (first.sharpness, first.weights) == (second.sharpness, second.weights)
    assert second.on_test["error"] > 2 * first.on_test["error"]


def test_a_model_that_knows_nothing_claims_little(world):
    ensemble, demand, chances = world
    confident = Ensemble([Oracle(chances[:, ::-1] ** 10)], ensemble.dataset)
    fitted = calibrate(confident, demand)
    signals = Signals(confident, demand, fitted.sharpness)
    found = search.search_relation(signals, fitted, 0, 20, 2 * N, np.arange(N))
    assert fitted.probability(found.log_odds).max() < 0.1


def test_a_graph_that_lacks_nothing_has_no_new_links():
    facts = np.array([(0, 0, 1), (0, 1, 1), (1, 0, 0), (1, 1, 0)])
    dataset = named(np.split(facts, [2, 3]), 2)
    ensemble, demand = Ensemble([Oracle(np.ones((R, 2, 2)))], dataset), Demand(dataset)
    fitted = calibrate(ensemble, demand)
    found = search.search_relation(Signals(ensemble, demand, 1), fitted, 0, 5, 4, np.arange(2))
    assert found.triples.shape == (0, 3)


@pytest.mark.parametrize("links_per_round", [2**20, 200])
def test_search_finds_nearly_all_that_scoring_every_pair_finds(world, monkeypatch, links_per_round):
    monkeypatch.setattr(search, "LINKS_PER_ROUND", links_per_round)
    ensemble, demand, _ = world
    fitted = calibrate(ensemble, demand)
    signals = Signals(ensemble, demand, fitted.sharpness)
    known = set(map(tuple, ensemble.dataset.triples("train", "valid", "test").tolist()))
    new = np.array([link for link in all_triples(1).tolist() if tuple(link) not in known])
    odds = fitted.log_odds(signals.of_links(new)[0], signals.of_links(ensemble.flip(new))[0])
    found = search.search_relation(signals, fitted, 1, 20, 2 * N, np.arange(N))
    odds_of = dict(zip(map(tuple, new.tolist()), odds, strict=True))
    expected = [odds_of[tuple(link)] for link in found.triples.tolist()]
    np.testing.assert_allclose(found.log_odds, expected, atol=1e-4)
    assert np.sum(expected >= np.sort(odds)[-20]) >= 18


def test_search_keeps_to_its_budget(world, monkeypatch):
    ensemble, demand, _ = world
    oracle, asked = ensemble.scorers[0], []
    scores = oracle.scores
    monkeypatch.setattr(oracle, "scores", lambda e, r: asked.extend(e) or scores(e, r))
    search.search_relation(
        Signals(ensemble, demand, 0.25), calibration.Calibration(), 0, 5, 10, np.arange(N)
    )
    assert 10 < len(asked) <= 10 + (search.SHORTLIST + 1) * 5


def test_fit_matches_scikit_learn_and_recovers_half_hidden_labels():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(30_000, len(PRIOR)))
    weights = rng.normal(size=len(PRIOR))
    facts = rng.random(len(features)) < expit(features @ weights)
    reference = LogisticRegression(fit_intercept=False).fit(features, facts).coef_[0]
    np.testing.assert_allclose(fit_weights(features, facts, 1), reference, atol=5e-3)
    in_valid = facts & (rng.random(len(facts)) < 0.3)
    np.testing.assert_allclose(fit_weights(features, in_valid, 0.3), weights, atol=0.15)
    chances, in_test = expit(features @ weights)[~in_valid], facts[~in_valid]
    assert reliability(chances, in_test, 0.3)["error"] < 0.01
    assert reliability(chances / 2, in_test, 0.3)["error"] > 0.2


def test_demand_points_at_the_entities_that_lack_an_edge():
    # Everyone but 0 and 1 is married both ways and has a home; 1 names 0, and 2 has no home.
    married = [(n, 0, n ^ 1) for n in range(1, 400)]
    homes = [(n, 1, 400 + n % 10) for n in range(400) if n != 2]
    none = np.empty((0, 3), np.int64)
    demand = Demand(named([np.array(married + homes), none, none], 410))
    assert demand.of_relation(0).argmax() == 0
    assert demand.of_relation(1).argmax() == 2
