"""A file of triples, refused where it may not mean what it seems to."""

import re

import numpy as np
import pandas as pd

from kgcpipe.datasets.edge_columns import edge_form, holds_relations
from kgcpipe.datasets.formats import read_sheet
from kgcpipe.datasets.graph import COLUMNS
from kgcpipe.datasets.guesses import assign_columns
from kgcpipe.datasets.headers import header_key, id_space
from kgcpipe.datasets.hints import SOME_RELATION, Fix, ReadingDoubt, shown
from kgcpipe.datasets.limits import MAX_NAME_LENGTH
from kgcpipe.datasets.meaning import are_flags
from kgcpipe.datasets.names import clean_name
from kgcpipe.datasets.sheet import Sheet, among, naming
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import DatasetSettings

FAULTS = {
    "is empty": r"^$",
    "holds a line break (from a stray quote?)": r"[\r\n]",
    "holds a NUL (from a wrong `encoding`?)": r"\x00",
    "holds a control character": r"[\x01-\x1f\x7f]",
    "holds a spreadsheet's error, not a name,": (
        r"^(?:#(?:N/A|NV|NAME\?|(?:REF|VALUE|DIV/0|NULL|NUM|SPILL|CALC|WERT|BEZUG)!)|Err:5\d\d)$"
    ),
    "holds an id that was rounded as a number": r"^\d(?:[.,]\d+)?[Ee]\+\d\d$",
}


def read_triples(
    settings: DatasetSettings,
    frame: pd.DataFrame | None = None,
    scope: str = "",
    *,
    check_order: bool = True,
) -> Sheet:
    """A sheet with a head, a relation and a tail in each row."""
    sheet = read_sheet(settings, edge_form(settings), frame, scope)
    if len(sheet.hashed_lines):
        _drop_comments(sheet, settings.comments)
    if sheet.cells.empty:
        has = "a header but no" if sheet.header else "only literals, no" if sheet.literals else "no"
        raise KgcError(f"{sheet.path} has {has} triples.")
    if any(role.isdecimal() for role in sheet.cells):
        assign_columns(sheet, settings, check_order=check_order)
    if missing := [end for end in ("head", "tail") if end not in sheet.cells]:
        row = sheet.header or [column[0] for column in sheet.sample]
        raise KgcError(f"{sheet.path} has {shown(row)}. Give the {missing[0]} in `columns` too.")
    _settle_relation(sheet, settings)
    _check_names(sheet)
    spaces = [id_space(sheet.header[sheet.positions[e]]) for e in COLUMNS[::2] if sheet.header]
    if any(spaces):
        for role, space in zip(("head_type", "tail_type"), spaces, strict=True):
            if role not in sheet.cells and getattr(settings.columns, role, None) is not False:
                sheet.fill(role, space or "node")
    return sheet


def _settle_relation(sheet: Sheet, settings: DatasetSettings) -> None:
    rivals = [role for role in sheet.cells if role.startswith("rival")]
    if "relation" not in sheet.cells:
        if not settings.relation and "direction" not in sheet.cells:  # Gephi's lists are pairs
            raise ReadingDoubt(*_without_relation(sheet))
        sheet.fill("relation", clean_name(settings.relation or SOME_RELATION))
    elif settings.relation and not sheet.positions:
        raise KgcError(f"{sheet.path} is RDF, and `relation` is for a list of pairs. Remove it.")
    elif settings.relation:
        cause = f"{sheet.path} has its own relations, and `relation` is for a list of pairs."
        off = {"columns": {"relation": False}}
        raise ReadingDoubt(f"{cause} Remove it, or, to replace them all, set ", off, ".")
    elif rivals:
        offers = _offers(sheet, [sheet.positions[role] for role in ("relation", *rivals)])
        raise ReadingDoubt(f"{sheet.path}: several columns could be the relation.", *offers)


