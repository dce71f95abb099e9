"""The cells of a Parquet file."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from kgcpipe.datasets.headers import Layout, match_header, missing_columns, numbered
from kgcpipe.datasets.limits import MAX_BYTES, MAX_ROWS, check_limit
from kgcpipe.datasets.table import Table, cleaned
from kgcpipe.errors import KgcError


def read_parquet(path: Path, layouts: Sequence[Layout], columns: Layout | None) -> Table:
    try:
        metadata = pq.read_metadata(path)
        check_limit(path, metadata.num_rows, MAX_ROWS, "rows")
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        check_limit(path, sum(group.total_byte_size for group in groups), MAX_BYTES, "bytes")

        schema = metadata.schema.to_arrow_schema()
        names = schema.names
        positions = match_header(names, [columns] if columns else layouts, path)
        if columns and len(numbered(columns)) == len(columns):
            positions = numbered(columns)
        if not positions or max(positions.values()) >= len(names):
            raise missing_columns(path, columns or layouts[0], names)
        header = {role: names[position] for role, position in positions.items()}
        for name in header.values():
            if pa.types.is_nested(kind := schema.field(name).type):
                raise KgcError(f"{path}: the column {name!r} holds {kind}, not names.")

        used = list(set(header.values()))
        stored = pq.ParquetFile(path, read_dictionary=used).read(used)
        cells = pa.table({role: _text(stored[name]) for role, name in header.items()})
    except pa.ArrowException as error:
        raise KgcError(f"Cannot read {path} as Parquet: {error}") from error
    table = Table(path, cleaned(cells), "row")
    table.name_columns(names, positions)
    return table


def _text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        return column.cast(pa.dictionary(pa.int32(), pa.string()))
    if pa.types.is_floating(column.type):  # integers that pandas widened; fractions fail here
        column = column.cast(pa.int64())
    return column.cast(pa.large_string())
