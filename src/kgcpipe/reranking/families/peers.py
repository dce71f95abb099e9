"""What the peers of a query's entity, and those of a candidate, have as answers.

A group is the entities that share one edge, such as all who were born in one town. Groups give
the rules with a constant: "who is in this group has that answer".
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from kgcpipe.datasets.graph import Ids
from kgcpipe.evidence.adjacency import Adjacency, answer_span, kernel
from kgcpipe.ranking.scorer import Scores
from kgcpipe.reranking.families.family import (
    Columns,
    Family,
    FamilyInputs,
    FamilySignals,
    RankedQuery,
    with_relative,
)
from kgcpipe.reranking.families.neighbours import edge_span

SAMPLE = 128  # longer lists of edges are read with a stride, so that hubs cost a bounded time

PEER_FEATURES = ("peer_best", "peer_second", "peer_sum", "peer_lift", "peer_same_relation")
GROUP_FEATURES = ("group_best", "group_second", "group_sum", "group_overlap", "group_lift")


class PeerFamily(Family):
    nominates = True

    def __init__(self, inputs: FamilyInputs, stored: Sequence[str]) -> None:
        super().__init__(inputs, stored)
        self._prior = lru_cache(8)(self._prior_of)

    def _prior_of(self, direction: int) -> Scores:
        """For each entity, the share of the direction's askers that have it as an answer."""
        runs = self.graph.relation == direction
        answers = self.graph.target[runs.repeat(np.diff(self.graph.first_edge))]
        counts = np.bincount(answers, minlength=self.graph.num_entities)
        return counts.astype(np.float32) / np.float32(max(runs.sum(), 1))

    def signals_of(self, query: RankedQuery) -> FamilySignals:
        entity, direction = query.entity, query.direction
        by_peer = np.zeros((self.graph.num_entities, len(PEER_FEATURES)), np.float32)
        add_peer_features(self.graph, entity, direction, self._prior(direction), by_peer)

        def columns(candidates: Ids) -> Columns:
            by_group = group_features(self.graph, entity, direction, candidates)
            values = *by_peer[candidates].T, *by_group.T
            named = dict(zip(PEER_FEATURES + GROUP_FEATURES, values, strict=True))
            return with_relative(named, "peer_sum", "group_sum")

        return FamilySignals(columns, by_peer[:, PEER_FEATURES.index("peer_sum")])


@kernel
def _sampled(start: int, stop: int) -> range:
    return range(start, stop, 1 + (stop - start) // SAMPLE)


@kernel
def add_peer_features(
    graph: Adjacency, entity: int, relation: int, prior: Scores, out: Scores
) -> None:
    """For each of the entity's groups, the share of its other members that have each answer.

    `prior` is that share among all entities; `out` is [entities, PEER_FEATURES].
    """
    votes, voted = np.zeros(len(out), np.int32), np.zeros(len(out), np.int32)
    for run in range(graph.first_run[entity], graph.first_run[entity + 1]):
        for edge in _sampled(graph.first_edge[run], graph.first_edge[run + 1]):
            group, voters, answers = graph.back_run[edge], 0, 0
            for member in _sampled(graph.first_edge[group], graph.first_edge[group + 1]):
                if graph.target[member] == entity:
                    continue
                start, stop = answer_span(graph, graph.target[member], relation)
                voters += stop > start
                for known in _sampled(start, stop):
                    answer = graph.target[known]
                    if votes[answer] == 0:
                        voted[answers] = answer
                        answers += 1
                    votes[answer] += 1
            for place in range(answers):
                answer = voted[place]
                share = votes[answer] / (voters + 3)
                out[answer, 1] = max(out[answer, 1], min(out[answer, 0], share))
                out[answer, 0] = max(out[answer, 0], share)
                out[answer, 2] += share
                out[answer, 3] += share * np.log(share / prior[answer])
                out[answer, 4] += share * (graph.relation[run] == relation)
                votes[answer] = 0


@kernel
def group_features(graph: Adjacency, entity: int, relation: int, candidates: Ids) -> Scores:
    """For each of a candidate's groups, the share of its members that are known answers."""
    out = np.zeros((len(candidates), len(GROUP_FEATURES)), np.float32)
    start, stop = answer_span(graph, entity, relation)
    if start == stop:
        return out
    answers = np.zeros(len(graph.relation), np.uint8)  # of each group; at most SAMPLE
    sampled = len(_sampled(start, stop))
    for known in _sampled(start, stop):
        first, last = edge_span(graph, graph.target[known])
        for edge in range(first, last):
            answers[graph.back_run[edge]] += 1
    for row, candidate in enumerate(candidates):
        first, last = edge_span(graph, candidate)
        for edge in range(first, last):
            group = graph.back_run[edge]
            if answers[group]:
                size, covered = (
                    graph.first_edge[group + 1] - graph.first_edge[group],
                    answers[group] / sampled,
                )
                share = covered * (stop - start) / (size + 3)
                out[row, 1] = max(out[row, 1], min(out[row, 0], share))
                out[row, 0] = max(out[row, 0], share)
                out[row, 2] += share
                out[row, 3] += covered / (last - first)
                out[row, 4] += share * covered
    return out
