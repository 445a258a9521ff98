"""The cells of a spreadsheet that was saved as CSV, and the numbers in them."""

import csv
import io
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from yatzy_sim.support.arrays import Bools, Floats, Ints
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import read_text

MAX_BYTES, MAX_CELLS = 50_000_000, 60_000_000

EMPTY = 0  # the code of an empty cell

_DASH = re.compile(r"[-\N{HYPHEN}-\N{HORIZONTAL BAR}\N{MINUS SIGN}]+|[xX/]")
_GROUPED = re.compile(r"[-+]?\d{1,3}([.,'\N{RIGHT SINGLE QUOTATION MARK} ]\d{3})+", re.ASCII)
_DECIMAL = re.compile(r"[-+]?\d{1,15}([.,]\d*)?([eE][-+]?\d\d?)?", re.ASCII)


class Cells(NamedTuple):
    """A log has few distinct texts, so each cell is the code of one."""

    codes: Ints  # [row, column]
    texts: list[str]  # [code]
    numbers: Floats  # [code]: the whole number that it is, or NaN
    is_dash: Bools  # [code]

    def flags(self, test: Callable[[str], object]) -> Bools:
        """[code]: whether its text passes a test."""
        return np.array([bool(test(text)) for text in self.texts])

    @property
    def is_text(self) -> Bools:
        """[code]: true if it is no number, no dash and not empty."""
        return np.asarray(np.isnan(self.numbers) & ~self.is_dash & self.flags(bool))


def read_cells(path: Path) -> Cells:
    text = read_text(path, MAX_BYTES)
    lines = text[:100_000].split("\n")[:100]
    delimiter = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
    known: dict[str, int] = defaultdict(count(1).__next__, {"": EMPTY})
    flat, widths = array("i"), array("i")
    try:
        for row in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True):
            flat.extend(map(known.__getitem__, row))
            widths.append(len(row))
    except csv.Error:
        raise InputError(f"{path}, row {len(widths) + 1}: A quote is not closed.") from None
    if len(widths) * (width := max(widths, default=0)) > MAX_CELLS:
        raise InputError(f"{path} is too large: the limit is {MAX_CELLS:,} cells.")
    tidy: dict[str, int] = defaultdict(count(1).__next__, {"": EMPTY})
    tidy_codes = np.array(
        [tidy[" ".join(normalize("NFKC", one).split())] for one in known], np.int32
    )
    codes = np.full((len(widths), width), EMPTY, np.int32)
    codes[np.arange(width) < np.array(widths)[:, None]] = tidy_codes[np.array(flat, np.int32)]
    is_dash = np.array([bool(_DASH.fullmatch(one)) for one in tidy])
    return Cells(codes, list(tidy), np.array(list(map(_number, tidy))), is_dash)


def _number(text: str) -> float:
    """A whole number as any country writes it, such as 1.134 or 231,0. Anything else is NaN."""
    text = text.replace("\N{MINUS SIGN}", "-")
    if _GROUPED.fullmatch(text):
        return float(re.sub(r"[^-\d]", "", text))
    number = float(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else math.nan
    return number if number.is_integer() else math.nan
