"""Writing JSON from pieces of text and numbers, since Python's own encoder is far too slow."""

import numpy as np

from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.jit import kernel

_COMMA, _ZERO, _END_OF_LIST, _END_OF_OBJECT = b",0]}"


@kernel
def write_json(codes: Ints, letters: Ints, starts: Ints, text: Ints) -> int:
    """Write each code, and return the length. A negative one is piece `~code` of the `letters`.

    Any other is a number, with a comma after it. A piece that begins by closing a list or an object
    takes the place of a comma before it.
    """
    end = 0
    for code in codes:
        if code < 0:
            first, last = starts[~code], starts[~code + 1]
            if first < last and end and text[end - 1] == _COMMA:
                end -= letters[first] == _END_OF_LIST or letters[first] == _END_OF_OBJECT
            for letter in range(last - first):
                text[np.uint64(end + letter)] = letters[np.uint64(first + letter)]
            end += last - first
            continue
        digits, rest = 1, code // 10
        while rest:
            digits, rest = digits + 1, rest // 10
        for digit in range(digits):
            text[end + digits - 1 - digit], code = _ZERO + code % 10, code // 10
        text[end + digits] = _COMMA
        end += digits + 1
    return end
