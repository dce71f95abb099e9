"""What every reader gives: clean names in columns, each row with its place in the file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from kgcpipe.datasets.headers import Positions, Sample, header_key
from kgcpipe.datasets.hints import Fix
from kgcpipe.datasets.names import clean_name

SAMPLE_ROWS = 100


@dataclass
class Sheet:
    path: Path
    cells: pd.DataFrame  # a categorical column for each role, "" where empty; indexed by `unit`
    unit: str  # "line", "row" or "triple"
    header: Sequence[str] = ()
    positions: Positions = field(default_factory=dict)
    sample: Sample = ()
    skipped_lines: int = 0
    hashed_lines: Sequence[int] | np.ndarray = ()  # whole rows that start with #
    literals: int = 0
    about: dict[str, pd.Series] = field(default_factory=dict)  # RDF's texts by role and entity

    @property
    def unassigned(self) -> list[str]:
        """The columns that wait for a role, by number, less those that are wholly empty."""
        return [role for role in self.cells if role.isdecimal() and self.names(role).any()]

    @property
    def unused_columns(self) -> list[str]:
        used = {self.positions[role] for role in self.cells if role in self.positions}
        return [name for place, name in enumerate(self.header) if name and place not in used]

    def names(self, role: str) -> pd.Index:
        return self.cells[role].cat.categories

    def by_row(self, role: str, values: ArrayLike) -> np.ndarray:
        """For each row, the one of `values` that stands for its cell in `names(role)`."""
        return np.asarray(values)[self.cells[role].cat.codes]

    def title(self, role: str) -> str:
        """The column as a message calls it."""
        if self.header and role in self.positions:
            return f"column {self.header[self.positions[role]]!r}"
        return f"column {self.positions[role] + 1}" if role in self.positions else f"the {role}"

    def place(self, number: int) -> str:
        return f"{self.path}, {self.unit} {number}"

    def first(self, role: str, faulty: ArrayLike) -> str:
        """The first cell that holds a `faulty` name, as the start of a message."""
        cells = self.cells[role][self.by_row(role, faulty)]
        return f"{self.place(cells.index[0])}: {self.title(role)} has {cells.iloc[0][:40]!r}"

    def assign(self, roles: dict[str, str]) -> None:
        """Give roles to unassigned columns, and drop the rest of them."""
        rest = [role for role in self.cells if role.isdecimal() and role not in roles.values()]
        self.cells = self.cells.drop(columns=rest).rename(columns={n: r for r, n in roles.items()})
        self.positions |= {role: int(number) - 1 for role, number in roles.items()}

    def fill(self, role: str, name: str) -> None:
        self.cells[role] = pd.Categorical.from_codes(np.zeros(len(self.cells), np.int8), [name])

    def drop(self, numbers: ArrayLike) -> None:
        if np.size(numbers):
            kept = self.cells.drop(numbers)
            self.cells = kept.assign(**{r: kept[r].cat.remove_unused_categories() for r in kept})


def naming(header: Sequence[str], positions: Positions) -> Fix:
    """The `columns` that choose these places: by name, where that leaves no doubt."""
    keys = [header_key(name) for name in header]

    def column(place: int) -> str | int:
        name = header[place] if header else ""
        plain = name.isprintable() and "`" not in name and name.lower() != "false"
        distinct = name and keys.count(keys[place]) == 1 and not name.lstrip("-").isdecimal()
        return name if plain and distinct else place + 1

    return {"columns": {role: column(place) for role, place in positions.items()}}


def among(cells: pd.Index | pd.Series, *names: pd.Index) -> np.ndarray:
    """A mask of the cells that are one of the names. pandas' `isin` loops over them in Python."""
    known = names[0].append(list(names[1:]))
    return np.array(pc.is_in(*(pa.array(x.astype(str), pa.large_string()) for x in (cells, known))))


def cleaned(cells: pa.Table) -> pd.DataFrame:
    """Rows count from 1. Each distinct text is cleaned once, and only if it may need it."""
    columns = {}
    for role in cells.column_names:
        raw = cells[role].dictionary_encode().combine_chunks()
        texts = raw.dictionary.cast(pa.large_string())
        odd = pc.or_(
            pc.invert(pc.string_is_ascii(texts)),
            pc.not_equal(texts, pc.utf8_trim_whitespace(texts)),
        )
        mended = pa.array(map(clean_name, texts.filter(odd).to_pylist()), texts.type)
        empty = pa.array([""], texts.type)  # last, for the nulls
        texts = pa.concat_arrays([pc.replace_with_mask(texts, odd, mended), empty])
        codes, names = pd.Index(texts, dtype="str").factorize()
        indices = raw.indices.fill_null(-1).to_numpy()
        used = np.bincount(codes[indices], minlength=len(names)) > 0
        renumbered = (used.cumsum() - 1)[codes]
        columns[role] = pd.Categorical.from_codes(renumbered[indices], names[used])
    return pd.DataFrame(columns, index=pd.RangeIndex(1, cells.num_rows + 1))
