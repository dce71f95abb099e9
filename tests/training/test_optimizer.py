import copy
import math

import pytest
import torch

from kgcpipe.settings.neural import TrainSettings
from kgcpipe.training.optimizer import Optimizer


@pytest.mark.parametrize(
    ("name", "decay", "sparse"), [("adam", 0.1, False), ("adagrad", 0, False), ("adagrad", 0, True)]
)
def test_steps_equal_those_of_torchs_classes(device, name, decay, sparse):
    torch.manual_seed(0)
    ours = torch.nn.Embedding(5, 3, sparse=sparse, device=device)
    theirs = copy.deepcopy(ours)
    theirs.sparse = False
    optimizer = Optimizer(ours, TrainSettings(optimizer=name, weight_decay=decay), 1, device)
    kind = torch.optim.AdamW if name == "adam" else torch.optim.Adagrad
    reference = kind(theirs.parameters(), weight_decay=decay)
    for rate in (0.1, 0.3, 0.2):
        rows = torch.randint(5, (4,), device=device)
        reference.zero_grad()
        for table in (ours, theirs):
            table(rows).sin().sum().backward()
        optimizer.set_rate(rate)
        reference.param_groups[0]["lr"] = rate
        optimizer.step()
        reference.step()
    torch.testing.assert_close(ours.weight, theirs.weight)


def table_and_matrix():
    return torch.nn.ParameterDict({"entities": torch.ones(5, 3), "matrix": torch.ones(3, 3)})


@pytest.mark.parametrize("name", ["adam", "adagrad"])
@pytest.mark.parametrize("steps", [1, 20])
def test_the_entity_table_alone_shrinks_by_its_decay_in_an_epoch(device, name, steps):
    network = table_and_matrix().to(device)
    settings = TrainSettings(optimizer=name, entity_decay=1.5, learning_rate=0.01)
    optimizer = Optimizer(network, settings, steps, device)
    for _ in range(steps):
        sum(0 * parameter.sum() for parameter in network.values()).backward()
        optimizer.step()
    assert network["entities"].tolist() == [pytest.approx([math.exp(-1.5)] * 3, rel=1e-4)] * 5
    assert network["matrix"].eq(1).all()


def test_the_entity_table_has_an_epsilon_of_its_own(device):
    network = table_and_matrix().to(device)
    optimizer = Optimizer(network, TrainSettings(entity_epsilon=3, learning_rate=0.1), 1, device)
    sum(parameter.sum() for parameter in network.values()).backward()
    optimizer.step()
    assert network["entities"][0, 0].item() == pytest.approx(1 - 0.1 / (1 + 3))
    assert network["matrix"][0, 0].item() == pytest.approx(1 - 0.1)
