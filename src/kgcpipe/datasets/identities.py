"""Which cells are one entity or one relation: the vocabulary, and each row's ids."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kgcpipe.datasets.graph import Ids
from kgcpipe.datasets.sheet import Sheet, among
from kgcpipe.errors import KgcError

# An IRI or a CURIE is one thing, however many types it is given.
GLOBAL_ID = r"[A-Za-z][\w.+-]*:\S+"
TYPE_MARK = "::"


@dataclass(frozen=True)
class RowEnds:
    names: pd.Index  # sorted
    heads: Ids
    tails: Ids
    types: pd.Series  # what the type columns say, by name
    shared_ids: list[str]  # those that stand for entities of several types


def encode(sheets: list[Sheet], *roles: str) -> tuple[pd.Index, list[Ids]]:
    """The sorted names in these roles, and each role's rows over all sheets as their indices.
    A sheet without the role has ""."""
    columns = [
        sheet.cells[role].array
        if role in sheet.cells
        else pd.Categorical.from_codes(np.zeros(len(sheet.cells), np.int8), [""])
        for role in roles
        for sheet in sheets
    ]
    known = [column.categories for column in columns]
    indices, names = known[0].append(known[1:]).factorize(sort=True)
    lookups = np.split(indices, np.cumsum([len(part) for part in known]))
    ids = [lookup[column.codes] for lookup, column in zip(lookups, columns, strict=False)]
    return names, np.split(np.concatenate(ids), len(roles))


def row_ends(sheets: list[Sheet]) -> RowEnds:
    """Where one id has several types, as drug 1 and disease 1, the type is part of the name."""
    names, (heads, tails) = encode(sheets, "head", "tail")
    _check_floats(sheets, names)
    if not any(role in sheet.cells for sheet in sheets for role in ("head_type", "tail_type")):
        return RowEnds(names, heads, tails, pd.Series([], names[:0], dtype=str), [])

    spellings, ends = encode(sheets, "head_type", "tail_type")
    same, _ = spellings.str.casefold().factorize()
    kinds = np.unique(same, return_index=True)[1][same][np.concatenate(ends)]  # `Drug` is `drug`
    rows, pairs = pd.factorize(np.concatenate([heads, tails]) * len(spellings) + kinds)
    ids, types = names[pairs // len(spellings)], spellings[pairs % len(spellings)]
    local = ~ids.str.fullmatch(GLOBAL_ID)
    shared = ids[local & (types != "")]
    shared = shared[shared.duplicated()].unique().sort_values()
    marked = among(ids, shared)
    if shared.str.isdecimal().any():  # all numbers are then named alike, in this version and later
        marked |= ids.str.isdecimal() & (types != "")
    if (untyped := marked & (types == "")).any():
        raise KgcError(
            f"{sheets[0].path}: {ids[untyped][0]!r} stands for entities of several types, and one "
            "row gives it none. Fill in its type, or, if it is one entity, set `head_type` and "
            "`tail_type` to false in `columns`."
        )
    full = ids.where(~marked, types + TYPE_MARK + ids)
    indices, names = full.factorize(sort=True)
    heads, tails = np.split(indices[rows], 2)
    return RowEnds(names, heads, tails, pd.Series(types, full)[types != ""], shared.tolist())


def _check_floats(sheets: list[Sheet], names: pd.Index) -> None:
    """pandas writes a column of ids as 7.0 once it has had an empty cell."""
    floats = names[names.str.endswith((".0", ",0", ".00", ",00"))]
    twins = floats[among(floats.str.replace(r"[.,]0+$", "", regex=True), names)]
    for sheet in sheets if len(twins) else []:
        for role in ("head", "tail"):
            own = sheet.names(role)
            if among(own, twins).any() and own.str.fullmatch(r"-?\d+(?:[.,]0+)?").all():
                raise KgcError(
                    f"{sheet.first(role, among(own, twins))}, and the same id is elsewhere written "
                    "without its decimals, as 7 beside 7.0. They would be two entities. Save the "
                    "ids as text or as whole numbers."
                )
