"""Shortlists with their answers marked, to fit and judge the ranker on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kgcpipe.datasets.graph import Graph, Ids, both_directions
from kgcpipe.ranking.answers import AnswerIndex
from kgcpipe.ranking.ranks import tie_ranks
from kgcpipe.reranking.features import FeatureExtractor, Shortlist


@dataclass
class RankerExamples:
    """Queries that have an answer among their candidates. Rows are padded to one length."""

    features: Tensor  # [queries, candidates, features]
    present: Tensor  # [queries, candidates]: False for padding
    directions: Tensor  # [queries]
    correct: Tensor  # [queries, candidates]
    base: Tensor  # [queries, candidates]: the bases' scores
    answers: int  # those that are no candidate included

    @property
    def recall(self) -> float:
        return int(self.correct.sum()) / self.answers

    def mrr(self, scores: Tensor) -> float:
        """Filtered MRR within the candidates. An answer that is no candidate counts as 0."""
        rivals = scores.masked_fill(self.correct | ~self.present, torch.nan)
        rivals, own = rivals[self.correct.nonzero()[:, 0]], scores[self.correct]
        return float((1 / tie_ranks(rivals.numpy(), own.numpy())).sum()) / self.answers


def pad(shortlists: Sequence[Shortlist]) -> tuple[Tensor, Tensor, Tensor]:
    """The ranker's input: features, which rows are present, and directions."""
    sizes = torch.tensor([len(each.candidates) for each in shortlists])
    features = _stack([each.features for each in shortlists])
    directions = torch.tensor([each.query.direction for each in shortlists])
    return features, torch.arange(features.shape[1]) < sizes[:, None], directions


def _stack(rows: list[np.ndarray]) -> Tensor:
    return torch.nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, rows)), batch_first=True)


def distinct_queries(triples: Ids, num_relations: int) -> Ids:
    """(entity, direction) rows for both ends of the triples, sorted by direction."""
    return np.unique(both_directions(triples, num_relations)[:, 1::-1], axis=0)[:, ::-1]


def collect_examples(
    parts: Iterable[tuple[FeatureExtractor, Ids]], true: Graph
) -> RankerExamples | None:
    """Ask each extractor its queries, whose answers are in `true`. None if no answer is found."""
    index = AnswerIndex(true.triples, true.num_entities, true.num_relations)
    kept, correct, base, total = [], [], [], 0
    for extractor, queries in parts:
        found = extractor.shortlists(*queries.T)
        for (shortlist, scores), start, count in zip(found, *index.spans(*queries.T), strict=True):
            answers = set(index.answers[start : start + count].tolist())
            answers -= set(shortlist.query.known.tolist())
            total += len(answers)
            if any(marks := [entity in answers for entity in shortlist.candidates.tolist()]):
                kept.append(shortlist)
                correct.append(np.array(marks))
                base.append(scores[shortlist.candidates])
    return RankerExamples(*pad(kept), _stack(correct), _stack(base), total) if kept else None
