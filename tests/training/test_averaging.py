from copy import deepcopy

import pandas as pd
import pytest
import torch

from kgcpipe.datasets.dataset import load_dataset
from kgcpipe.ranking.metrics import mrr
from kgcpipe.ranking.ranks import rank_split
from kgcpipe.training.regimen import Batches, Objective, Regimen
from kgcpipe.training.step import Stepper
from tests.toys import job_of, scorer_of, train
from tests.training.parts import stepper_of

SMALL = {"dim": 8, "encoder": {"width": 8, "dropout": 0}, "decoder": {"filters": 2}}


@pytest.mark.parametrize("steps_per_epoch", [10, 120])
def test_the_average_lags_by_its_memory_and_forgets_its_start(steps_per_epoch):
    objective = Objective(torch.nn.ParameterDict({"clock": torch.tensor(1e6)}))
    clock = objective.network["clock"]
    objective.forward = lambda _: 0 * clock
    stepper = Stepper(objective, Batches(steps_per_epoch, 1, 0), Regimen(60, 1.0, averaging=3))
    for step in range(1, 60 * steps_per_epoch + 1):
        clock.data.fill_(step / steps_per_epoch)
        stepper.step(None, step - 1)
        if step == steps_per_epoch:
            assert 0.5 < stepper.average["clock"] <= 1
    assert stepper.average["clock"].item() == pytest.approx(60 - 3, abs=0.11)


def test_the_result_is_the_average_with_its_own_statistics(toy_folder, device):
    job = job_of("compgcn", **SMALL, train={"averaging": 2, "entity_decay": 3, "batch_size": 8})
    stepper, order = stepper_of(toy_folder, job.settings(30, 150), device)
    for number, examples in enumerate(order):
        stepper.step(examples, number)
    network, last = stepper.network, deepcopy(stepper.network.state_dict())
    with stepper.result():
        assert torch.equal(network.entities, stepper.average["entities"])
        assert not torch.equal(network.entities, last["entities"])
        by_own_statistics = network.train().encode()[1].entities
        torch.testing.assert_close(network.vectors().entities, by_own_statistics, atol=0.05, rtol=0)
    torch.testing.assert_close(network.state_dict(), last, atol=0, rtol=0)


def test_the_stored_model_is_the_one_that_was_validated(toy_folder, tmp_path):
    settings = {"averaging": 2, "epochs": 8, "batch_size": 16, "schedule": "constant"}
    run = train(toy_folder, tmp_path, job_of("compgcn", **SMALL, train=settings))
    stored = mrr(rank_split(scorer_of(run), load_dataset(run), "valid"))
    assert stored == pytest.approx(pd.read_csv(run / "history.csv")["valid_mrr"].max(), abs=1e-4)
