"""The cells of a Parquet file or a DataFrame."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kgcpipe.datasets.headers import FileForm
from kgcpipe.datasets.limits import MAX_BYTES, MAX_ROWS, check_limit
from kgcpipe.datasets.names import clean_name
from kgcpipe.datasets.sheet import SAMPLE_ROWS, Sheet, cleaned
from kgcpipe.errors import KgcError


def read_parquet(path: Path, form: FileForm) -> Sheet:
    try:
        metadata = pq.read_metadata(path)
        check_limit(path, metadata.num_rows, MAX_ROWS, "rows")
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        check_limit(path, sum(group.total_byte_size for group in groups), MAX_BYTES, "bytes")
        schema = metadata.schema.to_arrow_schema()
        names = schema.names
        flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
        with pq.ParquetFile(path, read_dictionary=flat) as file:
            top = next(file.iter_batches(SAMPLE_ROWS), schema.empty_table())
            return _sheet(path, form, names, top.columns, lambda p: file.read([names[p]])[0])
    except pa.ArrowException as error:
        raise KgcError(f"Cannot read {path} as Parquet: {error}") from error


def read_frame(frame: pd.DataFrame, name: Path, form: FileForm) -> Sheet:
    """A named index is a column. Columns that are only numbered are a file without a header."""
    check_limit(name, len(frame), MAX_ROWS, "rows")
    if frame.columns.empty:
        raise KgcError(f"{name} is empty.")
    levels = [level for level in frame.index.names if level is not None and level not in frame]
    frame = frame.reset_index(levels) if levels else frame
    header = [] if frame.columns.inferred_type == "integer" else [*map(str, frame.columns)]
    top = [_arrow(column) for _, column in frame.head(SAMPLE_ROWS).items()]
    return _sheet(name, form, header, top, lambda place: _arrow(frame.iloc[:, place]))


def _sheet(
    path: Path,
    form: FileForm,
    names: Sequence[str],
    top: Sequence[pa.Array],
    column: Callable[[int], pa.Array],
) -> Sheet:
    header = [clean_name(name) for name in names]
    sample = [[clean_name(cell or "") for cell in _text(cells).to_pylist()] for cells in top]
    positions = form.locate(header, sample, path)
    for role, place in positions.items():
        if role in form.core and pa.types.is_nested(kind := top[place].type):
            raise KgcError(f"{path}: column {place + 1}, the {role}, holds {kind}, not names.")
    cells = pa.table({role: _text(column(place)) for role, place in positions.items()})
    return Sheet(path, cleaned(cells), "row", header, positions, sample)


def _arrow(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    column = column.infer_objects()
    if column.dtype == object:  # values of several kinds, or lists
        column = column.map(_cell_text, na_action="ignore").astype("str")
    return pa.array(column.astype("str") if column.dtype.kind == "O" else column, from_pandas=True)


def _cell_text(value: object) -> str:
    if pd.api.types.is_list_like(value):
        return "|".join(map(str, value))  # type: ignore[call-overload]
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _text(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_nested(kind):
        cells = [None if cell is None else _cell_text(cell) for cell in column.to_pylist()]
        return pa.array(cells, pa.large_string())
    if pa.types.is_binary(getattr(kind, "value_type", kind)):
        cells = [cell and cell.decode(errors="replace") for cell in column.to_pylist()]
        return pa.array(cells, pa.large_string())
    if pa.types.is_dictionary(kind):
        return column.cast(pa.dictionary(pa.int32(), pa.string()))
    if pa.types.is_floating(kind):
        column = column.cast(pa.float64())
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
        if pc.all(whole).as_py():  # integers that pandas widened
            column = column.cast(pa.int64())
    return column.cast(pa.large_string())
