"""Finding the transitive relations, and the relations that are inherited along them."""

import re

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from kgcpipe.datasets.counts import Mask, Shares, TripleIndex, beyond_chance
from kgcpipe.datasets.graph import Ids, both_directions

IS_A = re.compile(r"(^|[:/#])(sub.?class.?of|is.?a)$", re.IGNORECASE)
PART_OF = re.compile(r"(^|[:/#])(part.?of|has.?part|broader|narrower)$", re.IGNORECASE)
NARROWING = 0.7  # the most parents for each child, both counted as entities
BRANCHES = 8  # neighbours tried for each triple, so that hubs cost no more than others
TRIED = 5000  # triples of each relation


def find_hierarchies(index: TripleIndex, names: pd.Index) -> tuple[set[int], set[int]]:
    """The transitive relations, and those of them that are acyclic.

    Either most two-step paths have their shortcut, or the relation is shaped like a taxonomy, or
    it is named like one.
    """
    count = index.num_relations
    triples = index.triples[index.triples[:, 0] != index.triples[:, 2]]
    heads, relations, tails = triples.T
    # One graph holds all relations apart: a node is a relation and an entity.
    ends, nodes = pd.factorize(np.tile(relations, 2) * index.num_entities + np.append(heads, tails))
    starts, stops = ends.reshape(2, -1)
    links = csr_array((np.ones(len(starts), bool), (starts, stops)), (len(nodes),) * 2)
    relation_of, entity_of = np.divmod(nodes, index.num_entities)
    leaves, enters = (np.bincount(end, minlength=len(nodes)) > 0 for end in (starts, stops))

    def per_relation(chosen: Mask, of: Ids = relations) -> Ids:
        return np.bincount(of[chosen], minlength=count)

    sizes = np.bincount(relations, minlength=count)
    components = connected_components(links, connection="strong")[1]
    acyclic = per_relation(components[starts] == components[stops]) <= 0.02 * sizes

    tried = _sample(relations)
    rows, onward = _first_neighbours(links, stops[tried])
    rows, onward = tried[rows], entity_of[onward]
    paths = np.column_stack([heads[rows], relations[rows], onward])[heads[rows] != onward]
    shortcuts, num_paths, expected = _tally(index, paths, count)
    strength = beyond_chance(shortcuts, num_paths, expected)

    # A taxonomy narrows from many children to fewer parents, which mostly have parents too.
    num_heads, num_tails = per_relation(leaves, relation_of), per_relation(enters, relation_of)
    children, parents = np.maximum(num_heads, num_tails), np.minimum(num_heads, num_tails)
    inner = per_relation(leaves & enters, relation_of)
    narrows = (parents <= NARROWING * children) & (inner >= 3) & (sizes >= 10)
    shaped = narrows & (sizes <= 2.5 * children) & (inner >= 0.6 * parents)
    closed = (shortcuts >= 0.7 * num_paths) & (narrows | (strength > 0))
    named = np.array([_named(str(name)) for name in names])
    # With cycles the bar is higher, as a wrong guess would imply nearly everything.
    transitive = (acyclic & (closed | shaped)) | (strength >= 0.9) | (named & (sizes > 0))
    acyclic |= named  # a cycle in a taxonomy is a mistake
    return {*np.flatnonzero(transitive).tolist()}, {*np.flatnonzero(transitive & acyclic).tolist()}


def find_inheritance(index: TripleIndex, along: int, name: str) -> list[tuple[int, int]]:
    """Each (direction, step) whose answers stay answers after a step of the hierarchy `along`."""
    count = index.num_relations
    children, _, parents = index.of(along).T
    up, down = along, along + count
    is_a = bool(IS_A.search(str(name)))
    ratio = len(np.unique(parents)) / max(len(np.unique(children)), 1)
    if NARROWING < ratio < 1 / NARROWING and not _named(str(name)):
        return []  # such as a likeness that is stored in one direction
    if ratio > 1 and not is_a:
        children, parents, up, down = parents, children, down, up
    upward = csr_array((children != parents, (children, parents)), (index.num_entities,) * 2)
    upward.eliminate_zeros()
    facts = both_directions(index.triples[index.triples[:, 1] != along], count)

    def moved(links: csr_array) -> tuple[Ids, Ids]:
        movable = facts[np.diff(links.indptr)[facts[:, 2]] > 0]
        movable = movable[_sample(movable[:, 1])]
        rows, answers = _first_neighbours(links, movable[:, 2])
        other = movable[rows, 0] != answers
        return rows[other], np.column_stack([movable[rows, :2], answers])[other]

    def strength(links: Ids) -> Shares:
        return beyond_chance(*_tally(index, links, 2 * count))

    rising = strength(moved(upward)[1])
    # What rose to a parent came from one child. What was handed down, the siblings have too.
    rows, links = moved(upward.T.tocsr())
    holds = index.find(*links.T) >= 0
    with_sibling = np.bincount(rows, holds)[rows] > holds
    falling = np.minimum(strength(links), strength(links[with_sibling]))

    # Under is-a a subclass has its class's facts, and a fact about a subclass is one about its
    # class. Files seldom spell these out, so a trace is enough.
    of_heads = np.arange(2 * count) >= count
    falls = falling >= np.where(is_a & of_heads, 0.1, 0.5)
    rises = (rising >= np.where(is_a & ~of_heads, 0.1, 0.5)) & ~falls
    return [(d, down if falls[d] else up) for d in np.flatnonzero(falls | rises).tolist()]


def _named(name: str) -> bool:
    return bool(IS_A.search(name) or PART_OF.search(name))


def _tally(index: TripleIndex, links: Ids, num_directions: int) -> tuple[Ids, Ids, np.ndarray]:
    """For each direction: the links that the graph has, all links, and those due by chance."""
    directions = links[:, 1]
    return (
        np.bincount(directions[index.find(*links.T) >= 0], minlength=num_directions),
        np.bincount(directions, minlength=num_directions),
        np.bincount(directions, index.chance(*links.T), num_directions),
    )


def _sample(groups: Ids) -> Ids:
    """About TRIED rows of each group, and all of a smaller one."""
    draws = np.random.default_rng(0).random(len(groups))
    return np.flatnonzero(draws * np.bincount(groups)[groups] < TRIED)


def _first_neighbours(links: csr_array, nodes: Ids) -> tuple[Ids, Ids]:
    """Every (position of a node, one of its first few neighbours)."""
    rows, offsets = np.nonzero(np.diff(links.indptr)[nodes, None] > np.arange(BRANCHES))
    return rows, links.indices[links.indptr[nodes[rows]] + offsets].astype(np.int64)
