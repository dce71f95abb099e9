"""Degree-weighted path counts (Himmelstein and Baranzini 2015), a column for each metapath.

A metapath is a sequence of relations. Unlike the paths of `paths`, these are not pruned at hubs,
and the ranker weighs each kind for itself. That takes a few target relations to choose them for.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import batched, groupby

import numpy as np
from scipy import sparse

from kgcpipe.datasets.graph import Ids, both_directions
from kgcpipe.reranking.families.family import (
    Columns,
    Family,
    FamilyInputs,
    FamilySignals,
    RankedQuery,
)

# A step follows one direction, or both of a relation whose heads are like its tails.
type Hop = tuple[int, ...]
type Metapath = tuple[Hop, ...]

LONGEST, COLUMNS, MOST_TARGETS = 3, 64, 8
PREFIX = "metapath_"  # then the target relation and the steps: metapath_6_5+22_6
_COUNTED_AT_ONCE = 16


class MetapathFamily(Family):
    def __init__(self, inputs: FamilyInputs, stored: Sequence[str]) -> None:
        super().__init__(inputs, stored)
        self._names = [name for name in stored or _choose(inputs) if name.startswith(PREFIX)]
        self._edges = both_directions(inputs.graph.triples, inputs.graph.num_relations)
        self._matrix = cache(self._step_matrix)
        self._metapaths: dict[int, dict[str, Metapath]] = {}  # by direction and column
        for name in self._names:
            (relation,), *steps = (tuple(map(int, s.split("+"))) for s in name.split("_")[1:])
            for direction, metapath in _both_ways(relation, tuple(steps), inputs):
                self._metapaths.setdefault(direction, {})[name] = metapath

    @staticmethod
    def suits(inputs: FamilyInputs) -> bool:
        target = inputs.attributes.target
        return bool(not target.all() and target.sum() <= MOST_TARGETS)

    def _step_matrix(self, step: Hop) -> sparse.csr_array:
        """Each edge over the root of both its ends' degrees."""
        starts, _, ends = self._edges[np.isin(self._edges[:, 1], step)].T
        weights = (np.bincount(starts)[starts] * np.bincount(ends)[ends]) ** -0.5
        shape = (self.graph.num_entities,) * 2
        return sparse.csr_array((weights.astype(np.float32), (starts, ends)), shape)

    def signals(self, queries: list[RankedQuery]) -> Iterator[FamilySignals]:
        for direction, alike in groupby(queries, lambda query: query.direction):
            metapaths = self._metapaths.get(direction, {})
            for batch in batched((query.entity for query in alike), _COUNTED_AT_ONCE):
                counts = self._counts(batch, list(metapaths.values()))
                for row in range(len(batch)):
                    yield FamilySignals(
                        partial(self._columns, metapaths, counts[row :: len(batch)])
                    )

    def _counts(self, entities: Sequence[int], metapaths: list[Metapath]) -> sparse.csr_array:
        """A row for each metapath and start, a column for each end."""
        size = len(entities)
        ones = np.ones(size, np.float32), entities, np.arange(size + 1)
        starts = sparse.csr_array(ones, (size, self.graph.num_entities))
        reached: dict[Metapath, sparse.csr_array] = {(): starts}
        for steps in sorted({each[:n] for each in metapaths for n in range(1, len(each) + 1)}):
            reached[steps] = reached[steps[:-1]] @ self._matrix(steps[-1])
        return sparse.vstack([starts[:0], *map(reached.get, metapaths)], format="csr")

    def _columns(self, names: Iterable[str], counts: sparse.csr_array, candidates: Ids) -> Columns:
        own = dict(zip(names, counts[:, candidates].toarray(), strict=True))
        return dict.fromkeys(self._names, np.zeros(1)) | own


def _both_ways(relation: int, steps: Metapath, inputs: FamilyInputs) -> list[tuple[int, Metapath]]:
    """The direction and the metapath, and the same from the other end."""
    size = inputs.graph.num_relations
    back = [tuple(sorted((each + size) % (2 * size) for each in step)) for step in steps[::-1]]
    return [(relation, steps), ((relation + size) % (2 * size), tuple(back))]


def _choose(inputs: FamilyInputs) -> list[str]:
    """For each target relation, the names of the short rules with the most support."""
    rules, size = inputs.rules, inputs.graph.num_relations
    heads, relations, tails = inputs.graph.triples.T
    both = np.intersect1d(heads * size + relations, tails * size + relations) % size
    either = np.union1d(heads * size + relations, tails * size + relations) % size
    undirected = 10 * np.bincount(both, minlength=size) > np.bincount(either, minlength=size)

    def short_rules(node: int, steps: Metapath) -> Iterator[tuple[Metapath, int]]:
        for child in range(rules.first_child[node], rules.first_child[node + 1]):
            relation = int(rules.step[child]) % size
            step = (
                (relation, relation + size) if undirected[relation] else (int(rules.step[child]),)
            )
            yield (*steps, step), rules.support[child]
            if len(steps) + 1 < LONGEST:
                yield from short_rules(child, (*steps, step))

    names, targets = [], np.flatnonzero(inputs.attributes.target).tolist()
    for target in targets:
        support: Counter[Metapath] = Counter()
        for direction in (target, target + size):
            for steps, hits in short_rules(direction, ()):
                support[dict(_both_ways(direction, steps, inputs))[target]] += hits
        for steps, _ in (+support).most_common(COLUMNS // len(targets)):
            names.append(PREFIX + "_".join("+".join(map(str, s)) for s in [(target,), *steps]))
    return names
