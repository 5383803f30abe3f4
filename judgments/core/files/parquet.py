"""Rows from Parquet, with Hugging Face's class names in place of their numbers."""

from collections.abc import Iterator
from typing import IO, Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from judgments.core import sizes
from judgments.core.errors import InputError, Problem
from judgments.core.files.headers import TOO_WIDE
from judgments.core.files.paths import value_at
from judgments.core.files.text import require_size, too_long

_BATCH_ROWS = 1_024
_BATCH_BYTES = 32 * 1024**2
_MAX_GROUP_BYTES = 1024**3
_BYTES_A_VALUE = 8


def parquet_rows(stream: IO[bytes]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each after its number, since there are no lines."""
    try:
        yield from enumerate(_rows(stream), start=1)
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        cause = f"The Parquet file cannot be read: {str(error)[:200].rstrip('. ')}."
        raise InputError(Problem(cause, "Write it again, or as JSON Lines.")) from None


def _rows(stream: IO[bytes]) -> Iterator[dict[str, Any]]:
    file = pq.ParquetFile(stream, pre_buffer=False, buffer_size=1024**2)
    _check_stated_sizes(file.metadata)
    batch_rows = min(_BATCH_ROWS, max(1, _BATCH_BYTES // _largest_row(stream, file.schema)))
    class_names = _class_names(file.schema_arrow.metadata or {})
    for batch in _batches(file, batch_rows):
        columns = [_as_written(column) for column in batch.columns]
        values = pa.record_batch(columns, batch.schema.names).to_pylist(maps_as_pydicts="strict")
        # Through JSON, times become text and NaN becomes null.
        for row in msgspec.json.decode(msgspec.json.encode(values, enc_hook=str)):
            yield row | {column: _named(row[column], names) for column, names in class_names if column in row}


def _batches(file: pq.ParquetFile, rows: int) -> Iterator[pa.RecordBatch]:
    for group in range(file.num_row_groups):
        yield from file.iter_batches(rows, row_groups=[group], use_threads=False)


def _as_written(column: pa.Array) -> pa.Array:
    """A 32-bit 0.9 is 0.8999999761 when widened, and would miss a threshold of 0.9."""
    if pa.types.is_float32(column.type):
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_list(column.type) and pa.types.is_float32(column.type.value_type):
        return column.cast(pa.list_(pa.string())).cast(pa.list_(pa.float64()))
    return column


def _check_stated_sizes(metadata: pq.FileMetaData) -> None:
    if metadata.num_columns > sizes.MAX_COLUMNS:
        raise InputError(TOO_WIDE)
    total = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        chunks = map(group.column, range(group.num_columns))
        size = sum(max(chunk.total_uncompressed_size, chunk.num_values * _BYTES_A_VALUE) for chunk in chunks)
        require_size(total := total + size)
        if size > _MAX_GROUP_BYTES:
            cause = f"A row group unpacks to more than the limit of {_MAX_GROUP_BYTES // 1024**3} GiB."
            raise InputError(Problem(cause, "Write the file with smaller row groups."))


def _largest_row(stream: IO[bytes], schema: pq.ParquetSchema) -> int:
    """A text is stored once however often it occurs, so sizes are added up before any is copied."""
    texts = [column.path for column in schema if column.physical_type == "BYTE_ARRAY"]
    file = pq.ParquetFile(stream, read_dictionary=texts, pre_buffer=False, buffer_size=1024**2)
    total, largest, line = 0, 1, 1
    for batch in _batches(file, 16 * _BATCH_ROWS):
        row_sizes = _sizes(batch.to_struct_array())
        require_size(total := total + int(row_sizes.sum()))
        if (largest := max(largest, int(row_sizes.max()))) > sizes.MAX_ROW_CHARACTERS:
            raise InputError(too_long(line + int(row_sizes.argmax())))
        line += len(batch)
    return largest


def _sizes(values: pa.Array) -> Any:
    """About how many bytes each value takes, as a NumPy array."""
    if pa.types.is_dictionary(values.type):
        return pa.array(_sizes(values.dictionary)).take(values.indices).fill_null(0).to_numpy()
    if pa.types.is_struct(values.type):
        return sum(map(_sizes, values.flatten()))
    if pa.types.is_map(values.type):
        values = values.cast(pa.list_(pa.struct([values.type.key_field, values.type.item_field])))
    if pa.types.is_nested(values.type):
        ends = pc.list_value_length(values).fill_null(0).to_numpy().cumsum()
        totals = np.concatenate([[0], _sizes(values.flatten()).cumsum()])
        return np.diff(totals[ends], prepend=0)
    if values.type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return pc.binary_length(values).fill_null(0).to_numpy().astype("int64")
    return np.full(len(values), _BYTES_A_VALUE)


def _class_names(metadata: dict[bytes, bytes]) -> list[tuple[str, list[str]]]:
    found = []
    info = msgspec.json.decode(metadata.get(b"huggingface", b"{}"))
    features = value_at(info, "info.features") if isinstance(info, dict) else None
    for column, feature in features.items() if isinstance(features, dict) else ():
        # A column holds one class, or a list of them.
        for path in ("names", "feature.names", "0.names"):
            if isinstance(names := value_at({"column": feature}, f"column.{path}"), list):
                found.append((column, names))
    return found


def _named(value: Any, names: list[str]) -> Any:
    if isinstance(value, list):
        return [_named(each, names) for each in value]
    if value == -1:
        # Hugging Face's mark for a withheld label.
        return None
    return names[value] if isinstance(value, int) and 0 <= value < len(names) else value
