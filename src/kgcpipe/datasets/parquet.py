"""The cells of a Parquet file."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from kgcpipe.datasets.headers import Layout, match_header, missing_columns, numbered
from kgcpipe.datasets.limits import MAX_BYTES, MAX_ROWS, check_limit
from kgcpipe.errors import KgcError


def read_parquet(
    path: Path, layouts: Sequence[Layout], columns: Layout | None
) -> tuple[pa.Table, dict[str, str]]:
    """A column of text for each role, and the file's name for each role."""
    try:
        metadata = pq.read_metadata(path)
        check_limit(path, metadata.num_rows, MAX_ROWS, "rows")
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        check_limit(path, sum(group.total_byte_size for group in groups), MAX_BYTES, "bytes")

        names = metadata.schema.to_arrow_schema().names
        wanted = columns or layouts[0]
        positions = match_header(names, [columns] if columns else layouts, path) or numbered(wanted)
        if (columns and len(positions) < len(columns)) or not positions:
            raise missing_columns(path, wanted, names)
        if max(positions.values()) >= len(names):
            raise missing_columns(path, wanted, names)
        header = {role: names[position] for role, position in positions.items()}

        used = list(set(header.values()))
        table = pq.read_table(path, columns=used, read_dictionary=used, partitioning=None)
        return pa.table(
            {role: _text(table[name], name, path) for role, name in header.items()}
        ), header
    except pa.ArrowException as error:
        raise KgcError(f"Cannot read {path} as Parquet: {error}") from error


def _text(column: pa.ChunkedArray, name: str, path: Path) -> pa.ChunkedArray:
    if pa.types.is_nested(column.type):
        raise KgcError(f"{path}: the column {name!r} holds {column.type}, not names.")
    if pa.types.is_dictionary(column.type):
        return column.cast(pa.dictionary(pa.int32(), pa.large_string()))
    if pa.types.is_floating(column.type):  # whole numbers that pandas widened; others fail here
        column = column.cast(pa.int64())
    return column.cast(pa.large_string())
