"""The usual names of columns, and where a header row has them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from kgcpipe.datasets.names import clean_name
from kgcpipe.errors import KgcError

# For each role, a column's name or its position from 1. The first layout that fits is taken.
Layout = Mapping[str, str | int]
Positions = dict[str, int]  # for each role, its column's index

# Ends come in pairs, so that a mail's `subject` is not taken beside `source` and `target`.
_ENDS = [
    (":START_ID", ":END_ID"),
    ("head", "tail"),
    ("subject", "object"),
    ("head_id", "tail_id"),
    ("subject_id", "object_id"),
    ("head_entity", "tail_entity"),
    ("source", "target"),
    ("source_id", "target_id"),
    ("src", "dst"),
    ("from", "to"),
    ("node1", "node2"),
    ("entity1", "entity2"),
    ("h", "t"),
    ("s", "o"),
]
_RELATIONS = [
    ":TYPE",
    "predicate",  # before `relation`, which KGX files keep for the source's own term
    "relation",
    "predicate_id",
    "relation_id",
    "metaedge",
    "relationship",
    "relation_type",
    "edge_type",
    "interaction",
    "rel",
    "type",
    "edge",
    "label",
    "r",
    "p",
]
_VAGUE = {"type", "edge", "label"}  # Gephi's `Type` is "Directed", and its `Label` the relation

TRIPLE_LAYOUTS: list[Layout] = [
    {"head": head, "relation": relation, "tail": tail}
    for head, tail in _ENDS
    for relation in _RELATIONS
]
LABEL_LAYOUTS: list[Layout] = [
    {"name": name, "label": label}
    for name in (":ID", "id", "identifier", "entity", "node", "name")
    for label in ("name", "label", "display_name", "title")
    if name != label
]


def header_key(cell: str) -> str:
    return re.sub(r"[ -]", "_", clean_name(cell).lstrip("#? ").lower())


def header_words(layouts: Sequence[Layout]) -> set[str]:
    names = {name for layout in layouts for name in layout.values() if isinstance(name, str)}
    return {header_key(name) for name in names}


def match_header(row: Sequence[str], layouts: Sequence[Layout], path: Path) -> Positions | None:
    """Where each role is, if `row` is the header of one of the layouts."""
    keys = [header_key(cell) for cell in row]
    if header_words(layouts).isdisjoint(keys):
        return None
    for layout in layouts:
        named = {role: header_key(name) for role, name in layout.items() if isinstance(name, str)}
        if not named or any(key not in keys for key in named.values()):
            continue
        if twice := [key for key in named.values() if keys.count(key) > 1]:
            raise KgcError(
                f"{path} has several columns named {twice[0]!r}. Rename one, or set `header: true` "
                "and choose by number in `columns`."
            )
        if len(layouts) > 1 and named.get("relation") in _VAGUE and len(_VAGUE & {*keys}) > 1:
            raise KgcError(
                f"{path}: any of {shown(sorted(_VAGUE & {*keys}))} could be the relation. Name the "
                f"columns, as in `columns: {{head: {named.get('head')}, relation: label, "
                f"tail: {named.get('tail')}}}`."
            )
        found = numbered(layout) | {role: keys.index(key) for role, key in named.items()}
        if len(set(found.values())) < len(found):
            raise KgcError(f"{path}: `columns` gives one column twice, by name and by number.")
        return {role: found[role] for role in layout}
    return None


def numbered(layout: Layout) -> Positions:
    """The roles that the layout gives by number."""
    return {role: column - 1 for role, column in layout.items() if isinstance(column, int)}


def missing_columns(path: Path, layout: Layout, row: Sequence[str]) -> KgcError:
    wanted = ", ".join(str(column) for column in layout.values())
    return KgcError(
        f"{path} does not have the columns {wanted}; it has {shown(row)}. Set `columns` to names "
        "among these, or to numbers from 1."
    )


def shown(row: Sequence[str]) -> str:
    """A row, short enough for a message."""
    cells = [repr(cell[:40]) for cell in row[:30]]
    return ", ".join(cells + ["..."] * (len(row) > 30))
