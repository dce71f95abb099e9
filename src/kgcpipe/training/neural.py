"""Fit a neural model on a graph, stopping on validation triples."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch

from kgcpipe.datasets.dataset import Dataset
from kgcpipe.datasets.graph import both_directions
from kgcpipe.datasets.pairs import avoids_linked_pairs
from kgcpipe.errors import KgcError
from kgcpipe.models.network import TrainingGraph
from kgcpipe.models.scorer import NeuralScorer, network_arrays
from kgcpipe.ranking.metrics import mrr
from kgcpipe.ranking.ranks import filtered_ranks, known_answers
from kgcpipe.settings.neural import NeuralSettings
from kgcpipe.training.checkpoint import Checkpoint
from kgcpipe.training.device import training_device
from kgcpipe.training.objective import NeuralObjective
from kgcpipe.training.trainer import Trainer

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
    settings = _fitted_to_split(settings, dataset, title)
    sample = np.random.default_rng(0).permutation(dataset.valid)[: settings.train.valid_triples]
    queries, known = both_directions(sample, dataset.num_relations), known_answers(dataset, "valid")

    with training_device(device_name, threads, seed) as device, _memory_advice(settings):
        objective = NeuralObjective(settings, graph, device)
        network, precision = objective.network, str(objective.dtype).removeprefix("torch.")
        log.info("%s: on %s in %s, %d threads", title, device, precision, torch.get_num_threads())
        progress = Trainer(
            objective,
            objective.examples.batches(seed),
            objective.regimen,
            lambda: mrr(filtered_ranks(NeuralScorer.of(network), queries, known)),
            replace(checkpoint, seconds=checkpoint_seconds),
            title,
        ).fit()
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
def _memory_advice(settings: NeuralSettings) -> Iterator[None]:
    try:
        yield
    except (MemoryError, torch.OutOfMemoryError) as error:
        train = settings.train
        raise KgcError(
            f"Training ran out of memory. Lower train.batch_size (now {train.batch_size}), "
            f"train.negatives (now {train.negatives}) or dim (now {settings.dim})."
        ) from error
