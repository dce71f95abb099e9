"""The fast searches behind reasons, against listing every path."""

from collections import Counter, defaultdict
from itertools import pairwise, permutations

import numpy as np
import pytest

from kgcpipe.datasets.domains import Domains
from kgcpipe.evidence import connections
from kgcpipe.evidence.connections import Connections
from kgcpipe.evidence.patterns import PatternStatistics
from kgcpipe.evidence.walks import Limits
from tests.evidence.literal import answers_of, random_triples, simple_paths
from tests.toys import dataset_of


def connections_of(triples, entities=14, relations=3):
    return Connections(dataset_of(triples, [], [], entities, relations).graph("train"))


def short_paths(answers):
    """{(head, tail): {steps: [entities of each path]}}."""
    paths = defaultdict(lambda: defaultdict(list))
    for head in range(14):
        for entities, steps, _ in simple_paths(answers, Limits(3, 0, 0), (head,)):
            paths[head, entities[-1]][steps].append(entities)
    return paths


@pytest.mark.parametrize("seed", range(3))
def test_connections_equal_the_literal_paths(seed):
    triples = random_triples(seed)
    graph, answers = connections_of(triples), answers_of(triples, 3)
    paths = short_paths(answers)

    def fans(entities, steps):
        """Fan-out and fan-in of each edge in turn."""
        hops = zip(pairwise(entities), steps, strict=True)
        return [len(answers[e]) for (a, b), s in hops for e in ((a, s), (b, (s + 3) % 6))]

    for head, tail in np.ndindex(14, 14):
        found = {graph.steps(row["pattern"]): row for row in graph.between(head, tail)[0]}
        assert found.keys() == paths[head, tail].keys()
        for steps, row in found.items():
            each = {entities: fans(entities, steps) for entities in paths[head, tail][steps]}
            crowds = {entities[1:-1]: np.prod(fan[1:-1]) ** 0.5 for entities, fan in each.items()}
            assert (row["length"], row["paths"]) == (len(steps), len(each))
            assert row["weight"] == pytest.approx(sum(np.prod(f) ** -0.5 for f in each.values()))
            assert row["crowd"] == pytest.approx(min(crowds.values()))
            assert row["crowd"] == pytest.approx(crowds[tuple(row["via"][: len(steps) - 1])])


def test_the_limit_on_long_paths_loses_no_short_one(monkeypatch):
    graph, pairs = connections_of(random_triples(0, count=120)), list(permutations(range(14), 2))
    whole = np.concatenate([graph.between(*pair)[0] for pair in pairs])
    monkeypatch.setattr(connections, "MOST_LONG_PATHS", 1)
    cut = np.concatenate([graph.between(*pair)[0] for pair in pairs])
    assert len(cut) < len(whole) / 2
    assert np.array_equal(cut[cut["length"] < 3], whole[whole["length"] < 3])


def test_a_pair_with_many_short_paths_is_spared_the_long_ones(monkeypatch):
    graph = connections_of(random_triples(0, count=400))
    whole = graph.between(0, 1)[0]
    short = whole[whole["length"] < 3]
    monkeypatch.setattr(connections, "MOST_LONG_PATHS", int(short["paths"].sum()))
    assert len(short) < len(whole)
    assert np.array_equal(graph.between(0, 1)[0], short)


def test_support_and_confidence_equal_the_literal_count():
    # Between two sides no path of three steps comes back to its start, which `total` would count.
    triples = np.unique(random_triples(0, entities=7) + np.array([0, 0, 7]), axis=0)
    graph, answers = connections_of(triples), answers_of(triples, 3)
    totals, hits = Counter(), Counter()
    for (head, tail), by_steps in short_paths(answers).items():
        for steps, paths in by_steps.items():
            totals[steps] += len(paths)
            hits[steps] += len(paths) * (tail in answers.get((head, 0), ()) and steps != (0,))
    dataset = dataset_of(triples, [], [], 14, 3)
    domains = Domains(dataset.graph("train"), dataset.attributes)
    statistics, seen = PatternStatistics(graph, domains, 0), set()
    for pair in permutations(range(14), 2):
        for row in graph.between(*pair)[0]:
            if (steps := graph.steps(row["pattern"])) not in seen:
                seen.add(steps)
                assert statistics.record(row)[:2] == (
                    hits[steps],
                    hits[steps] / (totals[steps] + 10),
                )
    assert seen == set(totals)
    assert sum(map(bool, hits.values())) > 20
