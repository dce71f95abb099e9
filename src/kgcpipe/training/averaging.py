"""A moving average of the weights, which is validated and kept in place of the last ones."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

_SAMPLES_PER_EPOCH = 12
_EARLY_SHARE = 0.25  # of the steps so far: the longest memory, so that the initial weights fade


class Average:
    def __init__(self, network: nn.Module, epochs: float, steps_per_epoch: int) -> None:
        self._network, self._memory = network, epochs * steps_per_epoch
        self._every = max(1, steps_per_epoch // _SAMPLES_PER_EPOCH)
        self.state = {name: p.detach().clone() for name, p in network.named_parameters()}

    @torch.no_grad()
    def update(self, steps: int) -> None:
        """Call it after each step, with the number of steps taken."""
        if steps % self._every == 0:
            share = min(1, self._every / min(self._memory, _EARLY_SHARE * steps))
            for name, parameter in self._network.named_parameters():
                self.state[name].lerp_(parameter, share)

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """The network holds the average meanwhile, and afterwards is as it was."""
        last = copy_of(self._network)
        self._network.load_state_dict(last | self.state)
        try:
            yield
        finally:
            self._network.load_state_dict(last)


def copy_of(network: nn.Module) -> dict[str, Tensor]:
    return {name: tensor.clone() for name, tensor in network.state_dict().items()}
