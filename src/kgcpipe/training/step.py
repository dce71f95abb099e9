"""One optimisation step, and all the state that the next step depends on."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.optim.swa_utils import update_bn

from kgcpipe.models.network import Network, TrainingGraph
from kgcpipe.settings.neural import NeuralSettings
from kgcpipe.training.averaging import Average
from kgcpipe.training.batches import Examples
from kgcpipe.training.device import has_fast_bfloat16
from kgcpipe.training.objective import Objective
from kgcpipe.training.optimizer import Optimizer, linear_schedule

_WARM_UP = 0.05  # the share of a linear schedule over which the rate rises
_EAGER_STEPS = 3  # before a CUDA graph is captured, lazy set-up must be over
_NORM_BATCHES = 4  # from which batch norm's statistics are taken for averaged weights


class Trainer:
    def __init__(
        self, settings: NeuralSettings, graph: TrainingGraph, seed: int, device: torch.device
    ) -> None:
        torch.manual_seed(seed)
        train = self.settings = settings.train
        self.seed, self.device = seed, device
        self.examples = Examples(train, graph, device)
        self.network = Network(settings, graph, device)
        automatic = train.precision == "auto" and has_fast_bfloat16(device)
        self.dtype = torch.bfloat16 if automatic or train.precision == "bfloat16" else torch.float32
        self.objective = Objective(self.network, settings, self.dtype).to(device)
        self.optimizer = Optimizer(self.network, train, self.examples.steps, device)
        self.average = None
        if train.averaging:
            self.average = Average(self.network, train.averaging, self.examples.steps)

        self.total_steps = train.epochs * self.examples.steps
        self._captures = device.type == "cuda" and self.optimizer.can_be_captured
        self._steps_here = 0
        self._captured: tuple[torch.cuda.CUDAGraph, Tensor, Tensor] | None = None

    def step(self, examples: Tensor, number: int) -> Tensor:
        """Take step `number` (from 0) on a row of `Examples.shuffle`. Returns the loss."""
        self._set_rate(number)
        if not self.objective.training or not self.network.training:
            self.objective.train()
        loss = self._replay(examples) if self._captures else self._update(examples)
        if self.average:
            self.average.update(number + 1)
        return loss

    @contextmanager
    def result(self) -> Iterator[Network]:
        """The network as it would be stored now."""
        if not self.average:
            yield self.network
            return
        with self.average.in_place():
            # An average is shorter than its terms, so their statistics do not fit it.
            order = self.examples.shuffle(self.seed, 0)[:_NORM_BATCHES]
            update_bn(([self.examples.batch(examples)] for examples in order), self.objective)
            yield self.network

    def _set_rate(self, number: int) -> None:
        if self.settings.schedule == "constant":
            return
        share = linear_schedule(number, self.total_steps, _WARM_UP)
        self.optimizer.set_rate(share * self.settings.learning_rate)

    def _update(self, examples: Tensor) -> Tensor:
        loss = self.objective(self.examples.batch(examples))
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def _replay(self, examples: Tensor) -> Tensor:
        """`_update` as one CUDA graph, so that a step costs one launch."""
        self._steps_here += 1
        if self._steps_here <= _EAGER_STEPS:
            main, side = torch.cuda.current_stream(), torch.cuda.Stream()
            side.wait_stream(main)
            with torch.cuda.stream(side):
                loss = self._update(examples)
            main.wait_stream(side)
            return loss
        if self._captured is None:
            graph, held_examples = torch.cuda.CUDAGraph(), examples.clone()
            with torch.cuda.graph(graph):
                self._captured = graph, held_examples, self._update(held_examples)
        graph, held_examples, loss = self._captured
        held_examples.copy_(examples)
        graph.replay()
        return loss.clone()

    def _moments(self) -> dict[str, Tensor]:
        parts = {"optimizer": self.optimizer.state, "average": self.average and self.average.state}
        return {
            f"{key}.{name}": t for key, held in parts.items() if held for name, t in held.items()
        }

    def state(self) -> dict[str, Tensor]:
        tensors = {f"objective.{name}": t for name, t in self.objective.state_dict().items()}
        tensors |= self._moments()
        tensors["random.cpu"] = torch.get_rng_state()
        if self.device.type == "cuda":
            tensors["random.cuda"] = torch.cuda.get_rng_state()
        return tensors

    def restore(self, tensors: dict[str, Tensor]) -> None:
        self.objective.load_state_dict(part(tensors, "objective"))
        for name, tensor in self._moments().items():
            tensor.copy_(tensors[name])
        torch.set_rng_state(tensors["random.cpu"])
        if self.device.type == "cuda" and "random.cuda" in tensors:
            torch.cuda.set_rng_state(tensors["random.cuda"])


def part(tensors: dict[str, Tensor], name: str) -> dict[str, Tensor]:
    """The tensors under `name.`, without that prefix."""
    return {key[len(name) + 1 :]: t for key, t in tensors.items() if key.startswith(f"{name}.")}
