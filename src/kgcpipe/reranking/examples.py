"""Described queries with their answers marked, to fit and judge the ranker on."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kgcpipe.datasets.graph import Ids, both_directions
from kgcpipe.ranking.answers import AnswerIndex
from kgcpipe.reranking.features import Described, Describer


@dataclass
class Examples:
    """Queries that have an answer among their candidates. Rows are padded to one length."""

    features: Tensor  # [queries, candidates, features]
    present: Tensor  # [queries, candidates]: False for padding
    relations: Tensor  # [queries]
    correct: Tensor  # [queries, candidates]
    base: Tensor  # [queries, candidates]: the bases' scores
    answers: int  # those that are no candidate included

    @property
    def recall(self) -> float:
        return int(self.correct.sum()) / self.answers

    def mrr(self, scores: Tensor) -> float:
        """Filtered MRR within the candidates. An answer that is no candidate counts as 0."""
        rivals = scores.masked_fill(self.correct | ~self.present, -torch.inf)
        rivals, own = rivals[self.correct.nonzero()[:, 0]], scores[self.correct][:, None]
        ranks = 1 + ((rivals > own).sum(1) + (rivals >= own).sum(1)) / 2
        return float((1 / ranks).sum()) / self.answers


def pad(queries: list[Described]) -> tuple[Tensor, Tensor, Tensor]:
    """The ranker's input: features, which rows are present, and relations."""
    sizes = torch.tensor([len(query.candidates) for query in queries])
    features = _stack([query.features for query in queries])
    relations = torch.tensor([query.relation for query in queries])
    return features, torch.arange(features.shape[1]) < sizes[:, None], relations


def _stack(rows: list[np.ndarray]) -> Tensor:
    return torch.nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, rows)), batch_first=True)


def distinct_queries(triples: Ids, num_relations: int) -> Ids:
    """(entity, relation) rows in both directions, sorted by relation."""
    return np.unique(both_directions(triples, num_relations)[:, 1::-1], axis=0)[:, ::-1]


def collect_examples(parts: list[tuple[Describer, Ids]], triples: Ids) -> Examples | None:
    """Ask each describer its queries; `triples` hold their answers. None if no answer is found."""
    graph = parts[0][0].graph
    index = AnswerIndex(triples, graph.num_entities, graph.num_relations // 2)
    kept, correct, base, total = [], [], [], 0
    for describer, queries in parts:
        entities, relations = queries.T
        starts, counts = index.spans(entities, relations)
        described = describer.describe(entities, relations)
        for (query, scores), start, count in zip(described, starts, counts, strict=True):
            answers = set(index.answers[start : start + count].tolist()) - set(query.known.tolist())
            total += len(answers)
            if any(marks := [entity in answers for entity in query.candidates.tolist()]):
                kept.append(query)
                correct.append(np.array(marks))
                base.append(scores[query.candidates])
    return Examples(*pad(kept), _stack(correct), _stack(base), total) if kept else None
