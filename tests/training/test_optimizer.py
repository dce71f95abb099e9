import copy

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
    optimizer = Optimizer(ours, TrainSettings(optimizer=name, weight_decay=decay), device)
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
