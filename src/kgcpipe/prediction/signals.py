"""Signals that, unlike raw scores, compare between queries.

A link is asked from both ends. From each, in logarithms:

- share: the softmax of its score over the answers that the graph lacks;
- likeness: how its score stands to those of the graph's answers, 0 being like theirs;
- demand: how many answers the question is likely to lack.

Share times demand is a first estimate of the link's chance, which calibration refines.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kgcpipe.datasets.graph import Ids
from kgcpipe.prediction.demand import Demand
from kgcpipe.prediction.ensemble import Ensemble
from kgcpipe.ranking.batches import ScoredBatch
from kgcpipe.ranking.scorer import Scores

type Floats = NDArray[np.float64]

SHARE, LIKENESS, DEMAND, SCORE = range(4)
FLOOR = -30.0


@dataclass(frozen=True)
class Signals:
    """Arrays of signals are [seeds, links, 4]: the three above, and the raw score."""

    ensemble: Ensemble
    demand: Demand
    sharpness: float  # the softmax's inverse temperature

    def of_links(self, links: Ids) -> Floats:
        found = np.empty((len(self.ensemble.scorers), len(links), 4))
        for batch in self.ensemble.batches(links):
            found[:, batch.members] = self.pick(batch, batch.rows, links[batch.members, 2])
        return found

    def pick(self, batch: ScoredBatch, rows: Ids, answers: Ids) -> Floats:
        """The signals of these answers to these rows of a batch."""
        questions, sharp = batch.queries, batch.scores * np.float32(self.sharpness)
        own = sharp[:, rows, answers]
        fact_rows, facts = self.ensemble.facts(questions)
        of_facts = sharp[:, fact_rows, facts]
        self.ensemble.hide_facts(sharp, questions)
        outside = log_sum_exp(sharp).astype(np.float64)
        everything = outside.copy()
        np.logaddexp.at(everything.T, fact_rows, of_facts.T)
        typical = everything - np.log1p(np.bincount(fact_rows, minlength=len(questions)))
        demand = np.broadcast_to(np.log(self.demand.of_questions(questions))[rows], own.shape)
        signals = np.maximum([own - outside[:, rows], own - typical[:, rows], demand], FLOOR)
        return np.stack([*signals, batch.scores[:, rows, answers]], axis=-1)


def first_estimate(signals: Floats) -> Floats:
    return signals[..., SHARE] + signals[..., DEMAND]


def log_sum_exp(scores: Scores) -> Scores:
    """Over the last axis, overwriting `scores`. It is finite where all are hidden.

    SciPy's is several times slower.
    """
    peak = np.nan_to_num(scores.max(axis=-1), neginf=0)
    scores -= peak[..., None]
    # The floor keeps exp away from subnormal numbers, which are slow.
    np.maximum(scores, 2 * FLOOR, out=scores)
    return peak + np.log(np.exp(scores, out=scores).sum(axis=-1))
