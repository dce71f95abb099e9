"""Fit a neural model on a graph, stopping on validation triples."""

import logging
import os
import resource
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from kgcpipe.datasets.dataset import Dataset
from kgcpipe.datasets.graph import both_directions
from kgcpipe.datasets.pairs import avoids_linked_pairs
from kgcpipe.errors import KgcError
from kgcpipe.models.network import TrainingGraph
from kgcpipe.models.scorer import network_arrays
from kgcpipe.ranking.metrics import mrr
from kgcpipe.ranking.ranks import filtered_ranks, known_answers
from kgcpipe.ranking.scorer import Scorer
from kgcpipe.settings.neural import NeuralSettings
from kgcpipe.training.checkpoint import Checkpoint
from kgcpipe.training.device import claim_device, prepare_cpu
from kgcpipe.training.loop import Training
from kgcpipe.training.step import Trainer

log = logging.getLogger(__name__)


def fit_neural(
    settings: NeuralSettings,
    seed: int,
    dataset: Dataset,
    graph: TrainingGraph,
    checkpoint: Checkpoint,
    *,
    title: str,
    device_name: str,
    threads: int | None,
    checkpoint_seconds: float,
) -> dict[str, Any]:
    """The tensors, history and facts to store, as keyword arguments of `write_run`."""
    prepare_cpu(threads)
    settings = _fitted_to_split(settings, dataset, title)
    sample = np.random.default_rng(0).permutation(dataset.valid)[: settings.train.valid_triples]
    queries, known = both_directions(sample, dataset.num_relations), known_answers(dataset, "valid")

    def validate(scorer: Scorer) -> float:
        return mrr(filtered_ranks(scorer, queries, known))

    with claim_device(device_name) as device, _memory_guard(settings, device):
        trainer = Trainer(settings, graph, seed, device)
        precision = str(trainer.dtype).removeprefix("torch.")
        log.info("%s: on %s in %s, %d threads", title, device, precision, torch.get_num_threads())
        progress = Training(trainer, validate, checkpoint, checkpoint_seconds).run(title)
        network = trainer.network
        facts = {
            key: asdict(progress)[key] for key in ("history", "best_epoch", "resumed_from_epoch")
        }
        facts |= {"tensors": network_arrays(network), "device": device.type, "precision": precision}
        if network.features:
            with torch.no_grad():
                facts["motif_weights"] = network.features.mean_weights(network.entities)
        return facts


def _fitted_to_split(settings: NeuralSettings, dataset: Dataset, title: str) -> NeuralSettings:
    train = settings.train
    if not (train.hide_batch_edges and train.hide_parallel_edges == "auto"):
        return settings
    if hides := avoids_linked_pairs(dataset.train, dataset.valid):
        log.info("%s: valid avoids pairs that train links, so parallel edges are hidden too", title)
    train = train.model_copy(update={"hide_parallel_edges": hides})
    return settings.model_copy(update={"train": train})


@contextmanager
def _memory_guard(settings: NeuralSettings, device: torch.device) -> Iterator[None]:
    """Linux grants any allocation and later kills without a word. Under a limit it refuses."""
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux" and device.type == "cpu" and limits[0] == resource.RLIM_INFINITY:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        resource.setrlimit(resource.RLIMIT_DATA, (memory, limits[1]))
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # The CPU allocator has no error type of its own.
        exhausted = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not exhausted and "can't allocate memory" not in str(error):
            raise
        train = settings.train
        raise KgcError(
            f"Training ran out of memory. Lower train.batch_size (now {train.batch_size}), "
            f"train.negatives (now {train.negatives}) or dim (now {settings.dim})."
        ) from error
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, limits)
