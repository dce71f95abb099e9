"""PyKEEN's side: its models, its 1-to-N instances, its losses and its evaluator."""

import logging
import math
from itertools import chain, repeat
from typing import Any

import numpy as np
import torch
from pykeen import models
from pykeen.evaluation import RankBasedEvaluator
from pykeen.nn.representation import CombinedCompGCNRepresentations, Embedding
from pykeen.regularizers import NoRegularizer
from pykeen.triples import CoreTriplesFactory
from pykeen.triples.instances import LCWAInstances
from torch.utils.data import DataLoader

from benchmarks.harness import OPTIMIZERS, BenchmarkTask, Work
from kgcpipe.datasets.dataset import Dataset, load_dataset
from kgcpipe.settings.neural import image_shape

LOSSES = {"bce": "bcewithlogits", "cross-entropy": "crossentropy"}
COMPOSITIONS = {"sub": "subtraction", "mult": "multiplication", "corr": "circularcorrelation"}
# Test triples in a sample, and in a batch. PyKEEN's ConvE holds batch × entities × width values.
EVALUATION_SIZES = {"complex": (1024, 256), "conve": (64, 32)}

logging.getLogger("torch_max_mem").setLevel(logging.ERROR)  # warns at each call on a CPU


def training(task: BenchmarkTask) -> Work:
    """The body of PyKEEN's LCWATrainingLoop, which itself runs whole epochs only."""
    train = task.settings.train
    factory = _factory(load_dataset(task.dataset_folder))
    model = _model(task, factory).train()
    optimizer = getattr(torch.optim, OPTIMIZERS[train.optimizer])(
        model.get_grad_params(), lr=train.learning_rate
    )
    instances = LCWAInstances.from_triples_factory(factory)
    size = min(train.batch_size, len(instances))
    batches = chain.from_iterable(repeat(DataLoader(instances, size, shuffle=True, drop_last=True)))

    def call() -> float:
        batch = next(batches)
        optimizer.zero_grad()
        loss = model.collect_regularization_term() + model.loss.process_lcwa_scores(
            predictions=model.score_t(batch["pairs"].to(task.device)),
            labels=batch["target"].to(task.device),
            label_smoothing=train.label_smoothing,
            num_entities=factory.num_entities,
        )
        loss.backward()
        optimizer.step()
        model.post_parameter_update()
        return loss.item()

    return Work(call, math.ceil(len(instances) / size), f"{size} queries")


def evaluation(task: BenchmarkTask) -> Work:
    dataset = load_dataset(task.dataset_folder)
    model = _model(task, _factory(dataset))
    count, batch_size = EVALUATION_SIZES[task.settings.decoder.name]
    sample = torch.from_numpy(np.random.default_rng(0).permutation(dataset.test)[:count])
    known = torch.from_numpy(dataset.triples("train", "valid", "test"))
    # Its default list of metrics takes longer than the ranks of a small sample.
    evaluator = RankBasedEvaluator(metrics=["mrr", "mr", "hits@k"], add_defaults=False)

    def call() -> object:
        return evaluator.evaluate(
            model, sample, batch_size=batch_size, additional_filter_triples=known, use_tqdm=False
        )

    if len(sample) == len(dataset.test):
        return Work(call)
    return Work(call, len(dataset.test) / count, f"{count} test triples")


def _factory(dataset: Dataset) -> CoreTriplesFactory:
    return CoreTriplesFactory.create(
        torch.from_numpy(dataset.train),
        dataset.num_entities,
        dataset.num_relations,
        create_inverse_triples=True,
    )


def _model(task: BenchmarkTask, factory: CoreTriplesFactory) -> models.Model:
    settings, encoder, decoder = task.settings, task.settings.encoder, task.settings.decoder
    common: dict[str, Any] = {
        "triples_factory": factory,
        "loss": LOSSES[settings.train.loss],
        "random_seed": 0,
    }
    if decoder.name == "complex":
        model = models.ComplEx(
            embedding_dim=settings.dim // 2,
            regularizer=NoRegularizer,
            regularizer_kwargs={"weight": 0.0},
            **common,
        )
        return model.to(task.device)
    rows, columns = image_shape(settings.output_width)
    conve: dict[str, Any] = {
        "embedding_dim": settings.output_width,
        "embedding_height": rows // 2,
        "embedding_width": columns,
        "output_channels": decoder.filters,
        "kernel_height": decoder.kernel,
        "kernel_width": decoder.kernel,
        "input_dropout": decoder.input_dropout,
        "feature_map_dropout": decoder.feature_dropout,
        "output_dropout": decoder.hidden_dropout,
    }
    if not encoder.layers:
        return models.ConvE(**conve, **common).to(task.device)
    layer = {
        "composition": COMPOSITIONS[encoder.composition],
        "activation": torch.nn.Tanh,
        "dropout": encoder.dropout,
    }
    encoded = CombinedCompGCNRepresentations(
        triples_factory=factory,
        entity_representations_kwargs={"shape": settings.dim},
        relation_representations_kwargs={"shape": settings.dim},
        num_layers=encoder.layers,
        dims=settings.output_width,
        layer_kwargs=layer,
    )
    entities, relations = encoded.split()
    # models.CompGCN has no place for the bias of each entity that its ConvE interaction needs.
    return models.ERModel(
        interaction="conve",
        interaction_kwargs=conve,
        entity_representations=[entities, Embedding(factory.num_entities, shape=())],
        relation_representations=relations,
        **common,
    ).to(task.device)
