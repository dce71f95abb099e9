from itertools import product

import numpy as np
import pytest

from kgcpipe.datasets.choices import with_choices
from kgcpipe.datasets.logic import Logic
from kgcpipe.settings.measuring import MeasuringSettings
from tests.datasets.graphs import built, graph_of, ids, random_triples, some

# Named so that only its shape tells.
TREE = {(f"c{i}", "under", f"c{(i - 1) // 3}") for i in range(1, 121)}


def logic_of(triples, denied=(), **logic):
    graph, attributes = graph_of(triples, denied=denied)
    settings = MeasuringSettings(logic=logic)
    return graph, Logic(graph, with_choices(attributes, graph.vocabulary.relations, settings))


def findings(triples, **logic):
    return logic_of(triples, **logic)[1].findings()


def closed(pairs):
    while more := {(a, d) for a, b in pairs for c, d in pairs if b == c} - pairs:
        pairs = pairs | more
    return pairs


ANCESTRY = closed({(h, t) for h, _, t in TREE})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "shape", [(12, 3, 600), (30, 4, 1500), (200, 4, 2000), (1000, 20, 3000), (1000, 4, 1600)]
)
def test_a_random_graph_has_no_laws(seed, shape):
    assert findings(random_triples(seed, *shape)) == []


def test_a_likeness_stored_in_one_direction_is_no_hierarchy():
    places = np.random.default_rng(0).random((200, 3))
    near = np.triu(np.linalg.norm(places[:, None] - places, axis=2) < 0.25, 1)
    assert findings({(f"e{h}", "like", f"e{t}") for h, t in np.argwhere(near)}) == []


def test_symmetric_and_inverse_relations_are_found_with_gaps():
    triples = random_triples(0, 100, 3, 900)
    triples |= {(t, {"r0": "r0", "r1": "back"}[r], h) for h, r, t in some(triples, 0.9) if r < "r2"}
    assert sorted(findings(triples)) == [
        "back is the inverse of r1.",
        "r0 is symmetric.",
        "r1 is the inverse of back.",
    ]
    overruled = findings(triples, r0={"symmetric": False}, back={"inverse": "false"})
    assert overruled == []


@pytest.mark.parametrize(
    "triples",
    [
        TREE,
        {(t, r, h) for h, r, t in TREE},
        TREE | {(f"c{i}", "under", f"c{i // 5}") for i in range(60, 121)},
        TREE | {("c0", "under", "c1")},
        {(h, "under", t) for h, t in ANCESTRY},
        some({(h, "under", t) for h, t in ANCESTRY}, 0.85),
        {("a", "rdfs:subClassOf", "b"), ("b", "rdfs:subClassOf", "c")},
    ],
)
def test_a_hierarchy_is_found_with_or_without_its_closure(triples):
    (finding,) = findings(triples)
    assert "is transitive" in finding and "has no cycles" in finding


def test_single_values_are_found_at_either_end():
    triples = {(f"p{i}", "born in", f"town{i % 7}") for i in range(60)} | {("p0", "born in", "x")}
    triples |= {(f"firm{i % 5}", "employs", f"p{i}") for i in range(20, 80)}
    assert findings(triples) == [
        "born in has one tail for each head.",
        "employs has one head for each tail.",
    ]


@pytest.mark.parametrize("share", [1, 0.85])
def test_inheritance_is_found_in_its_direction_only(share):
    rng = np.random.default_rng(0)
    own = {(f"c{rng.integers(40)}", f"x{i % 50}") for i in range(100)}
    down = {(child, "has", x) for c, x in own for child, parent in ANCESTRY if parent == c}
    leaves = {(f"g{i % 60}", f"c{rng.integers(40, 121)}") for i in range(180)}
    up = {(g, "marks", parent) for g, c in leaves for child, parent in ANCESTRY if child == c}
    triples = {(c, "has", x) for c, x in own} | {(g, "marks", c) for g, c in leaves}
    triples |= {(f"c{rng.integers(121)}", "plain", f"x{i % 50}") for i in range(400)}
    assert sorted(findings(TREE | triples | some(down | up, share)))[:-1] == [
        "has passes from head Y to X where X under Y.",
        "marks passes from tail X to Y where X under Y.",
    ]


