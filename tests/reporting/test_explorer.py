import pytest

from kgcpipe.evidence.wording import short_names
from kgcpipe.reporting import explorer
from tests.reporting.clinic import clinic, made_up_links


def literal_roles(dataset, name):
    roles = {}
    for head, relation, tail in dataset.triples("train", "valid", "test").tolist():
        for own, other, is_head in ((head, tail, True), (tail, head, False)):
            if dataset.entities[own] == name:
                key = dataset.relations[relation], is_head
                roles.setdefault(key, set()).add(dataset.entities[other])
    return roles


@pytest.mark.parametrize(("roles", "names"), [(8, 10**6), (1, 10**6), (8, 25)])
def test_known_facts_are_true_counted_in_full_and_bounded(monkeypatch, roles, names):
    monkeypatch.setattr(explorer, "ROLES_PER_ENTITY", roles)
    monkeypatch.setattr(explorer, "NAMES_IN_ALL", names)
    dataset = clinic()
    links = made_up_links(dataset, 6)
    entities = {entity["id"]: entity for entity in explorer.describe_entities(dataset, links)}
    named = 0
    for link in links:
        assert set(link["reasons"][0]["entities"]) <= set(entities)
        for end in ("head", "tail"):
            entity, truth = entities[link[end]], literal_roles(dataset, link[end])
            shown = {(role["relation"], role["isHead"]): role for role in entity["roles"]}
            assert next(iter(shown)) == (link["relation"], end == "head")
            assert len(shown) == min(roles, len(truth))
            assert entity["facts"] == sum(map(len, truth.values()))
            for place, (key, role) in enumerate(shown.items()):
                assert role["count"] == len(truth[key])
                assert set(role["others"]) <= truth[key] & set(entities)
                if names > 25:
                    assert len(role["others"]) == min(role["count"], 5 if place else 20)
                named += len(role["others"])
    assert 25 <= named <= names


def test_relations_lose_their_prefix_unless_two_would_be_alike():
    names = ["biolink:has_part", "http://a.org/x#knows", "a:in", "b:in"]
    assert list(short_names(names).values()) == ["has part", "knows", "a:in", "b:in"]
