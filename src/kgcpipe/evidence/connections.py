"""The simple paths of up to three steps between two given entities, by their steps."""

import numpy as np
from numpy.typing import NDArray

from kgcpipe.datasets.graph import Graph, Ids
from kgcpipe.evidence.adjacency import Adjacency, answer_span, build_adjacency, kernel, lower_bound

# The paths between two entities that take the same steps. A path's weight is the product over its
# edges of 1 / sqrt(fan-out × fan-in), as in a degree-weighted path count.
CONNECTION = np.dtype(
    [
        ("pattern", np.int64),  # a digit, direction + 1, for each step
        ("length", np.int64),
        ("paths", np.int64),
        ("weight", np.float64),  # of all the paths
        ("crowd", np.float64),  # the product of sqrt(fan-in × fan-out) over the entities `via`
        ("via", np.int64, 2),  # what the path of least crowd goes through, padded with -1
    ]
)
MOST_LONG_PATHS = 3000  # between one pair, less its shorter ones; those through hubs go first
MOST_MIDDLES = 10_000  # past this, the paths of a pattern are counted from a sample of edges
PATH_WORK = 20  # a path that is found costs as much as this many edges that are passed over


class Connections:
    def __init__(self, graph: Graph) -> None:
        self.num_relations, self._triples = graph.num_relations, graph.triples
        self.adjacency = build_adjacency(graph.triples, graph.num_entities, graph.num_relations)
        self._sizes = np.diff(self.adjacency.first_edge)
        self._run_of = np.arange(len(self._sizes), dtype=np.int32).repeat(self._sizes)
        self._starts = self.adjacency.first_edge[self.adjacency.first_run]
        self._degrees = np.diff(self._starts)
        passed = np.append(0, self._degrees[self.adjacency.target].cumsum())
        self._reach = np.diff(passed[self._starts])  # edges within two steps
        self._pairs: dict[int, Ids] = {}
        self._totals: dict[tuple[int, ...], float] = {}

    def between(self, head: int, tail: int) -> tuple[np.ndarray, int]:
        """A CONNECTION for each pattern that leads from head to tail, and the work that it took."""
        backwards = bool(self._reach[tail] < self._reach[head])
        start, end = (tail, head) if backwards else (head, tail)
        arrays = self._starts, self._degrees, self._run_of, self._sizes
        return _connect(self.adjacency, *arrays, start, end, backwards, MOST_LONG_PATHS)

    def steps(self, pattern: int) -> tuple[int, ...]:
        earlier, digit = divmod(pattern, 2 * self.num_relations + 1)
        return (*self.steps(earlier), digit - 1) if pattern else ()

    def inverse(self, direction: int) -> int:
        return (direction + self.num_relations) % (2 * self.num_relations)

    def answers(self, entity: int, direction: int) -> NDArray[np.int32]:
        return self.adjacency.target[slice(*answer_span(self.adjacency, entity, direction))]

    def pairs(self, direction: int) -> Ids:
        """The two ends of each edge, in an order that is random but the same each time."""
        backwards, relation = divmod(direction, self.num_relations)
        if relation not in self._pairs:
            pairs = self._triples[self._triples[:, 1] == relation, ::2]
            self._pairs[relation] = np.random.default_rng(0).permutation(pairs)
        return self._pairs[relation][:, ::-1] if backwards else self._pairs[relation]

    def total(self, steps: tuple[int, ...]) -> float:
        """About how many paths in the whole graph take these steps."""
        if steps not in self._totals:
            padded = (self.inverse(steps[0]), *steps[1:], -1)[:3] if steps[1:] else (-1, *steps, -1)
            before, middle, after = padded
            pairs = self.pairs(middle)
            sample = pairs[:MOST_MIDDLES].copy()
            counted = _count_around(self.adjacency, sample, before, after)
            self._totals[steps] = counted * len(pairs) / len(sample)
        return self._totals[steps]


@kernel
def _connect(
    graph: Adjacency,
    starts: NDArray[np.int32],
    degrees: NDArray[np.int32],
    run_of: NDArray[np.int32],
    sizes: NDArray[np.int32],
    start: int,
    end: int,
    backwards: bool,
    most: int,
) -> tuple[np.ndarray, int]:
    """Meet in the middle: mark the neighbours of `end`, and take two steps from `start`."""
    target, back_run = graph.target, graph.back_run
    # The edges from `end` to one neighbour form a chain. Both arrays count edges from 1.
    latest, earlier = np.zeros(len(degrees), np.int32), np.zeros(degrees[end] + 1, np.int32)
    for place, neighbour in enumerate(target[starts[end] : starts[end + 1]]):
        if neighbour != end and start != end:
            earlier[place + 1], latest[neighbour] = latest[neighbour], place + 1

    paths = []  # the first, middle and last edge; the last one points away from `end`
    work, nothing = 0, np.int64(-1)
    firsts = starts[start] + np.argsort(degrees[target[starts[start] : starts[start + 1]]])
    firsts = firsts[target[firsts] != start]
    for first in firsts:
        if target[first] == end:
            paths.append((first, nothing, nothing))
        link = latest[target[first]]
        while link:
            paths.append((first, nothing, starts[end] + link - 1))
            link = earlier[link]
    for first in firsts:
        near = target[first]
        if near == end or len(paths) >= most:
            continue
        work += degrees[near]
        for place, far in enumerate(target[starts[near] : starts[near + 1]]):
            link = latest[np.uint32(far)]  # an unsigned index needs no check for wrapping round
            while link and far != start and far != near:
                paths.append((first, starts[near] + place, starts[end] + link - 1))
                link = earlier[link]

    base = graph.num_directions + 1
    found = np.zeros(len(paths), CONNECTION)
    row_of = {0: -1}  # Numba needs an entry to infer the types from
    for first, middle, last in paths:
        pattern, length, weight = 0, 0, 1.0
        for place, edge in enumerate((first, middle, last)):
            if edge >= 0:
                out, back = run_of[edge], back_run[edge]
                if place == 2:
                    out, back = back, out
                if backwards:
                    pattern += (graph.relation[back] + 1) * base**length
                else:
                    pattern = pattern * base + graph.relation[out] + 1
                length, weight = length + 1, weight / np.sqrt(1.0 * sizes[out] * sizes[back])
        crowd = 1 / (weight * np.sqrt(1.0 * sizes[run_of[first]] * sizes[back]))
        row = found[row_of.setdefault(pattern, len(row_of) - 1)]
        if not row.paths or crowd < row.crowd:
            near, far = target[first] if last >= 0 else -1, target[middle] if middle >= 0 else -1
            row.via[0], row.via[1] = (far, near) if backwards and far >= 0 else (near, far)
            row.pattern, row.length, row.crowd = pattern, length, crowd
        row.paths += 1
        row.weight += weight
    return found[: len(row_of) - 1].copy(), work + degrees[end] + PATH_WORK * len(paths)


@kernel
def _count_around(graph: Adjacency, middles: Ids, before: int, after: int) -> int:
    """The ways to go on from both ends of these edges without turning back; -1 goes nowhere."""
    count = 0
    for near, far in middles:
        ways = int(near != far)
        for entity, direction in ((near, before), (far, after)):
            if ways and direction >= 0:
                start, stop = answer_span(graph, entity, direction)
                onward = stop - start
                for visited in (near, far):
                    place = lower_bound(graph.target, start, stop, visited)
                    onward -= place < stop and graph.target[place] == visited
                ways *= onward
        count += ways
    return count
