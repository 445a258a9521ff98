"""Reading a small text file however its editor has saved it."""

import math
from pathlib import Path

from yatzy_sim.support.errors import InputError

MAX_FILE_BYTES = 65_536
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # the last takes any bytes


def read_text(path: Path) -> str:
    from charset_normalizer import from_bytes  # late: the built-in rules do without

    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is too large: the limit is {MAX_FILE_BYTES:,} bytes.")
    # The options keep it from judging by how the text looks, which misreads a euro sign or a BOM.
    readings = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )
    text = str(readings.best())
    return text.replace("\r\n", "\n").replace("\r", "\n")
