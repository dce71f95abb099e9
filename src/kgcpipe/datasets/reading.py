"""A dataset's files as one vocabulary, distinct integer triples and their attributes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kgcpipe.datasets.attributes import RDF_TYPES, entity_table, fact_table, items
from kgcpipe.datasets.dataset import SPLITS
from kgcpipe.datasets.folders import DENIED, check_others, read_sheets
from kgcpipe.datasets.graph import COLUMNS, Attributes, Ids, Vocabulary
from kgcpipe.datasets.hints import ReadingDoubt, hints_for
from kgcpipe.datasets.identities import encode, row_ends
from kgcpipe.datasets.limits import MAX_ENTITIES, MAX_RELATIONS, check_limit
from kgcpipe.datasets.meaning import dated_column
from kgcpipe.datasets.names import brief, case_twins
from kgcpipe.datasets.nodes import read_nodes
from kgcpipe.datasets.sheet import Sheet
from kgcpipe.datasets.sources import GraphFiles, graph_files
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import DatasetSettings, LabelSettings

LISTED = 100

# Each is said when its value in the summary is not zero or empty.
NOTES = {
    "duplicates": "Repeated triples, dropped: {}.",
    "in_several_splits": "Triples given in several splits, kept only in the earliest: {}.",
    "denied": "Denied triples, which are neither trained on nor predicted: {}.",
    "contradicted": "Of those, also stated as facts: {}.",
    "skipped_lines": "Title, comment or repeated header lines, skipped: {}.",
    "unused_columns": "Columns that are not read: {}.",
    "unused_label_columns": "Columns of the nodes that are not read: {}.",
    "unused_files": "Files that are not read: {}.",
    "literals": "Triples with a literal value, left out of the graph: {}.",
    "shared_ids": "Ids that stand for entities of several types, named as type::id: {}.",
    "several_labels": "Ids with several labels, of which the first is shown: {}.",
    "case_twins": "Names that differ only in letter case, width or a final period stay apart: {}.",
}


@dataclass(frozen=True)
class Reading:
    vocabulary: Vocabulary  # in sorted order
    parts: list[Ids]  # all facts, or train, valid and test; each sorted, and no triple twice
    attributes: Attributes  # every relation is a target, but for an rdf:type that gave the types
    summary: dict[str, Any]  # what was read and what was dropped, for summary.json
    notes: list[str]  # the same for a person
    first_rows: pd.DataFrame
    split_by: str | None = None  # a column of dates that could split the graph


def read_graph(
    settings: DatasetSettings, edges: pd.DataFrame | None = None, nodes: pd.DataFrame | None = None
) -> Reading:
    """Read the files of `settings`, or the frames that stand for them.

    With `edges`, `settings.path` is never opened and only names the frame in messages: pass
    `path="edges"`. With `nodes`, `settings.labels` may be left out; if it is given, for its
    `columns`, its `path` is likewise only a name. Messages count a frame's rows from 1.
    """
    files = graph_files(settings) if edges is None else GraphFiles({settings.path: 0})
    with hints_for(settings):
        sheets, splits = read_sheets(files, settings, edges)
        given = len(files.parts) > 1 or "split" in sheets[0].cells
        ends = row_ends(sheets)
        relations, (middles,) = encode(sheets, "relation")
        check_limit(settings.path, len(ends.names), MAX_ENTITIES, "entities")
        check_limit(settings.path, len(relations), MAX_RELATIONS, "relations")
        vocabulary = Vocabulary(ends.names, relations)
        keys = np.ravel_multi_index((ends.heads, middles, ends.tails), _shape(vocabulary))
        denied = splits == DENIED
        stated = [pd.unique(keys[splits == split]) for split in range(3 if given else 1)]
        contradicted = np.intersect1d(keys[denied], np.concatenate(stated) if denied.any() else [])
        facts = [np.sort(part[~np.isin(part, contradicted)]) for part in stated]
        kept = _without_earlier(facts, files, settings)
    check_others(files, sheets, settings)
    counts = {
        "rows": sum(len(sheet.cells) for sheet in sheets if sheet.path in files.parts),
        "duplicates": int((~denied).sum()) - sum(map(len, stated)),
        "in_several_splits": sum(map(len, facts)) - sum(map(len, kept)),
        "denied": len(pd.unique(keys[denied])),
        "contradicted": len(contradicted),
        "skipped_lines": sum(sheet.skipped_lines for sheet in sheets),
        "literals": sum(sheet.literals for sheet in sheets),
    }
    first = keys[~denied][:LISTED]
    first_rows = _named(first[~np.isin(first, contradicted)][:5], vocabulary)
    if denied.any():
        vocabulary, (keys, *kept) = _only_of_facts(vocabulary, kept, [keys, *kept])
    entities, relations, shape = vocabulary.entities, vocabulary.relations, _shape(vocabulary)
    parts = [np.column_stack(np.unravel_index(part, shape)) for part in kept]

    # Types must not give held-out triples away, so theirs are never measured, or else not used.
    typing = relations.isin(RDF_TYPES) & ~relations.isin(settings.target) & (len(relations) > 1)
    typed = parts[0][typing[parts[0][:, 1]]]
    sources = [sheet.about for sheet in sheets]
    sources += [{"types": items(ends.types)}]
    sources += [{"types": pd.Series(entities[typed[:, 2]], entities[typed[:, 0]])}]
    unused: list[str] = []
    if settings.labels or nodes is not None:
        labels = settings.labels or LabelSettings(path=Path("nodes"))
        texts, unused = read_nodes(labels, nodes, entities, ends.types)
        sources.insert(0, texts)
    table, several = entity_table(entities, sources)
    about_relations = pd.DataFrame({"target": ~typing | given})
    if (undirected := _undirected(sheets, relations)).any():
        about_relations["symmetric"] = pd.array(undirected, "boolean")
        about_relations.loc[~undirected, "symmetric"] = pd.NA
    attributes = Attributes(table, about_relations, fact_table(sheets, keys, denied, shape))

    twins = case_twins(relations.tolist()) + case_twins(entities.tolist())
    summary = {
        "entities": len(entities),
        "relations": len(relations),
        **counts,
        "unused_columns": sheets[0].unused_columns,
        "unused_label_columns": unused,
        "unused_files": [path.name for path in files.others],
        "self_loops": sum(int((part[:, 0] == part[:, 2]).sum()) for part in parts),
        "labelled_entities": int((table["label"] != entities).sum()),
        "typed_entities": int(table["types"].map(bool).sum()) if "types" in table else 0,
        "shared_ids": ends.shared_ids[:LISTED],
        "several_labels": several[:LISTED],
        "case_twin_groups": len(twins),
        "case_twins": twins[:LISTED],
    }
    notes = [note.format(brief(summary[key])) for key, note in NOTES.items() if summary[key]]
    by = None if given or settings.split.by else dated_column(sheets[0])
    if by:
        own = settings.split.model_dump(exclude_defaults=True)
        offer = ("To hold out the latest facts, set ", {"split": own | {"by": by}}, ".")
        notes.append(str(ReadingDoubt(*offer)))
    return Reading(vocabulary, parts, attributes, summary, notes, first_rows, by)


def _shape(vocabulary: Vocabulary) -> tuple[int, int, int]:
    return len(vocabulary.entities), len(vocabulary.relations), len(vocabulary.entities)


def _named(keys: Ids, vocabulary: Vocabulary) -> pd.DataFrame:
    heads, relations, tails = np.unravel_index(keys, _shape(vocabulary))
    names = vocabulary.entities[heads], vocabulary.relations[relations], vocabulary.entities[tails]
    return pd.DataFrame(dict(zip(COLUMNS, names, strict=True)))


def _without_earlier(parts: list[Ids], files: GraphFiles, settings: DatasetSettings) -> list[Ids]:
    """Each split without the triples of earlier ones. None may be left empty."""
    if not any(map(len, parts)):
        cause = f"Every triple of {settings.path} is denied. If they are facts, set "
        raise ReadingDoubt(cause, {"columns": {"negated": False}}, ".")
    column = len(parts) == 3 and len(files.parts) == 1
    afresh = "To have the file split afresh, set ", {"columns": {"split": False}}, "."
    if column and settings.split.by:
        raise ReadingDoubt(f"{settings.path} gives its own split, so `by` cannot. ", *afresh)
    kept: list[Ids] = []
    for split, path, part in zip(SPLITS, [*files.parts] * 3, parts, strict=False):
        for earlier in kept:
            part = np.setdiff1d(part, earlier, assume_unique=True)
        if not len(part) and column:
            raise ReadingDoubt(f"The split column of {path} leaves {split} empty. ", *afresh)
        if not len(part):
            raise KgcError(f"Every triple of {path} is also in an earlier split, or denied.")
        kept.append(part)
    return kept


def _only_of_facts(
    vocabulary: Vocabulary, facts: list[Ids], keys: list[Ids]
) -> tuple[Vocabulary, list[Ids]]:
    """Without the names that only denials have; and `keys` packed anew, -1 where they had one."""
    shape = _shape(vocabulary)
    heads, relations, tails = np.unravel_index(np.concatenate(facts), shape)
    ends = np.bincount(np.concatenate([heads, tails]), minlength=shape[0]) > 0
    used = ends, np.bincount(relations, minlength=shape[1]) > 0, ends
    smaller = Vocabulary(vocabulary.entities[ends], vocabulary.relations[used[1]])

    def packed(old: Ids) -> Ids:
        columns = list(zip(used, np.unravel_index(old, shape), strict=True))
        ids = [(mask.cumsum() - 1)[column] for mask, column in columns]
        whole = np.logical_and.reduce([mask[column] for mask, column in columns])
        return np.where(whole, np.ravel_multi_index(ids, _shape(smaller), mode="clip"), -1)

    return smaller, [packed(part) for part in keys]


def _undirected(sheets: list[Sheet], relations: pd.Index) -> np.ndarray:
    """A mask of the relations whose every row says that it has no direction."""
    if not all("direction" in sheet.cells for sheet in sheets):
        return np.zeros(len(relations), bool)
    rows = pd.concat([sheet.cells[["relation", "direction"]].astype(str) for sheet in sheets])
    return ~relations.isin(rows["relation"][rows["direction"].str.lower().isin(["directed", ""])])
