import numpy as np
import pandas as pd
import pytest
from scipy import stats

from kgcpipe.prediction.choice import read_metrics
from kgcpipe.reporting.bootstrap import by_triple, interval, paired_difference, reciprocal_ranks
from tests.prediction.town import all_runs


def test_on_many_triples_the_interval_is_that_of_a_t_test():
    values = 1 / np.random.default_rng(0).geometric(0.3, 400)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    np.testing.assert_allclose(interval(values)[1:], expected, atol=3e-3)


def test_pairing_finds_a_small_steady_lead_and_not_noise():
    rng = np.random.default_rng(0)
    base, noise = pd.Series(rng.random(300)), rng.normal(scale=0.02, size=300)
    better = base + 0.01 + noise
    assert interval(better).low < interval(base).high
    assert paired_difference(better, base).low > 0
    assert not paired_difference(base + noise, base).excludes_zero
    assert not paired_difference(base, base).excludes_zero
    with pytest.raises(ValueError, match="same triples"):
        paired_difference(base, base[1:])


def test_one_triple_proves_nothing():
    assert not interval([0.5]).excludes_zero


def test_reciprocal_ranks_average_to_the_mrr_of_the_seeds(results):
    seeds = all_runs(results)[1:]
    reciprocals = reciprocal_ranks(seeds)
    assert len(by_triple(reciprocals)) == len(reciprocals) / 2
    assert by_triple(reciprocals).mean() == pytest.approx(read_metrics(seeds)["mrr"].mean())
