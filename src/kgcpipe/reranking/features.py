"""From queries to their candidates and a row of features for each. Nothing here sees an answer."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kgcpipe.datasets.graph import Ids
from kgcpipe.evidence.adjacency import Adjacency, answer_span
from kgcpipe.evidence.rules import Rules
from kgcpipe.evidence.walks import PATH, walk
from kgcpipe.ranking.scorer import Scores
from kgcpipe.reranking.bases import Base, Opinion
from kgcpipe.reranking.candidates import choose_candidates
from kgcpipe.reranking.neighbours import (
    GROUP_FEATURES,
    PEER_FEATURES,
    add_peer_features,
    diffuse,
    group_features,
    pool_over_holders,
)
from kgcpipe.reranking.paths import PATH_FEATURES, REPLAY_FLOW, path_features
from kgcpipe.reranking.roles import Columns, Roles
from kgcpipe.settings.rerank import RerankSettings

SCORES_AT_ONCE = 2**22
CONTINUE = 0.8  # personalised PageRank's chance of another step
# A tree sees one candidate at a time, so these also come as a share of the query's best.
RELATIVE = (
    "path_best",
    "path_sum",
    "path_flow",
    "path_flow_both",
    "path_replay_best",
    "path_replay_flow",
    "walk_rank",
    "peer_sum",
    "group_sum",
)
FAMILIES = {"paths": "path_", "absence": "absence_", "distance": "distance"}


class Described(NamedTuple):
    """One query."""

    relation: int
    known: Ids  # its answers in train
    candidates: Ids
    features: Scores  # [candidates, names]


class Describer:
    def __init__(
        self, graph: Adjacency, rules: Rules, bases: list[Base], settings: RerankSettings
    ) -> None:
        self.graph, self.rules, self.bases, self.count = graph, rules, bases, settings.candidates
        self.left_out = tuple(FAMILIES[family] for family in settings.without)
        self.names: list[str] = []  # of the features, once a query has been described
        self.roles = Roles(graph)
        self.relation_roles = lru_cache(8)(self.roles.of_relation)

    def describe(self, entities: Ids, relations: Ids) -> Iterator[tuple[Described, Scores]]:
        """Each query, with the bases' mean log-probability of every entity.

        It is fastest with queries sorted by relation.
        """
        graph, paths = self.graph, np.empty(self.rules.limits.paths, PATH)
        step = max(1, SCORES_AT_ONCE // graph.num_entities)
        for start in range(0, len(entities), step):
            batch = entities[start : start + step], relations[start : start + step]
            queries = np.column_stack(batch).tolist()
            known = [graph.target[slice(*answer_span(graph, *q))].astype(np.int64) for q in queries]
            opinions = zip(*(base.opinions(*batch, known) for base in self.bases), strict=True)
            for (entity, relation), views in zip(queries, opinions, strict=True):
                yield self._describe(entity, relation, views, paths)

    def _describe(
        self, entity: int, relation: int, opinions: tuple[Opinion, ...], paths: np.ndarray
    ) -> tuple[Described, Scores]:
        graph, rules, roles = self.graph, self.rules, self.relation_roles(relation)
        found = 0
        if FAMILIES["paths"] not in self.left_out:
            trie = rules.first_child, rules.step
            found = walk(graph, entity, rules.limits, *trie, relation, paths)
        path_row, by_path = path_features(graph, rules, paths[:found])
        by_peer = np.zeros((graph.num_entities, len(PEER_FEATURES)), np.float32)
        add_peer_features(graph, entity, relation, roles.prior, by_peer)
        reach = diffuse(graph, entity, max(rules.limits.length + 1, 4))[1:]
        page_rank = np.einsum("s,se->e", CONTINUE ** np.arange(len(reach), dtype=np.float32), reach)

        known = opinions[0].known
        base = np.mean([opinion.log_probability for opinion in opinions], axis=0)
        evidence = [
            by_path[:, REPLAY_FLOW].take(path_row),
            page_rank,
            by_peer[:, PEER_FEATURES.index("peer_sum")],
        ]
        candidates = choose_candidates(base, evidence, known, self.count)
        if not len(candidates):  # every entity is a known answer
            candidates = np.zeros(1, np.int64)

        columns: Columns = roles.features(entity, candidates)
        columns |= zip(PATH_FEATURES, by_path[path_row[candidates]].T, strict=True)
        columns |= zip(PEER_FEATURES, by_peer[candidates].T, strict=True)
        by_group = group_features(graph, entity, relation, candidates)
        columns |= zip(GROUP_FEATURES, by_group.T, strict=True)
        reached, degree = reach[:, candidates], self.roles.degree[candidates]
        near_holders = pool_over_holders(graph, roles.inverse, candidates, page_rank)
        columns |= {
            "walk_rank": page_rank[candidates],
            "walk_rank_back": page_rank[candidates] / (degree + 1),
            "walk_2": reached[1],
            "walk_3": reached[2],
            "walk_holders_most": near_holders[:, 0],
            "walk_holders_mean": near_holders[:, 1],
            "distance": 1 + (reached.cumsum(axis=0) == 0).sum(axis=0),
        }
        for name in RELATIVE:
            columns[f"{name}_relative"] = columns[name] / (columns[name].max() + 1e-12)
        for number, opinion in enumerate(opinions):
            features = opinion.features(graph, entity, roles, candidates)
            columns |= {f"base{number}_{name}": column for name, column in features.items()}

        names = self.names = [name for name in columns if not name.startswith(self.left_out)]
        table = np.empty((len(names), len(candidates)), np.float32)
        for row, name in enumerate(names):
            table[row] = columns[name]
        return Described(relation, known, candidates, table.T), base
