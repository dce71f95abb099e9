"""kgcpipe's side, through the calls that its training and evaluation stages make."""

from itertools import count

import numpy as np
import torch

from benchmarks.floors import evaluation_operations, step_operations
from benchmarks.harness import BenchmarkTask, Work
from kgcpipe.datasets.dataset import load_dataset
from kgcpipe.datasets.graph import both_directions
from kgcpipe.machine import keep_freed_memory
from kgcpipe.models.network import Network, TrainingGraph
from kgcpipe.models.scorer import NeuralScorer
from kgcpipe.ranking.ranks import rank_split
from kgcpipe.training.objective import NeuralObjective
from kgcpipe.training.step import Stepper

WARM_STEPS = {"cpu": 2, "cuda": 4}  # memory to allocate, and the capture of a CUDA graph


def training_graph(task: BenchmarkTask) -> TrainingGraph:
    graph = load_dataset(task.dataset_folder).graph("train")
    return TrainingGraph.of(graph, task.settings.motifs, task.motif_folder)


def training(task: BenchmarkTask) -> Work:
    keep_freed_memory()
    torch.set_flush_denormal(True)  # as `training_device` does, and before any thread starts
    graph, device = training_graph(task), torch.device(task.device)
    objective = NeuralObjective(task.settings, graph, device)
    stepper = Stepper(objective, objective.examples.batches(0), objective.regimen)
    objective.start_epoch()
    batches, numbers = stepper.batches.shuffle(0, device), count()

    def call() -> torch.Tensor:
        number = next(numbers)
        return stepper.step(batches[number % len(batches)], number % stepper.total_steps)

    size = stepper.batches.size
    operations = step_operations(task.settings, graph, size)
    return Work(call, len(batches), f"{size} queries", operations, WARM_STEPS[task.device])


def evaluation(task: BenchmarkTask) -> Work:
    """Encode the graph, index the known answers and rank the whole test set."""
    keep_freed_memory()
    dataset, graph = load_dataset(task.dataset_folder), training_graph(task)
    network = Network(task.settings, graph, torch.device(task.device))
    queries = np.unique(both_directions(dataset.test, dataset.num_relations)[:, :2], axis=0)
    return Work(
        lambda: rank_split(NeuralScorer.of(network), dataset, "test"),
        operations=evaluation_operations(task.settings, graph, len(queries)),
    )
