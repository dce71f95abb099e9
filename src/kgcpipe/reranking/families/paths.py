"""What the paths from a query's entity say about each answer."""

from collections.abc import Iterable

import numpy as np

from kgcpipe.datasets.graph import Ids
from kgcpipe.evidence.adjacency import Adjacency, kernel
from kgcpipe.evidence.rules import (
    CONFIDENCE,
    HITS_PER_WEIGHT,
    REPLAY_CONFIDENCE,
    REPLAY_HITS_PER_WEIGHT,
    UNLINKED_CONFIDENCE,
    Rules,
)
from kgcpipe.evidence.walks import PATH, walk
from kgcpipe.ranking.scorer import Scores
from kgcpipe.reranking.families.family import (
    Columns,
    Family,
    FamilySignals,
    RankedQuery,
    with_relative,
)

PATH_FEATURES = (
    "path_best",
    "path_second",
    "path_third",
    "path_sum",
    "path_count",
    "path_unlinked_best",
    "path_unlinked_sum",
    "path_flow_best",
    "path_flow",
    "path_flow_back",
    "path_flow_both",
    "path_flow_2",
    "path_flow_3",
    "path_flow_4",
    "path_flow_long",
    "path_best_length",
    "path_replay_best",
    "path_replay_sum",
    "path_replay_flow_best",
    "path_replay_flow",
    "path_replay_both",
)
BEST, SECOND, THIRD, SUM, COUNT, UNLINKED_BEST, UNLINKED_SUM = range(7)
FLOW_BEST, FLOW, FLOW_BACK, FLOW_BOTH, FLOW_2, _, _, FLOW_LONG, BEST_LENGTH = range(7, 16)
REPLAY_BEST, REPLAY_SUM, REPLAY_FLOW_BEST, REPLAY_FLOW, REPLAY_BOTH = range(16, 21)
_RELATIVE = [PATH_FEATURES[n] for n in (BEST, SUM, FLOW, FLOW_BOTH, REPLAY_BEST, REPLAY_FLOW)]


class PathFamily(Family):
    nominates = remembers = True

    def signals(self, queries: list[RankedQuery]) -> Iterable[FamilySignals]:
        paths = np.empty(self.inputs.rules.limits.paths, PATH)
        return (self._walk(query, paths) for query in queries)

    def _walk(self, query: RankedQuery, paths: np.ndarray) -> FamilySignals:
        rules = self.inputs.rules
        trie = rules.first_child, rules.step, query.direction
        found = walk(self.graph, query.entity, rules.limits, *trie, paths)
        rows, by_path = path_features(self.graph, rules, paths[:found])

        def columns(candidates: Ids) -> Columns:
            named = dict(zip(PATH_FEATURES, by_path[rows[candidates]].T, strict=True))
            return with_relative(named, *_RELATIVE)

        return FamilySignals(columns, by_path[:, REPLAY_FLOW].take(rows))


@kernel
def path_features(graph: Adjacency, rules: Rules, paths: np.ndarray) -> tuple[Ids, Scores]:
    """From a walk along `rules`: each entity's row, and rows of PATH_FEATURES. Row 0 is empty.

    Flow is a rule's strength times the path's weight, which is low for paths through hubs.
    """
    rows, reached = np.zeros(len(graph.first_run) - 1, np.int64), 0
    for row in range(1, len(paths)):
        if rows[paths[row].end] == 0:
            reached += 1
            rows[paths[row].end] = reached
    out = np.zeros((reached + 1, len(PATH_FEATURES)), np.float32)
    back_weights = np.ones(len(paths), np.float32)  # the weight of the path walked from its end
    for row in range(1, len(paths)):
        path = paths[row]
        run = graph.back_run[path.edge]
        back = back_weights[path.parent] / (graph.first_edge[run + 1] - graph.first_edge[run])
        back_weights[row] = back
        confidence, end = rules.strength[path.state, CONFIDENCE], rows[path.end]
        if confidence == 0:
            continue
        # Equal confidences come from one rule, which counts once among the best three.
        if confidence > out[end, BEST]:
            out[end, THIRD], out[end, SECOND] = out[end, SECOND], out[end, BEST]
            out[end, BEST], out[end, BEST_LENGTH] = confidence, path.length
        elif out[end, BEST] > confidence > out[end, SECOND]:
            out[end, THIRD], out[end, SECOND] = out[end, SECOND], confidence
        elif out[end, SECOND] > confidence > out[end, THIRD]:
            out[end, THIRD] = confidence
        out[end, SUM] += confidence
        out[end, COUNT] += 1
        unlinked = rules.strength[path.state, UNLINKED_CONFIDENCE]
        out[end, UNLINKED_BEST] = max(out[end, UNLINKED_BEST], unlinked)
        out[end, UNLINKED_SUM] += unlinked * unlinked
        flow = rules.strength[path.state, HITS_PER_WEIGHT] * path.weight
        out[end, FLOW_BEST] = max(out[end, FLOW_BEST], flow)
        out[end, FLOW] += flow
        out[end, FLOW_BACK] += confidence * back
        out[end, FLOW_BOTH] += unlinked * np.sqrt(path.weight * back)
        if path.length > 1:
            out[end, min(FLOW_2 + path.length - 2, FLOW_LONG)] += flow
        replayed = rules.strength[path.state, REPLAY_CONFIDENCE]
        flow = rules.strength[path.state, REPLAY_HITS_PER_WEIGHT] * path.weight
        out[end, REPLAY_BEST] = max(out[end, REPLAY_BEST], replayed)
        out[end, REPLAY_SUM] += replayed
        out[end, REPLAY_FLOW_BEST] = max(out[end, REPLAY_FLOW_BEST], flow)
        out[end, REPLAY_FLOW] += flow
        out[end, REPLAY_BOTH] += flow * replayed
    return rows, out
