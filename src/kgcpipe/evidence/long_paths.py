"""The best path of over three steps that a re-ranker's statistics know for a link."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kgcpipe.evidence.adjacency import Adjacency
from kgcpipe.evidence.patterns import Record
from kgcpipe.evidence.rules import CONFIDENCE, read_rules
from kgcpipe.evidence.walks import PATH, walk
from kgcpipe.evidence.wording import Chain

LEAST_CONFIDENCE = 0.01


class LongPaths:
    def __init__(self, graph: Adjacency, rules: Path) -> None:
        self._graph, self._rules = graph, read_rules(rules)
        self._buffer = np.empty(self._rules.limits.paths, PATH)

    def between(self, head: int, relation: int, tail: int) -> list[tuple[Chain, Record]]:
        """The most confident path, if there is any."""
        num_relations = self._graph.num_directions // 2
        # A path that fans out too far from the head may be narrow from the tail.
        back = self._walked(tail, relation + num_relations, head)
        found = [*self._walked(head, relation, tail)]
        found += [(path.reversed(num_relations), record) for path, record in back]
        return sorted(found, key=lambda each: -each[1].confidence)[:1]

    def _walked(self, source: int, direction: int, end: int) -> Iterator[tuple[Chain, Record]]:
        rules, paths = self._rules, self._buffer
        trie = rules.first_child, rules.step
        paths = paths[: walk(self._graph, source, rules.limits, *trie, direction, paths)]
        rows = np.flatnonzero((paths["end"] == end) & (paths["length"] > 3))
        confidences = rules.strength[paths["state"][rows], CONFIDENCE]
        if (confidences >= LEAST_CONFIDENCE).any():
            best = np.lexsort([paths["weight"][rows], confidences])[-1]
            along = [rows[best]]
            while along[0]:
                along.insert(0, paths["parent"][along[0]])
            nodes = paths["state"][along[1:]]
            path = Chain(tuple(paths["end"][along].tolist()), tuple(rules.step[nodes].tolist()))
            yield path, Record(int(rules.support[nodes[-1]]), float(confidences[best]), np.nan)
