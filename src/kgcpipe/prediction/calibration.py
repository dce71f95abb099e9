"""From signals to the chance that a link is one of the facts held out of training.

The links to fit on are proposed from train alone. Taking the queries of valid instead would show
only queries that have a missing answer, and overstate every probability.
"""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from kgcpipe.datasets.graph import Ids, both_directions
from kgcpipe.prediction.demand import Demand
from kgcpipe.prediction.ensemble import Ensemble, in_split, top
from kgcpipe.prediction.signals import Floats, Signals, first_estimate, log_sum_exp

logger = logging.getLogger(__name__)

QUESTIONS = 2_000
ANSWERS_PER_QUESTION = 20
LINKS = 5_000
SHARPNESS_QUESTIONS = 256
SHARPNESSES = 2.0 ** np.arange(-6, 7.5, 0.5)
BIN_EDGES = np.array([0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 1])
# The weights of the first estimate, averaged over both ends; see `_features` for the order.
PRIOR = (0.5, 0.0, 0.5, 0.5, 0.0, 0.5, 0.0)


@dataclass(frozen=True)
class Calibration:
    """Unfitted, it still orders links, but gives no probability."""

    sharpness: float = 1.0
    weights: tuple[float, ...] = PRIOR
    unfitted_because: str | None = None
    valid_facts: int = 0  # how many the fit rests on
    on_test: dict[str, Any] | None = None

    def log_odds(self, near: Floats, far: Floats) -> Floats:
        return _features(near, far) @ self.weights

    def probability(self, log_odds: Floats) -> Floats:
        return np.full_like(log_odds, np.nan) if self.unfitted_because else expit(log_odds)


def calibrate(ensemble: Ensemble, demand: Demand) -> Calibration:
    """Fit on valid, and measure on test. The fit takes only its size from test."""
    dataset = ensemble.dataset
    logger.info("Calibrating probabilities on valid")
    rng = np.random.default_rng(0)
    sharpness = _fit_sharpness(ensemble, rng)
    triples, features = _sample_links(Signals(ensemble, demand, sharpness), rng)
    in_valid, in_test = (in_split(dataset, split, triples) for split in ("valid", "test"))
    valid_share = len(dataset.valid) / (len(dataset.valid) + len(dataset.test))
    weights = fit_weights(features, in_valid, valid_share)
    rest = ~in_valid
    on_test = reliability(expit(features[rest] @ weights), in_test[rest], valid_share)
    return Calibration(
        sharpness, tuple(weights.tolist()), valid_facts=int(in_valid.sum()), on_test=on_test
    )


def fit_weights(features: Floats, in_valid: np.ndarray, valid_share: float) -> Floats:
    """Logistic regression where a held-out fact shows as one only with chance `valid_share`."""
    from scipy.optimize import minimize

    def loss(weights: Floats) -> tuple[float, Floats]:
        chance = expit(features @ weights).clip(1e-12, 1 - 1e-12)
        shown = valid_share * chance
        slope = np.where(in_valid, -1, shown / (1 - shown)) * (1 - chance)
        shift = weights - PRIOR
        surprise = -np.log(np.where(in_valid, shown, 1 - shown)).sum()
        return surprise + shift @ shift / 2, slope @ features + shift

    return minimize(loss, PRIOR, jac=True, method="BFGS").x


def reliability(chances: Floats, in_test: np.ndarray, valid_share: float) -> dict[str, Any] | None:
    """Stated against observed chance, in bins, for links that are in neither train nor valid."""
    if not in_test.any():
        return None
    place = np.digitize(chances, BIN_EDGES[1:-1])
    bins = []
    for members in (place == number for number in np.unique(place)):
        # Valid took its share of the facts out of each bin; put it back.
        found = in_test[members].mean()
        observed = found / (1 - valid_share * (1 - found))
        stated = chances[members].mean()
        bins.append({"links": int(members.sum()), "stated": stated, "observed": observed})
    error = sum(row["links"] * abs(row["stated"] - row["observed"]) for row in bins) / len(chances)
    return {"error": error, "links": len(chances), "facts": int(in_test.sum()), "bins": bins}


def _features(near: Floats, far: Floats) -> Floats:
    """The same whichever end asked."""
    constant = np.ones_like(near[..., :1])
    return np.concatenate([np.minimum(near, far), np.maximum(near, far), constant], axis=-1)


def _fit_sharpness(ensemble: Ensemble, rng: np.random.Generator) -> float:
    """Models score on scales of their own. Take the softmax that best predicts valid."""
    dataset = ensemble.dataset
    links = rng.permutation(both_directions(dataset.valid, dataset.num_relations))
    links = links[:SHARPNESS_QUESTIONS]
    fit = np.zeros(len(SHARPNESSES))
    for batch, scores in ensemble.batches(links[:, :2]):
        ensemble.hide(scores, links[batch, :2], ensemble.train)
        mean = scores.mean(axis=0)
        true = mean[np.arange(len(mean)), links[batch, 2]]
        for number, sharpness in enumerate(SHARPNESSES.tolist()):
            shares = np.exp(sharpness * true - log_sum_exp(sharpness * mean))
            # A share for pure chance keeps a few hopeless answers from deciding.
            fit[number] += np.log(shares + 0.1 / dataset.num_entities).sum()
    return float(SHARPNESSES[fit.argmax()])


def _sample_links(signals: Signals, rng: np.random.Generator) -> tuple[Ids, Floats]:
    """Triples outside train with their features, most of them promising."""
    ensemble = signals.ensemble
    questions, keys = np.empty((0, 2), np.int64), np.empty(0)
    for relation in range(2 * ensemble.dataset.num_relations):
        drawn = _draw_keys(np.log(signals.demand.of_relation(relation)), rng)
        entities = top(drawn, QUESTIONS)
        more = np.column_stack([entities, np.full_like(entities, relation)])
        questions, keys = np.concatenate([questions, more]), np.concatenate([keys, drawn[entities]])
        kept = top(keys, QUESTIONS)
        questions, keys = questions[kept], keys[kept]

    links, near = signals.best_links(questions, ANSWERS_PER_QUESTION, new=False)
    kept = top(_draw_keys(first_estimate(near.mean(axis=0)), rng), LINKS)
    triples, once = np.unique(ensemble.triples(links[kept]), axis=0, return_index=True)
    far = signals.of_links(ensemble.flip(links[kept[once]]))
    return triples, _features(near[:, kept[once]].mean(axis=0), far.mean(axis=0))


def _draw_keys(log_weights: Floats, rng: np.random.Generator) -> Floats:
    """The largest n keys are a weighted sample without replacement."""
    return log_weights + rng.gumbel(size=len(log_weights))