def _without_relation(sheet: Sheet) -> list[str | Fix]:
    ends = sheet.positions["head"], sheet.positions["tail"]
    free = [place for place in range(len(sheet.sample)) if place not in sheet.positions.values()]
    few = [
        p for p in free if holds_relations(cells := sheet.sample[p]) and not cells[0].isdecimal()
    ]
    # Relations may be numbered, and the first rows may have only 0 and 1.
    keys = [header_key(name) for name in sheet.header]
    few += [place for place, key in enumerate(keys) if key in ("type", "edge")]
    truths = [role for role in sheet.cells if role.startswith("truth ")]
    few += [sheet.positions[role] for role in truths if not are_flags(sheet.names(role))]
    few.sort(key=lambda p: (not ends[0] < p < ends[1], len(set(sheet.sample[p]))))
    example: list[str | Fix] = ["in `relation`"] if few else ["as in ", {"relation": SOME_RELATION}]
    start = f"{sheet.path} has no known column of relations."
    return [
        start,
        *_offers(sheet, few[:1]),
        " If it lists pairs, name their relation, ",
        *example,
        ".",
    ]


def _offers(sheet: Sheet, places: list[int]) -> list[str | Fix]:
    offers: list[str | Fix] = []
    for place in places:
        example = shown([cell for cell in sheet.sample[place] if cell][:1])
        fix = naming(sheet.header, {"relation": place})
        offers += [f" If {example} is a relation, set ", fix, "."]
    return offers


def _check_names(sheet: Sheet) -> None:
    """Name the first faulty row."""
    faulty = {}
    for role in COLUMNS:
        names = sheet.names(role)
        # Searching for the patterns that match at the start only is several times quicker.
        bad = names.str.contains(r"[\x00-\x1f\x7f]") | (names.str.len() > MAX_NAME_LENGTH)
        bad |= names.str.match("|".join(fault for fault in FAULTS.values() if fault[0] == "^"))
        if bad.any():
            faulty[role] = sheet.by_row(role, bad)
    if faulty:
        rows = pd.DataFrame(faulty, sheet.cells.index).pipe(lambda rows: rows[rows.any(axis=1)])
        row, role = sheet.cells.loc[rows.index[0], list(COLUMNS)], rows.iloc[0].idxmax()
        fault = next(
            (fault for fault, pattern in FAULTS.items() if re.search(pattern, row[role])),
            f"is past the limit of {MAX_NAME_LENGTH:,} characters",
        )
        others = f" {len(rows):,} {sheet.unit}s have a fault." if len(rows) > 1 else ""
        raise KgcError(
            f"{sheet.place(row.name)}: {sheet.title(role)} {fault} in {shown(list(row))}.{others}"
        )


def _drop_comments(sheet: Sheet, comments: bool | None) -> None:
    """Unless the setting decides, a first cell `# x` is a comment and `#x` a name, with two
    exceptions: what is also in another column is a name, and `#x` beside `x` is in doubt."""
    hashed = sheet.cells.index.isin(np.asarray(sheet.hashed_lines))
    if comments is None and not hashed.all():
        doubtful, rows = hashed.copy(), sheet.cells[hashed]
        first = next((role for role, place in sheet.positions.items() if place == 0), "")
        if first in rows:
            cells = rows[first].astype(str)
            others = [sheet.names(role) for role in sheet.cells if role != first]
            alone = ~among(cells, sheet.names(first)[:0], *others)
            known = among(cells.str.lstrip("#"), sheet.names(first), *others)
            doubtful[hashed] = alone & known
            hashed[hashed] = alone & cells.str.match("#+ ")
        if doubtful.any():
            raise ReadingDoubt(
                f"{sheet.place(sheet.cells.index[doubtful][0])} starts with #, but is a whole row. "
                "If such lines are comments, set ",
                {"comments": True},
                ". If they are data, set `comments` to false.",
            )
    elif not comments:
        return
    sheet.skipped_lines += int(hashed.sum())
    sheet.drop(sheet.cells.index[hashed])
