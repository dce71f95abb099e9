"""The training loop: epochs, validation, early stopping, checkpoints."""

import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from kgcpipe.errors import KgcError
from kgcpipe.models.scorer import NeuralScorer
from kgcpipe.ranking.ranks import NotFiniteError
from kgcpipe.ranking.scorer import Scorer
from kgcpipe.training.averaging import copy_of
from kgcpipe.training.checkpoint import Checkpoint, Progress
from kgcpipe.training.step import Trainer, part

log = logging.getLogger(__name__)

# Batch norm and tanh keep a run finite long after it is lost, so growth counts as well.
_DIVERGED_AT = 100  # times the first step's loss


class Training:
    """Runs a trainer to its end, and leaves the best epoch's weights in its network."""

    def __init__(
        self,
        trainer: Trainer,
        validate: Callable[[Scorer], float],
        checkpoint: Checkpoint,
        checkpoint_seconds: float,
    ) -> None:
        self.trainer, self.validate = trainer, validate
        self.checkpoint, self.checkpoint_seconds = checkpoint, checkpoint_seconds
        self.progress = Progress()
        self.best: dict[str, Tensor] = {}
        self._saved_at = time.monotonic()

    def run(self, title: str) -> Progress:
        self._resume()
        trainer, progress = self.trainer, self.progress
        bar = tqdm(desc=title, total=trainer.total_steps, initial=progress.steps, disable=None)
        with _stop_requests() as stop, bar, logging_redirect_tqdm():
            while not progress.finished:
                self._train_epoch(bar, stop)
                self._end_epoch(title)
                bar.set_postfix(valid_mrr=f"{progress.history[-1]['valid_mrr']:.4f}", refresh=False)
                self._save_if_due(stop)
        trainer.network.load_state_dict(self.best)
        return progress

    def _resume(self) -> None:
        if not (saved := self.checkpoint.load()):
            return
        self.progress, tensors = saved
        self.best = part(tensors, "best")
        if not self.progress.finished:
            self.trainer.restore(tensors)
            epoch = math.ceil(self.progress.steps / self.trainer.examples.steps)
            self.progress.resumed_from_epoch = epoch
            log.info("Resuming from epoch %d", epoch)

    def _train_epoch(self, bar: tqdm, stop: threading.Event) -> None:
        trainer, progress = self.trainer, self.progress
        epoch, started = len(progress.history), time.monotonic()
        done = progress.steps - epoch * trainer.examples.steps
        if not done:
            trainer.objective.start_epoch()
        # The sum stays on the device: reading it would wait for a GPU at every step.
        loss = torch.full((), progress.epoch_loss, dtype=torch.float64, device=trainer.device)

        def record() -> None:
            nonlocal started
            progress.epoch_loss = loss.item()
            progress.epoch_seconds += time.monotonic() - started
            started = time.monotonic()

        for examples in trainer.examples.shuffle(trainer.seed, epoch)[done:]:
            loss += trainer.step(examples, progress.steps)
            if not progress.steps:
                progress.first_loss = loss.item()
            progress.steps += 1
            bar.update()
            if self._is_due(stop):
                record()
                self._save_if_due(stop)
        record()

    def _end_epoch(self, title: str) -> None:
        trainer, progress, settings = self.trainer, self.progress, self.trainer.settings
        epoch, loss = len(progress.history) + 1, progress.epoch_loss / trainer.examples.steps
        try:
            if not loss <= _DIVERGED_AT * progress.first_loss:
                raise NotFiniteError(f"The loss went from {progress.first_loss:.3g} to {loss:.3g}")
            with trainer.result() as network:
                mrr = self.validate(NeuralScorer.of(network))
                if all(mrr > earlier["valid_mrr"] for earlier in progress.history):
                    progress.best_epoch, self.best = epoch, copy_of(network)
        except NotFiniteError as error:
            self.checkpoint.path.unlink(missing_ok=True)
            raise KgcError(
                f"Training of {title} diverged in epoch {epoch}. {error}. "
                f"Lower train.learning_rate (now {settings.learning_rate:g})."
            ) from error

        seconds = round(progress.epoch_seconds, 3)
        progress.history.append(
            {"epoch": epoch, "seconds": seconds, "loss": loss, "valid_mrr": mrr}
        )
        progress.epoch_loss = progress.epoch_seconds = 0.0
        progress.finished = epoch >= min(settings.epochs, progress.best_epoch + settings.patience)
        log.info(
            "%s: epoch %d/%d, loss %.4g, valid MRR %.4f, %.1f s, at most %s left",
            *(title, epoch, settings.epochs, loss, mrr, seconds),
            tqdm.format_interval(seconds * (settings.epochs - epoch)),
        )

    def _is_due(self, stop: threading.Event) -> bool:
        return stop.is_set() or time.monotonic() - self._saved_at >= self.checkpoint_seconds

    def _save_if_due(self, stop: threading.Event) -> None:
        finished = self.progress.finished
        if not (finished or self._is_due(stop)):
            return
        best = {f"best.{name}": tensor for name, tensor in self.best.items()}
        self.checkpoint.save(self.progress, best if finished else best | self.trainer.state())
        self._saved_at = time.monotonic()
        if stop.is_set() and not finished:
            raise KgcError("Training was stopped and saved. The same command continues it.")


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn SIGTERM and Ctrl-C into an event, so that the loop can save between two steps."""
    stop = threading.Event()
    may_handle = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGTERM, signal.SIGINT) if may_handle else ()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in signals}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
