"""The compiled steps of the game: drawing dice, and saying what a hand may score.

Each kernel fills arrays that its caller has made.
"""

import numpy as np

from yatzy_sim.game.dice import Keys
from yatzy_sim.game.hands import MAX_DICE, Dice, Lattice
from yatzy_sim.game.rules import REROLLS, Scoring
from yatzy_sim.game.state import Positions
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, lowest_bit

_STEP = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio

# A roll is a 40-bit fraction whose digits in base 6 are its dice, so k dice are its first k digits.
# Redrawing the few fractions that `_UNEVEN` marks makes all throws exactly equally likely.
_BITS = np.uint64(40)
_FRACTION = np.uint64(2**40 - 1)
_THROWS = np.uint64(6**MAX_DICE)
_UNEVEN = np.uint64(2**40 % 6**MAX_DICE)


@inlined
def _draw(key: np.uint64, counter: int | np.integer) -> np.uint64:
    """Number `counter` of the SplitMix64 sequence that starts at `key`."""
    bits = key + np.uint64(counter) * _STEP
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def _roll(lattice: Lattice, key: np.uint64, moment: int, hold: int) -> int:
    """The hand that `hold` becomes."""
    bits = _draw(key, moment)
    while (bits & _FRACTION) * _THROWS & _FRACTION < _UNEVEN:
        bits = _draw(bits, 1)
    throw = (bits & _FRACTION) * lattice.ways[hold] >> _BITS
    thrown = lattice.thrown[lattice.first_way[hold] + throw]
    hand: int = lattice.outcome[lattice.first_outcome[hold] + thrown]
    return hand


@kernel
def key_games(stream: np.uint64, numbers: Ints, keys: Keys) -> None:
    for row in range(len(numbers)):
        keys[row] = _draw(stream, numbers[row])


@kernel
def draw_uniforms(keys: Keys, moment: int, drawn: Floats) -> None:
    for row in range(len(keys)):
        key = _draw(keys[row], moment)
        for column in range(drawn.shape[1]):
            drawn[row, column] = (_draw(key, column + 1) >> np.uint64(11)) / 2.0**53


@kernel
def first_roll(lattice: Lattice, keys: Keys, moment: int, positions: Positions) -> None:
    nothing = len(lattice.ways) - 1
    for row in range(len(keys)):
        positions.hand[row] = _roll(lattice, keys[row], moment, nothing)
        positions.rolls_left[row] += REROLLS


@kernel
def number_holds(lattice: Lattice, any_hand: Dice, hands: Ints, kept: Ints, holds: Ints) -> None:
    """`kept` is flat. A tuple's length is known when compiling, so the inner loop is unrolled."""
    for row in range(len(hands)):
        pattern = 0
        for die in range(len(any_hand)):
            pattern |= (kept[np.uint64(row * len(any_hand) + die)] != 0) << die
        holds[row] = lattice.hold_of[hands[row], np.uint64(pattern)]


@kernel
def reroll(
    lattice: Lattice,
    keys: Keys,
    moment: int,
    rows: Ints,
    holds: Ints,
    positions: Positions,
    again: Ints,
) -> int:
    """Roll what is not held. List in `again` the rows that may roll once more, and count them."""
    count = 0
    for asked in range(len(rows)):
        # Holding every die rolls none, which leaves the hand as it is without a branch.
        row, rolls = rows[asked], holds[asked] >= lattice.hands
        positions.hand[row] = _roll(lattice, keys[row], moment, holds[asked])
        positions.rolls_left[row] -= rolls
        again[np.uint64(count)] = row
        count += rolls & (positions.rolls_left[row] > 0)
    return count


@kernel
def copy_rows(positions: Positions, rows: Ints, taken: Positions) -> None:
    for place in range(len(rows)):
        row = rows[place]
        taken.filled[place] = positions.filled[row]
        taken.upper[place] = positions.upper[row]
        taken.live[place] = positions.live[row]
        taken.hand[place] = positions.hand[row]
        taken.rolls_left[place] = positions.rolls_left[row]


@inlined
def usable_boxes(scoring: Scoring, filled: int) -> int:
    """The boxes that this turn may fill, with some hand or other."""
    unfilled = scoring.all_boxes & ~filled
    return unfilled & -unfilled if scoring.forced_order else unfilled


@inlined
def options(scoring: Scoring, filled: int, hand: int) -> tuple[int, np.uint8]:
    """The boxes that a hand may be written in, and which half of `scoring.points` pays for it."""
    legal = usable_boxes(scoring, filled)
    own_box = scoring.own_box[hand]
    if own_box < 0 or not filled & scoring.joker_box:
        return legal, np.uint8(0)
    if scoring.forced_joker:
        if legal & own_box:
            legal &= own_box
        elif legal & ~scoring.upper_boxes:
            legal &= ~scoring.upper_boxes
    return legal, np.uint8(not own_box & ~filled)


@inlined
def first_box(boxes: int) -> np.uint64:
    return np.uint64(lowest_bit(boxes))


@inlined
def extra_points(scoring: Scoring, live: bool, hand: int) -> int:
    return scoring.extra_yatzy if live and scoring.own_box[hand] >= 0 else 0


@inlined
def after_writing(
    scoring: Scoring, filled: int, upper: int, live: bool, box: np.uint64, points: int
) -> tuple[int, int, bool]:
    """`filled`, `upper` and `live` once `points` stand in `box`."""
    bit = 1 << int(np.int64(box))
    return (
        filled | bit,
        upper + points * (scoring.face[box] > 0),
        live | ((bit == scoring.extra_box) & (points > 0)),
    )


@kernel
def list_options(scoring: Scoring, positions: Positions, legal: Ints, joker: Ints) -> None:
    for row in range(len(legal)):
        legal[row], joker[row] = options(scoring, positions.filled[row], positions.hand[row])


@kernel
def sum_open_faces(scoring: Scoring, filled: Ints, sums: Ints) -> None:
    """Boxes outside and games inside, a loop that compiles to vector code."""
    for box, face in enumerate(scoring.face):
        for row in range(len(sums) if face else 0):
            sums[row] += 0 if filled[row] >> box & 1 else face


@kernel
def first_illegal(scoring: Scoring, positions: Positions, boxes: Ints) -> int:
    """The first row whose box may not be used, or -1."""
    for row in range(len(boxes)):
        legal, _ = options(scoring, positions.filled[row], positions.hand[row])
        if not (0 <= boxes[row] < len(scoring.face) and legal >> boxes[row] & 1):
            return row
    return -1


@kernel
def end_turn(
    scoring: Scoring, positions: Positions, boxes: Ints, written: Ints, scored: Ints
) -> None:
    """Move on to the next turn's positions. Say what is `written`, and add to what is `scored`."""
    for row in range(len(boxes)):
        filled, hand, live = positions.filled[row], positions.hand[row], positions.live[row]
        box = np.uint64(boxes[row])
        points = scoring.points[options(scoring, filled, hand)[1], hand, box]
        written[row] = points
        scored[row] += points + extra_points(scoring, live, hand)
        positions.filled[row], positions.upper[row], positions.live[row] = after_writing(
            scoring, filled, positions.upper[row], live, box, points
        )
        positions.rolls_left[row] *= scoring.saved_rolls


@kernel
def fill_cards(card: Ints, boxes: Ints, written: Ints) -> None:
    for row in range(len(boxes)):
        card[np.uint64(boxes[row]), row] = written[row]
