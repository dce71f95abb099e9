"""Signals that, unlike raw scores, compare between queries.

A link is asked from both ends. From each, in logarithms:

- share: the softmax of its score over the answers that are not in train;
- likeness: how its score stands to those of the answers in train, 0 being like theirs;
- demand: how many answers the question is likely to lack.

Share times demand is a first estimate of the link's chance, which calibration refines.
"""

import numpy as np
from numpy.typing import NDArray

from kgcpipe.datasets.graph import Ids
from kgcpipe.prediction.demand import Demand
from kgcpipe.prediction.ensemble import Ensemble, top
from kgcpipe.ranking.scorer import Scores

Floats = NDArray[np.float64]

SHARE, LIKENESS, DEMAND = range(3)
FLOOR = -30.0


class Signals:
    """Arrays of signals are [seeds, links, 3]."""

    def __init__(self, ensemble: Ensemble, demand: Demand, sharpness: float) -> None:
        self.ensemble = ensemble
        self.demand = demand
        self.sharpness = sharpness  # the softmax's inverse temperature

    def of_links(self, links: Ids) -> Floats:
        found = np.empty((len(self.ensemble.scorers), len(links), 3))
        for questions, scores, members, rows in self.ensemble.grouped(links):
            offsets = self._normalise(scores, questions)
            found[:, members] = self._pick(scores, offsets, questions, rows, links[members, 2])
        return found

    def best_links(self, questions: Ids, k: int, *, new: bool) -> tuple[Ids, Floats]:
        """Each question's top k answers outside train, or outside all splits if `new`."""
        links, signals = [], []
        for batch, scores in self.ensemble.batches(questions):
            asked = questions[batch]
            offsets = self._normalise(scores, asked)
            if new:
                self.ensemble.hide(scores, asked, self.ensemble.known)
            best = [top(row, k) for row in scores.max(axis=0)]
            rows = np.repeat(np.arange(len(best)), [len(answers) for answers in best])
            answers = np.concatenate(best)
            links.append(np.column_stack([asked[rows], answers]))
            signals.append(self._pick(scores, offsets, asked, rows, answers))
        return np.concatenate(links), np.concatenate(signals, axis=1)

    def _normalise(self, scores: Scores, questions: Ids) -> Floats:
        """Turn `scores` into log shares. Returns likeness minus share, [seeds, questions]."""
        scores *= self.sharpness
        rows, answers = self.ensemble.train.lookup(*questions.T)
        known = scores[:, rows, answers]
        self.ensemble.hide(scores, questions, self.ensemble.train)
        outside = log_sum_exp(scores)
        scores -= outside[..., None]
        everything = outside.astype(np.float64)
        np.logaddexp.at(everything.T, rows, known.T)
        return outside - everything + np.log1p(np.bincount(rows, minlength=len(questions)))

    def _pick(
        self, shares: Scores, offsets: Floats, questions: Ids, rows: Ids, answers: Ids
    ) -> Floats:
        share = shares[:, rows, answers]
        demand = np.broadcast_to(np.log(self.demand.of_queries(questions))[rows], share.shape)
        return np.maximum(np.stack([share, share + offsets[:, rows], demand], axis=-1), FLOOR)


def first_estimate(signals: Floats) -> Floats:
    return signals[..., SHARE] + signals[..., DEMAND]


def log_sum_exp(scores: Scores) -> Scores:
    """Over the last axis, and finite where all are hidden. SciPy's is several times slower."""
    peak = np.nan_to_num(scores.max(axis=-1), neginf=0)
    # The floor keeps exp away from subnormal numbers, which are slow.
    shifted = np.maximum(scores - peak[..., None], 2 * FLOOR)
    return peak + np.log(np.exp(shifted, out=shifted).sum(axis=-1))
