"""The columns of an edge file without a known header: taken in order only if nothing speaks
against it, and otherwise offered as a setting."""

import re

import numpy as np
import pandas as pd

from kgcpipe.datasets.edge_columns import ENDS, RELATIONS, TYPE_WORDS
from kgcpipe.datasets.graph import COLUMNS
from kgcpipe.datasets.headers import header_key
from kgcpipe.datasets.hints import SOME_RELATION, Fix, ReadingDoubt, shown
from kgcpipe.datasets.names import NUMBER, are_numbers, are_weights
from kgcpipe.datasets.sheet import Sheet, among, naming
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import DatasetSettings

type Roles = dict[str, str]  # for each role, the number of an unassigned column

_HEADER_WORDS = {*RELATIONS, *(end for ends in ENDS for end in ends), "id", "entity", "node"}
# What stands beside an edge as a weight does: a date, a flag, or NetworkX's attributes.
_VALUE = rf"(?i){NUMBER}|\d{{4}}-\d\d-\d\d.*|true|false|(un)?directed|\{{.*\}}"
_RELATION_NAME = re.compile(r"(?i).*(relation|predicate|edge|link|verb|property|interaction).*")


def assign_columns(sheet: Sheet, settings: DatasetSettings, *, check_order: bool) -> None:
    """Give the unassigned columns their roles, or say which setting would."""
    numbers, pairs = sheet.unassigned, settings.relation is not None
    top = list(sheet.header or sheet.cells[numbers].iloc[0])
    found = f"{sheet.path} has {len(numbers)} column{'s' * (len(numbers) != 1)} ({shown(top)})"
    if len(numbers) < 2:
        raise KgcError(f"{found}, but needs 3: head, relation, tail.")
    exact = len(numbers) == (2 if pairs else 3)
    if exact and not check_order:
        likely = dict(zip(("head", "tail") if pairs else COLUMNS, numbers, strict=True))
    else:
        likely = _likely(sheet, numbers, pairs=pairs, strict=exact)
    in_order = list(likely.values()) == numbers[: len(likely)]
    if not likely:
        raise KgcError(
            f"{found} and no header that says which to take. Give the names or numbers of the "
            "head, the relation and the tail in `columns`."
        )
    if "relation" not in likely and not pairs:
        cause = "but needs 3: head, relation, tail" if len(numbers) == 2 else "and no relations"
        fix = {"relation": SOME_RELATION} | ({} if in_order else _choosing(sheet, likely))
        start = f"{found}, {cause}. If it lists pairs, name their relation, as in "
        end = ". If the numbers are names, give all three columns in `columns`." if exact else "."
        raise ReadingDoubt(start, fix, end)
    if "relation" in likely and pairs:
        raise KgcError(
            f"{found}, and `relation` is for a list of pairs. Remove it, or give just the head and "
            "the tail in `columns`."
        )
    if exact and not in_order:
        raise ReadingDoubt(
            f"{sheet.path} has no known header, and its second column looks like entities, not "
            "relations. Set ",
            _choosing(sheet, likely),
            ". If it does hold the relations, say so in `columns`. For pairs with weights, set "
            "`relation`.",
        )
    unknown_header = sheet.header and not settings.header
    if not in_order or (not pairs and (not exact or unknown_header)):
        fix = _choosing(
            sheet, likely if pairs else _likely(sheet, numbers, pairs=False, strict=False)
        )
        raise ReadingDoubt(
            f"{found} and no known header. Say which to take, which seems to be ", fix, "."
        )
    sheet.assign(likely)


