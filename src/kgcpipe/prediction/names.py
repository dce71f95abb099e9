"""From the names that users type to ids."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from kgcpipe.datasets.dataset import Dataset, Ids
from kgcpipe.datasets.names import clean_name
from kgcpipe.errors import KgcError, nearest

OPEN = -1  # the part of a query that is asked for


def query_ids(dataset: Dataset, queries: pd.DataFrame) -> Ids:
    """[queries, 3]: head, relation and tail, with OPEN for a missing one."""
    return np.column_stack(
        [
            entity_ids(dataset, queries["head"]),
            _ids(queries["relation"], "relation", dataset.relations, dataset.relations),
            entity_ids(dataset, queries["tail"]),
        ]
    )


def entity_ids(dataset: Dataset, names: Iterable[object]) -> Ids:
    """A display name will do where only one entity has it."""
    return _ids(names, "entity", dataset.entities, dataset.labels)


def _ids(given: Iterable[object], kind: str, names: pd.Index, labels: pd.Index) -> Ids:
    texts = ["" if pd.isna(name) else clean_name(str(name)) for name in given]
    ids = names.get_indexer(texts).astype(np.int64)
    for row in np.flatnonzero(ids < 0):
        if texts[row]:
            ids[row] = _id_by_label(texts[row], kind, names, labels)
    return ids


def _id_by_label(text: str, kind: str, names: pd.Index, labels: pd.Index) -> int:
    found = labels.get_indexer_for([text])
    if len(found) > 1:
        choices = ", ".join(map(repr, names[found[:5]]))
        raise KgcError(f"{len(found)} entities are displayed as {text!r}. Name one: {choices}.")
    if found[0] < 0 and text[0] == "'" and text[1:] in names:  # as our own CSV files guard it
        return names.get_loc(text[1:])
    if found[0] < 0:
        spellings = {name.casefold(): name for name in names.union(labels)}
        choices = ", ".join(repr(spellings[n]) for n in nearest(text.casefold(), spellings, 3))
        raise KgcError(f"There is no {kind} {text!r}. The nearest names are {choices}.")
    return int(found[0])
