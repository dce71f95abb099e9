"""What holds of each relation, as found from the data and overruled by the config."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import pdtr

from kgcpipe.datasets.counts import Mask, TripleIndex
from kgcpipe.datasets.domains import Domains
from kgcpipe.datasets.graph import Attributes, Graph, Ids
from kgcpipe.datasets.hierarchies import find_hierarchies, find_inheritance
from kgcpipe.datasets.pairs import MOSTLY, overlaps
from kgcpipe.settings.measuring import RelationLogic

SINGLE = 0.9  # the least share of entities that have just one value
CLASHES, CLASHING_SHARE = 20, 0.25  # of the triples, by chance, for none to be a law
DOMAIN_WORK = 50_000_000  # past this, single values are sought in the largest relations only
MOST_HIERARCHIES = 20  # inheritance is sought along the largest ones


@dataclass
class Laws:
    """Relations and directions are ids; direction R + r runs from the tails of r to its heads."""

    symmetric: set[int]
    inverse: set[tuple[int, int]]  # in both orders
    transitive: set[int]
    acyclic: set[int]
    single: set[int]  # directions in which an entity has one answer
    exclusive: set[int]  # relations that join no pair which another relation joins
    # direction -> the directions of hierarchies along which its answers lead to further ones
    inherited: dict[int, list[int]] = field(default_factory=dict)


def find_laws(graph: Graph, attributes: Attributes, index: TripleIndex) -> Laws:
    names, count = graph.vocabulary.relations, graph.num_relations
    stated = attributes.relations.get("logic", pd.Series([], dtype=str)).dropna()
    given = {r: RelationLogic.model_validate_json(text) for r, text in stated.items()}

    mirrors = overlaps(index).query(
        f"real and direction >= {count} and confidence >= {MOSTLY} and coverage >= {MOSTLY}"
    )
    pairs = set(zip(mirrors["direction"] - count, mirrors["relation"], strict=True))
    symmetric = {r for q, r in pairs if q == r}
    inverse = {(q, r) for q, r in pairs if q != r and not {q, r} & symmetric}
    single = _single_valued(index, Domains(graph, attributes))
    laws = Laws(symmetric, inverse, *find_hierarchies(index, names), single, _exclusive(index))
    _overrule(laws, given, names)

    hierarchies = sorted(laws.transitive & laws.acyclic, key=lambda r: (-index.sizes[r], r))
    for along in hierarchies[:MOST_HIERARCHIES]:
        for direction, step in find_inheritance(index, along, names[along]):
            if (direction % count, along) not in laws.inverse:
                laws.inherited.setdefault(direction, []).append(step)
    for relation, logic in given.items():
        if logic.inherited is not None:
            laws.inherited |= {relation: [], relation + count: []}
            for rule in logic.inherited:
                step = names.get_loc(rule.along) + count * (not rule.reverse)
                laws.inherited[relation + count * (rule.by == "head")].append(step)
    return laws


def _single_valued(index: TripleIndex, domains: Domains) -> set[int]:
    """In a sparse relation most entities have one value by chance, which does not count."""
    entities = np.diff(index.roles.indptr)
    several = (index.roles > 1).sum(axis=1)

    def unlikely(ends: Ids, possible: Ids) -> Mask:
        # The rate of a Poisson law that would give a value to as many of the possible entities.
        rate = np.minimum(-np.log1p(-entities[ends] / (possible + 1)), 1)
        expected = entities[ends] * (1 - rate / np.expm1(rate))
        lucky = pdtr(several[ends], expected) * len(entities) > 0.01
        return (4 * several[ends] <= expected) & ~lucky

    ends = np.flatnonzero((several <= (1 - SINGLE) * entities) & (entities > 0))
    ends = ends[unlikely(ends, entities[ends])]  # at best
    most = max(DOMAIN_WORK // max(index.roles.nnz, 1), 50)
    ends = ends[np.argsort(-entities[ends], kind="stable")[:most]]
    possible = np.maximum([domains.allowed(end).sum() for end in ends.tolist()], entities[ends])
    return set(index.flipped(ends[unlikely(ends, possible)]).tolist())


def _exclusive(index: TripleIndex) -> set[int]:
    """All relations, if no pair has two although many would with the tails drawn at random."""
    heads, relations, tails = index.triples.T
    pairs = pd.Index(heads << 32 | tails)
    if not pairs.is_unique:
        return set()
    rows = pairs.get_indexer(heads << 32 | index.draw(relations, np.random.default_rng(0)))
    clashes = ((rows >= 0) & (relations[rows] != relations)).sum()
    enough = clashes >= max(CLASHES, CLASHING_SHARE * len(pairs))
    return set(range(index.num_relations)) if enough else set()


def _overrule(laws: Laws, given: dict[int, RelationLogic], names: pd.Index) -> None:
    unpaired = {relation for relation, logic in given.items() if logic.inverse is not None}
    laws.inverse = {pair for pair in laws.inverse if unpaired.isdisjoint(pair)}
    for relation, logic in given.items():
        if logic.inverse:
            other = names.get_loc(logic.inverse)
            laws.inverse |= {(relation, other), (other, relation)}
        if logic.symmetric:  # stored in one direction, it may have looked like an order
            laws.acyclic.discard(relation)
        for found, member, holds in [
            (laws.symmetric, relation, logic.symmetric),
            (laws.transitive, relation, logic.transitive),
            (laws.acyclic, relation, logic.acyclic),
            (laws.single, relation, logic.one_tail),
            (laws.single, relation + len(names), logic.one_head),
            (laws.exclusive, relation, logic.exclusive),
        ]:
            if holds is not None:
                (found.add if holds else found.discard)(member)
