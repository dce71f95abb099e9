"""What the entities' types say: who may be a candidate, and how usual its types are as answers."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import sparse

from kgcpipe.datasets.domains import Domains
from kgcpipe.datasets.graph import Ids, both_directions
from kgcpipe.ranking.scorer import Scores
from kgcpipe.reranking.families.family import (
    Columns,
    Family,
    FamilyInputs,
    FamilySignals,
    RankedQuery,
)

STRAYS = 0.02  # where a larger share of the known answers does not fit, types bar nobody


class TypeFamily(Family):
    def __init__(self, inputs: FamilyInputs, stored: Sequence[str]) -> None:
        super().__init__(inputs, stored)
        self._domains = Domains(inputs.graph, inputs.attributes)
        listed = _listed_types(inputs)
        codes, names = pd.factorize(listed)
        shape = self.graph.num_entities, len(names)
        self._types = sparse.csr_array(
            (np.ones(len(codes), np.float32), (listed.index, codes)), shape
        )
        # Each entity has one vote, which its types share.
        self._votes = sparse.diags_array(1 / np.maximum(self._types.sum(axis=1), 1)) @ self._types
        self._of_direction = lru_cache(8)(self._count)

    @staticmethod
    def suits(inputs: FamilyInputs) -> bool:
        return _listed_types(inputs).nunique() > 1

    def _count(self, direction: int) -> tuple[Ids, sparse.csr_array, Scores]:
        """Who is barred; triples by [asker's type, answer's type]; and answers for each member."""
        triples = both_directions(self.inputs.graph.triples, self.inputs.graph.num_relations)
        askers, _, answers = triples[triples[:, 1] == direction].T
        misfits = ~self._domains.allowed(direction)
        barred = np.flatnonzero(misfits & (misfits[answers].sum() <= STRAYS * len(answers)))
        rates = self._types[answers].sum(axis=0) / (self._types.sum(axis=0) + 1)
        return barred, (self._votes[askers].T @ self._types[answers]).tocsr(), rates

    def signals_of(self, query: RankedQuery) -> FamilySignals:
        barred, pairs, rates = self._of_direction(query.direction)

        def columns(candidates: Ids) -> Columns:
            types, votes = self._types[candidates], self._votes[candidates]
            own = self._votes[[query.entity]]
            after_own = (own @ pairs).toarray()[0]
            return {
                "type_fits": self._domains.allowed(query.direction)[candidates],
                "type_rate": votes @ rates,
                "type_rate_most": types.multiply(rates).max(axis=1).toarray(),
                "type_pair": votes @ after_own / (after_own.max() + 1),
                "type_like_query": types @ own.toarray()[0],
                "type_like_known": votes
                @ self._types[query.known].sum(axis=0)
                / (len(query.known) + 1),
            }

        return FamilySignals(columns, barred=barred)


def _listed_types(inputs: FamilyInputs) -> pd.Series:
    """A row for each type of each entity, under the entity's id."""
    types = inputs.attributes.entities.get("types", pd.Series([], dtype=object))
    return types.reset_index(drop=True).explode().dropna()
