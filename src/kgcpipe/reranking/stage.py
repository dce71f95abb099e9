"""The ranker stage: from bases and path statistics to a run folder that holds them all."""

import logging
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from kgcpipe.datasets.dataset import Dataset, load_dataset
from kgcpipe.datasets.graph import Ids
from kgcpipe.evidence.adjacency import build_adjacency
from kgcpipe.evidence.rules import RULES_FILE, mining_seconds, read_rules
from kgcpipe.files import copy_file
from kgcpipe.kinds.kind import Fitted, Task
from kgcpipe.reranking.bases import Base, base_folders
from kgcpipe.reranking.examples import Examples, collect_examples, distinct_queries
from kgcpipe.reranking.features import Describer
from kgcpipe.reranking.fit import fit_ranker
from kgcpipe.runs.folder import copy_run, training_seconds
from kgcpipe.settings.rerank import RerankSettings
from kgcpipe.training.device import prepare_cpu

log = logging.getLogger(__name__)

VALID_QUERIES = 4000  # that choose the epoch, and between the ranker and its bases
MOST_QUERIES = 40_000  # of valid that `fit_on: valid` learns from


class Sources(NamedTuple):
    """A dataset folder, and what was fitted on its train split."""

    dataset: Path | None
    rules: Path
    bases: list[Path]

    def describers(
        self, dataset: Dataset, graphs: list[Ids], settings: RerankSettings
    ) -> list[Describer]:
        rules, bases = read_rules(self.rules), [Base.load(folder) for folder in self.bases]
        sizes = dataset.num_entities, dataset.num_relations
        return [Describer(build_adjacency(g, *sizes), rules, bases, settings) for g in graphs]

    def seconds(self) -> float:
        return sum(map(training_seconds, self.bases)) + mining_seconds(self.rules)


def fit_reranker(task: Task[RerankSettings]) -> Fitted:
    settings, seed, folder = task.settings, task.seed, task.folder

    def sources(part: str) -> Sources:
        bases = [task.inputs[f"{part}.base{number}"] for number in range(len(settings.bases))]
        return Sources(task.inputs.get(part), task.inputs[f"{part}.paths"], bases)

    whole, holdout = sources("whole"), sources("holdout") if "holdout" in task.inputs else None
    started, rng = time.monotonic(), np.random.default_rng(seed)
    prepare_cpu(task.compute.threads)
    asked = task.valid.triples
    dataset = Dataset(task.graph.vocabulary, task.graph.triples, asked, asked[:0], task.attributes)
    (describer,) = whole.describers(dataset, [dataset.train], settings)
    queries = distinct_queries(dataset.valid, dataset.num_relations)
    order = rng.permutation(len(queries))
    judges = min(VALID_QUERIES, len(order) if holdout else len(order) // 5)
    valid = collect_examples([(describer, queries[np.sort(order[:judges])])], dataset.valid)
    if holdout:
        train = _held_out_examples(holdout, dataset, settings, rng)
    else:
        rest = queries[np.sort(order[judges:][:MOST_QUERIES])]
        train = collect_examples([(describer, rest)], dataset.valid)

    fitted: dict[str, Any] = {"tensors": {}, "history": [], "reranks": False}
    if train and valid:
        fitted = _fit(train, valid, 2 * dataset.num_relations, settings, seed)
        fitted["features"] = describer.names
    if not fitted["reranks"]:
        fitted["note"] = "Re-ranking does not beat its base on valid, so the base's order is kept."
        log.warning(fitted["note"])

    copy_file(whole.rules, folder / RULES_FILE)
    for source, target in zip(whole.bases, base_folders(folder, len(whole.bases)), strict=True):
        copy_run(source, target)
    seconds = time.monotonic() - started + whole.seconds() + (holdout.seconds() if holdout else 0)
    fitted |= {"fitted_on": settings.fit_on, "train_seconds": round(seconds, 3)}
    return Fitted(fitted.pop("tensors"), fitted.pop("history"), fitted)


def _held_out_examples(
    holdout: Sources, whole: Dataset, settings: RerankSettings, rng: np.random.Generator
) -> Examples | None:
    """Each fold is asked of a graph that has the other folds back in it, and so is almost as
    dense as the graph that the ranker will be used on."""
    dataset = load_dataset(holdout.dataset)
    held = dataset.test
    folds = np.array_split(rng.permutation(len(held)), settings.folds)
    graphs = [np.concatenate([dataset.train, np.delete(held, fold, axis=0)]) for fold in folds]
    queries = [distinct_queries(held[fold], dataset.num_relations) for fold in folds]
    log.info("Describing %d held-out queries", sum(map(len, queries)))
    describers = holdout.describers(dataset, graphs, settings)
    examples = collect_examples(list(zip(describers, queries, strict=True)), held)
    if examples:  # the hold-out lacks a relation that only test has, which shifts its ids
        ids = torch.tensor(whole.relations.get_indexer(dataset.relations))
        examples.relations = torch.cat([ids, ids + whole.num_relations])[examples.relations]
    return examples


def _fit(
    train: Examples, valid: Examples, num_relations: int, settings: RerankSettings, seed: int
) -> dict[str, Any]:
    base_mrr = valid.mrr(valid.base)
    log.info("On valid, candidate recall is %.3f and the base's MRR %.4f", valid.recall, base_mrr)
    ranker, history = fit_ranker(train, valid, num_relations, settings.ranker, seed)
    best = max(history, key=lambda row: row["valid_mrr"])
    return {
        "tensors": {name: tensor.numpy() for name, tensor in ranker.state_dict().items()},
        "history": history,
        "reranks": best["valid_mrr"] > base_mrr,
        "best_epoch": best["epoch"],
        "candidate_recall": valid.recall,
        "base_valid_mrr": base_mrr,
    }
