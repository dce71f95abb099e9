"""The trainer on a module that is no graph model."""

import io
import os
import random
import signal
import sys
from contextlib import nullcontext

import numpy as np
import pytest
import torch

from kgcpipe.training.checkpoint import Checkpoint
from kgcpipe.training.device import product_dtype, training_device
from kgcpipe.training.regimen import Batches, Objective, ParameterGroup, Regimen
from kgcpipe.training.trainer import Trainer


class Lines(Objective):
    """Two members, each of which fits y = 2x."""

    def __init__(self, device, interrupt_at=None):
        super().__init__(torch.nn.ModuleList(torch.nn.Linear(1, 1) for _ in range(2)).to(device))
        self.x = torch.linspace(-1, 1, 30, device=device)[:, None]
        self.types, self.interrupt_at = [], interrupt_at

    def parameter_groups(self):
        return [ParameterGroup(list(member.parameters()), max_norm=1) for member in self.network]

    def forward(self, examples):
        if len(self.types) == self.interrupt_at:
            os.kill(os.getpid(), signal.SIGINT)
        x = self.x[examples]
        y = torch.stack([member(rows) for member, rows in zip(self.network, x, strict=True)])
        self.types.append(y.dtype)
        return (y - 2 * x + 0.01 * torch.randn_like(x)).square().mean()


def fit(device="cpu", validate=None, checkpoint=None, interrupt_at=None, **changes):
    regimen = Regimen(**{"epochs": 20, "learning_rate": 0.3, "warm_up": 0.1} | changes)
    with training_device(device, 1, seed=0) as claimed:
        lines = Lines(claimed, interrupt_at)
        progress = Trainer(lines, Batches(30, 8, 0, members=2), regimen, validate, checkpoint).fit()
    return lines, progress


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_any_module_is_fitted_in_its_precision(device, dtype):
    lines, progress = fit(device.type, autocast=dtype)
    assert [member.weight.item() for member in lines.network] == pytest.approx([2, 2], abs=0.05)
    assert set(lines.types) == {dtype}
    assert progress.best_epoch == 20
    assert product_dtype(device, str(dtype).removeprefix("torch.")) == dtype


def test_patience_counts_from_the_first_best_epoch():
    _, progress = fit(validate=iter([0.1, 0.3, 0.2, 0.3, 0.9]).__next__, patience=2)
    assert (progress.best_epoch, len(progress.history)) == (2, 4)


def test_each_member_sees_every_example_in_an_order_of_its_own():
    first, second = Batches(30, 8, 0, members=2).shuffle(0, "cpu").unbind(1)
    assert first.unique().tolist() == second.unique().tolist() == list(range(30))
    assert not torch.equal(first, second)


def test_ctrl_c_saves_and_is_a_keyboard_interrupt(tmp_path):
    checkpoint = Checkpoint(tmp_path / "checkpoint", "lines")
    with pytest.raises(KeyboardInterrupt):
        fit(checkpoint=checkpoint, interrupt_at=9)
    resumed, progress = fit(checkpoint=checkpoint)
    assert (progress.resumed_from_epoch, len(resumed.types)) == (3, 70)
    torch.testing.assert_close(resumed.state_dict(), fit()[0].state_dict(), atol=0, rtol=0)


def surviving_denormals():
    """Over enough values for every thread to take a share."""
    return int((torch.full((200_000,), 1e-37) * 0.001).view(torch.int32).count_nonzero())


@pytest.mark.parametrize("interrupt_at", [None, 3])
def test_the_process_is_left_as_it_was(tmp_path, interrupt_at):
    def state():
        randoms = (
            torch.get_rng_state().tolist(),
            np.random.get_state()[1].tolist(),
            random.getstate(),
        )
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        return randoms, handlers, torch.get_num_threads(), surviving_denormals()

    torch.set_num_threads(3)
    try:
        before = state()
        with training_device("cpu", 2, seed=0):
            assert surviving_denormals() == 0
        with pytest.raises(KeyboardInterrupt) if interrupt_at else nullcontext():
            fit(checkpoint=Checkpoint(tmp_path / "checkpoint", ""), interrupt_at=interrupt_at)
        assert state() == before
    finally:
        torch.set_num_threads(1)


@pytest.mark.parametrize("place", ["terminal", "notebook", "log"])
def test_the_bar_shows_where_someone_watches(monkeypatch, place):
    screen = io.StringIO()
    screen.isatty = lambda: place == "terminal"
    monkeypatch.setattr(sys, "stderr", screen)
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", None)
    fit()
    assert ("80/80" in screen.getvalue()) == (place != "log")
