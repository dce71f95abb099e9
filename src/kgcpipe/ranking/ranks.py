"""Filtered ranks: the evaluation protocol, written once."""

import numpy as np
from numpy.typing import NDArray

from kgcpipe.datasets.dataset import FILTERS, Dataset
from kgcpipe.datasets.graph import Ids, both_directions
from kgcpipe.errors import KgcError
from kgcpipe.ranking.answers import AnswerIndex
from kgcpipe.ranking.scorer import Scorer, Scores

Ranks = NDArray[np.float64]

_BATCH_SCORES = 2**24


class NotFiniteError(KgcError):
    """A score or a loss is NaN or infinite."""


def known_answers(dataset: Dataset, split: str) -> AnswerIndex:
    triples = dataset.triples(*FILTERS[split])
    return AnswerIndex(triples, dataset.num_entities, dataset.num_relations)


def rank_split(scorer: Scorer, dataset: Dataset, split: str) -> Ranks:
    """The rank of each triple's tail, then of each triple's head."""
    queries = both_directions(getattr(dataset, split), dataset.num_relations)
    return filtered_ranks(scorer, queries, known_answers(dataset, split))


def filtered_ranks(scorer: Scorer, queries: Ids, known: AnswerIndex) -> Ranks:
    """Rank each (entity, relation, answer) among all entities but the other known answers.

    A query with several answers is scored once. Ties take the mean of the best and worst rank.
    """
    distinct, which = np.unique(queries[:, 1] << 32 | queries[:, 0], return_inverse=True)
    order = np.argsort(which, kind="stable")
    sorted_which = which[order]
    ranks = np.empty(len(queries))
    step = max(1, _BATCH_SCORES // known.num_entities)
    for start in range(0, len(distinct), step):
        relations, entities = np.divmod(distinct[start : start + step], 1 << 32)
        scores = scorer.scores(entities, relations)
        if np.isnan(scores.max()):
            raise NotFiniteError("The model gave a NaN score, which has no rank")
        asked = order[slice(*np.searchsorted(sorted_which, [start, start + step]))]
        rows, answers = which[asked] - start, queries[asked, 2]
        targets = scores[rows, answers]
        # NaN is neither above nor equal to any score, so it takes an entity out of the race.
        scores[known.lookup(entities, relations)] = np.nan
        ranks[asked] = _ranks(scores, rows, answers, targets)
    return ranks


def _ranks(scores: Scores, rows: Ids, answers: Ids, targets: Scores) -> Ranks:
    own = ~np.isnan(scores[rows, answers])  # an answer that is not known ties with itself
    # Row by row: a row stays in the cache, and NumPy counts along an axis many times slower.
    rivals = [
        np.count_nonzero(scores[row] > target) + np.count_nonzero(scores[row] >= target)
        for row, target in zip(rows.tolist(), targets, strict=True)
    ]
    return 1 + (np.array(rivals) - own) / 2
