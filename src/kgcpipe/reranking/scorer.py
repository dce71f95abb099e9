"""A re-ranker as a scorer."""

from itertools import islice
from pathlib import Path

import numpy as np
import torch

from kgcpipe.datasets.dataset import load_dataset
from kgcpipe.datasets.graph import Graph, Ids
from kgcpipe.evidence.adjacency import build_adjacency
from kgcpipe.evidence.rules import RULES_FILE, read_rules
from kgcpipe.kinds.kind import Model
from kgcpipe.kinds.run import Run
from kgcpipe.ranking.scorer import Scorer, Scores
from kgcpipe.reranking.bases import Base, MeanOfBases, base_folders
from kgcpipe.reranking.examples import pad
from kgcpipe.reranking.features import Describer
from kgcpipe.reranking.network import Ranker
from kgcpipe.runs import scorers
from kgcpipe.runs.folder import read_record, read_tensors
from kgcpipe.settings.rerank import RerankSettings

_RANKED_AT_ONCE = 16


class RerankScorer:
    """Answers in train score 0, candidates their log-probability, and all others less than the
    last candidate, in the bases' order."""

    def __init__(self, describer: Describer, ranker: Ranker) -> None:
        self._describer, self._ranker = describer, ranker

    @torch.no_grad()
    def scores(self, entities: Ids, relations: Ids) -> Scores:
        scores = np.empty((len(entities), self._describer.graph.num_entities), np.float32)
        order = np.argsort(relations, kind="stable")
        pending = zip(
            order, self._describer.describe(entities[order], relations[order]), strict=True
        )
        while batch := list(islice(pending, _RANKED_AT_ONCE)):
            features, present, asked = pad([query for _, (query, _) in batch])
            ranked = self._ranker(self._ranker.scale(features), present, asked).log_softmax(1)
            for (row, (query, base)), top in zip(batch, ranked.numpy(), strict=True):
                top = top[: len(query.candidates)]
                np.add(base, top.min() - 1, out=scores[row])
                scores[row, query.candidates] = top
                scores[row, query.known] = 0
        return scores


def load_scorer(folder: Path) -> Scorer:
    record = read_record(folder)
    settings = RerankSettings.model_validate(record["settings"])
    folders = base_folders(folder, len(settings.bases))
    if not record["reranks"]:
        kept = [scorers.load_scorer(base) for base in folders]
        return MeanOfBases(kept) if len(kept) > 1 else kept[0]

    dataset = load_dataset(folder)
    graph = build_adjacency(dataset.train, dataset.num_entities, dataset.num_relations)
    bases = [Base.load(base) for base in folders]
    with torch.random.fork_rng(devices=[]):
        ranker = Ranker(len(record["features"]), graph.num_relations, settings.ranker)
    ranker.load_state_dict({name: torch.from_numpy(x) for name, x in read_tensors(folder).items()})
    return RerankScorer(Describer(graph, read_rules(folder / RULES_FILE), bases, settings), ranker)


class RerankModel(Model):
    def __init__(self, run: Run) -> None:
        self._folder = run.folder

    def on(self, graph: Graph) -> Scorer:
        return load_scorer(self._folder)
