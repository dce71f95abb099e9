"""Filtered ranks: the evaluation protocol, written once."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from kgcpipe.datasets.dataset import Dataset
from kgcpipe.datasets.graph import Ids, Questions, both_directions
from kgcpipe.ranking.answers import AnswerIndex
from kgcpipe.ranking.batches import scored_batches
from kgcpipe.ranking.scorer import Scorer, Scores

type Ranks = NDArray[np.float64]


def tie_ranks(rivals: Iterable[Scores], own: Iterable[float]) -> Ranks:
    """The rank of each score among its row of rivals: on ties, the mean of best and worst.

    NaN is neither above nor equal to any score, so it takes a rival out of the race.
    """
    # Row by row: a row stays in the cache, and NumPy counts along an axis many times slower.
    counts = [
        np.count_nonzero(row > score) + np.count_nonzero(row >= score)
        for row, score in zip(rivals, own, strict=True)
    ]
    return 1 + np.array(counts) / 2


def rank_split(scorer: Scorer, dataset: Dataset, split: str) -> Ranks:
    return rank_questions(scorer, dataset.questions(split))


def directed(questions: Questions) -> tuple[Ids, AnswerIndex]:
    """A query for each triple's tail, then for each triple's head; and their filter."""
    graph = questions.graph
    known = AnswerIndex(questions.known, graph.num_entities, graph.num_relations)
    return both_directions(questions.triples, graph.num_relations), known


def rank_questions(scorer: Scorer, questions: Questions) -> Ranks:
    return filtered_ranks(scorer, *directed(questions))


def filtered_ranks(scorer: Scorer, queries: Ids, known: AnswerIndex) -> Ranks:
    """Rank each (entity, direction, answer) among all entities but the other known answers."""
    ranks = np.empty(len(queries))
    for members, rivals, own, repeated in _races(scorer, queries, known):
        ranks[members] = tie_ranks(rivals, own) - repeated / 2
    return ranks


def plain_and_typed_ranks(
    scorer: Scorer, questions: Questions, allowed: Callable[[int], NDArray[np.bool_]]
) -> tuple[Ranks, Ranks]:
    """The second ranks are those of a list that puts each direction's `allowed` entities first."""
    queries, known = directed(questions)
    plain, typed = np.empty((2, len(queries)))
    for members, rivals, own, repeated in _races(scorer, queries, known):
        plain[members] = tie_ranks(rivals, own) - repeated / 2
        for direction in np.unique(queries[members, 1]):
            mask, rows = allowed(direction), np.flatnonzero(queries[members, 1] == direction)
            places = np.flatnonzero(mask)
            among = tie_ranks((rivals[row].take(places) for row in rows), own[rows])
            typed[members[rows]] = among - repeated[rows] / 2
            # An answer that does not fit also falls behind the fitting rivals that it had beaten.
            misfits = ~mask[queries[members[rows], 2]]
            for row, rank in zip(rows[misfits], among[misfits], strict=True):
                beaten = np.count_nonzero(~np.isnan(rivals[row][places])) - (rank - 1)
                typed[members[row]] = plain[members[row]] + beaten
    return plain, typed


def _races(
    scorer: Scorer, queries: Ids, known: AnswerIndex
) -> Iterator[tuple[Ids, list[Scores], Scores, NDArray[np.bool_]]]:
    """For each batch: its rows of `queries`, their rivals' scores and their own.

    An answer that is not known stays among its rivals, and the last array marks those.
    """
    for batch in scored_batches(scorer, queries, known.num_entities):
        places = batch.rows, queries[batch.members, 2]
        own = batch.scores[places]
        batch.scores[known.lookup(*batch.queries.T)] = np.nan
        rivals = [batch.scores[row] for row in batch.rows.tolist()]
        yield batch.members, rivals, own, ~np.isnan(batch.scores[places])
