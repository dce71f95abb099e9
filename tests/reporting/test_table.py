import json

import numpy as np
import pandas as pd
import pytest

from kgcpipe.reporting.table import result_table, write_table
from tests.prediction.town import all_runs, copy_run

COLUMNS = "model recipe seeds mrr mrr_std mr hits@1 hits@3 hits@10 mrr_seen epochs train_seconds"


def test_a_row_a_model_with_mean_and_spread(results):
    frequency, *seeds = all_runs(results)
    peeker = copy_run(seeds[0], "peeker", fitted_on="valid", mrr_seen=None)
    write_table([*seeds, peeker, frequency], results / "table.csv")
    table = pd.read_csv(results / "table.csv")
    assert list(table)[:12] == COLUMNS.split()
    assert table["model"].tolist() == ["small", "peeker", "frequency"]
    assert table["seeds"].tolist() == [2, 1, 1]
    assert table["fitted_on"].tolist() == ["train", "valid", "train"]
    mrrs = [json.loads((seed / "metrics.json").read_bytes())["mrr"] for seed in seeds]
    assert table["mrr"][0] == pytest.approx(np.mean(mrrs), abs=1e-6)
    assert table["mrr_std"][0] == pytest.approx(np.std(mrrs, ddof=1), abs=1e-6)
    assert table.loc[1, ["mrr_std", "mrr_seen"]].isna().all()


def test_the_data_frame_equals_the_file(results):
    frequency, seed, _ = all_runs(results)
    runs = [copy_run(seed, "typed", mrr_typed=0.5), copy_run(frequency, "plain", mrr_typed=None)]
    write_table(runs, results / "table.csv")
    pd.testing.assert_frame_equal(result_table(runs), pd.read_csv(results / "table.csv"))
    np.testing.assert_equal(result_table(runs)["mrr_typed"].to_numpy(), [0.5, np.nan])


def test_a_run_from_before_mrr_typed_leaves_it_empty(results):
    run = all_runs(results)[0]
    metrics = json.loads((run / "metrics.json").read_bytes())
    metrics.pop("mrr_typed", None)
    (run / "metrics.json").write_text(json.dumps(metrics))
    assert result_table([run])["mrr_typed"].isna().all()
