"""A model's runs, and the parts of a predictor that are made from them when first needed."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

import numpy as np

from kgcpipe.datasets.dataset import SPLITS
from kgcpipe.datasets.graph import Graph
from kgcpipe.files import atomic_path, digest, write_json
from kgcpipe.kinds.carry import carry_over
from kgcpipe.kinds.kind import Compute
from kgcpipe.kinds.run import Run
from kgcpipe.prediction.cache import Cache
from kgcpipe.prediction.calibration import Calibration, calibrate
from kgcpipe.prediction.demand import Demand
from kgcpipe.prediction.ensemble import Ensemble
from kgcpipe.prediction.search import Search
from kgcpipe.prediction.sieve import Sieve
from kgcpipe.prediction.signals import Signals
from kgcpipe.runs.layout import RECORD
lazy from kgcpipe.evidence.explain import Explainer
lazy from kgcpipe.evidence.rules import RULES_FILE


class Seeds:
    def __init__(self, folders: Sequence[Path], all_facts: bool, threads: int | None) -> None:
        self.measured = [Run(folder) for folder in folders]
        self.dataset = self.measured[0].dataset
        self.graph = self.dataset.graph(*SPLITS) if all_facts else self.dataset.graph("train")
        self._all_facts, self._threads = all_facts, threads
        # Named now: a folder may be written again while its model is in memory.
        self._caches = [Cache(folder) for folder in folders]

    @cached_property
    def answering(self) -> list[Run]:
        """The measured runs, or these carried over to all facts."""
        if not self._all_facts:
            return self.measured
        folders = [cache.place(f"all-facts/{RECORD}").parent for cache in self._caches]
        return [
            carry_over(run, self.graph, folder, Compute(threads=self._threads))
            for run, folder in zip(self.measured, folders, strict=True)
        ]

    @cached_property
    def ensemble(self) -> Ensemble:
        return Ensemble([run.model.on(self.graph) for run in self.answering], self.graph)

    @cached_property
    def calibration(self) -> Calibration:
        if self.measured[0].record["fitted_on"] != "train":
            return Calibration(unfitted_because="the model was fitted on valid")
        seeds = digest([cache.key for cache in self._caches])
        path = self._caches[0].place(f"calibration-{seeds}.json")
        with suppress(OSError, ValueError, TypeError):  # absent or damaged
            return Calibration(**json.loads(path.read_bytes()))
        calibration = calibrate(*self._on_train, self.dataset)
        write_json(path, asdict(calibration))
        return calibration

    @cached_property
    def sieve(self) -> Sieve:
        """It passes no link that valid or test holds or settles, whichever model answers."""
        return Sieve(self.dataset.graph(*SPLITS), self.dataset.attributes)

    @cached_property
    def search(self) -> Search:
        demand = self._demand(self.graph) if self._all_facts else self._on_train[1]
        signals = Signals(self.ensemble, demand, self.calibration.sharpness)
        return Search(signals, self.sieve, self.calibration)

    @cached_property
    def search_on_train(self) -> Search:
        """The same search by the measured model, to which valid and test are unknown."""
        signals = Signals(*self._on_train, self.calibration.sharpness)
        sieve = Sieve(signals.ensemble.graph, self.dataset.attributes)
        return Search(signals, sieve, self.calibration)

    @cached_property
    def explainer(self) -> Explainer:
        run = self.answering[0]
        rules = next(run.folder.glob(RULES_FILE), None)
        return Explainer(self.graph, self.dataset.attributes, rules, run.model.vectors)

    @cached_property
    def _on_train(self) -> tuple[Ensemble, Demand]:
        train = self.dataset.graph("train")
        if not self._all_facts:
            return self.ensemble, self._demand(train)
        scorers = [run.model.on(train) for run in self.measured]
        return Ensemble(scorers, train), self._demand(train)

    def _demand(self, graph: Graph) -> Demand:
        path = self._caches[0].place(f"demand-{len(graph.triples)}.npy")
        with suppress(OSError, ValueError, EOFError):  # absent or damaged
            return Demand(graph, np.load(path))
        demand = Demand(graph)
        with atomic_path(path) as partial:
            np.save(partial, demand.weights)
        return demand
