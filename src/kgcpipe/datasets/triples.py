"""A file of triples, refused where it may not mean what it seems to."""

import pandas as pd

from kgcpipe.datasets.formats import read_table
from kgcpipe.datasets.graph import COLUMNS
from kgcpipe.datasets.headers import TRIPLE_LAYOUTS, header_key, header_words, shown
from kgcpipe.datasets.limits import MAX_NAME_LENGTH
from kgcpipe.datasets.table import Table
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import DatasetSettings


def read_triples(settings: DatasetSettings) -> Table:
    columns = settings.columns.model_dump() if settings.columns else None
    table = read_table(settings, TRIPLE_LAYOUTS, columns)
    if table.cells.empty:
        cause = (
            "a header but no" if table.header else "only literals, no" if table.literals else "no"
        )
        raise KgcError(f"{table.path} has {cause} triples.")
    for role in COLUMNS:
        _check_names(table, role)
    return table


def check_guesses(tables: list[Table], settings: DatasetSettings) -> None:
    """Test what was assumed of files without a known header."""
    for table in tables:
        if table.unit != "line":
            continue
        if not table.header and settings.header is None:
            _check_first_row(table, [other.cells for other in tables])
        known = {header_key(name) for name in table.header.values()}
        named = known and known <= header_words(TRIPLE_LAYOUTS)
        if table is tables[0] and not named and not settings.columns:
            _check_order(table)


def _check_names(table: Table, role: str) -> None:
    column = table.cells[role]
    names = column.cat.categories
    faults = {
        "is empty": names == "",
        "holds a line break (from a stray quote?)": names.str.contains(r"[\r\n]"),
        "holds a NUL (from a wrong `encoding`?)": names.str.contains(r"\x00"),
        "holds a control character": names.str.contains(r"[\x01-\x1f\x7f]"),
        f"is past the limit of {MAX_NAME_LENGTH:,} characters": names.str.len() > MAX_NAME_LENGTH,
    }
    for fault, faulty in faults.items():
        if faulty.any():
            rows = table.cells[faulty[column.cat.codes]]
            name = table.header.get(role, role)
            where = f"column {name!r}" if name == role else f"column {name!r} ({role})"
            others = f" {len(rows):,} {table.unit}s have this fault." if len(rows) > 1 else ""
            raise KgcError(
                f"{table.place(rows.index[0])}: {where} {fault} in {shown(list(rows.iloc[0]))}."
                + others
            )


def _check_first_row(table: Table, graph: list[pd.DataFrame]) -> None:
    """A header's relation occurs once. That alone is common in small graphs, so ask for more."""
    head, relation, tail = first = list(table.cells.iloc[0])
    sizes = pd.concat([cells["relation"].value_counts().rename(str) for cells in graph])
    sizes = sizes.groupby(level=0, observed=True).sum()
    if sizes[relation] > 1:
        return
    touching = (cells[["head", "tail"]].isin([head, tail]).any(axis=1).sum() for cells in graph)
    strangers = sum(touching) == 1
    wordy = not header_words(TRIPLE_LAYOUTS).isdisjoint(
        word for cell in first for word in header_key(cell).split("_") if len(word) > 1
    )
    if strangers or wordy or (sizes == 1).sum() < sizes.sum() / 100:
        names = ", ".join(f"{role}: {cell!r}" for role, cell in zip(COLUMNS, first, strict=True))
        raise KgcError(
            f"{table.place(table.cells.index[0])}: the first row looks like a header: "
            f"{shown(first)}. If it is one, set `header: true` or name the columns, as in "
            f"`columns: {{{names}}}`. If it is a triple, set `header: false`."
        )


def _check_order(table: Table) -> None:
    """Some tools write head, tail, relation. Relations are few and are seldom entities too."""
    heads, middle, tails = (table.cells[role].cat.categories for role in COLUMNS)
    for end, other, order in (
        (tails, heads, "head: 1, relation: 3, tail: 2"),
        (heads, tails, "head: 2, relation: 1, tail: 3"),
    ):
        if len(middle) > len(end) and (
            len(middle) > 10 * len(end) or other.isin(middle).sum() > other.isin(end).sum()
        ):
            raise KgcError(
                f"{table.path} has no known header, and its second column looks like entities, "
                f"not relations. Set `columns: {{{order}}}`, or, if it does hold the relations, "
                "`columns: {head: 1, relation: 2, tail: 3}`."
            )
