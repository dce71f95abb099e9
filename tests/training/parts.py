"""The parts of a neural model's training, on the toy graph."""

import torch

from kgcpipe.graph.expand import read_edges
from kgcpipe.graph.operators import load_operator
from kgcpipe.models.network import TrainingGraph
from kgcpipe.training.objective import NeuralObjective
from kgcpipe.training.step import Stepper


def toy_graph(folder, motifs=()):
    operators = {motif: load_operator(folder, motif) for motif in motifs}
    return TrainingGraph(30, 3, read_edges(folder / "edges.npz"), operators)


def stepper_of(folder, settings, device):
    """A stepper at the start of its first epoch, and that epoch's batches."""
    torch.manual_seed(0)
    objective = NeuralObjective(settings, toy_graph(folder, settings.motifs), device)
    objective.start_epoch()
    batches = objective.examples.batches(0)
    return Stepper(objective, batches, objective.regimen), batches.shuffle(0, device)
