"""A split graph as integer triples, and its Parquet files."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kgcpipe.datasets.graph import COLUMNS, Attributes, Graph, Ids, Questions, Vocabulary
from kgcpipe.errors import KgcError
from kgcpipe.files import atomic_path

SPLITS = ("train", "valid", "test")

# Valid steers training, so it is never filtered with test.
FILTERS = {"valid": ("train", "valid"), "test": SPLITS}


@dataclass(frozen=True)
class Dataset:
    """Names are in sorted order, so that an index says nothing about its split."""

    vocabulary: Vocabulary
    train: Ids
    valid: Ids
    test: Ids
    attributes: Attributes

    @property
    def entities(self) -> pd.Index:
        return self.vocabulary.entities

    @property
    def relations(self) -> pd.Index:
        return self.vocabulary.relations

    @property
    def labels(self) -> pd.Index:
        """A display name for each entity; its own name where it has none."""
        return pd.Index(self.attributes.entities["label"])

    @property
    def num_entities(self) -> int:
        return len(self.entities)

    @property
    def num_relations(self) -> int:
        return len(self.relations)

    def triples(self, *splits: str) -> Ids:
        return np.concatenate([getattr(self, split) for split in splits])

    def graph(self, *splits: str) -> Graph:
        return Graph(self.vocabulary, self.triples(*splits))

    def questions(self, split: str) -> Questions:
        """The target relations' triples of valid or test, asked over train."""
        triples = getattr(self, split)
        asked = triples[self.attributes.target[triples[:, 1]]]
        return Questions(self.graph("train"), asked, self.triples(*FILTERS[split]))


def save_dataset(dataset: Dataset, folder: Path) -> None:
    attributes, names = dataset.attributes, _names(dataset.vocabulary)
    ids = dict(zip(COLUMNS, dataset.triples(*SPLITS).T, strict=True))
    splits = pd.Index(SPLITS).repeat([len(getattr(dataset, split)) for split in SPLITS])
    tables = {
        "entities": pd.DataFrame({"name": dataset.entities, **attributes.entities}),
        "relations": pd.DataFrame({"name": dataset.relations, **attributes.relations}),
        "facts": attributes.facts.assign(**{c: names[c][attributes.facts[c]] for c in COLUMNS}),
        "triples": pd.DataFrame({c: names[c][ids[c]] for c in COLUMNS} | {"split": splits}),
    }
    for name, table in tables.items():
        with atomic_path(folder / f"{name}.parquet") as partial:
            table.to_parquet(partial, index=False, write_page_checksum=True)


def load_dataset(folder: Path) -> Dataset:
    """Read the graph of a dataset folder or a run folder."""
    entities = _read(folder / "entities.parquet")
    # Dictionary columns look each distinct name up once, not once a row.
    triples = _read(folder / "triples.parquet", read_dictionary=[*COLUMNS, "split"])
    entity_names = pd.Index(entities.pop("name"))
    if (folder / "relations.parquet").exists():
        relations = _read(folder / "relations.parquet")
        vocabulary = Vocabulary(entity_names, pd.Index(relations.pop("name")))
        facts = _read(folder / "facts.parquet", read_dictionary=list(COLUMNS))
        attributes = Attributes(entities, relations, facts.assign(**_ids(facts, vocabulary)))
    else:  # format version 1
        vocabulary = Vocabulary(entity_names, triples["relation"].cat.categories.sort_values())
        attributes = replace(Attributes.plain(vocabulary), entities=entities)
    ids = np.column_stack(list(_ids(triples, vocabulary).values()))
    train, valid, test = (ids[(triples["split"] == split).to_numpy()] for split in SPLITS)
    return Dataset(vocabulary, train, valid, test, attributes)


def _names(vocabulary: Vocabulary) -> dict[str, pd.Index]:
    lists = vocabulary.entities, vocabulary.relations, vocabulary.entities
    return dict(zip(COLUMNS, lists, strict=True))


def _ids(table: pd.DataFrame, vocabulary: Vocabulary) -> dict[str, Ids]:
    return {
        column: names.get_indexer(table[column].cat.categories)[table[column].cat.codes]
        for column, names in _names(vocabulary).items()
    }


def _read(path: Path, **options: Any) -> pd.DataFrame:
    try:
        return pd.read_parquet(path, page_checksum_verification=True, **options)
    except (OSError, ValueError) as error:
        raise KgcError(f"{path} is missing or damaged: {error}") from error
