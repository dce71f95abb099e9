import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from kgcpipe.datasets.dataset import save_dataset
from kgcpipe.evidence.explain import Explainer
from kgcpipe.evidence.rules import RULES_FILE, write_rules
from kgcpipe.kinds.kind import Embeddings
from kgcpipe.settings.rerank import PathSettings
from tests.evidence.literal import answers_of, random_triples
from tests.toys import dataset_of, named_dataset


def dataset_with(facts, others=()):
    """From "head relation tail" lines. A label is the name in capitals."""
    rows = np.array([fact.split() for fact in facts])
    entities, relations = pd.Index(sorted({*rows[:, ::2].flat, *others})), np.unique(rows[:, 1])
    names = entities, pd.Index(relations), entities
    train = np.column_stack([n.get_indexer(c) for n, c in zip(names, rows.T, strict=True)])
    return named_dataset(*names[:2], train, train[:0], train[:0], label=entities.str.upper())


def reasons_for(link, dataset, **options):
    names = dataset.entities, dataset.relations, dataset.entities
    triple = [index.get_loc(name) for index, name in zip(names, link.split(), strict=True)]
    explainer = Explainer(dataset.graph("train"), dataset.attributes, **options)
    return explainer.reasons(np.array([triple]))[0]


def families():
    """Eleven chains of child, parent and grandparent; the first lacks its grandparent edge."""
    forms = "a{0} has_parent b{0}", "c{0} ex:child b{0}", "a{0} grandparent c{0}"
    facts = [form.format(number) for number in range(11) for form in forms]
    return facts[:2] + facts[3:]


def clinic():
    """Drugs treat the disease whose gene they bind. All are `rare`, and two drugs share a maker."""
    forms = "drug{0} treats ill{0}", "drug{0} binds gene{0}", "ill{0} involves gene{0}"
    forms += "drug{0} is rare", "ill{0} is rare"
    facts = [form.format(number) for number in range(60) for form in forms]
    return facts[1:] + [f"drug{number} maker firm{number // 2}" for number in range(60)]


def test_a_path_is_given_as_a_line_a_sentence_and_data_with_its_sources():
    dataset = dataset_with(families())
    facts = pd.DataFrame(dataset.train[:2], columns=["head", "relation", "tail"])
    facts = facts.assign(denied=False, source=["PMID:1", None])
    dataset = replace(dataset, attributes=replace(dataset.attributes, facts=facts))
    (reason,) = reasons_for("a0 grandparent c0", dataset)
    assert reason.text == "A0 -[has_parent]-> B0 <-[ex:child]- C0 (confidence 0.48, support 10)"
    assert json.loads(json.dumps(reason.data)) == {
        "kind": "path",
        "sentence": "A0 “has parent” B0, and C0 “child” B0. "
        "This is about 62 times as common among known “grandparent” links as among other pairs.",
        "entities": ["a0", "b0", "c0"],
        "facts": [
            {"head": "a0", "relation": "has_parent", "tail": "b0", "source": "PMID:1"},
            {"head": "c0", "relation": "ex:child", "tail": "b0", "source": None},
        ],
    }


def test_a_path_that_joins_every_pair_is_no_reason_beside_one_that_predicts():
    (reason,) = reasons_for("drug0 treats ill0", dataset_with(clinic()))
    assert reason.data["entities"] == ["drug0", "gene0", "ill0"]


def test_of_two_paths_of_one_pattern_the_one_past_the_hub_is_shown():
    hub = [f"{fact} aaa" for n in range(30) for fact in (f"drug{n} binds", f"ill{n} involves")]
    first, *_ = reasons_for("drug0 treats ill0", dataset_with(clinic() + hub))
    assert first.data["entities"] == ["drug0", "gene0", "ill0"]
    assert "one of 2 such connections" in first.data["sentence"]


def test_a_similar_entity_goes_before_a_hub_whose_two_step_path_is_still_shown():
    similar, hub = reasons_for("drug2 treats ill3", dataset_with(clinic()))
    assert similar.data["kind"] == "similar"
    assert similar.data["sentence"] == (
        "DRUG3 “treats” ILL3, and DRUG2 is like DRUG3: "
        "both are linked by “maker” or “is” to FIRM1 and RARE."
    )
    assert hub.data["entities"] == ["drug2", "rare", "ill3"]
    assert hub.data["sentence"].endswith("says little.")


