"""The first step of a search: which questions to ask, and their best answers."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from kgcpipe.datasets.graph import Ids
from kgcpipe.prediction.request import LARGEST_TARGETS
from kgcpipe.prediction.sieve import Sieve
from kgcpipe.prediction.signals import Floats, Signals, first_estimate
from kgcpipe.ranking.batches import ScoredBatch
from kgcpipe.ranking.scorer import Scores
from kgcpipe.ranking.top import top


class Proposals(NamedTuple):
    """Links that have been asked from one end."""

    owners: Ids  # [links]: the query that each answers
    links: Ids  # [links, 3], directed
    near: Floats  # [seeds, links, 4]: the signals from that end
    promise: Floats  # [links]: an estimate of the log odds, by the seed that likes the link best

    @classmethod
    def joined(cls, parts: list[Self], seeds: int) -> Self:
        none = np.empty(0, np.int64), np.empty((0, 3), np.int64), np.empty((seeds, 0, 4))
        columns = zip((*none, np.empty(0)), *parts, strict=True)
        return cls(*map(np.concatenate, columns, (0, 0, 1, 0), strict=True))

    def only(self, rows: np.ndarray) -> Self:
        return type(self)(
            self.owners[rows], self.links[rows], self.near[:, rows], self.promise[rows]
        )


def questions_in_demand(
    signals: Signals, sieve: Sieve, count: int, rng: np.random.Generator | None = None
) -> Ids:
    """The largest targets' questions of most demand; with `rng`, a sample weighted by demand."""
    graph = signals.ensemble.graph
    relations = top(np.where(sieve.target, signals.ensemble.sizes, -np.inf), LARGEST_TARGETS)
    questions, keys = np.empty((0, 2), np.int64), np.empty(0)
    for direction in [*relations, *relations + graph.num_relations]:
        askers = np.flatnonzero(sieve.askers(direction))
        more = np.column_stack([askers, np.full_like(askers, direction)])
        # With Gumbel noise, the largest keys are a weighted sample without replacement.
        noise = rng.gumbel(size=len(askers)) if rng else 0
        keys = np.concatenate([keys, np.log(signals.demand.of(direction)[askers]) + noise])
        kept = top(keys, count)
        questions, keys = np.concatenate([questions, more])[kept], keys[kept]
    return questions


def propose(
    signals: Signals,
    sieve: Sieve,
    questions: Ids,
    owners: Ids,
    count: int,
    allowed: np.ndarray,
    include_excluded: bool = False,
) -> Iterator[Proposals]:
    """Batch by batch, each question's top answers among `allowed`: [heads and tails, entities]."""
    ensemble = signals.ensemble
    for batch in ensemble.batches(questions):
        scores = batch.scores.max(axis=0)
        ensemble.hide_facts(scores, batch.queries)
        (sieve.hide_known if include_excluded else sieve.hide_excluded)(scores, batch.queries)
        members, rows, answers = best_answers(
            batch, scores, count, allowed, ensemble.graph.num_relations
        )
        links = np.column_stack([batch.queries[rows], answers])
        near = signals.pick(batch, rows, answers)
        found = Proposals(owners[members], links, near, first_estimate(near).max(axis=0))
        yield found if include_excluded else found.only(sieve.fits(ensemble.triples(links)))


def best_answers(
    batch: ScoredBatch, scores: Scores, count: int, allowed: np.ndarray, num_relations: int
) -> tuple[Ids, Ids, Ids]:
    """Each member's top answers by `scores`, as (member, its row of the batch, answer)."""
    if not allowed.all():
        asks_for_tail = batch.queries[:, 1] < num_relations
        scores[~allowed[asks_for_tail.astype(int)]] = -np.inf
    best = [top(row, count) for row in scores]
    each = [best[row] for row in batch.rows]
    sizes = list(map(len, each))
    return batch.members.repeat(sizes), batch.rows.repeat(sizes), np.concatenate(each)


def places_within(owners: Ids, values: Floats) -> Ids:
    """Each value's place among its owner's, from 0 for the largest. Ties keep their order."""
    order = np.lexsort((-values, owners))
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
    return places
