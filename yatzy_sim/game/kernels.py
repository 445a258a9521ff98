"""The compiled steps of the game: drawing dice, and saying what a hand may score.

Each kernel fills arrays that its caller has made.
"""

import numpy as np

from yatzy_sim.game.kernel_types import (
    ENDED,
    ROLL_COUNTERS_PER_TURN,
    Keys,
    Lattice,
    Positions,
    Scoring,
    Throws,
)
from yatzy_sim.game.limits import MAX_DICE
from yatzy_sim.support.arrays import Bools, Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, lowest_bit, plain_int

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
def _is_uneven(bits: np.uint64) -> bool:
    return bool((bits & _FRACTION) * _THROWS & _FRACTION < _UNEVEN)


@inlined
def _roll(lattice: Lattice, bits: np.uint64, hold: int) -> int:
    """The hand that `hold` becomes."""
    throw = (bits & _FRACTION) * lattice.ways[hold] >> _BITS
    thrown = lattice.thrown[lattice.first_way[hold] + throw]
    hand: int = lattice.outcome[lattice.first_outcome[hold] + thrown]
    return hand


@kernel
def draw_rolls(keys: Keys, last_roll_counters: Ints, rolls_left: Ints, rolls: Keys) -> None:
    """Draw each game's roll. The rare redraws come second, so the first loop is vector code."""
    uneven = False
    for row in range(len(keys)):
        bits = rolls[row] = _draw(keys[row], np.uint16(last_roll_counters[row] - rolls_left[row]))
        uneven |= _is_uneven(bits)
    for row in range(len(keys) if uneven else 0):
        while _is_uneven(rolls[row]):
            rolls[row] = _draw(rolls[row], 1)


@kernel
def key_games(stream: np.uint64, numbers: Ints, keys: Keys) -> None:
    for row in range(len(numbers)):
        keys[row] = _draw(stream, numbers[row])


@kernel
def draw_uniforms(keys: Keys, moments: Ints, drawn: Floats) -> None:
    for row in range(len(keys)):
        key = _draw(keys[row], moments[row])
        for column in range(drawn.shape[1]):
            drawn[row, column] = (_draw(key, column + 1) >> np.uint64(11)) / 2.0**53


@kernel
def find_due(due: Ints, asked: Bools, rows: Ints) -> tuple[int, int]:
    """Leave `asked` only the games whose step is the lowest. Return it, and count their `rows`."""
    step = ENDED
    for row in range(len(due)):
        step = min(step, due[row] if asked[row] else ENDED)
    for row in range(len(due)):
        asked[row] &= due[row] == step
    count = np.uint64(0)
    for row in range(len(due)):
        count += np.uint64(asked[row])
    if count < len(due):
        count = np.uint64(0)
        for row in range(len(due)):
            rows[count] = row
            count += np.uint64(asked[row])
    return int(step), plain_int(count)


@kernel
def start_turns(
    lattice: Lattice,
    keys: Keys,
    rolls: Keys,
    starting: Bools,
    before: Throws,
    after: Throws,
    given: int,
) -> None:
    """Give the `starting` games the rolls that a turn is `given`, and make the first."""
    nothing = len(lattice.ways) - 1
    for row in range(len(starting)):
        rolls_left = before.rolls_left[row] + given * starting[row]
        last = (before.last_roll_counters[row] | ROLL_COUNTERS_PER_TURN - 1) + 1 + rolls_left
        after.rolls_left[row] = rolls_left
        after.last_roll_counters[row] = last if starting[row] else before.last_roll_counters[row]
    draw_rolls(keys, after.last_roll_counters, after.rolls_left, rolls)
    for row in range(len(starting)):
        after.hand[row] = _roll(lattice, rolls[row], nothing) if starting[row] else before.hand[row]
    for row in range(len(starting)):
        after.rolls_left[row] -= starting[row]


@kernel
def number_holds(
    lattice: Lattice, any_hand: tuple[int, ...], hands: Ints, kept: Ints, holds: Ints
) -> None:
    """Turn flat flags into holds. The length of `any_hand` lets the compiler unroll the loop."""
    for row in range(len(hands)):
        pattern = 0
        for die in range(len(any_hand)):
            pattern |= (kept[np.uint64(row * len(any_hand) + die)] != 0) << die
        holds[row] = lattice.hold_of[hands[row], np.uint64(pattern)]


