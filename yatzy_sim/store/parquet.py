"""Writing NumPy columns to Parquet, and reading them back.

Arrays are passed as raw buffers, because pyarrow's own conversions import pandas, which is slow.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

Columns = dict[str, NDArray[Any]]

# A reader holds one row group for each bot. The size is a multiple of 1 to 6 players.
ROW_GROUP = 60_000


_STAMP_KEY = b"yatzy_sim"


class Footer(NamedTuple):
    """The metadata of a Parquet file."""

    columns: list[str]
    rows: int
    stamp: bytes | None


def encode(names: Sequence[str], slices: Iterable[Columns], stamp: Callable[[], bytes]) -> bytes:
    """The bytes of a Parquet file of all the slices. The rows belong to the `names` in turn.

    `stamp` is called after the last slice, and its result is stored as metadata.
    """
    tables = (_table(names, columns) for columns in slices)
    first, file = next(tables), pa.BufferOutputStream()
    whole_numbers = [field.name for field in first.schema if pa.types.is_integer(field.type)]
    with pq.ParquetWriter(
        file,
        first.schema,
        compression="zstd",
        # Dictionaries for the numbers would save a third of the space, and take twice as long.
        use_dictionary=["strategy"],
        # R's nanoparquet and fastparquet silently misread delta-encoded 64-bit numbers.
        column_encoding=dict.fromkeys(whole_numbers, "DELTA_BINARY_PACKED") | {"game": "PLAIN"},
        write_batch_size=ROW_GROUP,
        write_statistics=["game"],
        store_schema=False,  # so that `strategy` reads back as plain text
    ) as writer:
        for table in chain([first], tables):
            writer.write_table(table, ROW_GROUP)
        writer.add_key_value_metadata({_STAMP_KEY: stamp()})
    content: bytes = file.getvalue().to_pybytes()
    return content


def read_footer(content: bytes) -> Footer | None:
    """The footer of a Parquet file, or None if the bytes are no such file."""
    try:
        metadata = pq.read_metadata(pa.BufferReader(content))
    except (pa.ArrowException, OSError, ValueError):
        return None
    stamp = (metadata.metadata or {}).get(_STAMP_KEY)
    return Footer(metadata.schema.names, metadata.num_rows, stamp)


def first_names(path: Path, rows: int) -> list[str]:
    """The `strategy` of a file's first rows."""
    with pq.ParquetFile(path) as file:
        return list(next(file.iter_batches(rows, columns=["strategy"]))["strategy"].to_pylist())


def row_groups(path: Path, names: Sequence[str], first_row: int) -> Iterator[tuple[range, Columns]]:
    """The rows and the columns of each row group, from the one that holds `first_row`."""
    with pq.ParquetFile(path, pre_buffer=False) as file:  # callers have threads of their own
        rows, metadata = range(0), file.metadata
        for group in range(metadata.num_row_groups):
            rows = range(rows.stop, rows.stop + metadata.row_group(group).num_rows)
            if rows.stop > first_row:
                table = file.read_row_group(group, list(names), use_threads=False)
                yield rows, {name: _numpy(table[name].combine_chunks()) for name in names}


def _table(names: Sequence[str], columns: Columns) -> Any:
    distinct = list(dict.fromkeys(names))
    indexes = np.array([distinct.index(name) for name in names], np.int8)
    turns = _arrow(np.tile(indexes, len(columns["game"]) // len(names)))
    arrays = {"strategy": pa.DictionaryArray.from_arrays(turns, _texts(distinct), safe=False)}
    arrays |= {name: _arrow(column) for name, column in columns.items()}
    schema = pa.schema(pa.field(name, array.type, nullable=False) for name, array in arrays.items())
    return pa.Table.from_arrays(list(arrays.values()), schema=schema)


def _arrow(array: NDArray[Any]) -> Any:
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(array.dtype), len(array), [None, pa.py_buffer(array)]
    )


def _texts(texts: Sequence[str]) -> Any:
    encoded = [text.encode(errors="replace") for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(texts), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))
    )


def _numpy(array: Any) -> NDArray[Any]:
    kind = "f" if pa.types.is_floating(array.type) else "i"
    values = np.frombuffer(array.buffers()[1], f"{kind}{array.type.byte_width}")
    return values[array.offset : array.offset + len(array)]
