"""A JSON writer for programs' questions. General encoders, msgspec included, are too slow."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.jit import kernel

WORD = 8  # bytes that are copied at once

_COMMA, _ZERO = b",0"


class Pieces(NamedTuple):
    """Pieces of text, each padded to whole words."""

    words: NDArray[np.uint64]
    first_word: Ints
    length: Ints
    closes: Ints  # 1 if the piece starts with "]" or "}"


@kernel
def write_json(codes: Ints, pieces: Pieces, text: Ints, word_at: NDArray[np.uint64]) -> int:
    """Write the text of each code into `text`, and return the length written.

    A negative code is the piece `~code`. If that piece closes a list or an object, it overwrites a
    comma before it. Any other code is a number, which is written with a comma after it.
    `word_at[n]` is a view of the eight bytes from `text[n]` on.
    """
    end = 0
    for code in codes:
        if code < 0:
            piece = np.uint64(~code)
            if pieces.closes[piece]:
                end -= text[np.uint64(end - 1)] == _COMMA
            for word in range(-(-pieces.length[piece] // WORD)):
                source = np.uint64(pieces.first_word[piece] + word)
                word_at[np.uint64(end + WORD * word)] = pieces.words[source]
            end += pieces.length[piece]
            continue
        digits, rest = 1, code // 10
        while rest:
            digits, rest = digits + 1, rest // 10
        for digit in range(digits):
            text[end + digits - 1 - digit], code = _ZERO + code % 10, code // 10
        text[end + digits] = _COMMA
        end += digits + 1
    return end