@kernel
def copy_flags(any_hand: tuple[int, ...], table: Ints, lines: Ints, kept: Ints) -> bool:
    """`table.take(lines, axis=0)` on flat arrays, but quicker. False if a line is not there."""
    dice = len(any_hand)
    for row in range(len(lines)):
        line = lines[row]
        if np.uint64(line) >= np.uint64(len(table) // dice):
            return False
        for die in range(dice):
            kept[np.uint64(row * dice + die)] = table[np.uint64(line * dice + die)]
    return True


@kernel
def reroll(
    lattice: Lattice,
    keys: Keys,
    rolls: Keys,
    asked: Bools,
    before: Throws,
    after: Throws,
    holds: Ints,
    due: Ints,
) -> None:
    """Roll what is not held in the games that were `asked`. Where the rolling ends, a box is `due`.

    It passes over every game: to write to a list of rows would make each store wait for a load.
    """
    draw_rolls(keys, before.last_roll_counters, before.rolls_left, rolls)
    for row in range(len(asked)):
        after.hand[row], after.rolls_left[row] = before.hand[row], before.rolls_left[row]
        after.last_roll_counters[row] = before.last_roll_counters[row]
    place = np.uint64(0)
    for row in range(len(asked)):
        if asked[row]:
            # Holding every die rolls none, which leaves the hand as it is without a branch.
            hold = holds[place]
            place += np.uint64(1)
            after.hand[row] = _roll(lattice, rolls[row], hold)
            after.rolls_left[row] -= hold >= lattice.hands
    for row in range(len(asked)):
        stopped = (after.rolls_left[row] == before.rolls_left[row]) | (after.rolls_left[row] == 0)
        due[row] += asked[row] & stopped


@kernel
def copy_rows(positions: Positions, rows: Ints, taken: Positions) -> None:
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        taken.filled[place] = positions.filled[row]
        taken.upper[place] = positions.upper[row]
        taken.live[place] = positions.live[row]
        taken.hand[place] = positions.hand[row]
        taken.rolls_left[place] = positions.rolls_left[row]


@inlined
def turns_played(filled: int) -> int:
    turns = 0
    while filled:
        filled &= filled - 1
        turns += 1
    return turns


@inlined
def usable_boxes(scoring: Scoring, filled: int) -> int:
    """The boxes that this turn may fill, with some hand or other."""
    unfilled = scoring.all_boxes & ~filled
    if len(scoring.opened) > 1:
        unfilled &= scoring.opened[min(turns_played(filled), len(scoring.opened) - 1)]
    return unfilled & -unfilled if scoring.forced_order else unfilled


@inlined
def options(scoring: Scoring, filled: int, hand: int, rolls_left: int) -> tuple[int, np.uint8]:
    """The boxes that a hand may be written in, and its pay: see `Scoring.points`."""
    if scoring.is_plain:  # one test, which the compiler takes out of the loops over games
        return scoring.all_boxes & ~filled, np.uint8(0)
    legal, pay = usable_boxes(scoring, filled), 2 * (rolls_left == scoring.paid_rolls_left)
    if not scoring.joker_box or scoring.own_box[hand] < 0 or not filled & scoring.joker_box:
        return legal, np.uint8(pay)
    own_box = scoring.own_box[hand]
    if scoring.forced_joker:
        if legal & own_box:
            legal &= own_box
        elif legal & ~scoring.upper_boxes:
            legal &= ~scoring.upper_boxes
    return legal, np.uint8(pay + (not own_box & ~filled))


@inlined
def options_at(scoring: Scoring, at: Positions, row: int | np.uint64) -> tuple[int, np.uint8]:
    return options(scoring, at.filled[row], at.hand[row], at.rolls_left[row])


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
        upper + points * (bit & scoring.upper_boxes != 0),
        live | ((bit == scoring.extra_box) & (points > 0)),
    )


@kernel
def list_options(scoring: Scoring, positions: Positions, legal: Ints, lines: Ints) -> None:
    for row in range(len(legal)):
        legal[row], pay = options_at(scoring, positions, row)
        lines[row] = pay * len(scoring.own_box) + positions.hand[row]


@kernel
def mark_actions(scoring: Scoring, positions: Positions, flags: Bools) -> None:
    """Fill `flags[row, action]`: is it legal?"""
    boxes = np.uint64(len(scoring.face))
    holds = np.uint64(flags.shape[1]) - boxes
    for row, line in enumerate(flags):
        legal, _ = options_at(scoring, positions, row)
        may_roll = positions.rolls_left[row] > 0
        for hold in range(holds):
            line[hold] = may_roll
        line[holds - np.uint64(1)] = False
        for box in range(boxes):
            line[holds + box] = legal >> box & 1


@kernel
def sum_open_faces(scoring: Scoring, filled: Ints, sums: Ints) -> None:
    """Add up the faces of the open upper boxes, with the games innermost for vector code."""
    for box, face in enumerate(scoring.face):
        for row in range(len(sums) if face else 0):
            sums[row] += 0 if filled[row] >> box & 1 else face


@kernel
def first_illegal(scoring: Scoring, positions: Positions, boxes: Ints) -> int:
    """The first row whose box may not be used, or -1."""
    for row in range(len(boxes)):
        legal, _ = options_at(scoring, positions, row)
        if not (0 <= boxes[row] < len(scoring.face) and legal >> boxes[row] & 1):
            return row
    return -1


@kernel
def end_turn(
    scoring: Scoring, at: Positions, boxes: Ints, after: Positions, written: Ints, gained: Ints
) -> None:
    """Say what is `written` in the boxes, what is `gained` by that, and the positions `after` it.

    In three short loops, of which the last compiles to vector code.
    """
    for row in range(len(boxes)):
        pay = options_at(scoring, at, row)[1]
        written[row] = gained[row] = scoring.points[pay, at.hand[row], np.uint64(boxes[row])]
    for row in range(len(boxes) if scoring.extra_yatzy else 0):
        gained[row] += extra_points(scoring, at.live[row], at.hand[row])
    for row in range(len(boxes)):
        after.filled[row], after.upper[row], after.live[row] = after_writing(
            scoring, at.filled[row], at.upper[row], at.live[row], boxes[row], written[row]
        )
        after.rolls_left[row] = at.rolls_left[row] * scoring.saved_rolls


@kernel
def fill_cards(card: Ints, asked: Bools, boxes: Ints, written: Ints) -> None:
    place = np.uint64(0)
    for row in range(len(asked)):
        if asked[row]:
            card[np.uint64(boxes[place]), row] = written[place]
            place += np.uint64(1)


@kernel
def pass_turns(scoring: Scoring, step: int, filled: Ints, asked: Bools, due: Ints) -> bool:
    """Pass the `asked` games on to a `step`, and unmark those that are over. Do any go on?"""
    any_goes_on = False
    for row in range(len(asked)):
        goes_on = asked[row] & (filled[row] != scoring.all_boxes)
        due[row] = np.uint8(step) if goes_on else ENDED if asked[row] else due[row]
        asked[row] = goes_on
        any_goes_on |= goes_on
    return any_goes_on
