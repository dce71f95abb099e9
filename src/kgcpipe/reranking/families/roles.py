"""Features from counts alone: which edges both ends have, lack, and share."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
from scipy import sparse

from kgcpipe.datasets.graph import Ids
from kgcpipe.evidence.adjacency import Adjacency, kernel
from kgcpipe.ranking.scorer import Scores
from kgcpipe.reranking.families.family import (
    Columns,
    Family,
    FamilyInputs,
    FamilySignals,
    RankedQuery,
)

MOST_COUNTED = 6


class RoleFamily(Family):
    """Tables over the whole graph, from which `DirectionRoles` cuts what one direction needs."""

    def __init__(self, inputs: FamilyInputs, stored: Sequence[str]) -> None:
        super().__init__(inputs, stored)
        graph, self._of_direction = self.graph, lru_cache(8)(partial(DirectionRoles, self))
        sizes = np.diff(graph.first_edge)
        shape = (graph.num_entities, graph.num_directions)
        self.counts = sparse.csr_array((sizes, graph.relation, graph.first_run), shape).tocsc()
        self.has = (self.counts > 0).astype(np.float32)
        self.degree = np.diff(graph.first_edge[graph.first_run]).astype(np.float32)
        self.edge_relation = np.repeat(graph.relation, sizes)
        source = np.repeat(np.arange(graph.num_entities), self.degree.astype(np.int64))
        self.loops = np.bincount(self.edge_relation[source == graph.target], minlength=shape[1])
        pairs, pair = np.unique(source << 32 | graph.target, return_inverse=True)
        links = sparse.csr_array(
            (np.ones(len(pair), np.float32), (pair, self.edge_relation)), (len(pairs), shape[1])
        )
        self.shared_pairs = (links.T @ links).tocsr()  # [relation, relation]

    def signals_of(self, query: RankedQuery) -> FamilySignals:
        roles = self._of_direction(query.direction, query.inverse)
        return FamilySignals(partial(roles.columns, query.entity))


class DirectionRoles:
    def __init__(self, roles: RoleFamily, relation: int, inverse: int) -> None:
        self.roles, self.relation, self.inverse = roles, relation, inverse
        # For each entity, how many answers it has, and to how many it is the answer.
        self.asks, self.answers = (
            roles.counts[:, [relation, self.inverse]].toarray().T.astype(np.float32)
        )
        self.edges, self.askers = self.asks.sum(), max(int(np.count_nonzero(self.asks)), 1)
        self.answerers = max(np.count_nonzero(self.answers), 1)
        self.prior = self.answers / np.float32(self.askers)

        # Good-Turing: entities with n + 1 such edges tell how likely one with n is to lack one.
        with_count = np.bincount(self.answers.astype(np.int64), minlength=MOST_COUNTED + 2)
        n = np.arange(MOST_COUNTED + 1)
        self.lacks = (n + 1) * (with_count[n + 1] + 0.5) / (with_count[n] + 1)

        # The same, and plain frequencies, among the entities that have each other relation.
        kinds = np.column_stack(
            [self.answers == 0, self.answers == 1, self.answers > 0, self.answers]
        )
        none, one, some, total = (roles.has.T @ kinds).T
        self.fit = np.log(
            np.column_stack(
                [
                    (some + 0.1) / (none + some + 1),
                    (one + 0.1) / (none + 1),
                    (total + 0.1) / (some + 1),
                ]
            )
        ).astype(np.float32)
        self.implied = roles.shared_pairs[[relation]].toarray()[0] / (
            roles.shared_pairs.diagonal() + 1
        )

    def columns(self, entity: int, candidates: Ids) -> Columns:
        roles, answers = self.roles, self.answers[candidates]
        fit = _pool_over_relations(roles.graph, candidates, self.inverse, self.fit)
        links = _link_features(roles.graph, entity, self.relation, candidates, self.implied)
        lacks = self.lacks[np.minimum(answers, MOST_COUNTED).astype(np.int64)]
        return {
            "relation_edges": self.edges,
            "relation_fan_out": self.edges / self.askers,
            "relation_fan_in": self.edges / self.answerers,
            "query_degree": roles.degree[entity],
            "degree": roles.degree[candidates],
            "loop": (candidates == entity) * (roles.loops[self.relation] + 1) / (self.edges + 1),
            "role_least": fit[:, 0, 0],
            "role_mean": fit[:, 0, 1],
            "role_most": fit[:, 0, 2],
            "absence_query_answers": self.asks[entity],
            "absence_query_inverse": self.answers[entity],
            "absence_answers": answers,
            "absence_inverse": self.asks[candidates],
            "absence_share": answers / (roles.degree[candidates] + 1),
            "absence_prior": self.prior[candidates],
            "absence_lacks": np.where(answers < MOST_COUNTED, lacks, answers),
            "absence_first_least": np.where(answers, 5, fit[:, 1, 0]),
            "absence_first_mean": np.where(answers, 5, fit[:, 1, 1]),
            "absence_first_most": np.where(answers, 5, fit[:, 1, 2]),
            "absence_shortfall": fit[:, 2, 1] - np.log(answers + 0.5),
            "distance_links_along": links[:, 0],
            "distance_links_against": links[:, 1],
            "distance_link_least": links[:, 2],
            "distance_link_most": links[:, 3],
        }


@kernel
def _pool_over_relations(graph: Adjacency, candidates: Ids, skipped: int, table: Scores) -> Scores:
    """Minimum, mean and maximum of each column of `table` over each candidate's relations."""
    out = np.zeros((len(candidates), table.shape[1], 3), np.float32)
    for row, candidate in enumerate(candidates):
        for column in range(table.shape[1]):
            least, total, most, count = np.inf, 0.0, -np.inf, 0
            for run in range(graph.first_run[candidate], graph.first_run[candidate + 1]):
                if graph.relation[run] != skipped:
                    value = table[graph.relation[run], column]
                    least, most = min(least, value), max(most, value)
                    total, count = total + value, count + 1
            if count:
                out[row, column, 0], out[row, column, 1], out[row, column, 2] = (
                    least,
                    total / count,
                    most,
                )
    return out


@kernel
def _link_features(
    graph: Adjacency, entity: int, relation: int, candidates: Ids, implied: Scores
) -> Scores:
    """Direct links in the query's direction and against it, and how they go with its relation."""
    out = np.zeros((len(candidates) + 1, 4), np.float32)  # row 0 takes all other neighbours
    rows = np.zeros(len(graph.first_run), np.int16)
    for row, candidate in enumerate(candidates):
        rows[candidate], out[row + 1, 2] = row + 1, 1
    forward = graph.num_directions // 2
    for run in range(graph.first_run[entity], graph.first_run[entity + 1]):
        link = graph.relation[run]
        for edge in range(graph.first_edge[run], graph.first_edge[run + 1]):
            row = rows[graph.target[edge]]
            out[row, int((link < forward) != (relation < forward))] += 1
            out[row, 2], out[row, 3] = (
                min(out[row, 2], implied[link]),
                max(out[row, 3], implied[link]),
            )
    return out[1:]
