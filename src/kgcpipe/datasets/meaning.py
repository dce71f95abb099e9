"""What an edge file says of each row beside its triple: whether it holds, its split, its date."""

import re
from collections.abc import Iterable
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kgcpipe.datasets.headers import header_key
from kgcpipe.datasets.hints import ReadingDoubt
from kgcpipe.datasets.names import NUMBER
from kgcpipe.datasets.sheet import Sheet, naming
from kgcpipe.datasets.sources import SPLIT_STEMS
from kgcpipe.settings.datasets import TripleColumns

_YES = {"1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "ja", "oui"}
_NO = {"0", "false", "f", "no", "n", "falsch", "faux", "falso", "nein", "non"}
_MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "\\n"}
_AFFIRMED = {"positive", "pos", "affirmed", "asserted", "present", "correct", "supported", "valid"}
DENIALS = {"not", "negated", "refuted", "refutes"}  # these deny whatever the other cells say
_DENIED = DENIALS | {"negative", "neg", "denied", "absent", "incorrect", "invalid"}
TRUE = _YES | _AFFIRMED | {"+", "supports"}
FALSE = _NO | _DENIED | {"-1"}
DIRECTIONS = {"directed", "undirected", "mutual"}
SPLIT_WORDS = {stem: part for part, stems in enumerate(SPLIT_STEMS) for stem in stems}
_NOT = r"(?:^|[|;, '\"])not(?:$|[|;, '\"_])"  # alone or in a list, as in `NOT|contributes_to`
_DATED = re.compile(r".*(year|date|timestamp)|(date|year).*|time|since|created(at|on)?|published")


def word(cell: str) -> str:
    """One spelling for `TRUE` and `true`, and for `0`, `0.0`, `0,00` and `0e0`."""
    text = normalize("NFKC", cell).lower().replace("−", "-")
    number = re.fullmatch(NUMBER, text) and not text.endswith("%")
    return repr(float(text.replace(",", "."))).removesuffix(".0") if number else text


def denied_rows(sheet: Sheet, given: TripleColumns) -> NDArray[np.bool_]:
    """The rows that any column denies. GAF's `NOT|enables` becomes a denied `enables`."""
    denied = np.zeros(len(sheet.cells), bool)
    chosen = given.negated is not None or given.truth is not None
    for role in list(sheet.cells):
        kind, _, found = role.partition(" ")
        if kind not in ("negated", "qualifier", "truth", "unsure"):
            continue
        off = given.negated is False or (kind == "truth" and given.truth is False)
        if found and (off or (chosen and kind == "unsure")):
            del sheet.cells[role]
        elif kind == "unsure":
            _refuse_unsure(sheet, role)
            del sheet.cells[role]
        else:
            denied |= sheet.by_row(role, _denies(sheet, role, kind))
    relations = sheet.names("relation")
    if (marked := relations.str.match(r"(?i)not\|.")).any():
        denied |= sheet.by_row("relation", marked)
        bare = relations.str.replace(r"(?i)^not\|", "", regex=True)
        sheet.cells["relation"] = pd.Categorical(sheet.by_row("relation", bare))
    return denied


def _denies(sheet: Sheet, role: str, kind: str) -> NDArray[np.bool_]:
    """For each name of the column, whether it denies its row."""
    words = sheet.names(role).map(word)
    if kind == "truth":
        denies, known = words.isin(FALSE), words.isin(TRUE | FALSE)
        known |= (words == "") & (not words.isin(TRUE).any())  # only the false rows are marked
    else:
        nots = words.str.contains(_NOT) | words.isin(DENIALS)
        denies = nots | words.isin(_DENIED | (_YES | {"x"} if kind == "negated" else set()))
        known = denies | words.isin(_NO | _AFFIRMED | _MISSING) | (kind == "qualifier") | nots.any()
    if not known.all():
        start = f"{sheet.first(role, ~known)}, which is neither yes nor no. Mend it, or"
        if kind == "negated" and words.isin(TRUE | FALSE).all():
            truth = naming(sheet.header, {"truth": sheet.positions[role]})
            raise ReadingDoubt(f"{start}, if -1 marks the false rows, set ", truth, ".")
        off = {"columns": {"truth" if kind == "truth" else "negated": False}}
        raise ReadingDoubt(f"{start}, if it does not say whether a row is true, set ", off, ".")
    return denies


def _refuse_unsure(sheet: Sheet, role: str) -> None:
    words = sheet.names(role).map(word)
    nots = words.isin(DENIALS) | words.str.match(r"not\|")
    flags = 2 * words.isin(TRUE | FALSE).sum() > (~words.isin(_MISSING)).sum()  # not F beside M
    no = nots | (words.isin(FALSE) & flags)
    if no.any() and not no.all():
        truth = naming(sheet.header, {"negated" if nots.any() else "truth": sheet.positions[role]})
        raise ReadingDoubt(
            f"{sheet.first(role, no)}. If that marks a false row, set ",
            truth,
            ". If every row is a fact, set ",
            {"columns": {"negated": False}},
            ".",
        )


def are_flags(cells: Iterable[str]) -> bool:
    return all(word(cell) in TRUE | FALSE for cell in cells if cell)


def undirected_rows(sheet: Sheet) -> NDArray[np.bool_]:
    return sheet.by_row("direction", ~sheet.names("direction").str.lower().isin(["directed", ""]))


def add_reverses(sheet: Sheet) -> None:
    """Where a relation has directed rows too, an undirected row is two facts."""
    cells, undirected = sheet.cells, undirected_rows(sheet)
    rows = cells[undirected & cells["relation"].isin(cells["relation"][~undirected])]
    if len(rows):
        swap = {"head": "tail", "tail": "head", "head_type": "tail_type", "tail_type": "head_type"}
        both = pd.concat([cells.astype(str), rows.astype(str).rename(columns=swap)])
        sheet.cells = both.fillna("").astype("category")


def split_rows(sheet: Sheet) -> NDArray[np.int64]:
    """0, 1 or 2 for each row: train, valid or test."""
    parts = sheet.names("split").map(lambda name: SPLIT_WORDS.get(word(name), -1))
    if (parts < 0).any():
        raise ReadingDoubt(
            f"{sheet.first('split', parts < 0)}, not train, valid or test. Mend it, or, to have "
            "the file split afresh, set ",
            {"columns": {"split": False}},
            ".",
        )
    return sheet.by_row("split", parts)


def dated_column(sheet: Sheet) -> str | None:
    """The name of an unused column that seems to date the rows."""
    for name, cells in zip(sheet.header, sheet.sample, strict=False):
        named = name in sheet.unused_columns and _DATED.fullmatch(header_key(name))
        if named and any(re.search(r"\d{4}", cell) for cell in cells):
            return name
    return None
