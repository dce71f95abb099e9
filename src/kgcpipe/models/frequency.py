"""The counting baseline. A model that does not beat it has learned nothing of the query entity."""

import numpy as np
from scipy import sparse

from kgcpipe.datasets.graph import Ids, both_directions
from kgcpipe.ranking.scorer import Scores


def count_answers(train: Ids, num_relations: int) -> dict[str, Ids]:
    """How often each entity answers each relation or its inverse."""
    _, relations, answers = both_directions(train, num_relations).T
    keys, counts = np.unique(relations << 32 | answers, return_counts=True)
    relations, answers = np.divmod(keys, 1 << 32)
    return {"relations": relations, "answers": answers, "counts": counts}


class FrequencyScorer:
    def __init__(self, tensors: dict[str, Ids], num_entities: int, num_relations: int) -> None:
        self._counts = sparse.csr_array(
            (tensors["counts"].astype(np.float32), (tensors["relations"], tensors["answers"])),
            shape=(2 * num_relations, num_entities),
        )

    def scores(self, entities: Ids, relations: Ids) -> Scores:
        return self._counts[relations].toarray()