def check_first_row(sheet: Sheet, graph: list[pd.DataFrame], settings: DatasetSettings) -> None:
    """A header's relation occurs once. That alone is common in small graphs, so ask for more."""
    roles = [role for role in COLUMNS if role in sheet.positions]
    first = sheet.cells.iloc[0]
    sizes = pd.concat([cells["relation"].value_counts().rename(str) for cells in graph])
    sizes = sizes.groupby(level=0, observed=True).sum()
    if "relation" in roles and sizes[first["relation"]] > 1:
        return
    ends = [first["head"], first["tail"]]
    touching = sum(cells[["head", "tail"]].isin(ends).any(axis=1).sum() for cells in graph)
    words = {w for cell in first[roles] for w in re.split(r"[ _-]", cell.lower()) if len(w) > 1}
    wordy = not _HEADER_WORDS.isdisjoint(words)
    if "relation" in roles:
        odd = touching == 1 or wordy or (sizes == 1).sum() < sizes.sum() / 100
    else:
        odd = touching == 1 and len(sheet.cells) > 1
    if not odd:
        return
    top = [column[0] for column in sheet.sample]
    places = {role: sheet.positions[role] for role in roles}
    if "relation" in roles and not (settings.columns and settings.columns.head):
        likely = _ordered(sheet.cells.iloc[1:], roles, list(first[roles]), strict=False)
        places = {role: sheet.positions[column] for role, column in likely.items()}
    named = naming(top, places)
    numbered = not any(isinstance(column, str) for column in named["columns"].values())
    raise ReadingDoubt(
        f"{sheet.place(sheet.cells.index[0])}: the first row looks like a header: {shown(top)}. "
        "If it is one, set ",
        named | ({"header": True} if numbered else {}),
        ". If it is data, set `header` to false.",
    )


def _choosing(sheet: Sheet, roles: Roles) -> Fix:
    return naming(sheet.header, {role: int(number) - 1 for role, number in roles.items()})


def _likely(sheet: Sheet, numbers: list[str], *, pairs: bool, strict: bool) -> Roles:
    """Triples, pairs, or nothing where it cannot be told."""
    body = sheet.cells if sheet.header or len(sheet.cells) < 3 else sheet.cells.iloc[1:]
    keys = {n: header_key(sheet.header[int(n) - 1]) if sheet.header else "" for n in numbers}
    types = {key + ending for key in keys.values() if key for ending in TYPE_WORDS}
    numbers = [number for number in numbers if keys[number] not in types]
    numeric = [number for number in numbers if are_numbers(_spread(body[number]), _VALUE)]
    weights = [number for number in numeric if are_weights(_spread(body[number]))]
    if len(numbers) > 3 and numbers[0] in numeric and not body[numbers[0]].duplicated().any():
        numbers = numbers[1:]  # the rows' own numbers
    while len(numbers) > 3 and numbers[-1] in numeric:
        numbers = numbers[:-1]
    if len(numbers) > 3:
        numbers = [number for number in numbers if number not in numeric]
    # Weights are one column. Where both ends look like them, they are codes such as 250.01.
    weight = next(iter(own)) if len(own := set(weights) & set(numbers)) == 1 else None
    if len(numbers) == 3 and numbers[2] in numeric and weight in (None, numbers[2]):
        heads, middle, last = (body[number].cat.categories for number in numbers)
        paired = among(middle, heads).mean() > 0.5
        if numbers[0] in numeric and not weight:
            paired &= among(last, heads).mean() < 0.1 and len(last) >= len(middle)
            paired &= 4 * len(middle) > len(heads)  # relations' numbers are among the heads' too
        else:  # too many for relations
            paired |= len(middle) > (2 if weight else min(20, len(body) ** 0.5))
        weight = numbers[2] if pairs or paired else None
    numbers = [number for number in numbers if number != weight]
    if len(numbers) == 3:
        return _ordered(body, numbers, [keys[number] for number in numbers], strict=strict)
    return dict(zip(("head", "tail"), numbers, strict=True)) if len(numbers) == 2 else {}


def _spread(column: pd.Series) -> list[str]:
    """A few hundred cells from all over the column."""
    return column.iloc[:: len(column) // 200 + 1].tolist()


def _ordered(cells: pd.DataFrame, columns: list[str], titles: list[str], *, strict: bool) -> Roles:
    """Some tools write head, tail, relation. Relations are few and are seldom entities too.
    `strict` asks for more before the middle column is doubted."""
    names = [cells[column].cat.categories for column in columns]
    middle, place = names[1], 1
    for end in sorted((2, 0), key=lambda end: -len(names[end])):
        own, other = names[end], names[2 - end]
        if len(middle) > len(own):
            shared = among(other, own).sum()
            few = len(middle) > 10 * len(own) if strict else not shared
            place = end if few or among(other, middle).sum() > shared else place
    titled = np.flatnonzero([bool(_RELATION_NAME.fullmatch(title)) for title in titles])
    place = int(titled[0]) if len(titled) == 1 and not strict else place
    head, tail = (column for column in columns if column != columns[place])
    return {"head": head, "relation": columns[place], "tail": tail}
