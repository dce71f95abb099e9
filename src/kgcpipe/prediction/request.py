"""What is asked for, checked and turned into ids. This needs the dataset, and no model."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kgcpipe.datasets.counts import Mask
from kgcpipe.datasets.dataset import Dataset, load_dataset
from kgcpipe.datasets.graph import COLUMNS, Ids
from kgcpipe.datasets.lists import read_names, read_queries
from kgcpipe.errors import KgcError
from kgcpipe.prediction.names import OPEN, entity_ids, of_type, relation_ids
from kgcpipe.ranking.top import top
from kgcpipe.settings.predict import FILES, NAME_LISTS, PredictSettings

log = logging.getLogger(__name__)

MOST_LINKS = 1_000_000
LARGEST_TARGETS = 1_000  # each relation has a fixed cost: its types, laws and telling paths
PADDING = PredictSettings().min_probability


@dataclass(frozen=True)
class Request:
    queries: Ids  # [queries, 3], with OPEN at the ends that are asked for
    rows: Ids  # [queries]: the user's row; one that leaves the relation open is many queries
    num_relations: int
    k: int
    ends: Mask  # [2, entities]: who may be a head, and who a tail
    candidates: Mask  # [entities]: who may fill the open end, or one of two open ends
    min_probability: float = PADDING
    include_known: bool = False
    include_excluded: bool = False
    search: int | None = None

    @property
    def open_ends(self) -> Ids:
        return (self.queries[:, [0, 2]] == OPEN).sum(axis=1)

    def is_sifted(self, owners: Ids) -> Mask:
        """Whether these queries ask for a list that has no padding and no excluded link."""
        plain = self.min_probability > 0 and not (self.include_known or self.include_excluded)
        return (self.open_ends[owners] > 0) & plain

    def questions(self, owners: Ids) -> tuple[Ids, Ids]:
        """Of these queries with one open end, those that `ends` allows; and their questions."""
        heads, relations, tails = self.queries[owners].T
        sides, entities = (heads == OPEN).astype(np.int64), np.maximum(heads, tails)
        kept = self.ends[sides, entities]
        questions = np.column_stack([entities, relations + sides * self.num_relations])
        return owners[kept], questions[kept]


def check_request(dataset_folder: Path, settings: PredictSettings) -> None:
    """Raise now what predicting would raise after training: unknown names, too many links."""
    queries, options = read_request(settings)
    make_request(load_dataset(dataset_folder), queries, **options)


def read_request(settings: PredictSettings) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The queries, and the other arguments of `Predictor.predict_many`."""
    options = settings.model_dump(exclude={"model", *COLUMNS, *FILES})
    for name in NAME_LISTS:
        if file := getattr(settings, name):
            options[name] = read_names(file, name)
    if settings.queries:
        return read_queries(settings.queries), options
    return pd.DataFrame([settings.model_dump(include=set(COLUMNS))]), options


def make_request(
    dataset: Dataset,
    queries: pd.DataFrame,
    k: int | None,
    *,
    candidates: Iterable[str] | None = None,
    heads: Iterable[str] | None = None,
    tails: Iterable[str] | None = None,
    head_type: str | None = None,
    tail_type: str | None = None,
    min_probability: float = PADDING,
    include_known: bool = False,
    include_excluded: bool = False,
    search: int | None = None,
) -> Request:
    for name, number in (("k", k), ("search", search)):
        if number is not None and (not isinstance(number, int | np.integer) or number < 1):
            raise KgcError(f"{name} must be a whole number from 1 up, not {number!r}.")
    if not isinstance(min_probability, int | float) or not 0 <= min_probability <= 1:
        raise KgcError(f"min_probability must be from 0 to 1, not {min_probability!r}.")
    ids = query_ids(dataset, queries)
    allowed = _mask(dataset, "candidates", candidates)
    ends = _mask(dataset, "heads", heads, head_type), _mask(dataset, "tails", tails, tail_type)

    open_ends = (ids[:, [0, 2]] == OPEN).sum(axis=1)
    if (open_ends == 2).any() and (k is None or include_known):
        raise KgcError("To rank every entity or known triples, give a head or a tail.")
    k = int(k or dataset.num_entities)
    # An open relation becomes one query for each target, and in a full ranking for each relation.
    targets = np.flatnonzero(dataset.attributes.target | include_known)
    largest = _largest(dataset, targets) if (ids == OPEN).all(axis=1).any() else targets
    relations = [
        [relation] if relation != OPEN else largest if count == 2 else targets
        for relation, count in zip(ids[:, 1].tolist(), open_ends.tolist(), strict=True)
    ]
    repeats = np.array(list(map(len, relations)))
    each = np.array([1, min(k, allowed.sum()), k], float)[open_ends]
    # Above a least probability, few of a graph's many relations have their k links.
    links = np.maximum(each, repeats) if min_probability and not include_known else each * repeats
    if links.sum() > MOST_LINKS:
        raise KgcError(
            f"That asks for {links.sum():,.0f} links, and the limit is {MOST_LINKS:,}. "
            "Lower k, or ask fewer queries at a time."
        )
    ids, rows = ids.repeat(repeats, axis=0), np.arange(len(ids)).repeat(repeats)
    ids[:, 1] = np.concatenate(relations)
    wishes = min_probability, include_known, include_excluded, search
    return Request(ids, rows, dataset.num_relations, k, np.stack(ends), allowed, *wishes)


def _largest(dataset: Dataset, targets: Ids) -> Ids:
    """The targets that a query with nothing given stands for."""
    if len(targets) <= LARGEST_TARGETS:
        return targets
    message = "Of %d relations, the %d largest are searched. Name another to have its links."
    log.warning(message, len(targets), LARGEST_TARGETS)
    sizes = np.bincount(dataset.train[:, 1], minlength=dataset.num_relations)
    return np.sort(targets[top(sizes[targets], LARGEST_TARGETS)])


def query_ids(dataset: Dataset, queries: pd.DataFrame) -> Ids:
    """[queries, 3]: head, relation and tail, with OPEN for a missing one."""
    if queries.empty or not set(COLUMNS) & set(queries):
        raise KgcError("The queries need a row, and a column named head, relation or tail.")
    table, places = queries.reindex(columns=COLUMNS), queries.index if len(queries) > 1 else None
    finders = zip(COLUMNS, (entity_ids, relation_ids, entity_ids), strict=True)
    return np.column_stack([find(dataset, table[column], places) for column, find in finders])


def _mask(
    dataset: Dataset, what: str, names: Iterable[str] | None, type_name: str | None = None
) -> Mask:
    """The entities that are among `names` and of the type, where these are given."""
    mask = of_type(dataset, type_name) if type_name else np.ones(dataset.num_entities, bool)
    if names is None:
        return mask
    ids = entity_ids(dataset, [names] if isinstance(names, str) else names)
    if (ids == OPEN).all():
        raise KgcError(f"The list of {what} is empty.")
    return mask & np.isin(np.arange(len(mask)), ids)
