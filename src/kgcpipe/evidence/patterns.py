"""Which patterns of steps tell a relation's known links from other pairs of the same entities.

The other pairs join the head of one known link to the tail of another. They have the same types
and the same popular entities, so a pattern that shows no more than that earns nothing.
"""

from typing import NamedTuple

import numpy as np

from kgcpipe.datasets.domains import Domains
from kgcpipe.datasets.graph import Ids
from kgcpipe.evidence.connections import CONNECTION, Connections
from kgcpipe.evidence.rules import UNSEEN_PATHS

MOST_PAIRS = 2000  # of known links, and of other pairs
# The edges to pass over for each of those two samples: all relations share it, within bounds.
WORK, LEAST_WORK, MOST_WORK = 1e9, 5e6, 1e8
LEVELS = 24  # of weight; each is half of the one before
LEAST_LIFT = 2.0
USUAL = 0.5  # the confidence from which a pattern needs no comparison with other pairs


class Record(NamedTuple):
    """How a pattern has done for a relation."""

    support: int  # its paths that end on a known answer
    confidence: float  # their share of all its paths
    lift: float  # how many times as common it is among known links; NaN where that is unknown


class PatternStatistics:
    def __init__(self, connections: Connections, domains: Domains, relation: int) -> None:
        self._connections, pairs = connections, connections.pairs(relation)
        known, num_known = self._sample(pairs)
        other, num_other = self._sample(self._other_pairs(pairs, domains, relation))
        known = known[known["pattern"] != relation + 1]  # an edge never supports itself
        # Row 0 stands for every pattern that joins no known link.
        self._patterns, rows = np.unique(np.append(0, known["pattern"]), return_inverse=True)
        paths = np.bincount(rows[1:], known["paths"], len(self._patterns))
        hits, misses = self._joined(known, rows[1:]), self._joined(other, self._rows(other))
        # From a sample, it is taken one standard error low, as those that come out high get shown.
        error = np.sqrt(max(1 - num_known / max(len(pairs), 1), 0) / np.maximum(hits[:, -1], 2))
        self._support = np.round(paths * (1 - error) * len(pairs) / num_known).astype(np.int64)
        # Each count is moved one standard deviation against the pattern: many patterns are tried.
        lifts = (hits - np.sqrt(hits)) / (misses + np.sqrt(misses) + 1) * num_other / num_known
        # A connection has whatever is shown for any weight up to its own.
        self._lifts = np.maximum.accumulate(lifts[:, ::-1], axis=1)[:, ::-1]
        self._chance = _chance_of_a_link(pairs)

    def lifts(self, found: np.ndarray) -> np.ndarray:
        """For each CONNECTION, how many times as common it is among the known links."""
        return self._lifts[self._rows(found), _levels(found)]

    def record(self, connection: np.void) -> Record:
        return self._records(np.array([connection]))[0]

    def chances(self, found: np.ndarray) -> np.ndarray:
        """That each CONNECTION comes with a link: the higher of two estimates that both run low.

        Confidence lumps specific paths with hubs, and lift is bounded by the size of the samples.
        """
        odds = self.lifts(found) * self._chance / (1 - self._chance)
        return np.maximum(odds / (1 + odds), [each.confidence for each in self._records(found)])

    def _records(self, found: np.ndarray) -> list[Record]:
        supports = self._support[self._rows(found)].tolist()
        steps = map(self._connections.steps, found["pattern"].tolist())
        totals = map(self._connections.total, steps)
        return [
            Record(support, support / (max(total, support) + UNSEEN_PATHS), lift)
            for support, total, lift in zip(supports, totals, self.lifts(found), strict=True)
        ]

    def _rows(self, found: np.ndarray) -> Ids:
        rows = np.searchsorted(self._patterns, found["pattern"], "right") - 1
        return np.where(self._patterns[rows] == found["pattern"], rows, 0)

    def _joined(self, found: np.ndarray, rows: Ids) -> np.ndarray:
        """[patterns, LEVELS]: how many pairs each pattern joins with at least that weight."""
        cells = rows * LEVELS + _levels(found)
        counts = np.bincount(cells, minlength=len(self._patterns) * LEVELS)
        return counts.reshape(-1, LEVELS).cumsum(axis=1, dtype=np.float32)

    def _sample(self, pairs: Ids) -> tuple[np.ndarray, int]:
        """The connections of the first pairs, and how many pairs those are (at least 1)."""
        left = np.clip(WORK / self._connections.num_relations, LEAST_WORK, MOST_WORK)
        found = []
        for head, tail in pairs[:MOST_PAIRS].tolist():
            each, work = self._connections.between(head, tail)
            found.append(each)
            if (left := left - work) < 0:
                break
        return np.concatenate([np.empty(0, CONNECTION), *found], dtype=CONNECTION), len(found) or 1

    def _other_pairs(self, pairs: Ids, domains: Domains, relation: int) -> Ids:
        if not len(pairs):
            return pairs
        rng, entities = np.random.default_rng(0), self._connections.adjacency.num_entities
        known = pairs @ [entities, 1]
        drawn = np.column_stack([rng.choice(end, 4 * MOST_PAIRS) for end in pairs.T])
        if np.isin(drawn @ [entities, 1], known).all():  # as where all links have the same tail
            varied = np.argmax([len(set(end)) for end in pairs.T])
            fitting = domains.allowed(relation if varied else self._connections.inverse(relation))
            drawn[:, varied] = rng.choice(np.flatnonzero(fitting), len(drawn))
        keys = drawn @ [entities, 1]
        first = np.sort(np.unique(keys, return_index=True)[1])
        return drawn[first[~np.isin(keys[first], known) & (drawn[first, 0] != drawn[first, 1])]]


def _levels(found: np.ndarray) -> Ids:
    return np.clip(np.ceil(-np.log2(found["weight"]) - 1e-9), 0, LEVELS - 1).astype(np.int64)


def _chance_of_a_link(pairs: Ids) -> float:
    """That the head of one known link and the tail of another are linked."""
    heads, tails = (np.bincount(end)[end] for end in pairs.T)
    return float(heads @ tails / (len(pairs) ** 2 + 1))
