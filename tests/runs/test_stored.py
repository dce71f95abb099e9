"""Runs and checkpoints that earlier releases wrote must open in this one.

Never write `stored/` again. A new format version adds a folder of its own.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import kgcpipe
from kgcpipe.datasets.dataset import load_dataset
from kgcpipe.errors import KgcError
from kgcpipe.pipeline.train import train_run
from kgcpipe.runs.folder import read_record

STORED = Path(__file__).parent / "stored"
RUNS = sorted(path.parent for path in STORED.glob("*/*/settings.json"))


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STORED / "version-1/complex", tmp_path / "elsewhere")


def test_every_kind_is_stored():
    assert {read_record(run)["kind"] for run in RUNS} == {"frequency", "neural", "rerank"}


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parent.name}-{run.name}")
def test_a_stored_run_gives_the_scores_that_it_gave_then(tmp_path, run):
    expected = pd.read_csv(run.with_suffix(".csv"))
    head, relation = expected.loc[0, ["head", "relation"]]
    model = kgcpipe.load(shutil.copytree(run, tmp_path / "run"))
    links = model.predict(head=head, relation=relation, k=None, include_known=True)
    scores = links.set_index("tail")["score"][expected["tail"]]
    assert scores.tolist() == pytest.approx(expected["score"].tolist(), abs=1e-3)


@pytest.mark.parametrize("version", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_a_stored_checkpoint_is_continued(tmp_path, version):
    folder, data = shutil.copytree(version / "interrupted", tmp_path / "run"), version / "complex"
    settings = json.loads((folder / "job.json").read_text())["tiny"]
    train_run("neural", settings, 0, data, {}, folder, device="cpu", threads=1)
    assert read_record(folder)["resumed_from_epoch"] == 2


def test_a_newer_format_is_refused_by_name(copy):
    record = read_record(copy) | {"format_version": 99}
    (copy / "settings.json").write_text(json.dumps(record))
    with pytest.raises(KgcError, match="format version 99"):
        kgcpipe.load(copy)


@pytest.mark.parametrize("name", ["settings.json", "model.safetensors", "triples.parquet"])
def test_a_damaged_file_is_named(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:50])
    with pytest.raises(KgcError, match=name):
        kgcpipe.load(copy)


def test_a_missing_file_is_named(copy):
    (copy / "entities.parquet").unlink()
    with pytest.raises(KgcError, match=r"lacks entities\.parquet"):
        kgcpipe.load(copy)


def test_a_pickle_in_place_of_the_weights_is_not_run(copy, tmp_path):
    marker = tmp_path / "ran"
    (copy / "model.safetensors").write_text(f"cos\nmkdir\n(V{marker}\ntR.")
    with pytest.raises(KgcError, match="damaged"):
        kgcpipe.load(copy)
    assert not marker.exists()


@pytest.mark.parametrize(
    "name",
    ["model.safetensors", "bases/0/model.safetensors", "paths.safetensors", "triples.parquet"],
)
def test_zeroed_bytes_are_found(tmp_path, name):
    run = shutil.copytree(STORED / "version-2/rerank", tmp_path / "run")
    content = bytearray((run / name).read_bytes())
    start = 40 if name.endswith("parquet") else len(content) * 3 // 4
    content[start : start + 64] = bytes(64)
    assert content != (run / name).read_bytes()
    (run / name).write_bytes(content)
    with pytest.raises(KgcError, match=f"{name} is .*damaged"):
        kgcpipe.load(run)


def test_a_stored_run_keeps_its_attributes():
    dataset = load_dataset(STORED / "version-2/rerank")
    assert dataset.relations[dataset.attributes.target].tolist() == ["treats"]
    assert (dataset.labels[0], len(dataset.attributes.denied)) == ("Disease0", 1)
    assert list(dataset.attributes.entities["types"][0]) == ["disease"]
