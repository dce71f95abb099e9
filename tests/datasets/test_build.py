import json
import random

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from kgcpipe.datasets.build import build_dataset
from kgcpipe.datasets.dataset import load_dataset
from kgcpipe.datasets.redundancy import redundancy
from kgcpipe.datasets.sources import input_files
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import DatasetSettings
from tests.toys import named_dataset

PAIRS = [(f"e{i}", f"e{j}") for i in range(12) for j in range(i)]


@pytest.fixture
def build(tmp_path):
    def build(path, name="built"):
        build_dataset(DatasetSettings(path=path), tmp_path / name)
        return json.loads((tmp_path / name / "summary.json").read_text("utf-8"))

    return build


def test_row_order_and_duplicates_change_nothing(write, build, tmp_path):
    rows = [f"{h}\t{r}\t{t}\n" for h, t in PAIRS for r in ("r", "s")]
    build(write("".join(rows)), "first")
    rows += rows[:7]
    random.Random(0).shuffle(rows)
    assert build(write("".join(rows)), "second")["duplicates"] == 7
    for file in ("triples.parquet", "entities.parquet"):
        assert (tmp_path / "first" / file).read_bytes() == (tmp_path / "second" / file).read_bytes()


def test_given_splits_keep_a_triple_in_the_earliest(write, build, tmp_path):
    write("a r b\nb r c\nb r c\nc s a\nB r B\n", "given/train.txt")
    write("a r b\na r c\n", "given/Dev.txt")
    write("x y z\n", "given/test_negatives.txt")
    summary = build(write("head,relation,tail\nb,r,c\na,r,c\nc,r,new\n", "given/test.csv").parent)
    assert pd.read_parquet(tmp_path / "built/triples.parquet").agg(" ".join, axis=1).tolist() == [
        "B r B train",
        "a r b train",
        "b r c train",
        "c s a train",
        "a r c valid",
        "c r new test",
    ]
    expected = {
        "entities": 5,
        "rows": 10,
        "duplicates": 1,
        "in_several_splits": 3,
        "self_loops": 1,
        "unseen_entities": 1,
        "test_with_unseen_entities": 1,
        "unmeasured_relations": ["s"],
        "case_twins": [["B", "b"]],
    }
    assert {key: summary[key] for key in expected} == expected
    assert "Relations with no test triple, which are not measured: s." in summary["notes"]


def test_a_split_with_nothing_of_its_own_is_refused(write, build, tmp_path):
    for name, content in [("train", "a r b\nb r c\n"), ("valid", "a r c\n"), ("test", "a r b\n")]:
        write(content, f"given/{name}.txt")
    with pytest.raises(KgcError, match=r"test\.txt is also in an earlier split"):
        build(tmp_path / "given")
    assert not (tmp_path / "built").exists()


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["train.txt", "test.txt"], "no valid file"),
        (["train.txt", "train.csv", "dev.txt", "test.txt"], "several train files"),
        ([], "no file or folder"),
    ],
)
def test_folder_faults(names, message, write, tmp_path):
    for name in names:
        write("", f"given/{name}")
    with pytest.raises(KgcError, match=message):
        input_files(DatasetSettings(path=tmp_path / "given"))


def test_input_files_include_the_labels(write):
    files = [write("", name) for name in ("edges.csv", "nodes.tsv")]
    assert input_files(DatasetSettings(path=files[0], labels=str(files[1]))) == files


def test_a_relation_named_r_inverse_is_its_own_and_is_reported_as_a_twin(write, build, tmp_path):
    summary = build(write("".join(f"{h},r,{t}\n{t},r_inverse,{h}\n" for h, t in PAIRS)))
    dataset = load_dataset(tmp_path / "built")
    assert list(dataset.relations) == ["r", "r_inverse"]
    train = set(map(tuple, dataset.train))
    assert len(dataset.test) and not any((t, 1 - r, h) in train for h, r, t in dataset.test)
    rule = {"relation": "r", "follows_from": "r_inverse", "reversed": True, "confidence": 1.0}
    assert rule in summary["redundant_relations"]


@pytest.mark.parametrize("seed", range(10))
def test_redundancy_agrees_with_sets(seed):
    rng = np.random.default_rng(seed)
    base = rng.integers([12, 2, 12], size=(80, 3))
    copies = [
        base,
        base[:, ::-1] + [0, 1, 0],
        base + np.array([0, 3, 0]),
        base[base[:, 1] == 0, ::-1],
    ]
    triples = np.unique(np.concatenate(copies), axis=0)
    triples = rng.permutation(triples)[: int(0.85 * len(triples))]
    test, valid, train = np.split(triples, [40, 60])
    names = pd.RangeIndex(12)
    found = redundancy(named_dataset(names, range(5), train, valid, test), listed=100)

    pairs = [{(h, t) for h, q, t in triples if q == r and h != t} for r in range(5)]
    known = set(map(tuple, train))

    def answered(h, r, t, step):
        for q in range(5):
            shared = {pair[::step] for pair in pairs[q]} & pairs[r]
            rule = len(shared) >= 3 and len(shared) / len(pairs[q]) >= 0.8
            if rule and h != t and (h, q, t)[::step] in known:
                return True
        return False

    same, reverse = ([answered(*triple, step) for triple in test] for step in (1, -1))
    assert found["test_answered_by_duplicate"] == pytest.approx(np.mean(same))
    assert found["test_answered_by_reverse"] == pytest.approx(np.mean(reverse))
    assert found["test_answered_by_either"] == pytest.approx(np.logical_or(same, reverse).mean())
    assert found["test_answered_by_either"] > 0


@pytest.mark.parametrize(
    "settings",
    [
        {"encoding": "latin-99"},
        {"delimiter": "::"},
        {"columns": {"head": 0}},
        {"columns": {"head": "a", "tail": "a"}},
        {"split": {"valid": 0.5, "test": 0.5}},
    ],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        DatasetSettings(path="edges.csv", **settings)
