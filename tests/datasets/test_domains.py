import numpy as np
import pytest

from kgcpipe.datasets.domains import Domains
from tests.datasets.graphs import graph_of, ids

SIZES = {"drug": 80, "disease": 60, "symptom": 70, "gene": 200, "mode": 3}


def between(heads, relation, tails, count):
    ends = np.random.default_rng(count).integers([SIZES[heads], SIZES[tails]], size=(count, 2))
    return {(f"{heads} {h}", relation, f"{tails} {t}") for h, t in ends}


CLINIC = (
    between("drug", "treats", "disease", 50)
    | between("drug", "binds", "gene", 900)
    | between("disease", "shows", "symptom", 600)
    | between("disease", "passed on", "mode", 40)
    | between("disease", "like", "disease", 100)
    | between("symptom", "like", "symptom", 101)
)


def kind(name):
    return name.split()[0]


def allowed(triples, types, relation, end):
    graph, attributes = graph_of(triples, types)
    direction = graph.vocabulary.relations.get_loc(relation) + graph.num_relations * (end == "head")
    return set(graph.vocabulary.entities[Domains(graph, attributes).allowed(direction)])


def all_of(triples, *kinds):
    return {end for h, _, t in triples for end in (h, t) if kind(end) in kinds}


@pytest.mark.parametrize(
    "types",
    [
        lambda name: [kind(name)],
        lambda name: ["thing", kind(name)],
        lambda name: [kind(name), f"only {name}"],
        lambda name: None if name.endswith("1") else [kind(name)],
        lambda name: [],
        None,
    ],
)
def test_each_end_allows_its_kind_and_no_other(types):
    assert allowed(CLINIC, types, "treats", "head") == all_of(CLINIC, "drug")
    assert allowed(CLINIC, types, "treats", "tail") == all_of(CLINIC, "disease")
    assert allowed(CLINIC, types, "passed on", "tail") == all_of(CLINIC, "mode")
    assert allowed(CLINIC, types, "like", "tail") == all_of(CLINIC, "disease", "symptom")


def test_stray_edges_do_not_open_a_relation_to_a_type():
    triples = CLINIC | {("drug 0", "treats", "gene 0"), ("drug 1", "treats", "gene 1")}
    triples |= {("disease 0", "passed on", "gene 0")}
    assert allowed(triples, lambda n: [kind(n)], "treats", "tail") == all_of(CLINIC, "disease")
    assert allowed(triples, lambda n: [kind(n)], "passed on", "tail") == all_of(CLINIC, "mode")
    assert allowed(triples, None, "treats", "tail") == all_of(CLINIC, "disease") | {
        "gene 0",
        "gene 1",
    }


def test_entities_with_only_a_broad_type_do_not_open_a_relation_to_all():
    def types(name):
        return (
            ["thing"] if kind(name) == "disease" and name < "disease 3" else ["thing", kind(name)]
        )

    found = allowed(CLINIC, types, "treats", "tail")
    assert all_of(CLINIC, "disease") <= found <= all_of(CLINIC, "disease", "mode")


def test_fitting_links_join_types_that_the_relation_joins():
    graph, attributes = graph_of(CLINIC, lambda name: [kind(name)])
    domains = Domains(graph, attributes)
    links = {
        ("drug 0", "treats", "disease 0"): True,
        ("disease 0", "treats", "drug 0"): False,
        ("symptom 0", "shows", "symptom 1"): False,
        ("symptom 0", "like", "symptom 1"): True,
        ("disease 0", "like", "symptom 1"): False,
    }
    assert domains.fits(ids(graph.vocabulary, links)).tolist() == list(links.values())
    assert domains.fits(graph.triples).all() and not len(domains.fits(graph.triples[:0]))
    treats = graph.vocabulary.relations.get_loc("treats")
    assert domains.describe(treats) == (["drug"], ["disease"])
    assert Domains(*graph_of(CLINIC)).describe(treats) == ([], [])


def test_a_relation_without_facts_allows_all():
    graph, attributes = graph_of(CLINIC, denied=[("drug 0", "zero", "gene 0")])
    assert Domains(graph, attributes).allowed(graph.num_relations - 1).all()
