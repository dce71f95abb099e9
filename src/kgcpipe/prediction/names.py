"""From the names that users type to ids."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from kgcpipe.datasets.dataset import Dataset
from kgcpipe.datasets.graph import COLUMNS, Ids
from kgcpipe.datasets.names import clean_name
from kgcpipe.errors import KgcError, nearest
from kgcpipe.prediction.ensemble import top

OPEN = -1  # the part of a query that is asked for


def query_ids(dataset: Dataset, queries: pd.DataFrame) -> Ids:
    """[queries, 3]: head, relation and tail, with OPEN for a missing one."""
    places = queries.index if len(queries) > 1 else None
    entities = "entity", dataset.entities, dataset.labels
    kinds = entities, ("relation", dataset.relations, dataset.relations), entities
    return np.column_stack(
        [_ids(queries[column], *kind, places) for column, kind in zip(COLUMNS, kinds, strict=True)]
    )


def entity_ids(dataset: Dataset, names: Iterable[object]) -> Ids:
    return _ids(names, "entity", dataset.entities, dataset.labels, None)


def _ids(
    given: Iterable[object], kind: str, names: pd.Index, labels: pd.Index, places: pd.Index | None
) -> Ids:
    texts = ["" if pd.isna(name) is True else clean_name(str(name)) for name in given]
    ids = names.get_indexer(texts).astype(np.int64)
    for row in np.flatnonzero(ids < 0):
        if texts[row]:
            place = "" if places is None else f" (query {places[row]})"
            ids[row] = _id_by_alias(texts[row], kind, names, labels, place)
    return ids


def _id_by_alias(text: str, kind: str, names: pd.Index, labels: pd.Index, place: str) -> int:
    """A display name will do where one entity has it, and so will a name as our CSV guards it."""
    found = labels.get_indexer_for([text])
    if len(found) > 1:
        choices = ", ".join(map(repr, names[found[:5]]))
        raise KgcError(f"{len(found)} entities are shown as {text!r}{place}. Name one: {choices}.")
    if found[0] >= 0:
        return int(found[0])
    if text[0] == "'" and text[1:] in names:
        return names.get_loc(text[1:])
    choices = ", ".join(map(repr, _nearest_names(text, names.append(labels).unique())))
    raise KgcError(f"There is no {kind} {text!r}{place}. The nearest names are {choices}.")


def _nearest_names(text: str, names: pd.Index) -> list[str]:
    """Comparing takes seconds on a large graph, so first keep the names that share letter pairs."""
    text, lower = text.lower()[:100], names.str.lower()
    pairs = {text[start : start + 2] for start in range(max(1, len(text) - 1))}
    shared = sum(lower.str.contains(pair, regex=False) for pair in pairs)
    kept = top(np.asarray(shared / (lower.str.len() + len(text))), 500)
    spellings = dict(zip(lower[kept], names[kept], strict=True))
    return [spellings[name] for name in nearest(text, spellings, 3)]
