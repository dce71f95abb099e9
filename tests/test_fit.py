import gc
import random
import resource
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from threadpoolctl import threadpool_info

import kgcpipe
from kgcpipe.datasets.download import SHIPPED
from kgcpipe.errors import KgcError
from tests.workflow.project import Project

SETTINGS = {"models": ["frequency", "complex"], "train": {"epochs": 3}, "seeds": [0, 1]}
QUERY = {"relation": "embassy", "k": 5, "explain": True}


@pytest.fixture(scope="module")
def edges():
    parts = (
        pd.read_csv(
            SHIPPED / f"nations/{split}.txt", sep="\t", names=["head", "relation", "tail"]
        ).assign(split=split)
        for split in ("train", "valid", "test")
    )
    return pd.concat(parts)


@pytest.fixture(scope="module")
def fitted(edges):
    return kgcpipe.fit(edges, **SETTINGS)


def test_it_gives_the_workflows_table_and_weights(fitted, tmp_path):
    project = Project(tmp_path)
    project.configure(**SETTINGS)
    project.kgcpipe("run", "results/tables/nations.csv")
    expected = pd.read_csv(project / "results/tables/nations.csv").drop(columns="train_seconds")
    pd.testing.assert_frame_equal(fitted.table().drop(columns="train_seconds"), expected)
    fitted.save(tmp_path / "saved")
    weights = "complex/seed1/model.safetensors"
    saved, made = tmp_path / "saved" / weights, project / "results/runs/nations" / weights
    assert saved.read_bytes() == made.read_bytes()


@pytest.mark.parametrize("source", ["nations", SHIPPED / "nations"], ids=["name", "folder"])
def test_a_name_and_a_path_give_what_the_frame_gives(fitted, source):
    table = kgcpipe.fit(source, models="frequency").table()
    assert table["mrr"][0] == fitted.table()["mrr"][0]


def test_a_saved_folder_gives_the_same_answers(fitted, tmp_path):
    fitted.save(tmp_path / "saved")
    links = fitted.predict(**QUERY)
    assert len(links)
    pd.testing.assert_frame_equal(kgcpipe.load(tmp_path / "saved").predict(**QUERY), links)


def test_saving_replaces_only_an_earlier_save(fitted, edges, tmp_path):
    fitted.save(tmp_path / "saved")
    (tmp_path / "saved/notes.txt").write_text("mine")
    kgcpipe.fit(edges, models=["frequency"]).save(tmp_path / "saved")
    assert {path.name for path in (tmp_path / "saved").iterdir()} == {
        "frequency",
        "kgcpipe-models.json",
        "notes.txt",
    }
    with pytest.raises(KgcError, match="other files"):
        fitted.save(tmp_path)


def test_nodes_and_a_target_are_used(edges):
    nodes = pd.DataFrame({"id": ["usa", "uk"], "name": ["United States", "Britain"]})
    model = kgcpipe.fit(edges, nodes=nodes, models=["frequency"], target=["embassy"])
    links = model.predict(head="United States", k=None, include_known=True, explain=True)
    assert set(links["head_label"]) == {"United States"}
    assert set(model.predict(k=5, min_probability=0)["relation"]) == {"embassy"}


def test_the_caller_is_left_as_it_was(edges, tmp_path, monkeypatch):
    def state():
        return (
            torch.get_num_threads(),
            {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()},
            torch.get_rng_state().tolist(),
            np.random.get_state()[1].tolist(),
            random.getstate(),
            resource.getrlimit(resource.RLIMIT_DATA),
            signal.getsignal(signal.SIGINT),
            (torch.tensor(1e-40) * 1).item(),
            list(Path().iterdir()),
        )

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ctypes.CDLL.mallopt", None, raising=False)  # a call would fail
    torch.set_num_threads(2)
    try:
        before = state()
        small = {"rerank": {"paths": {"max_length": 2}, "ranker": {"epochs": 1, "members": 1}}}
        few = edges[edges["relation"].isin(["embassy", "treaties", "exports3"])]
        kgcpipe.fit(few, train={"epochs": 1}, variants=small).predict(**QUERY)
        after = state()
    finally:
        torch.set_num_threads(1)
    assert after[1].items() >= before[1].items()  # further libraries may have been loaded
    assert (after[0], *after[2:]) == (before[0], *before[2:])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"modles": ["complex"]}, "'modles'; did you mean 'models'"),
        ({"target": ["embasy"]}, "embassy"),
        ({"predict": {"k": 5}}, "setting of the workflow"),
        ({"nodes": "gone.tsv"}, "gone.tsv"),
    ],
)
def test_a_mistake_is_one_error(edges, arguments, words):
    with pytest.raises(KgcError, match=words):
        kgcpipe.fit(edges, **arguments)


def test_a_method_outlives_what_fit_returned(edges):
    predict_many = kgcpipe.fit(edges, models="frequency", target=None).predict_many
    gc.collect()
    assert len(predict_many(pd.DataFrame({"head": ["usa"]}), k=1, include_known=True)) == 55
