"""The literal version's side: one message for each edge and dense labels, in float32."""

import math
import warnings

import numpy as np
import torch
from scipy import sparse

from benchmarks.harness import OPTIMIZERS, BenchmarkTask, Work
from benchmarks.with_kgcpipe import training_graph
from kgcpipe.graph.catalogue import incidence_path
from kgcpipe.models.network import Network
from tests.literal.loss import answers_by_query, dense_labels, literal_loss
from tests.literal.model import LiteralModel

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")


def training(task: BenchmarkTask) -> Work:
    settings, device, graph = task.settings, torch.device(task.device), training_graph(task)
    incidence = {m: sparse.load_npz(incidence_path(task.motif_folder, m)) for m in settings.motifs}
    model = LiteralModel(Network(settings, graph, device), settings, graph, incidence)
    optimizer = getattr(torch.optim, OPTIMIZERS[settings.train.optimizer])(
        model.parameters(), settings.train.learning_rate
    )
    answers = answers_by_query(graph)
    queries, rng = np.array(list(answers)), np.random.default_rng(0)
    size = min(settings.train.batch_size, len(queries))
    # Clustering happens once an epoch, and a step costs the same with any clusters.
    clusters = settings.contrast.clusters
    prototypes = (
        torch.randn(clusters, settings.output_width, device=device),
        torch.randint(clusters, (graph.num_entities,), device=device),
    )

    def call() -> torch.Tensor:
        batch = rng.choice(queries, size, replace=False)
        lists = [answers[entity, relation] for entity, relation in batch.tolist()]
        entities, relations = torch.as_tensor(batch, device=device).T
        first = torch.tensor([each[0] for each in lists], device=device)
        labels = dense_labels(lists, graph.num_entities).to(device)
        optimizer.zero_grad()
        loss = literal_loss(model, entities, relations, first, labels, prototypes)
        loss.backward()
        optimizer.step()
        return loss

    return Work(call, math.ceil(len(queries) / size), f"{size} queries")
