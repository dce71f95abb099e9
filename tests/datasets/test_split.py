from collections import Counter

import pytest

from kgcpipe.datasets.split import require_split
from kgcpipe.datasets.twins import twin_groups
from kgcpipe.errors import KgcError
from tests.datasets.graphs import built, graph_of, named, random_triples, sides, some

PLAIN = random_triples(0, 200, 4, 2000)
RESTATED = {
    "both directions": lambda h, r, t: (t, r, h),
    "inverse": lambda h, r, t: (t, f"{r} of", h),
    "sub-relation": lambda h, r, t: (h, f"{r} much", t),
    "another relation": lambda h, r, t: (h, {"r0": "r1", "r2": "r3"}.get(r, r), t),
}


def sizes(triples):
    return [count for _, count in sorted(Counter(r for _, r, _ in triples).items())]


def entities(triples):
    return {end for h, _, t in triples for end in (h, t)}


def pairs(triples):
    return {frozenset((h, t)) for h, _, t in triples}


@pytest.mark.parametrize("seed", range(20))
def test_splits_partition_the_graph_and_train_has_every_name(seed):
    triples = random_triples(seed, entities=5 + 12 * seed, relations=1 + seed % 9, count=200)
    triples |= {(t, "mirror", h) for h, _, t in some(triples, 0.2)} | {("e0", "loop", "e0")}
    train, valid, test = sides(triples, split={"seed": seed})
    assert sorted([*train, *valid, *test]) == sorted(triples)
    assert valid and test
    assert entities(train) == entities(triples)
    assert len(sizes(train)) == len(sizes(triples))


def test_each_relation_gives_its_share():
    triples = {(f"a{i % 20}", "r", f"b{i // 20}") for i in range(400)}
    triples |= {(f"a{i % 20}", "s", f"c{i // 20}") for i in range(100)}
    splits = sides(triples, split={"valid": 0.05, "test": 0.2})
    assert [sizes(split) for split in splits] == [[300, 75], [20, 5], [80, 20]]


def test_the_names_and_the_seed_decide_on_every_machine():
    triples = {(f"a{i}", "r", f"b{j}") for i in range(4) for j in range(3)}
    assert sides(triples)[1:] == [{("a1", "r", "b0")}, {("a3", "r", "b0")}]
    assert sides(PLAIN, split={"seed": 1})[2] != sides(PLAIN)[2]


@pytest.mark.parametrize(
    ("kind", "share"),
    [(kind, share) for kind in RESTATED for share in (1, 0.33, 0.05)][:-1],
)
def test_twins_stay_together(kind, share):
    twins = {triple: RESTATED[kind](*triple) for triple in some(PLAIN, share)}
    triples = PLAIN | set(twins.values())
    splits = sides(triples)
    assert all((one in side) == (other in side) for one, other in twins.items() for side in splits)
    assert all(0.09 < len(side) / len(triples) < 0.11 for side in splits[1:])
    assert built(triples)[1]["test_answered_by_either"] == 0


@pytest.mark.parametrize("others", [0, 1000])
def test_relations_that_meet_by_chance_stay_where_they_fall(others):
    """A third of the pairs have each relation, also where they are one block of a sparse graph."""
    block = {(f"drug {h}", r, f"disease {t}") for h, r, t in random_triples(1, 30, 4, 1500)}
    triples = block | random_triples(2, 1000, 1, others)
    graph, _ = graph_of(triples)
    assert len(set(twin_groups(graph))) > len(triples) - 3
    train, _, test = sides(triples)
    assert len(pairs(test & block) & pairs(train)) > 0.5 * len(test & block)


def test_the_inverse_of_a_star_is_a_twin_though_shuffling_keeps_it():
    triples = {(f"e{i}", "lives in", "Rome") for i in range(50)}
    graph, _ = graph_of(triples | {(t, "home of", h) for h, _, t in triples})
    assert len(set(twin_groups(graph))) == 50


@pytest.mark.parametrize("seed", range(5))
def test_twin_groups_agree_with_sets(seed):
    base = random_triples(seed, 150, 2, 400)
    triples = base | {(t, "back", h) for h, r, t in some(base, 0.6, 1) if r == "r0"}
    triples |= {(t, "near", h) for h, r, t in some(triples, 0.5, 2) if r == "back"}
    triples |= {(t, r, h) for h, r, t in some(base, 0.05, 3) if r == "r1"}
    forward = {"r0": 1, "near": 1, "back": -1}
    expected = {}
    for h, r, t in triples:
        ends = (h, t)[:: forward.get(r, 1)]
        both_ways = r == "r1" or {(h, "r0", t), (t, "r0", h)} <= triples
        key = frozenset(ends) if both_ways else ends, r == "r1"
        expected.setdefault(key, set()).add((h, r, t))
    graph, _ = graph_of(triples)
    groups = twin_groups(graph)
    found = [named(graph.vocabulary, graph.triples[groups == group]) for group in set(groups)]
    assert sorted(map(sorted, found)) == sorted(map(sorted, expected.values()))


