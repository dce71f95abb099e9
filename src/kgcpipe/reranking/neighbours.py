"""What the neighbourhoods of a query's entity and of a candidate say, whatever the path.

A group is the entities that share one edge, such as all who were born in one town. Groups give
the rules with a constant: "who is in this group has that answer".
"""

import numpy as np

from kgcpipe.datasets.graph import Ids
from kgcpipe.evidence.adjacency import Adjacency, answer_span, kernel
from kgcpipe.ranking.scorer import Scores

FAINTEST = 1e-5  # a random walk is not followed below this chance, which bounds its work
SAMPLE = 128  # longer lists of edges are read with a stride, so that hubs cost a bounded time

PEER_FEATURES = ("peer_best", "peer_second", "peer_sum", "peer_lift", "peer_same_relation")
GROUP_FEATURES = ("group_best", "group_second", "group_sum", "group_overlap", "group_lift")


@kernel
def _sampled(start: int, stop: int) -> range:
    return range(start, stop, 1 + (stop - start) // SAMPLE)


@kernel
def _edges(graph: Adjacency, entity: int) -> tuple[int, int]:
    return graph.first_edge[graph.first_run[entity]], graph.first_edge[graph.first_run[entity + 1]]


@kernel
def diffuse(graph: Adjacency, source: int, steps: int) -> Scores:
    """The chance that a random walk from `source` is at each entity, [steps + 1, entities]."""
    first_run, first_edge, target = graph.first_run, graph.first_edge, graph.target
    reach = np.zeros((steps + 1, len(first_run) - 1), np.float32)
    reach[0, source] = 1
    for step in range(steps):
        later = reach[step + 1]
        for entity, chance in enumerate(reach[step]):
            if chance > FAINTEST:
                start, stop = first_edge[first_run[entity]], first_edge[first_run[entity + 1]]
                share = chance / np.float32(stop - start)
                if share > FAINTEST or step == 0:
                    for edge in range(start, stop):
                        later[target[edge]] += share
    return reach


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
        first, last = _edges(graph, graph.target[known])
        for edge in range(first, last):
            answers[graph.back_run[edge]] += 1
    for row, candidate in enumerate(candidates):
        first, last = _edges(graph, candidate)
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


@kernel
def pool_over_holders(graph: Adjacency, inverse: int, candidates: Ids, values: Scores) -> Scores:
    """The maximum and mean of `values` over the entities that already have each candidate as
    their answer; -1 where there are none."""
    out = np.full((len(candidates), 2), -1, np.float32)
    for row, candidate in enumerate(candidates):
        start, stop = answer_span(graph, candidate, inverse)
        total = 0.0
        for edge in range(start, stop):
            total += values[graph.target[edge]]
            out[row, 0] = max(out[row, 0], values[graph.target[edge]])
        if stop > start:
            out[row, 1] = total / (stop - start)
    return out


@kernel
def sum_over_neighbours(graph: Adjacency, candidates: Ids, values: Scores) -> Scores:
    out = np.zeros(len(candidates), np.float32)
    for row, candidate in enumerate(candidates):
        start, stop = _edges(graph, candidate)
        for edge in range(start, stop):
            out[row] += values[graph.target[edge]]
    return out


@kernel
def hide_known(
    graph: Adjacency, entities: Ids, relation: int, answers: Ids, scores: Scores
) -> None:
    """Set scores[entity, answer] to −inf for the triples in the graph. Column 0 stays."""
    columns = np.zeros(len(graph.first_run), np.int16)
    for column, answer in enumerate(answers):
        columns[answer] = column
    for row, entity in enumerate(entities):
        start, stop = answer_span(graph, entity, relation)
        for edge in range(start, stop):
            if columns[graph.target[edge]]:
                scores[row, columns[graph.target[edge]]] = -np.inf
