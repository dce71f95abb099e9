"""The files that ask for predictions: queries, and lists of names."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from kgcpipe.datasets.edge_columns import ENDS, PAIR_LAYOUTS, TRIPLE_LAYOUTS
from kgcpipe.datasets.formats import read_sheet
from kgcpipe.datasets.graph import COLUMNS
from kgcpipe.datasets.headers import (
    FileForm,
    Layout,
    Positions,
    Sample,
    first_named,
    free_keys,
    header_key,
)
from kgcpipe.datasets.hints import Fix, ReadingDoubt, as_config, as_options, shown
from kgcpipe.datasets.sheet import Sheet
from kgcpipe.errors import KgcError
from kgcpipe.settings.datasets import FileSettings

_QUERY_LAYOUTS: list[Layout] = TRIPLE_LAYOUTS + [
    {role: name for role, name in layout.items() if role != asked}
    for asked in ("tail", "head")
    for layout in TRIPLE_LAYOUTS
]
_NAMES = ":id id name entity candidate candidates node head tail heads tails".split()  # noqa: SIM905
_REMARK = re.compile(r"|id|no|query(id)?|index|.*(note|comment|remark|description|label|name)s?")


def read_queries(file: Path | FileSettings) -> pd.DataFrame:
    """Head, relation and tail by line number, with "" for what is left out or is `?`."""
    form = FileForm(COLUMNS, _QUERY_LAYOUTS, PAIR_LAYOUTS, complete=_other_end)
    sheet = _read(file, form, "queries")
    if sheet.cells.empty:
        raise KgcError(f"{sheet.path} has no queries.")
    if numbers := [role for role in sheet.cells if role.isdecimal()]:
        numbers = numbers if len(numbers) <= 3 else sheet.unassigned
        if len(numbers) not in (2, 3):
            raise KgcError(
                f"{sheet.path} starts with {shown(list(sheet.cells.iloc[0]))}, but needs "
                "head, relation and tail, or a header that names them. One end may be left out."
            )
        sheet.assign(dict(zip(COLUMNS, numbers, strict=False)))
    if "relation" not in sheet.cells:
        raise KgcError(f"{sheet.path} has {shown(sheet.header)}, and needs a column `relation`.")
    if absent := [role for role in COLUMNS if role not in sheet.cells]:
        stems = tuple(end for ends in ENDS if len(end := ends[absent[0] == "tail"]) > 2)
        for name in sheet.unused_columns:
            if not _REMARK.fullmatch(key := header_key(name)) or key.startswith(stems):
                raise KgcError(
                    f"{sheet.path}: the column {name!r} would not be read. If it is the "
                    f"{absent[0]}, name it so; if not, name it `note`."
                )
    return sheet.cells.astype(str).reindex(columns=COLUMNS, fill_value="").replace("?", "")


def read_names(file: Path | FileSettings, setting: str = "candidates") -> list[str]:
    """The distinct names of a list, in its order. `setting` is the file's name in `predict`."""
    sheet = _read(file, FileForm(("name",), [], [{"name": name} for name in _NAMES]), setting)
    if len(sheet.unassigned) == 1:
        sheet.assign({"name": sheet.unassigned[0]})
    if "name" not in sheet.cells or sheet.cells.empty:
        raise KgcError(f"{sheet.path} has no list of names: one a line, or a column named id.")
    return list(sheet.cells["name"].unique())


def _other_end(header: Sequence[str], sample: Sample, found: Positions) -> Positions:
    """Ends of two spellings, as in `head,relation,object`."""
    for role, names in zip(("head", "tail"), zip(*ENDS, strict=True), strict=True):
        if found and role not in found:
            found = found | first_named(role, names, free_keys(header, found))
    return found


def _read(file: Path | FileSettings, form: FileForm, setting: str) -> Sheet:
    settings = FileSettings.model_validate(file)

    def both_ways(fix: Fix) -> str:
        whole = {setting: settings.model_dump(mode="json", exclude_defaults=True) | fix}
        return f"{as_options(fix)} (in the config, {as_config(whole)} under `predict`)"

    try:
        return read_sheet(settings, form)
    except ReadingDoubt as doubt:
        raise KgcError(doubt.spelt(both_ways)) from None
