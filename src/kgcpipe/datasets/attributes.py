"""The tables of a reading's `Attributes`, from what its files say."""

import numpy as np
import pandas as pd

from kgcpipe.datasets.dates import order_dates
from kgcpipe.datasets.facts import unpacked
from kgcpipe.datasets.graph import COLUMNS, Ids, Vocabulary
from kgcpipe.datasets.identities import encode
from kgcpipe.datasets.meaning import undirected_rows
from kgcpipe.datasets.names import listed
from kgcpipe.datasets.sheet import Sheet
from kgcpipe.settings.measuring import RelationLogic

# For `label`, `types`, `aliases` and `description`: texts by entity name, best first.
type EntityTexts = dict[str, pd.Series]

LISTS = ("types", "aliases")
RDF_TYPES = ("http://www.w3.org/1999/02/22-rdf-syntax-ns#type", "rdf:type")


def items(cells: pd.Series) -> pd.Series:
    """A row for each item of cells that may be lists."""
    lists = {cell: listed(cell) for cell in cells.unique()}
    return cells.astype(object).map(lists.get).explode().dropna().astype(str)


def entity_table(
    names: pd.Index, sources: list[EntityTexts]
) -> tuple[pd.DataFrame, list[list[str]]]:
    """The table, in which earlier sources win, and each id that one source gives several labels,
    with them. A label that is not shown is an alias."""
    table = pd.DataFrame({"label": names})
    rivals: list[list[str]] = []
    spare = pd.Series([], dtype=str)
    for column in ("label", "types", "aliases", "description"):
        said = [_by_id(source[column], names) for source in sources if column in source]
        texts = pd.concat([spare[:0], *said, *[spare] * (column == "aliases")])
        if column == "label":
            spare = texts[texts.index.duplicated()]
            for labels in said:
                several = _lists(labels[labels.index.duplicated(keep=False)])
                rivals += [[names[index], *found] for index, found in several.items()]
        if texts.empty:
            continue
        if column == "types":  # `Drug` is `drug`
            texts = texts.groupby(texts.str.casefold().array).transform("first")
        if column in LISTS:
            lists = _lists(texts)
            table[column] = [lists.get(index, []) for index in range(len(names))]
        else:
            best = texts[~texts.index.duplicated()].reindex(table.index)
            table[column] = best.fillna(table["label"] if column == "label" else "")
    return table, rivals


def _by_id(texts: pd.Series, names: pd.Index) -> pd.Series:
    """The distinct texts of known entities, each on one line."""
    lines = texts.astype(str).str.replace(r"[\s\x00-\x1f\x7f]+", " ", regex=True).str.strip()
    rows = pd.DataFrame({"id": names.get_indexer(texts.index), "text": lines.array})
    rows = rows[(rows["id"] >= 0) & (rows["text"] != "")].drop_duplicates()
    return rows["text"].set_axis(rows["id"].to_numpy())


def _lists(texts: pd.Series) -> dict[int, list[str]]:
    lists: dict[int, dict[str, None]] = {}
    for index, text in zip(texts.index.tolist(), texts.tolist(), strict=True):
        lists.setdefault(index, {})[text] = None
    return {index: list(found) for index, found in lists.items()}


def relation_table(sheets: list[Sheet], relations: pd.Index) -> pd.DataFrame:
    """A relation whose every row is undirected is stated to be symmetric."""
    table = pd.DataFrame(index=range(len(relations)))
    if all("direction" in sheet.cells for sheet in sheets):
        directed = [s.cells["relation"][~undirected_rows(s)].astype(str) for s in sheets]
        symmetric = pd.Series(
            RelationLogic(symmetric=True).model_dump_json(exclude_none=True), table.index
        )
        table["logic"] = symmetric.mask(relations.isin(pd.concat(directed)))
    return table


def fact_table(
    sheets: list[Sheet], keys: Ids, denied: np.ndarray, vocabulary: Vocabulary, by: str | None
) -> pd.DataFrame:
    """A row for each triple that is denied or has a source or a date. `keys` has each row's packed
    triple, or -1. A repeated triple has its earliest date and all of its sources."""
    facts = pd.DataFrame({"denied": True}, np.unique(keys[denied & (keys >= 0)]))
    # What is known of a denial must not pass for what is known of the fact that it denies.
    wanted = (keys >= 0) & (denied | ~np.isin(keys, facts.index))
    if any("source" in sheet.cells for sheet in sheets):
        names, (ids,) = encode(sheets, "source")
        rows = pd.DataFrame({"key": keys, "id": ids})[wanted & (names != "")[ids]]
        rows = rows.drop_duplicates().sort_values("id")
        sources = pd.Series(names[rows["id"]], rows["key"].to_numpy(), name="source")
        several = sources.index.duplicated(keep=False)
        joined = {key: "|".join(found) for key, found in _lists(sources[several]).items()}
        sources = pd.concat([sources[~several], pd.Series(joined, dtype=str, name="source")])
        facts = facts.join(sources, how="outer")
    if by:
        names, (ids,) = encode(sheets, "date")
        ranks, spellings = order_dates(pd.Series(names), by)
        dated = wanted & (ranks[ids] >= 0)
        earliest = pd.Series(ranks[ids][dated]).groupby(keys[dated]).min()
        dates = pd.Series(pd.Index(spellings, dtype=str)[earliest], earliest.index, name="date")
        facts = facts.join(dates, how="outer")
    facts = facts.fillna({"source": "", "date": ""}).assign(denied=facts["denied"].notna())
    triples = unpacked(facts.index.to_numpy(np.int64), vocabulary)
    return pd.DataFrame(triples, columns=COLUMNS).join(facts.reset_index(drop=True))