@pytest.mark.parametrize("size", [200, 1500])
@pytest.mark.parametrize("growth", ["edges", "entities", "twins"])
def test_a_grown_graph_keeps_nine_tenths_of_valid_and_test(size, growth):
    triples = random_triples(0, size, 6, 3000)
    added = {
        "edges": random_triples(1, size, 6, 150),
        "entities": {(f"a new {h}", r, t) for h, r, t in random_triples(1, size, 7, 150)},
        "twins": {(t, "inverse", h) for h, r, t in some(triples, 0.9) if r == "r0" and h < "e3"},
    }[growth]
    added = set(sorted(added)[:150])
    for before, after in zip(sides(triples), sides(triples | added), strict=True):
        assert len(before & after) >= 0.9 * len(before)


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_relation_reaches_every_split(seed):
    rare = {(f"e{2 * i}", "scarce", f"e{2 * i + 1}") for i in range(4)}
    splits = sides(random_triples(seed, 30, 2, 100) | rare, split={"seed": seed})
    assert [len(split & rare) for split in splits] == [2, 1, 1]


def test_relations_of_two_triples_are_shared_out():
    triples = {(f"a{i % 9}", f"r{i // 2}", f"b{i % 7}") for i in range(200)}
    train, valid, test = sides(triples)
    assert len(train) == 100 and min(len(valid), len(test)) > 30


def test_five_chains_of_200_triples_over_205_entities_split():
    triples = {(f"e{i}", f"r{i % 4}", f"e{i + 1}") for i in range(205) if i % 41 != 40}
    train, valid, test = sides(triples)
    assert min(len(valid), len(test)) >= 18 and len(entities(train)) == 205


@pytest.mark.parametrize("mirrored", [False, True])
def test_five_stars_say_why_they_cannot_be_split(mirrored):
    triples = {(f"e{i // 41 * 41}", "r", f"e{i}") for i in range(205) if i % 41}
    dataset, summary = built(triples | {(t, r, h) for h, r, t in triples if mirrored})
    assert "cannot spare" in summary["notes"][-1]
    with pytest.raises(KgcError, match=r"00 triples over 205 entities.*cannot spare"):
        require_split(dataset)


def test_a_self_loop_counts_once_for_its_entity():
    assert not sides({(f"e{i}", "r", f"e{i}") for i in range(9)})[2]


def test_given_splits_stay_as_given_with_their_leak_reported():
    test, valid = some(PLAIN, 0.1), some(PLAIN, 0.2) - some(PLAIN, 0.1)
    train = (PLAIN | {(t, r, h) for h, r, t in PLAIN}) - valid - test
    dataset, summary = built(train, valid, test)
    assert named(dataset.vocabulary, dataset.test) == test
    assert summary["split"] == "given" and summary["test_answered_by_reverse"] > 0.9


def test_only_the_target_and_its_twins_are_held_out():
    triples = {(h, f"biolink:{r}", t) for h, r, t in PLAIN}
    triples |= {(t, "mirror", h) for h, r, t in PLAIN if r == "r1"}
    dataset, summary = built(triples, target="r1")
    assert dataset.relations[dataset.attributes.target].tolist() == ["biolink:r1"]
    for part in (dataset.valid, dataset.test):
        held = named(dataset.vocabulary, part)
        assert {r for _, r, _ in held} == {"biolink:r1", "mirror"}
        assert sizes(held) == [pytest.approx(sizes(PLAIN)[1] / 10, abs=3)] * 2
    assert summary["target"] == ["biolink:r1"] and not summary["unmeasured_relations"]
    assert summary["test_questions"] == len(dataset.test) // 2
    assert any(note.startswith("Only the target is measured") for note in summary["notes"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": ["treets"]}, r"`target`: 'treets'; did you mean 'treats'\?"),
        ({"target": "is"}, "several relations: a:is; b:is"),
        ({"target": "treats"}, r"target \(x:treats\) cannot be measured: it cannot spare"),
        ({"logic": {"r0": {"inverse": "r11"}}}, "`logic`: 'r11'; did you mean 'r1'"),
        ({"logic": {"r0": {"inherited": {"along": "r11"}}}}, "did you mean 'r1'"),
        ({"logic": {"treats": {}, "x:treats": {}}}, "'x:treats' twice"),
    ],
)
def test_faults_in_the_named_relations(settings, message):
    with pytest.raises(KgcError, match=message):
        built(PLAIN | {("e0", name, "e1") for name in ("x:treats", "a:is", "b:is")}, **settings)


def test_a_given_split_without_the_target_is_refused():
    parts = [{("a", "r", "b"), ("a", "s", "c")}, {("b", "s", "c")}, {("b", "r", "c")}]
    with pytest.raises(KgcError, match="the given test split has none of its triples"):
        built(*parts, target="s")
    with pytest.raises(KgcError, match=r"remove `split\.by`"):
        built(*parts, split={"by": "year"})
