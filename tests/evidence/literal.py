"""Paths and their statistics, written the slow and plain way."""

from collections import defaultdict

import numpy as np


def random_triples(seed, entities=14, relations=3, count=45):
    rng = np.random.default_rng(seed)
    return np.unique(rng.integers([entities, relations, entities], size=(count, 3)), axis=0)


def answers_of(triples, relations):
    """{(entity, relation): answers}, inverses included."""
    answers = defaultdict(set)
    for head, relation, tail in triples.tolist():
        answers[head, relation].add(tail)
        answers[tail, relation + relations].add(head)
    return dict(answers)


def simple_paths(answers, limits, entities, steps=(), weight=1.0):
    """(entities, steps, weight) of each path that extends the one through `entities`."""
    if len(steps) == limits.length:
        return
    for (entity, relation), targets in answers.items():
        lighter = weight / len(targets)
        if entity == entities[-1] and (lighter >= limits.weight or not steps):
            for target in targets - set(entities):
                path = (*entities, target), (*steps, relation), lighter
                yield path
                yield from simple_paths(answers, limits, *path)


def literal_rules(answers, limits):
    """{(relation, steps): (support, confidence, unlinked confidence, hits per weight)}."""
    totals, hits = defaultdict(list), defaultdict(list)
    for source in {entity for entity, _ in answers}:
        for entities, steps, weight in simple_paths(answers, limits, (source,)):
            links = [r for (e, r), ends in answers.items() if e == source and entities[-1] in ends]
            totals[steps].append((weight, not links))
            for relation in links:
                if steps != (relation,):
                    hits[relation, steps].append((source, len(links) == 1))
    rules = {}
    for (relation, steps), found in hits.items():
        sources, sole = len({source for source, _ in found}), sum(sole for _, sole in found)
        weight, unlinked = np.sum(totals[steps], axis=0)
        if sources > 1:
            rules[relation, steps] = (
                len(found),
                len(found) / (len(totals[steps]) + 10),
                (1 - 1 / sources) * sole / (unlinked + sole + 10),
                (1 - 1 / sources) * len(found) / (weight + 2),
            )
    return rules
