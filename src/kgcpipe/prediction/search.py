"""Find the best links: of single queries by score, of a whole relation by calibrated odds."""

from typing import NamedTuple

import numpy as np

from kgcpipe.datasets.graph import Ids
from kgcpipe.prediction.calibration import Calibration
from kgcpipe.prediction.ensemble import Ensemble, top
from kgcpipe.prediction.signals import Floats, Signals, first_estimate

QUESTIONS_PER_GRAPH = 5_000
FEWEST_QUESTIONS = 100
SHORTLIST = 4  # times k: the links that are also asked from their other end
LINKS_PER_ROUND = 2**20


class Found(NamedTuple):
    """One query's links, best first."""

    triples: Ids
    scores: Floats  # mean over seeds
    votes: Floats  # the seeds that have the link in their own top k; NaN for a given triple
    log_odds: Floats  # NaN where finding the link did not need them


def score_triples(ensemble: Ensemble, triples: Ids) -> list[Found]:
    scores, unknown = ensemble.scores_of(triples).mean(axis=0), np.full(1, np.nan)
    return [
        Found(*pair, unknown, unknown)
        for pair in zip(triples[:, None], scores[:, None], strict=True)
    ]


def answer_questions(
    ensemble: Ensemble, questions: Ids, k: int, candidates: Ids, include_known: bool
) -> list[Found]:
    found = []
    for batch, scores in ensemble.batches(questions):
        if not include_known:
            ensemble.hide(scores, questions[batch], ensemble.known)
        for question, by_seed in zip(questions[batch], scores.swapaxes(0, 1), strict=True):
            allowed = by_seed[:, candidates]
            mean = allowed.mean(axis=0)
            best = top(mean, k)
            links = np.column_stack([np.tile(question, (len(best), 1)), candidates[best]])
            unknown = np.full(len(best), np.nan)
            found.append(
                Found(ensemble.triples(links), mean[best], _votes(best, allowed, k), unknown)
            )
    return found


def default_budget(num_relations: int, k: int) -> int:
    return max(QUESTIONS_PER_GRAPH // num_relations, FEWEST_QUESTIONS, 2 * k)


def search_relation(
    signals: Signals,
    calibration: Calibration,
    relation: int,
    k: int,
    budget: int,
    candidates: Ids,
) -> Found:
    """The top k new triples that have a candidate at an end, from `budget` questions."""
    ensemble = signals.ensemble
    questions = _neediest_questions(signals, relation, budget, candidates)
    links, near = np.empty((0, 3), np.int64), np.empty((len(ensemble.scorers), 0, 3))
    step = max(1, LINKS_PER_ROUND // min(k, ensemble.dataset.num_entities))
    for start in range(0, len(questions), step):
        more_links, more_near = signals.best_links(questions[start : start + step], k, new=True)
        links, near = np.concatenate([links, more_links]), np.concatenate([near, more_near], axis=1)
        kept = np.unique([top(row, SHORTLIST * k) for row in first_estimate(near)])
        links, near = links[kept], near[:, kept]

    triples, once = np.unique(ensemble.triples(links), axis=0, return_index=True)
    near, far = near[:, once], signals.of_links(ensemble.flip(links[once]))
    log_odds = calibration.log_odds(near.mean(axis=0), far.mean(axis=0))
    best = top(log_odds, k)
    scores = ensemble.scores_of(triples[best]).mean(axis=0)
    votes = _votes(best, calibration.log_odds(near, far), k)
    return Found(triples[best], scores, votes, log_odds[best])


def _votes(best: Ids, by_seed: np.ndarray, k: int) -> Floats:
    if len(by_seed) == 1:
        return np.ones(len(best))
    return np.sum([np.isin(best, top(row, k)) for row in by_seed], axis=0, dtype=np.float64)


def _neediest_questions(signals: Signals, relation: int, budget: int, entities: Ids) -> Ids:
    """They follow from the graph alone, so every model and seed is asked the same ones."""
    directions = np.array([relation, relation + signals.ensemble.dataset.num_relations])
    demand = np.concatenate([signals.demand.of_relation(d)[entities] for d in directions])
    side, position = np.divmod(top(demand, budget), len(entities))
    return np.column_stack([entities[position], directions[side]])
