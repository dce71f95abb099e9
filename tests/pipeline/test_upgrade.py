"""Trainings that a release left in results/trainings are taken over, not repeated."""

import json
import shutil

import pytest

from kgcpipe.datasets.dataset import load_dataset, save_dataset
from kgcpipe.kinds.run import Run
from kgcpipe.pipeline.train import train_run
from kgcpipe.runs.layout import CHECKPOINT
from tests.runs.test_stored import STORED


@pytest.fixture
def train(tmp_path):
    save_dataset(load_dataset(STORED / "version-1/complex"), tmp_path / "data")

    def train(settings, name="neural-1111-seed0"):
        train_run("neural", settings, 0, tmp_path / "data", {}, tmp_path / name, threads=1)
        (tmp_path / name / CHECKPOINT).unlink(missing_ok=True)
        return Run(tmp_path / name)

    return train


def test_a_finished_training_is_taken_over_once_and_only_with_its_settings(train, tmp_path):
    old = Run(shutil.copytree(STORED / "version-1/complex", tmp_path / "neural-0000-seed0"))
    settings = old.record["settings"]
    new = train(settings)
    assert new.history == old.history  # with the seconds that it took then
    assert (new.tensors()["entity_vectors"] == old.tensors()["entity_vectors"]).all()
    assert train(settings).history != old.history
    assert train(settings | {"init_scale": 0.1}, "neural-2222-seed0").history != old.history
    assert Run(old.folder).record == old.record


def test_an_interrupted_training_goes_on(train, tmp_path):
    old = shutil.copytree(STORED / "version-1/interrupted", tmp_path / "neural-0000-seed0")
    settings = json.loads((old / "job.json").read_text())["tiny"]
    assert train(settings).record["resumed_from_epoch"] == 2
