"""Which column of a file has which role, from the user's `columns` and the usual names."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from kgcpipe.datasets.hints import shown
from kgcpipe.datasets.names import clean_name
from kgcpipe.errors import KgcError

type Layout = Mapping[str, str]  # for each role, the key of a column's name
type Positions = dict[str, int]  # for each role, its column's index
type Sample = Sequence[Sequence[str]]  # the first cells of each column, below the header

# Neo4j's `personId:START_ID(Person)`. Only capitals tell its other fields from `rdf:type`.
_NEO4J = re.compile(r"(?:.*:((?i:START_ID|END_ID)|ID|TYPE|LABEL))(?:\((.*)\))?(?:\{.*\})?")
_NEO4J_TYPE = re.compile(r":(string|int|long|float|double|boolean|(local)?date(time)?)(\[\])?$")


def header_key(cell: str) -> str:
    """One spelling for `Head ID`, `head_id` and `headId`."""
    name = clean_name(cell).lstrip("#? ")
    if field := _NEO4J.fullmatch(name):
        name = f":{field[1]}"
    return re.sub(r"(?<=.)[ ._-]", "", _NEO4J_TYPE.sub("", name.lower()))


def id_space(cell: str) -> str:
    """The `Person` of Neo4j's `:ID(Person)`, or ""."""
    field = _NEO4J.fullmatch(cell)
    return (field and field[2]) or ""


@dataclass(frozen=True)
class FileForm:
    """What a kind of file holds."""

    needs: tuple[str, ...]  # the roles of a file without a header, in order
    layouts: Sequence[Layout]  # its usual headers, best first
    short_layouts: Sequence[Layout] = ()  # too like data to be believed below the first row
    given: Mapping[str, str | int] = field(default_factory=dict)  # by name, or from 1; 0 for none
    # Adds the roles that a file may have. The header is empty where there is none.
    complete: Callable[[Sequence[str], Sample, Positions], Positions] = lambda _, __, found: found

    @cached_property
    def core(self) -> set[str]:
        return {role for layout in self.layouts for role in layout} | set(self.needs)

    @cached_property
    def words(self) -> set[str]:
        return {key for layout in [*self.layouts, *self.short_layouts] for key in layout.values()}

    @cached_property
    def named(self) -> dict[str, str]:
        return {r: header_key(name) for r, name in self.given.items() if isinstance(name, str)}

    def recognise(self, row: Sequence[str], *, first: bool) -> Positions:
        """Where some roles are if `row` is a header, whatever `columns` gives by number."""
        keys = [header_key(cell) for cell in row]
        core = {role: key for role, key in self.named.items() if role in self.core}
        if core:
            layouts: Sequence[Layout] = [core]
        elif self.words.isdisjoint(keys):
            layouts = [self.named] * first
        else:
            layouts = [*self.layouts, *[*self.short_layouts, self.named] * first]
        fit = next((layout for layout in layouts if set(layout.values()) <= set(keys)), {})
        return {role: keys.index(key) for role, key in fit.items()}

    def locate(self, header: Sequence[str], sample: Sample, path: Path) -> Positions:
        """Where each role is. If the first of `needs` is not found, the columns without a role
        are there too, under their numbers as text."""
        keys = [header_key(cell) for cell in header]
        found = {}
        for role, column in self.given.items():
            if role in self.named and self.named[role] in keys:
                found[role] = keys.index(self.named[role])
            elif isinstance(column, int) and 0 < column <= len(sample):
                found[role] = column - 1
            elif column and role in self.core:  # others may be in another file of a folder
                raise missing_column(path, role, column, header or [c[0] for c in sample])
        if len(set(found.values())) < len(found):
            raise KgcError(f"{path}: `columns` gives one column twice, by name and by number.")
        free = {key for place, key in enumerate(keys) if place not in found.values()}
        for layout in [*self.layouts, *self.short_layouts]:
            rest = {role: key for role, key in layout.items() if role not in self.given}
            if set(rest.values()) <= free:
                found |= {role: keys.index(key) for role, key in rest.items()}
                break
        for role, place in found.items():
            if keys and keys.count(keys[place]) > 1 and not isinstance(self.given.get(role), int):
                raise KgcError(
                    f"{path} has several columns named {header[place]!r}. Rename one, or choose "
                    "by number in `columns`."
                )
        found = self.complete(header, sample, found)
        if self.needs[0] in found or not self.core.isdisjoint(found):
            return found
        others = [place for place in range(len(sample)) if place not in found.values()]
        return found | {str(place + 1): place for place in others}


def free_keys(header: Sequence[str], found: Positions) -> dict[str, int]:
    """The places of the columns that have no role yet, by key."""
    free = [place for place in range(len(header)) if place not in found.values()]
    return {header_key(header[place]): place for place in reversed(free)}


def first_named(role: str, names: Sequence[str], keys: Mapping[str, int]) -> Positions:
    return next(({role: keys[name]} for name in names if name in keys), {})


def missing_column(path: Path, role: str, column: str | int, row: Sequence[str]) -> KgcError:
    return KgcError(
        f"{path} has no column {column!r} for the {role}; it has {shown(row)}. Give a name among "
        "these, or a number from 1."
    )