@pytest.mark.parametrize("seed", range(12))
def test_causes_and_exclusions_agree_with_sets(seed, monkeypatch):
    monkeypatch.setattr("kgcpipe.datasets.logic.QUERIES", 5)
    rng = np.random.default_rng(seed)
    triples = random_triples(seed, 14, 5, 55)
    denied = random_triples(seed + 100, 14, 5, 25) - triples
    rules = [
        {"along": "r0", "by": by, "reverse": bool(rng.integers(2))}
        for by in ("head", "tail")
        if rng.random() < 0.7
    ]
    none = dict.fromkeys(["symmetric", "inverse", "transitive", "acyclic"], False)
    none |= {"one_tail": False, "one_head": False, "inherited": []}
    graph, logic = logic_of(
        triples,
        denied,
        r0=none | {"transitive": True, "acyclic": True},
        r1=none | {"symmetric": True},
        r2=none | {"inverse": "r3", "one_tail": True},
        r3=none | {"inverse": "r2", "one_head": True},
        r4=none | {"inherited": rules},
    )

    def mirrored(facts):
        mirrors = {"r1": "r1", "r2": "r3", "r3": "r2"}
        return facts | {(t, mirrors[r], h) for h, r, t in facts if r in mirrors}

    stated, above = mirrored(triples), closed({(h, t) for h, r, t in triples if r == "r0"})
    implied = stated | {(h, "r0", t) for h, t in above}
    for rule in rules:
        for h, r, t in [triple for triple in implied if triple[1] == "r4"]:
            for new, old in (pair[:: -1 if rule["reverse"] else 1] for pair in above):
                if old == {"head": h, "tail": t}[rule["by"]]:
                    implied.add((new, r, t) if rule["by"] == "head" else (h, r, new))
    false = mirrored(denied)

    def cause(h, r, t):
        if (h, r, t) in false or (h, r, t) in implied:
            return "denied" if (h, r, t) in false else "implied"
        if r == "r0" and (h == t or (t, h) in above):
            return "cycle"
        taken = {"r2": lambda x: x[:2] == (h, r), "r3": lambda x: x[1:] == (r, t)}
        return "contradicts" if r in taken and any(map(taken[r], stated)) else ""

    names = graph.vocabulary
    every = list(product(names.entities, names.relations, names.entities))
    links, expected = ids(names, every), np.array([cause(*triple) for triple in every])
    assert logic.causes(links).tolist() == expected.tolist()
    assert len(set(expected)) == 5

    queries = rng.permutation(list(product(range(graph.num_entities), range(10))) * 2)
    rows, answers = logic.excluded(*queries.T)
    asked = np.column_stack([queries[rows], answers])
    found = [(e, d, a) if d < 5 else (a, d - 5, e) for e, d, a in asked]
    assert sorted(found) == sorted(4 * list(map(tuple, links[expected != ""])))


def test_no_links_have_no_causes():
    _, logic = logic_of(TREE)
    nothing = np.empty((0, 3), np.int64)
    assert len(logic.causes(nothing)) == len(logic.excluded(*nothing.T[:2])[0]) == 0


def test_the_summary_gives_the_findings_as_the_config_overrules_them():
    triples = random_triples(0, 121, 1, 600) | {(h, "x:under", t) for h, _, t in TREE}
    logic = {"under": {"one_tail": False}, "r0": {"inherited": {"along": "under"}}}
    summary = built(triples, logic=logic)[1]
    assert summary["logic"] == summary["notes"][-2:]
    assert summary["logic"] == [
        "r0 passes from head Y to X where X x:under Y.",
        "x:under is transitive and has no cycles.",
    ]


def test_a_pair_gets_no_second_relation_where_none_has_one():
    rng = np.random.default_rng(0)
    triples = {(f"e{h}", f"r{rng.integers(3)}", f"e{t}") for h, t in product(range(12), repeat=2)}
    triples = {triple for triple in triples if triple[::2] != ("e0", "e1")}
    graph, logic = logic_of(triples)
    assert logic.findings() == ["No pair has two relations."]
    links = np.array(list(product(range(12), range(3), range(12))))
    causes = logic.causes(links)
    assert set(causes) == {"", "implied", "contradicts"}
    assert links[causes == ""].tolist() == [[0, relation, 1] for relation in range(3)]
    rows, answers = logic.excluded(np.array([0, 1]), np.array([2, 2 + graph.num_relations]))
    assert [set(range(12)) - set(answers[rows == row]) for row in range(2)] == [{1}, {0}]

    logic = logic_of(triples, r0={"exclusive": False})[1]
    assert "r1 shares no pair with another relation." in logic.findings()
    assert set(links[logic.causes(links) == "contradicts", 1]) == {1, 2}
