"""The three parts of a dataset: the graph, what is said about it, and the questions asked of it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

type Ids = NDArray[np.int64]

COLUMNS = ("head", "relation", "tail")


@dataclass(frozen=True)
class Vocabulary:
    """An id is a place in one of these lists of names."""

    entities: pd.Index
    relations: pd.Index

    def grown(self, entities: Iterable[str]) -> Self:
        """With the new ones of these names at the end, so that every id keeps its meaning."""
        new = pd.Index(list(entities), dtype=str).difference(self.entities)
        return type(self)(self.entities.append(new), self.relations)


@dataclass(frozen=True)
class Graph:
    """The facts that a model may use."""

    vocabulary: Vocabulary
    triples: Ids  # [triples, 3]: head, relation, tail

    @property
    def num_entities(self) -> int:
        return len(self.vocabulary.entities)

    @property
    def num_relations(self) -> int:
        """Without inverses, here and wherever this name is used."""
        return len(self.vocabulary.relations)


@dataclass(frozen=True)
class Questions:
    """Held-out triples, each asked from both of its ends."""

    graph: Graph  # what the answers are to be found from
    triples: Ids
    known: Ids  # true triples, which are no rivals of an answer


@dataclass(frozen=True)
class Attributes:
    """All that is known beside the triples. A column is absent where the files do not give it.

    entities: a row an id. `label` always; `types` and `aliases`, both lists; `description`.
    relations: a row an id. `target` always: whether the relation is measured and predicted.
    facts: a row for each triple that the files say more of. `head`, `relation` and `tail` as ids,
        and `denied`, always; `source` and `date`. A denied triple is in no split.
    """

    entities: pd.DataFrame
    relations: pd.DataFrame
    facts: pd.DataFrame

    @classmethod
    def plain(cls, vocabulary: Vocabulary) -> Self:
        """Each entity is its own label, and every relation a target."""
        no_facts = dict.fromkeys(COLUMNS, np.empty(0, np.int64)) | {"denied": np.empty(0, bool)}
        return cls(
            pd.DataFrame({"label": vocabulary.entities}),
            pd.DataFrame({"target": np.ones(len(vocabulary.relations), bool)}),
            pd.DataFrame(no_facts),
        )

    @property
    def denied(self) -> Ids:
        return self.facts.loc[self.facts["denied"], list(COLUMNS)].to_numpy(np.int64)

    @property
    def target(self) -> NDArray[np.bool_]:
        """A mask over the relations."""
        return self.relations["target"].to_numpy(bool)


def both_directions(triples: Ids, num_relations: int) -> Ids:
    """The triples, then each as (tail, relation + num_relations, head)."""
    return np.concatenate([triples, triples[:, ::-1] + [0, num_relations, 0]])


def spread(starts: Ids, counts: Ids) -> tuple[Ids, Ids]:
    """Every place in these ranges, after the number of the range that it is in."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners]


def triples_digest(triples: Ids) -> str:
    return hashlib.sha256(triples.tobytes()).hexdigest()
