"""Entity features, an encoder and a decoder: the papers' models and their baselines."""

from __future__ import annotations

__lazy_modules__ = [
    "kgcpipe.datasets.dataset",
    "kgcpipe.datasets.graph",
    "kgcpipe.graph.expand",
    "kgcpipe.graph.operators",
    "kgcpipe.kinds.run",
    "kgcpipe.models.network",
    "kgcpipe.models.scorer",
    "kgcpipe.training.checkpoint",
    "kgcpipe.training.neural",
]

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from kgcpipe.datasets.dataset import Dataset
from kgcpipe.datasets.graph import Graph
from kgcpipe.graph.expand import expand
from kgcpipe.graph.operators import load_operator
from kgcpipe.kinds.kind import Embeddings, Fitted, GraphSize, Kind, Model, Resources, Task
from kgcpipe.kinds.needs import MotifMatrices, Need
from kgcpipe.kinds.run import Run
from kgcpipe.models.network import TrainingGraph
from kgcpipe.models.scorer import SCORER_TENSORS, NeuralScorer
from kgcpipe.settings.base import merge
from kgcpipe.settings.neural import NeuralSettings
from kgcpipe.training.checkpoint import Checkpoint
from kgcpipe.training.neural import fit_neural


class Neural(Kind[NeuralSettings]):
    settings = NeuralSettings
    uses_gpu = True

    def models(self) -> dict[str, dict[str, Any]]:
        return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())

    def configure(self, raw: dict[str, Any], shared: Mapping[str, Any]) -> dict[str, Any]:
        if isinstance(raw.get("train", {}), dict):  # validation refuses anything else
            raw = merge(raw, {"train": shared["train"]})
        features = raw.get("features")
        if isinstance(features, dict) and features.get("combine", "plain") != "plain":
            raw = merge({"features": {"motifs": shared["motifs"]}}, raw)
        return raw

    def identify(self, settings: NeuralSettings) -> dict[str, Any]:
        # Values come from the recipes, and the classes' defaults never change. Leaving those
        # out lets a release add a setting without discarding anyone's trainings.
        return settings.model_dump(mode="json", exclude_defaults=True)

    def needs(self, settings: NeuralSettings) -> Mapping[str, Need]:
        return {"motifs": MotifMatrices(tuple(settings.motifs))} if settings.motifs else {}

    def resources(self, settings: NeuralSettings, size: GraphSize) -> Resources:
        megabytes, minutes = super().resources(settings, size)
        megabytes += size.triples // 50 if settings.motifs else 0
        return Resources(megabytes, minutes * max(1, min(settings.train.epochs // 20, 10)))

    def fit(self, task: Task[NeuralSettings]) -> Fitted:
        graph, settings = task.graph, task.settings
        sizes = graph.num_entities, graph.num_relations
        operators = {m: load_operator(task.inputs["motifs"], m) for m in settings.motifs}
        valid = task.valid.triples
        facts = fit_neural(
            settings,
            task.seed,
            Dataset(graph.vocabulary, graph.triples, valid, valid[:0], task.attributes),
            TrainingGraph(*sizes, expand(graph.triples, *sizes), operators),
            Checkpoint(task.checkpoint, task.identity),
            title=task.title,
            device_name=task.compute.device,
            threads=task.compute.threads,
            checkpoint_seconds=task.compute.checkpoint_seconds,
        )
        return Fitted(facts.pop("tensors"), facts.pop("history"), facts)

    def load(self, run: Run) -> Model:
        return NeuralModel(run)


class NeuralModel(Model):
    def __init__(self, run: Run) -> None:
        self._tensors = run.tensors(SCORER_TENSORS)
        self._scorer = NeuralScorer.restore(run.record["settings"], self._tensors)

    def on(self, graph: Graph) -> NeuralScorer:
        return self._scorer

    @property
    def vectors(self) -> Embeddings:
        return Embeddings(self._tensors["entity_vectors"], self._tensors["relation_vectors"])