@pytest.mark.parametrize("end", [0, 2])
def test_the_most_similar_holder_is_named_at_either_end(end):
    shared = {"new": "abcd", "near": "abc", "far": "dxy", "none": "xz"}
    facts = [f"{entity} has {trait}" for entity, traits in shared.items() for trait in traits]
    facts += [" ".join([name, "likes", "it"][:: 1 - end]) for name in ("far", "near", "none")]
    (reason,) = reasons_for(" ".join(["new", "likes", "it"][:: 1 - end]), dataset_with(facts))
    assert reason.data["entities"] == ["new", "a", "near", "it"][:: 1 - end]
    assert "NEW is like NEAR: both are linked by “has” to A, B and C." in reason.data["sentence"]


def test_without_any_path_vectors_or_else_counts_give_the_reason():
    dataset = dataset_with([f"e{n:02} likes it" for n in range(30)], others=["new", "other"])
    vectors = np.random.default_rng(0).normal(size=(dataset.num_entities, 8))
    vectors[dataset.entities.get_loc("new")] = 3 * vectors[7]
    (near,) = reasons_for("new likes it", dataset, vectors=Embeddings(vectors, vectors))
    assert near.data["entities"] == ["new", "e07", "it"]
    for embeddings in (None, Embeddings(vectors[:31], vectors)):  # the graph has outgrown these
        (frequent,) = reasons_for("new likes it", dataset, vectors=embeddings)
        assert frequent.data["sentence"].startswith("IT already has 30 such “likes” links")
    assert reasons_for("new likes other", dataset) == []


def test_stored_statistics_add_a_long_path_where_there_is_no_short_one(tmp_path):
    facts = [f"{a}{n} next {b}{n}" for n in range(12) for a, b in ("ab", "bc", "cd", "de")]
    dataset = dataset_with(facts + [f"a{n} goal e{n}" for n in range(1, 12)])
    save_dataset(dataset, tmp_path)
    write_rules(tmp_path, PathSettings(), tmp_path / RULES_FILE)
    assert reasons_for("a0 goal e0", dataset) == []
    (reason,) = reasons_for("a0 goal e0", dataset, rules=tmp_path / RULES_FILE)
    assert reason.data["entities"] == ["a0", "b0", "c0", "d0", "e0"]
    assert reason.text.endswith("(confidence 0.5, support 11)")


@pytest.mark.parametrize(("seed", "count"), [(0, 15), (1, 45), (2, 150)])
def test_reasons_are_real_short_complete_and_the_same_alone(seed, count):
    triples = random_triples(seed, count=count)
    dataset, answers = (
        dataset_of(triples, [], [], 15, 4),
        answers_of(triples, 4),
    )  # one of each idle
    links = np.concatenate([triples[:30], random_triples(9, 15, 4, 80)])
    vectors = np.random.default_rng(seed).normal(size=(15, 4))
    arguments = dataset.graph("train"), dataset.attributes, None, Embeddings(vectors, vectors)
    explained = Explainer(*arguments).reasons(links)
    assert Explainer(*arguments).reasons(links[-1:]) == explained[-1:]

    def neighbours(entity):
        return set().union(*(answers.get((entity, step), ()) for step in range(8))) - {entity}

    for (head, relation, tail), reasons in zip(links.tolist(), explained, strict=True):
        assert len({reason.text for reason in reasons}) == len(reasons) <= 3
        for data in (json.loads(json.dumps(reason.data)) for reason in reasons):
            assert len(data["entities"]) <= 4
            for fact in data["facts"]:
                h, r, t = (int(fact[column][1:]) for column in ("head", "relation", "tail"))
                assert t in answers[h, r]
                assert (h, r, t) != (head, relation, tail)
        if head != tail and neighbours(head) & neighbours(tail):
            assert any(r.data["kind"] == "path" and len(r.data["facts"]) == 2 for r in reasons)
        holders = answers.get((head, relation), set()) | answers.get((tail, relation + 4), set())
        assert reasons or not holders - {head, tail}


def test_being_of_the_right_kind_is_no_evidence_for_a_link_that_all_share():
    facts = [f"drug{n % 12} treats ill{n}" for n in range(60)]
    facts += [f"ill{n} is rare" for n in range(60) if n % 5 in (1, 2)]
    facts += [f"gene{n} binds gene{n + 1}" for n in range(600)]
    reasons = reasons_for("ill0 is rare", dataset_with(facts))
    assert reasons
    assert not any("times as common" in reason.data["sentence"] for reason in reasons)
