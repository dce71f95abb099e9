"""What the graph already says: the links that are no discovery, each with its cause."""

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kgcpipe.datasets.counts import Mask, TripleIndex
from kgcpipe.datasets.graph import Attributes, Graph, Ids
from kgcpipe.datasets.laws import find_laws

CAUSES = ("denied", "implied", "cycle", "contradicts")  # of several, the first is given
QUERIES = 2048  # at a time, as each may reach most of a hierarchy


class Logic:
    """A triple of the graph itself counts as implied."""

    def __init__(self, graph: Graph, attributes: Attributes) -> None:
        self._names = graph.vocabulary.relations
        self._target = attributes.target
        self._index = TripleIndex(graph)
        self._denied = TripleIndex(Graph(graph.vocabulary, attributes.denied))
        self.laws = find_laws(graph, attributes, self._index)
        self.symmetric = np.isin(np.arange(graph.num_relations), list(self.laws.symmetric))
        self._links = lru_cache(64)(self._build_links)

    def causes(self, triples: Ids) -> np.ndarray:
        """For each triple "" if it may be offered, else one of CAUSES."""
        causes = np.full(len(triples), "", dtype=object)
        for relation, rows in _batches(triples[:, 1], triples[:, 0]):
            heads, _, tails = triples[rows].T
            entities, queries = np.unique(heads, return_inverse=True)
            found = [links[queries, tails] for links in self._settled(entities, relation)]
            found[-1] |= self._full(relation)[heads] | self._full(self._flip(relation))[tails]
            causes[rows] = np.select(found, CAUSES, "")
        return causes

    def excluded(self, entities: Ids, directions: Ids) -> tuple[Ids, Ids]:
        """Every (position of a query, an answer that has a cause).

        A query that has its single value excludes all entities, so ask in batches.
        """
        found = [np.empty((2, 0), np.int64)]
        for direction, rows in _batches(directions, entities):
            links, *others = self._settled(entities[rows], direction)
            links = sum(others, links)
            answered, taken = (
                self._full(direction)[entities[rows]],
                self._full(self._flip(direction)),
            )
            if answered.any() or taken.any():
                links = links.toarray() | answered[:, None] | taken
            queries, answers = links.nonzero()
            found.append(np.stack([rows[queries], answers]))
        rows, answers = np.concatenate(found, axis=1)
        order = np.argsort(rows, kind="stable")
        return rows[order], answers[order]

    def findings(self) -> list[str]:
        """A plain sentence for each relation that has a law: targets first, then by size."""
        laws, names, count = self.laws, self._names, len(self._names)
        said: dict[int, list[str]] = {}
        of_all = ["No pair has two relations."] * (len(laws.exclusive) == count > 0)
        for relations, words in [
            (laws.symmetric, "is symmetric"),
            (laws.transitive, "is transitive"),
            (laws.acyclic, "has no cycles"),
            ([d for d in laws.single if d < count], "has one tail for each head"),
            ([d - count for d in laws.single if d >= count], "has one head for each tail"),
            ([] if of_all else laws.exclusive, "shares no pair with another relation"),
        ]:
            for relation in relations:
                said.setdefault(relation, []).append(words)
        for relation, other in sorted(laws.inverse):
            said.setdefault(relation, []).append(f"is the inverse of {names[other]}")
        for direction, steps in sorted(laws.inherited.items()):
            end = "head" if direction >= count else "tail"
            for step in steps:
                link = f"X {names[step % count]} Y"
                way = "Y to X" if step >= count else "X to Y"
                words = f"passes from {end} {way} where {link}"
                said.setdefault(direction % count, []).append(words)
        order = sorted(said, key=lambda r: (not self._target[r], -self._index.sizes[r], r))
        return of_all + [f"{names[r]} {_listed(said[r])}." for r in order]

    def _settled(self, entities: Ids, direction: int) -> tuple[csr_array, ...]:
        """The answers that have each of CAUSES, as [queries, entities]. Single values aside."""
        laws, back = self.laws, self._flip(direction)
        relation, size = min(direction, back), len(entities)
        shape = size, self._index.num_entities
        asked = csr_array((np.ones(size, bool), (np.arange(size), entities)), shape)
        sources = self._reach(asked, [self._flip(step) for step in laws.inherited.get(back, [])])
        steps = laws.inherited.get(direction, []) + [direction] * (relation in laws.transitive)
        implied = self._reach(sources @ self._links(self._index, direction), steps)
        cycle = taken = csr_array(shape, dtype=bool)
        if relation in laws.acyclic:
            cycle = self._reach(asked, [back])
        if relation in laws.exclusive:
            taken = asked @ (self._pairs if direction == relation else self._pairs.T)
        return asked @ self._links(self._denied, direction), implied, cycle, taken

    @cached_property
    def _pairs(self) -> csr_array:
        """[heads, tails] of any relation."""
        heads, _, tails = self._index.triples.T
        shape = (self._index.num_entities,) * 2
        return csr_array((np.ones(len(heads), bool), (heads, tails)), shape)

    def _reach(self, found: csr_array, steps: list[int]) -> csr_array:
        """With all that any number of steps in these directions leads to."""
        new = found
        while steps and new.nnz:
            first, *others = (new @ self._links(self._index, step) for step in steps)
            new = sum(others, first) > found
            found = found + new
        return found

    def _full(self, direction: int) -> Mask:
        """The entities that have the one answer that this direction allows them."""
        if direction not in self.laws.single:
            return np.zeros(self._index.num_entities, bool)
        return np.diff(self._links(self._index, direction).indptr) > 0

    def _build_links(self, index: TripleIndex, direction: int) -> csr_array:
        """[entities, answers], with the mirror images that symmetry and inverses give."""
        relation = direction % index.num_relations
        mirrors = [other for one, other in self.laws.inverse if one == relation]
        mirrors += [relation] * (relation in self.laws.symmetric)
        triples = np.concatenate([index.of(relation), *(index.of(r)[:, ::-1] for r in mirrors)])
        starts, _, stops = triples.T if direction == relation else triples.T[::-1]
        return csr_array((np.ones(len(starts), bool), (starts, stops)), (index.num_entities,) * 2)

    def _flip(self, direction: int) -> int:
        return self._index.flipped(direction)


def _batches(directions: Ids, entities: Ids) -> list[tuple[int, Ids]]:
    """(direction, rows) for batches of at most QUERIES distinct entities."""
    order = np.lexsort((entities, directions))
    queries = pd.factorize(directions[order] << 32 | entities[order])[0]
    groups = pd.Series(order).groupby([directions[order], queries // QUERIES]).indices
    return [(int(direction), order[rows]) for (direction, _), rows in groups.items()]


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
