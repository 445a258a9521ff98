"""The questions that a bot can ask about a position, and the decision tree of the move cache.

The tree is `edges`, a hash table of (key, node) rows. A key packs a node's number with an answer to
its question. A node packs its number with its question, and a leaf packs a move with `END`.
"""

import numpy as np

from yatzy_sim.game.kernel_types import Positions, Scoring
from yatzy_sim.game.kernels import bonus_of, options_at, turns_played
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int

# A question is a byte. Add a box's index to IS_OPEN and OPTION, and points to NEEDS_MORE_THAN.
END, HAND, ROLLS_LEFT, LIVE, NEEDED, FILLED, TURN, UPPER_ROOM = range(8)
IS_OPEN, OPTION, NEEDS_MORE_THAN = 8, 40, 72
QUESTIONS = 256

_ROOT = QUESTIONS + HAND  # node 1, so that no key is 0, which marks a free row
_MIX = np.uint64(0x9E3779B97F4A7C15)


@inlined
def _answer(scoring: Scoring, at: Positions, row: int, question: int) -> int:
    filled = plain_int(at.filled[row])
    if question >= NEEDS_MORE_THAN:
        return plain_int(bonus_of(scoring, at.upper[row])[1] > question - NEEDS_MORE_THAN)
    if question >= OPTION:
        legal, pay = options_at(scoring, at, row)
        return (legal >> question - OPTION & 1) << plain_int(pay)
    if question >= IS_OPEN:
        return filled >> question - IS_OPEN & 1
    if question == HAND:
        return plain_int(at.hand[row])
    if question == FILLED:
        return filled
    if question == ROLLS_LEFT:
        return plain_int(at.rolls_left[row])
    if question == LIVE:
        return plain_int(at.live[row])
    if question == NEEDED:
        return plain_int(bonus_of(scoring, at.upper[row])[1])
    if question == UPPER_ROOM:
        return filled & scoring.upper_boxes
    return turns_played(filled) + 1


@inlined
def _find(edges: Ints, key: int) -> np.uint64:
    """The row that has the key, or the free one where it belongs."""
    bits, mask = np.uint64(key) * _MIX, np.uint64(len(edges) - 1)
    slot = (bits ^ bits >> np.uint64(32)) * _MIX >> np.uint64(32) & mask
    while edges[slot, 0] != key and edges[slot, 0] != 0:
        slot = slot + np.uint64(1) & mask
    return slot


@inlined
def _key(scoring: Scoring, at: Positions, row: int, node: int) -> int:
    return node // QUESTIONS << 32 | _answer(scoring, at, row, node % QUESTIONS)


@kernel
def find_moves(scoring: Scoring, edges: Ints, at: Positions, found: Ints) -> None:
    """Find each position's move. If a branch is missing, give the negative of its key instead."""
    for row in range(len(found)):
        node = plain_int(_ROOT)
        while node % QUESTIONS != END:
            key = _key(scoring, at, row, node)
            slot = _find(edges, key)
            node = edges[slot, 1]
            found[row] = node // QUESTIONS if edges[slot, 0] else -key


@inlined
def _is_answered(on_path: Bools, question: int) -> bool:
    whole = NEEDED if question >= NEEDS_MORE_THAN else FILLED if question > FILLED else question
    return bool(on_path[question] or on_path[whole])


@kernel
def add_moves(
    scoring: Scoring,
    edges: Ints,
    count: int,
    at: Positions,
    asked: Ints,
    moves: Ints,
    on_path: Bools,
) -> int:
    """Add each position's move under the questions `asked` for it. Return the new `count` of edges.

    A path follows the existing tree as far as it goes, and then adds the remaining questions. It
    therefore has all of them, even if a bot with its own cache asks them in varying order.
    """
    index = 0
    for row in range(len(moves)):
        on_path[:] = False
        node = plain_int(_ROOT)
        while node % QUESTIONS != END:
            on_path[node % QUESTIONS] = True
            key = _key(scoring, at, row, node)
            slot = _find(edges, key)
            if not edges[slot, 0]:
                while _is_answered(on_path, asked[index]):
                    index += 1
                count += 1
                number = moves[row] if asked[index] == END else count + 1
                edges[slot, 0], edges[slot, 1] = key, number * QUESTIONS + asked[index]
            node = edges[slot, 1]
        while asked[index] != END:
            index += 1
        index += 1
    return count


@kernel
def copy_edges(edges: Ints, larger: Ints) -> None:
    for row in range(len(edges)):
        if edges[row, 0]:
            slot = _find(larger, edges[row, 0])
            larger[slot, 0], larger[slot, 1] = edges[row, 0], edges[row, 1]
