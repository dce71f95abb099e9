"""A dataset's files as one vocabulary and distinct integer triples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kgcpipe.datasets.graph import Attributes, Ids, Vocabulary
from kgcpipe.datasets.limits import MAX_ENTITIES, MAX_RELATIONS, check_limit
from kgcpipe.datasets.lists import read_labels
from kgcpipe.datasets.names import brief, case_twins
from kgcpipe.datasets.sources import triple_files
from kgcpipe.datasets.table import Table
from kgcpipe.datasets.triples import check_guesses, read_triples
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import DatasetSettings

LISTED = 100

# Each is said when its value in the summary is not zero or empty.
NOTES = {
    "duplicates": "Repeated triples, dropped: {}.",
    "in_several_splits": "Triples given in several splits, kept only in the earliest: {}.",
    "skipped_lines": "Title, comment or repeated header lines, skipped: {}.",
    "unused_columns": "Columns that are not read: {}.",
    "literals": "Triples with a literal value, left out of the graph: {}.",
    "case_twins": "Names that differ only in letter case, width or a final period stay apart: {}.",
}


@dataclass(frozen=True)
class Reading:
    vocabulary: Vocabulary  # in sorted order
    parts: list[Ids]  # all facts, or train, valid and test; each sorted, and no triple twice
    attributes: Attributes  # every relation is a target
    summary: dict[str, Any]  # what was read and what was dropped, for summary.json
    notes: list[str]  # the same for a person
    first_rows: pd.DataFrame


def read_graph(
    settings: DatasetSettings, edges: pd.DataFrame | None = None, nodes: pd.DataFrame | None = None
) -> Reading:
    if edges is not None or nodes is not None:
        raise NotImplementedError("DataFrames are not read yet")
    paths = triple_files(settings.path)
    tables = [read_triples(settings.model_copy(update={"path": path})) for path in paths]
    check_guesses(tables, settings)
    entities, (heads, tails) = _vocabulary(tables, "head", "tail")
    relations, (middles,) = _vocabulary(tables, "relation")
    check_limit(settings.path, len(entities), MAX_ENTITIES, "entities")
    check_limit(settings.path, len(relations), MAX_RELATIONS, "relations")

    shape = (len(entities), len(relations), len(entities))
    keys = np.ravel_multi_index((heads, middles, tails), shape)
    starts = np.cumsum([len(table.cells) for table in tables])[:-1]
    distinct = [np.sort(pd.unique(part)) for part in np.split(keys, starts)]
    kept: list[Ids] = []
    for path, part in zip(paths, distinct, strict=True):
        for earlier in kept:
            part = np.setdiff1d(part, earlier, assume_unique=True)
        if not len(part):
            raise KgcError(f"Every triple of {path} is also in an earlier split.")
        kept.append(part)

    counts = {
        "rows": len(keys),
        "duplicates": len(keys) - sum(map(len, distinct)),
        "in_several_splits": sum(map(len, distinct)) - sum(map(len, kept)),
        "skipped_lines": sum(table.skipped_lines for table in tables),
        "literals": sum(table.literals for table in tables),
    }
    parts = [np.column_stack(np.unravel_index(part, shape)) for part in kept]
    labels = _labels(entities, tables, settings)
    first = tables[0]
    vocabulary = Vocabulary(entities, relations)
    attributes = Attributes.plain(vocabulary)
    attributes.entities["label"] = labels
    twins = case_twins(relations.tolist()) + case_twins(entities.tolist())
    summary = {
        "entities": len(entities),
        "relations": len(relations),
        **counts,
        "unused_columns": first.unused_columns,
        "self_loops": sum(int((part[:, 0] == part[:, 2]).sum()) for part in parts),
        "labelled_entities": int((labels != entities).sum()),
        "case_twin_groups": len(twins),
        "case_twins": twins[:LISTED],
    }
    notes = [note.format(brief(summary[key])) for key, note in NOTES.items() if summary[key]]
    return Reading(vocabulary, parts, attributes, summary, notes, first.cells.head())


def _vocabulary(tables: list[Table], *roles: str) -> tuple[pd.Index, list[Ids]]:
    """The sorted names in these roles, and each role's rows over all tables as their indices."""
    columns = [table.cells[role].cat for role in roles for table in tables]
    known = [column.categories for column in columns]
    indices, names = known[0].append(known[1:]).factorize(sort=True)
    lookups = np.split(indices, np.cumsum([len(part) for part in known]))
    ids = [lookup[column.codes] for lookup, column in zip(lookups, columns, strict=False)]
    return names, np.split(np.concatenate(ids), len(roles))


def _labels(entities: pd.Index, tables: list[Table], settings: DatasetSettings) -> pd.Index:
    labels = {name: label for table in tables for name, label in table.labels.items()}
    if settings.labels:
        given = read_labels(settings.labels)
        if not any(name in given for name in entities):
            raise KgcError(
                f"{settings.labels.path} labels none of the entities, such as {entities[0]!r}. "
                "Choose its columns, as in `labels: {path: ..., columns: {name: id, label: name}}`."
            )
        labels |= given
    if not labels:
        return entities
    return pd.Index([" ".join(labels.get(name, "").split()) or name for name in entities.tolist()])
