"""Links that a request has found, and those that need no search: given triples, full rankings."""

from typing import NamedTuple, Self

import numpy as np

from kgcpipe.datasets.graph import Ids
from kgcpipe.prediction.ensemble import Ensemble
from kgcpipe.prediction.proposals import best_answers
from kgcpipe.prediction.request import Request
from kgcpipe.prediction.sieve import Sieve
from kgcpipe.prediction.signals import Floats
from kgcpipe.ranking.top import top


class Found(NamedTuple):
    owners: Ids  # the query of the request that each link answers
    triples: Ids
    scores: np.ndarray  # mean over seeds
    votes: np.ndarray  # the seeds that have the link in their own top k; NaN for a given triple
    log_odds: Floats  # NaN where finding the link did not need them

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        none = np.empty(0, np.int64), np.empty((0, 3), np.int64), *np.empty((3, 0), np.float32)
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    def only(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in self))


def score_triples(ensemble: Ensemble, request: Request, owners: Ids) -> Found:
    triples, unknown = request.queries[owners], np.full(len(owners), np.nan)
    scores = np.empty(len(owners), np.float32)
    for batch in ensemble.batches(triples):
        scores[batch.members] = batch.scores[:, batch.rows, triples[batch.members, 2]].mean(axis=0)
    return Found(owners, triples, scores, unknown, unknown)


def rank_answers(
    ensemble: Ensemble, request: Request, owners: Ids, sieve: Sieve | None = None
) -> Found:
    """The top k by score of queries with one open end; with `sieve`, of new answers that fit."""
    owners, questions = request.questions(owners)
    allowed, parts = request.ends & request.candidates, []
    for batch in ensemble.batches(questions):
        mean = batch.scores.mean(axis=0)
        if sieve:
            ensemble.hide_facts(mean, batch.queries)
            sieve.hide_known(mean, batch.queries)
            sieve.hide_misfits(mean, batch.queries)
        members, rows, answers = best_answers(
            batch, mean, request.k, allowed, request.num_relations
        )
        votes = np.zeros(len(rows))
        for own in np.where(np.isneginf(mean), -np.inf, batch.scores):
            in_top = np.zeros(own.shape, bool)
            for row, scores in enumerate(own):
                in_top[row, top(scores, request.k)] = True
            votes += in_top[rows, answers]
        triples = ensemble.triples(np.column_stack([batch.queries[rows], answers]))
        unknown = np.full(len(rows), np.nan)
        parts.append(Found(owners[members], triples, mean[rows, answers], votes, unknown))
    return Found.joined(parts)
