"""Small seeded graphs and models for the tests."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from kgcpipe.datasets.dataset import Dataset, load_dataset, save_dataset
from kgcpipe.datasets.graph import Attributes, Vocabulary
from kgcpipe.graph import stages
from kgcpipe.graph.catalogue import MOTIFS, cooccurrence_needed, cooccurrence_path, incidence_path
from kgcpipe.graph.expand import write_edges
from kgcpipe.kinds.run import Run
from kgcpipe.pipeline.evaluate import evaluate_run
from kgcpipe.pipeline.publish import publish_run
from kgcpipe.pipeline.train import train_run
from kgcpipe.planning.config import parse_config


def named_dataset(entities, relations, train, valid, test, **entity_columns):
    vocabulary = Vocabulary(pd.Index(entities), pd.Index(relations))
    attributes = Attributes.plain(vocabulary)
    attributes = replace(attributes, entities=attributes.entities.assign(**entity_columns))
    return Dataset(vocabulary, train, valid, test, attributes)


def dataset_of(train, valid, test, entities, relations):
    names = pd.Index([f"e{number:06}" for number in range(entities)])
    kinds = pd.Index([f"r{number}" for number in range(relations)])
    splits = (np.unique(np.array(s, np.int64).reshape(-1, 3), axis=0) for s in (train, valid, test))
    return named_dataset(names, kinds, *splits)


def random_dataset(seed=0, entities=30, relations=3, triples=170):
    """Has every motif, self-loops, and two entities that occur in no triple."""
    rng = np.random.default_rng(seed)
    drawn = rng.integers([entities - 2, relations, entities - 2], size=(triples, 3))
    drawn = rng.permutation(np.unique(drawn, axis=0))
    return dataset_of(drawn[20:], drawn[:10], drawn[10:20], entities, relations)


def prepare(dataset, folder: Path):
    """Write the dataset, its edges and its motif matrices into one folder."""
    save_dataset(dataset, folder)
    write_edges(folder, folder / "edges.npz")
    for motif in MOTIFS:
        stages.write_incidence(folder / "edges.npz", motif, incidence_path(folder, motif))
    for motif in cooccurrence_needed(list(MOTIFS)):
        stages.write_cooccurrence(folder, motif, cooccurrence_path(folder, motif))
    return folder


def job_of(model, **changes):
    config = parse_config({"models": ["toy"], "variants": {"toy": {"extends": model, **changes}}})
    return config.plan("toy")


def train(prepared: Path, folder: Path, plan, seed=0, inputs=None, **options):
    dataset = load_dataset(prepared)
    settings = plan.settings(dataset.num_entities, len(dataset.train)).model_dump(mode="json")
    options = {"device": "cpu", "threads": 1, **options}
    inputs = inputs or {"motifs": prepared}
    train_run(plan.kind.name, settings, seed, prepared, inputs, folder, **options)
    return folder


def publish(training: Path, folder: Path, model: str):
    """Evaluate a training, and make it a run of this model."""
    evaluation = training.with_name(f"{training.name}-evaluation")
    evaluate_run(training, training, [1, 3, 10], evaluation, threads=1)
    publish_run(training, evaluation, training, model, "fast", folder)
    return folder


def scorer_of(folder: Path):
    run = Run(folder)
    return run.model.on(run.dataset.graph("train"))
