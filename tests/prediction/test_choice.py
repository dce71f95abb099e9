"""Which runs answer, and when none may."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from kgcpipe.errors import KgcError
from kgcpipe.files import checksum
from kgcpipe.prediction.choice import find_runs, open_predictor
from kgcpipe.prediction.command import predict_command
from tests.prediction.town import copy_run

QUERY = {"head": "NA", "relation": "in", "k": 1, "include_known": True, "model": "frequency"}


def drop_a_triple(folder):
    pd.read_parquet(folder / "triples.parquet").iloc[1:].to_parquet(folder / "triples.parquet")


def test_only_a_datasets_folder_answers_from_all_facts(results):
    folders = [results / "runs" / name for name in ("town", "town/small", "town/small/seed0")]
    assert [open_predictor(folder).all_facts for folder in folders] == [True, False, False]


def test_runs_of_older_data_or_settings_are_left_out_whatever_their_dates(results):
    first, second = sorted(results.glob("runs/town/small/seed*"))
    drop_a_triple(stale := copy_run(first, "stale", valid_mrr=1.0))
    record = json.loads((second / "settings.json").read_bytes())
    record["settings"]["train"]["epochs"] = 1
    (second / "settings.json").write_text(json.dumps(record))
    for path in [*stale.iterdir(), *second.iterdir()]:
        os.utime(path, (2**31, 2**31))
    # The same table in other bytes is the same graph.
    triples = results / "datasets/town/triples.parquet"
    pd.read_parquet(triples).to_parquet(triples, compression=None)
    assert find_runs(results / "runs/town") == [first]
    with pytest.raises(KgcError, match="of another graph"):
        find_runs(results / "runs/town", "stale")
    assert find_runs(stale.parent) == [stale]

    shutil.rmtree(results / "datasets")
    with pytest.raises(KgcError, match="trained on different graphs"):
        find_runs(results / "runs/town")


def test_runs_of_another_graph_than_the_datasets_answer_only_by_path(results, capsys):
    drop_a_triple(results / "datasets/town")
    with pytest.raises(KgcError, match="of another graph") as error:
        predict_command(None, **QUERY)
    predict_command(str(error.value).split()[-1].rstrip("."), **QUERY)
    assert "NA,in," in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("edges.csv", "a,b,c", r"^edges\.csv has changed"),
        ("config.yaml", "datasets: {town: {path: other.csv}}", r"^datasets\.town in config\.yaml"),
        ("config.yaml", "datasets: [", r"Cannot read .*config\.yaml"),
    ],
)
def test_a_changed_input_is_refused(results, capsys, name, text, fault):
    edges = Path(shutil.copy(results / "edges.csv", "."))
    source = {"config_entry": {"path": "edges.csv"}, "files": {"edges.csv": checksum(edges)}}
    (results / "datasets/town/source.json").write_text(json.dumps(source))
    Path("config.yaml").write_text("models: [complex]\ndatasets: {town: {path: edges.csv}}")
    predict_command(None, **QUERY)
    edges.unlink()
    predict_command(None, **QUERY)
    Path(name).write_text(text)
    for dataset in (None, "town"):
        with pytest.raises(KgcError, match=fault):
            predict_command(dataset, **QUERY)
    predict_command("results/runs/town/frequency/seed0", **QUERY)
    assert capsys.readouterr().out.count("\nNA,in,") == 3
