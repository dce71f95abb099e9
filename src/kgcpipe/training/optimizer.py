"""AdamW and Adagrad through torch's functional calls.

The classes of torch.optim import the compiler, which is a third of a short job's time.
"""

import math

import torch
from torch import Tensor, nn
from torch.optim.adagrad import adagrad
from torch.optim.adamw import adamw

from kgcpipe.settings.neural import TrainSettings

_ENTITIES = "entities"  # the name of `Network`'s entity table
_EPSILON = 1e-8


def linear_schedule(step: int, steps: int, warm_up: float) -> float:
    """The share of the full rate: up over the first `warm_up` of the steps, then down to 0."""
    done = (step + 0.5) / steps
    return min(done / warm_up, (1 - done) / (1 - warm_up))


class Optimizer:
    def __init__(
        self, network: nn.Module, settings: TrainSettings, epoch_steps: int, device: torch.device
    ) -> None:
        self._settings, self._on_gpu = settings, device.type == "cuda"
        self._parameters = dict(network.named_parameters())
        lost = -math.expm1(-settings.entity_decay / epoch_steps)  # in one step at the full rate
        self._entity_decay = settings.weight_decay + lost / settings.learning_rate
        is_adam = settings.optimizer == "adam"
        self._slots = ("mean", "squares", "steps") if is_adam else ("squares", "steps")
        self.state = {
            f"{name}.{slot}": torch.zeros_like(parameter)
            for name, parameter in self._parameters.items()
            for slot in self._slots[:-1]
        }
        # Adam's count and rate are tensors, which a CUDA graph reads anew at each replay.
        # Adagrad reads both on the host, so its captured step keeps one rate.
        counting = device if is_adam else "cpu"
        self.state |= {
            f"{name}.steps": torch.zeros((), device=counting) for name in self._parameters
        }
        self._rate = torch.tensor(settings.learning_rate, device=counting)
        self.can_be_captured = is_adam or settings.schedule == "constant"

    def set_rate(self, rate: float) -> None:
        self._rate.fill_(rate)

    @torch.no_grad()
    def step(self) -> None:
        """Apply the gradients, and drop them."""
        names = [name for name, p in self._parameters.items() if p.grad is not None]
        others = [name for name in names if name != _ENTITIES]
        self._update(others, self._settings.weight_decay, _EPSILON)
        if _ENTITIES in names:
            self._update([_ENTITIES], self._entity_decay, self._settings.entity_epsilon)

    def _update(self, names: list[str], decay: float, epsilon: float) -> None:
        parameters: list[Tensor] = [self._parameters[name] for name in names]
        grads = [p.grad for p in parameters if p.grad is not None]
        *moments, steps = ([self.state[f"{name}.{slot}"] for name in names] for slot in self._slots)
        if self._settings.optimizer == "adam":
            adamw(
                parameters,
                grads,
                moments[0],
                moments[1],
                [],
                steps,
                fused=True,
                capturable=self._on_gpu,
                lr=self._rate,
                weight_decay=decay,
                beta1=0.9,
                beta2=0.999,
                eps=epsilon,
                amsgrad=False,
                maximize=False,
            )
        else:
            rate, has_sparse = self._rate.item(), any(grad.is_sparse for grad in grads)
            for parameter in parameters if decay else ():
                parameter.mul_(1 - rate * decay)  # decoupled, as in AdamW
            with torch.sparse.check_sparse_tensor_invariants(False):  # it warns unless told
                adagrad(
                    parameters,
                    grads,
                    moments[0],
                    steps,
                    fused=not (has_sparse or self._on_gpu),
                    has_sparse_grad=has_sparse,
                    lr=rate,
                    weight_decay=0,
                    lr_decay=0,
                    eps=1e-10,
                    maximize=False,
                )
        for parameter in parameters:
            parameter.grad = None
