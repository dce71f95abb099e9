"""The seeds of one model, asked together in batches of bounded size."""

from collections.abc import Iterator, Sequence

import numpy as np

from kgcpipe.datasets.dataset import SPLITS, Dataset
from kgcpipe.datasets.graph import Ids
from kgcpipe.errors import KgcError
from kgcpipe.ranking.answers import AnswerIndex
from kgcpipe.ranking.scorer import Scorer, Scores

SCORES_PER_BATCH = 2**23


class Ensemble:
    """A question is a row (entity, relation), a directed link a row (entity, relation, answer).

    With R relations, R + r asks for the head of r.
    """

    def __init__(self, scorers: Sequence[Scorer], dataset: Dataset) -> None:
        self.scorers = scorers
        self.dataset = dataset
        sizes = dataset.num_entities, dataset.num_relations
        self.train = AnswerIndex(dataset.train, *sizes)
        self.known = AnswerIndex(dataset.triples(*SPLITS), *sizes)
        heads, relations, tails = dataset.train.T
        self._has_loops = np.tile(np.isin(np.arange(sizes[1]), relations[heads == tails]), 2)

    def batches(self, questions: Ids) -> Iterator[tuple[slice, Scores]]:
        """Each batch's place in `questions`, and its scores [seeds, questions, entities]."""
        size = max(1, SCORES_PER_BATCH // (len(self.scorers) * self.dataset.num_entities))
        for start in range(0, len(questions), size):
            batch = slice(start, start + size)
            entities, relations = np.ascontiguousarray(questions[batch].T)
            scores = np.stack([scorer.scores(entities, relations) for scorer in self.scorers])
            if np.isnan(scores.max()):
                raise KgcError("The model's scores include NaN. Train it again.")
            yield batch, scores

    def grouped(self, links: Ids) -> Iterator[tuple[Ids, Scores, Ids, Ids]]:
        """Ask each distinct question of `links` once.

        Yields a batch of questions, its scores, the links that it answers and their rows in it.
        """
        questions, asked = np.unique(links[:, :2], axis=0, return_inverse=True)
        order = np.argsort(asked, kind="stable")
        for batch, scores in self.batches(questions):
            first, last = np.searchsorted(asked, [batch.start, batch.stop], sorter=order)
            members = order[first:last]
            yield questions[batch], scores, members, asked[members] - batch.start

    def scores_of(self, links: Ids) -> Scores:
        """[seeds, links]"""
        found = np.empty((len(self.scorers), len(links)), np.float32)
        for _, scores, members, rows in self.grouped(links):
            found[:, members] = scores[:, rows, links[members, 2]]
        return found

    def hide(self, scores: Scores, questions: Ids, index: AnswerIndex) -> None:
        """Set to -inf the answers in `index`, and self-loops where the relation has none."""
        entities, relations = questions.T
        rows, answers = index.lookup(entities, relations)
        scores[:, rows, answers] = -np.inf
        rows = np.flatnonzero(~self._has_loops[relations])
        scores[:, rows, entities[rows]] = -np.inf

    def flip(self, links: Ids) -> Ids:
        """The same links, asked from their other end."""
        count = self.dataset.num_relations
        return np.column_stack([links[:, 2], (links[:, 1] + count) % (2 * count), links[:, 0]])

    def triples(self, links: Ids) -> Ids:
        return np.where(links[:, [1]] < self.dataset.num_relations, links, self.flip(links))


def top(values: np.ndarray, k: int) -> Ids:
    """Where the k largest values are, best first, leaving out -inf. Ties go to the earliest."""
    cut = np.partition(values, -k)[-k] if k < len(values) else -np.inf
    above = np.flatnonzero(values > cut)
    best = above[np.argsort(-values[above], kind="stable")]
    if cut == -np.inf:
        return best
    return np.concatenate([best, np.flatnonzero(values == cut)[: k - len(best)]])


def in_split(dataset: Dataset, split: str, triples: Ids) -> np.ndarray:
    shape = dataset.num_entities, dataset.num_relations, dataset.num_entities
    asked, held = (
        np.ravel_multi_index(tuple(t.T), shape) for t in (triples, dataset.triples(split))
    )
    return np.isin(asked, held)
