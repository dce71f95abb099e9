"""Looking triples and degrees up, and telling a count from chance."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import bdtrc

from kgcpipe.datasets.graph import Graph, Ids, both_directions, spread

type Mask = NDArray[np.bool_]
type Shares = NDArray[np.float64]

SIGNIFICANCE = 1e-4  # strict, as every pair of relations is tried


class TripleIndex:
    """Direction d < R leads to the tails of d, and R + r to the heads of r."""

    def __init__(self, graph: Graph) -> None:
        self.triples = graph.triples
        self.num_entities, self.num_relations = graph.num_entities, graph.num_relations
        self.sizes = np.tile(np.bincount(self.triples[:, 1], minlength=self.num_relations), 2)

    def flipped[T: (int, Ids)](self, directions: T) -> T:
        return (directions + self.num_relations) % (2 * self.num_relations)

    @cached_property
    def roles(self) -> csr_array:
        """[directions, entities]: in how many triples the entity is the direction's answer."""
        _, directions, answers = both_directions(self.triples, self.num_relations).T
        shape = 2 * self.num_relations, self.num_entities
        return csr_array((np.ones(len(answers), np.int64), (directions, answers)), shape)

    def chance(self, entities: Ids, directions: Ids, answers: Ids) -> Shares:
        """The probability of each link if all entities kept their degrees and paired at random."""
        return np.minimum(self.pairings(entities, directions, answers) / self.sizes[directions], 1)

    def pairings(self, entities: Ids, directions: Ids, answers: Ids) -> Ids:
        """In how many ways the start of one triple and the end of another give each link."""
        asking = self._times_answer(self.flipped(directions), entities)
        return asking * self._times_answer(directions, answers)

    def find(self, entities: Ids, directions: Ids, answers: Ids) -> Ids:
        """The row of each link in the graph's triples, or -1."""
        heads, tails = np.where(
            directions < self.num_relations, [entities, answers], [answers, entities]
        )
        keys, order = self._sorted
        places = _places(keys, self._key(heads, directions % self.num_relations, tails))
        return np.where(places >= 0, order[places], -1)

    def of(self, relation: int) -> Ids:
        """The triples of one relation."""
        keys, order = self._sorted
        start, end = np.searchsorted(
            keys, np.array([relation, relation + 1]) * self.num_entities**2
        )
        return self.triples[order[start:end]]

    def draw(self, directions: Ids, rng: np.random.Generator) -> Ids:
        """For each direction, the answer of a random one of its triples."""
        return self._answers(
            directions, self._starts(directions) + rng.integers(self.sizes[directions])
        )

    def links(self, directions: Ids) -> tuple[Ids, Ids, Ids]:
        """Every link of these directions: its place in `directions`, its entity and its answer."""
        owners, places = spread(self._starts(directions), self.sizes[directions])
        ends = self.flipped(directions[owners]), directions[owners]
        return owners, self._answers(ends[0], places), self._answers(ends[1], places)

    def _starts(self, directions: Ids) -> Ids:
        return (self.sizes.cumsum() - self.sizes)[directions % self.num_relations]

    def _answers(self, directions: Ids, places: Ids) -> Ids:
        rows = self._sorted[1][places]
        return self.triples[rows, np.where(directions < self.num_relations, 2, 0)]

    def _times_answer(self, directions: Ids, entities: Ids) -> Ids:
        """`roles` at these places."""
        places = _places(self._role_keys, directions * self.num_entities + entities)
        return np.where(places >= 0, self.roles.data[places], 0)

    def _key(self, heads: Ids, relations: Ids, tails: Ids) -> Ids:
        return (relations * self.num_entities + heads) * self.num_entities + tails

    @cached_property
    def _sorted(self) -> tuple[Ids, Ids]:
        keys = self._key(*self.triples.T)
        order = np.argsort(keys)
        return keys[order], order

    @cached_property
    def _role_keys(self) -> Ids:
        roles = self.roles.tocoo()
        return roles.row.astype(np.int64) * self.num_entities + roles.col


def _places(keys: Ids, wanted: Ids) -> Ids:
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)


def beyond_chance(hits: Ids, trials: Ids, expected: Shares) -> Shares:
    """The share of the misses due by chance that are hits (Cohen's κ); 0 where luck would do."""
    chance = np.minimum(expected / np.maximum(trials, 1), 1)
    lucky = bdtrc(hits - 1, trials, chance) > SIGNIFICANCE
    return np.where(lucky, 0, (hits - expected) / np.maximum(trials - expected, 1))
