import numpy as np
import pandas as pd

from kgcpipe.datasets.dataset import save_dataset
from kgcpipe.evidence.explain import explain_links
from kgcpipe.evidence.rules import RULES_FILE, write_rules
from kgcpipe.settings.rerank import PathSettings
from tests.evidence.literal import answers_of, random_triples
from tests.toys import named_dataset


def dataset_of(train, entities, relations):
    names = pd.Index([f"e{number:03}" for number in range(entities)])
    return named_dataset(names, relations, train, train[:0], train[:0], label=names.str.upper())


def families():
    """Eleven chains of child, parent and grandparent; the first lacks its grandparent edge."""
    chains = [[[e, 2, e + 1], [e + 2, 0, e + 1], [e, 1, e + 2]] for e in range(0, 33, 3)]
    train = np.delete(np.concatenate(chains), 2, axis=0)
    return dataset_of(train, 33, ["child", "grandparent", "parent"])


def test_a_link_gets_its_path_in_words_and_an_unsupported_one_none():
    dataset = families()
    (path,), unsupported = explain_links(dataset, np.array([[0, 1, 2], [0, 1, 5]]))
    assert (
        path.text(dataset) == "E000 -[parent]-> E001 <-[child]- E002 (confidence 0.48, support 10)"
    )
    assert unsupported == []


def test_stored_statistics_are_used(tmp_path):
    save_dataset(families(), tmp_path)
    write_rules(tmp_path, PathSettings(max_length=1), tmp_path / RULES_FILE)
    assert explain_links(families(), np.array([[0, 1, 2]]), run_folder=tmp_path) == [[]]


def test_a_short_path_goes_before_a_long_one_that_is_barely_more_confident():
    # Each group joins e to e + 1 by the goal, by one step and by three.
    groups = [
        [[e, 0, e + 1], [e, 1, e + 1], [e, 2, e + 2], [e + 2, 2, e + 3], [e + 3, 2, e + 1]]
        for e in range(0, 40, 4)
    ]
    train = np.concatenate([np.concatenate(groups)[1:], [[40, 1, 41]]])
    dataset, link = dataset_of(train, 42, ["goal", "near", "far"]), np.array([[0, 0, 1]])
    ((short, long),) = explain_links(dataset, link)
    assert (short.steps, long.steps) == ((1,), (2, 2, 2))
    assert short.confidence < long.confidence
    assert explain_links(dataset, link, count=1) == [[short]]


def test_paths_are_real_distinct_best_first_and_never_the_link_itself():
    train = random_triples(3)
    links, answers = np.concatenate([train, random_triples(4)]), answers_of(train, 3)
    explanations = explain_links(dataset_of(train, 14, ["a", "b", "c"]), links, count=4)
    assert sum(len(paths) == 4 for paths in explanations) > 20
    for (head, relation, tail), paths in zip(links, explanations, strict=True):
        assert len({path.steps for path in paths}) == len(paths) <= 4
        assert paths == sorted(paths, key=lambda path: -path.merit)
        for path in paths:
            assert (path.entities[0], path.entities[-1]) == (head, tail)
            assert path.steps != (relation,)
            hops = zip(path.entities, path.steps, path.entities[1:], strict=False)
            assert all(end in answers[start, step] for start, step, end in hops)
