"""The trained models whose order is re-ranked, and the features that they give."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.special import log_softmax

from kgcpipe.datasets.graph import Ids
from kgcpipe.evidence.adjacency import Adjacency
from kgcpipe.models.dense import product
from kgcpipe.ranking.scorer import Scorer, Scores
from kgcpipe.reranking.neighbours import hide_known, pool_over_holders, sum_over_neighbours
from kgcpipe.reranking.roles import Columns, RelationRoles
from kgcpipe.runs.folder import read_tensors
from kgcpipe.runs.scorers import load_scorer

COMPARED_ANSWERS = 32


def base_folders(run_folder: Path, count: int) -> list[Path]:
    return [run_folder / "bases" / str(number) for number in range(count)]


def _cosines(left: Scores, right: Scores) -> Scores:
    # Through torch, like the bases' scores: a second pool of threads would fight with its own.
    return product(torch.from_numpy(left), torch.from_numpy(right).T).numpy()


@dataclass
class MeanOfBases:
    scorers: list[Scorer]

    def scores(self, entities: Ids, relations: Ids) -> Scores:
        each = [log_softmax(scorer.scores(entities, relations), 1) for scorer in self.scorers]
        return np.mean(each, axis=0)


class Base:
    def __init__(self, scorer: Scorer, vectors: Scores | None) -> None:
        self.scorer = scorer
        self.directions: Scores | None = None
        self.scores_among = getattr(scorer, "scores_among", None)  # neural models have it
        if vectors is not None:
            self.norms = np.linalg.norm(vectors, axis=1)
            self.directions = vectors / np.maximum(self.norms, 1e-12)[:, None]

    @classmethod
    def load(cls, folder: Path) -> "Base":
        vectors = read_tensors(folder, ("entity_vectors",)).get("entity_vectors")
        return cls(load_scorer(folder), vectors)

    def opinions(self, entities: Ids, relations: Ids, known: list[Ids]) -> list["Opinion"]:
        """One for each query, from a single matrix product."""
        scores = self.scorer.scores(entities, relations)
        similarity = [None] * len(scores)
        if self.directions is not None:
            distinct, rows = np.unique(entities, return_inverse=True)
            products = _cosines(self.directions[distinct], self.directions)
            similarity = [products[row] for row in rows]
        return [Opinion(self, *parts) for parts in zip(scores, similarity, known, strict=True)]


@dataclass
class Opinion:
    """What one base makes of one query."""

    base: Base
    scores: Scores  # [entities]
    similarity: Scores | None  # [entities]: cosine to the query's entity
    known: Ids

    def __post_init__(self) -> None:
        # Models pile their probability on the answers they were trained on, so leave those out.
        rest = self.scores.copy()
        rest[self.known] = rest.min()
        self.log_probability = log_softmax(rest)

    def features(
        self, graph: Adjacency, entity: int, roles: RelationRoles, candidates: Ids
    ) -> Columns:
        chosen, known = self.log_probability[candidates], self.known
        columns = {
            "score": self.scores[candidates],
            "log_probability": chosen,
            "gap": chosen - chosen.max(),
            "rank": (chosen > chosen[:, None]).sum(axis=1),
            "best": chosen.max(),
            "known_gap": self.scores[candidates] - self.scores[known].mean() if len(known) else 0,
            "beside_likely": sum_over_neighbours(graph, candidates, np.exp(self.log_probability)),
        }
        if self.base.scores_among:
            columns |= self._from_the_other_end(graph, entity, roles, candidates)
        if (directions := self.base.directions) is not None and self.similarity is not None:
            compared = directions[known[:: 1 + len(known) // COMPARED_ANSWERS]]
            like_known = _cosines(directions[candidates], compared)
            like_holders = pool_over_holders(graph, roles.inverse, candidates, self.similarity)
            columns |= {
                "norm": self.base.norms[candidates],
                "like_query": self.similarity[candidates],
                "like_known_most": like_known.max(axis=1, initial=-1),
                "like_known_mean": like_known.mean(axis=1) if len(known) else -1,
                "like_holders_most": like_holders[:, 0],
                "like_holders_mean": like_holders[:, 1],
            }
        return columns

    def _from_the_other_end(
        self, graph: Adjacency, entity: int, roles: RelationRoles, candidates: Ids
    ) -> Columns:
        """How the query's entity does as each candidate's answer, against the usual answers."""
        answers = np.append(entity, roles.frequent_askers[roles.frequent_askers != entity])
        inverses = np.full_like(candidates, roles.inverse)
        assert self.base.scores_among
        scores = self.base.scores_among(candidates, inverses, answers)
        reverse = scores[:, 0].copy()
        lead = reverse - scores.max(axis=1)
        hide_known(graph, candidates, roles.inverse, answers, scores)
        best = scores.max(axis=1)
        chance = reverse - best - np.log(np.exp(scores - best[:, None]).sum(axis=1))
        both = reverse + self.scores[candidates]
        return {
            "reverse": reverse,
            "reverse_gap": reverse - reverse.max(),
            "reverse_lead": lead,
            "reverse_log_probability": chance,
            "reverse_rank": (scores > reverse[:, None]).sum(axis=1),
            "both_gap": both - both.max(),
        }
