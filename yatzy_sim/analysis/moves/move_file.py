"""The Parquet file of `moves`, written a chunk at a time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from yatzy_sim.runs.parquet import Columns
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import Printable, Section


@dataclass(frozen=True, repr=False)
class MoveFile(Printable):
    """A Parquet file that `moves` has written.

    Attributes:
        file: Its path.
        rows: How many moves it has, from `games` games.
    """

    file: Path
    rows: int
    games: int

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return vars(self) | {"file": str(self.file)}

    def sections(self) -> list[Section]:
        """The paragraphs and tables that it prints as."""
        return [f"{self.file} has {counted(self.rows, 'move')}, of {counted(self.games, 'game')}."]


class MoveWriter:
    """Appends chunks of moves to an open file. The column `move` numbers the `texts`."""

    def __init__(self, file: BinaryIO, texts: list[str]) -> None:
        self.rows = 0
        self._file, self._texts = file, pa.array(texts)
        self._writer: Any = None

    def add(self, columns: Columns) -> None:
        table = pa.table({name: self._array(name, values) for name, values in columns.items()})
        self._writer = self._writer or pq.ParquetWriter(
            self._file,
            table.schema,
            compression="zstd",
            write_statistics=["game"],
            store_schema=False,  # so that `move` reads back as plain text
        )
        self._writer.write_table(table)
        self.rows += len(table)

    def close(self) -> None:
        if self._writer:
            self._writer.add_key_value_metadata({"yatzy_sim": "moves"})
            self._writer.close()

    def _array(self, name: str, values: Any) -> Any:
        if name == "move":
            return pa.DictionaryArray.from_arrays(values, self._texts)
        if name == "values":
            entries = pa.array(values.ravel(), mask=np.isinf(values).ravel())
            return pa.ListArray.from_arrays(np.arange(0, values.size + 1, values.shape[1]), entries)
        return pa.array(values)
