"""The compiled steps of the game: rolling dice, finding the legal boxes, and filling them.

Each kernel writes its results into arrays that its caller has allocated.
"""

from collections.abc import Iterator

import numpy as np

from yatzy_sim.game.kernel_types import (
    ENDED,
    NO_BOX,
    ROLL_COUNTERS_PER_TURN,
    Keys,
    Lattice,
    Positions,
    RollState,
    Scoring,
    State,
)
from yatzy_sim.game.limits import MAX_DICE
from yatzy_sim.support.arrays import Bools, Floats, Ints
from yatzy_sim.support.jit import inlined, kernel, lowest_bit, plain_int

_STEP = np.uint64(0x9E3779B97F4A7C15)  # 2**64 divided by the golden ratio

# A roll is a 40-bit fraction whose digits in base 6 are its dice, so k dice are its first k digits.
# 2**40 is not a multiple of 6**8, so a few "uneven" fractions are drawn again to keep the dice
# fair.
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
    """The hand that results from keeping `hold` and rolling the other dice with these `bits`."""
    throw = (bits & _FRACTION) * lattice.ways[hold] >> _BITS
    thrown = lattice.thrown[lattice.first_way[hold] + throw]
    hand: int = lattice.outcome[lattice.first_outcome[hold] + thrown]
    return hand


@inlined
def roll_once(lattice: Lattice, stream: np.uint64, number: int, counter: int, hold: int) -> int:
    """The hand after one roll in one game, as `key_games`, `draw_rolls` and `reroll` find it."""
    bits = _draw(_draw(stream, number), np.uint16(counter))
    while _is_uneven(bits):
        bits = _draw(bits, 1)
    return _roll(lattice, bits, hold)


@kernel
def draw_rolls(keys: Keys, last_roll_counters: Ints, rolls_left: Ints, draws: Keys) -> None:
    """Draw random bits for each game. Rare redraws have their own loop, so the first vectorises."""
    uneven = False
    for row in range(len(keys)):
        bits = draws[row] = _draw(keys[row], np.uint16(last_roll_counters[row] - rolls_left[row]))
        uneven |= _is_uneven(bits)
    for row in range(len(keys) if uneven else 0):
        while _is_uneven(draws[row]):
            draws[row] = _draw(draws[row], 1)


@kernel
def key_games(stream: np.uint64, numbers: Ints, keys: Keys) -> None:
    for row in range(len(numbers)):
        keys[row] = _draw(stream, numbers[row])


@kernel
def draw_uniforms(keys: Keys, roll_counters: Ints, drawn: Floats) -> None:
    for row in range(len(keys)):
        key = _draw(keys[row], roll_counters[row])
        for column in range(drawn.shape[1]):
            drawn[row, column] = (_draw(key, column + 1) >> np.uint64(11)) / 2.0**53


@kernel
def find_next_step(steps: Ints, asked: Bools, rows: Ints) -> tuple[int, int]:
    """Mark as `asked` the games with the lowest step, and return that step and their count.

    Their indices are written to `rows`, unless every game is among them.
    """
    step = ENDED
    for row in range(len(steps)):
        step = min(step, steps[row])
    for row in range(len(steps)):
        asked[row] = steps[row] == step
    count = np.uint64(0)
    for row in range(len(steps)):
        count += np.uint64(asked[row])
    if count < len(steps):
        count = np.uint64(0)
        for row in range(len(steps)):
            rows[count] = row
            count += np.uint64(asked[row])
    return int(step), plain_int(count)


@kernel
def start_turns(
    lattice: Lattice,
    keys: Keys,
    draws: Keys,
    starting: Bools,
    before: RollState,
    after: RollState,
    rolls_a_turn: int,
) -> None:
    """Add `rolls_a_turn` to the rolls left of the `starting` games, and make their first roll."""
    nothing = len(lattice.ways) - 1
    for row in range(len(starting)):
        rolls_left = before.rolls_left[row] + rolls_a_turn * starting[row]
        last = (before.last_roll_counters[row] | ROLL_COUNTERS_PER_TURN - 1) + 1 + rolls_left
        after.rolls_left[row] = rolls_left
        after.last_roll_counters[row] = last if starting[row] else before.last_roll_counters[row]
    draw_rolls(keys, after.last_roll_counters, after.rolls_left, draws)
    for row in range(len(starting)):
        after.hand[row] = _roll(lattice, draws[row], nothing) if starting[row] else before.hand[row]
    for row in range(len(starting)):
        after.rolls_left[row] -= starting[row]


@kernel
def number_holds(
    lattice: Lattice, any_hand: tuple[int, ...], hands: Ints, kept: Ints, holds: Ints
) -> None:
    """Convert flags on dice to hold numbers. `any_hand` fixes the dice count at compile time."""
    for row in range(len(hands)):  # this vectorises, because the lookup has its own loop
        pattern = np.uint8(0)
        for die in range(len(any_hand)):
            pattern |= np.uint8((kept[np.uint64(row * len(any_hand) + die)] != 0) << die)
        holds[row] = pattern
    for row in range(len(hands)):
        holds[row] = lattice.hold_of[hands[row], holds[row]]


@kernel
def unpack_patterns(any_hand: tuple[int, ...], patterns: Ints, kept: Ints) -> None:
    """Convert patterns to a flat array of flags on dice."""
    for row in range(len(patterns)):
        for die in range(len(any_hand)):
            kept[np.uint64(row * len(any_hand) + die)] = patterns[row] >> die & 1


@kernel
def copy_flags(any_hand: tuple[int, ...], table: Ints, indices: Ints, kept: Ints) -> bool:
    """A faster `table.take(indices, axis=0)` on flat arrays. False if an index is out of range."""
    dice = len(any_hand)
    for row in range(len(indices)):
        index = indices[row]
        if np.uint64(index) >= np.uint64(len(table) // dice):
            return False
        for die in range(dice):
            kept[np.uint64(row * dice + die)] = table[np.uint64(index * dice + die)]
    return True


@kernel
def reroll(
    lattice: Lattice,
    keys: Keys,
    draws: Keys,
    asked: Bools,
    before: RollState,
    after: RollState,
    holds: Ints,
    steps: Ints,
) -> None:
    """Roll the dice that are not held in the `asked` games. If a turn is over, ask for its box.

    The loops cover every game, because writing through a list of rows is slower.
    """
    draw_rolls(keys, before.last_roll_counters, before.rolls_left, draws)
    for row in range(len(asked)):
        after.hand[row], after.rolls_left[row] = before.hand[row], before.rolls_left[row]
        after.last_roll_counters[row] = before.last_roll_counters[row]
    index = np.uint64(0)
    for row in range(len(asked)):
        if asked[row]:
            # Holding every die rolls none, which leaves the hand as it is without a branch.
            hold = holds[index]
            index += np.uint64(1)
            after.hand[row] = _roll(lattice, draws[row], hold)
            after.rolls_left[row] -= hold >= lattice.hands
    for row in range(len(asked)):
        stopped = (after.rolls_left[row] == before.rolls_left[row]) | (after.rolls_left[row] == 0)
        steps[row] += asked[row] & stopped


@kernel
def copy_rows(positions: Positions, rows: Ints, taken: Positions) -> None:
    for index in range(len(rows)):
        row = np.uint64(rows[index])
        taken.filled[index] = positions.filled[row]
        taken.upper[index] = positions.upper[row]
        taken.live[index] = positions.live[row]
        taken.hand[index] = positions.hand[row]
        taken.rolls_left[index] = positions.rolls_left[row]
    for index in range(len(rows)):
        taken.announced[index] = NO_BOX


@inlined
def turns_played(filled: int) -> int:
    turns = 0
    while filled:
        filled &= filled - 1
        turns += 1
    return turns


@inlined
def usable_boxes(scoring: Scoring, filled: int) -> int:
    """A mask of the boxes that this turn may fill with at least one hand."""
    unfilled = scoring.all_boxes & ~filled
    if len(scoring.opened) > 1:
        unfilled &= scoring.opened[min(turns_played(filled), len(scoring.opened) - 1)]
    return unfilled & -unfilled if scoring.forced_order else unfilled


@inlined
def paid_roll(scoring: Scoring, rolls_left: int) -> int:
    """The number of the last roll if a box may pay more for that one, and otherwise 0."""
    roll = scoring.rolls - rolls_left
    return roll if 0 < roll <= scoring.paid_rolls else 0


@inlined
def bonus_of(scoring: Scoring, upper: int) -> tuple[int, int]:
    """The bonus for an upper total, and the points that are missing for its next step."""
    total = np.uint64(min(upper, len(scoring.bonus) - 1))
    return scoring.bonus[total, 0], scoring.bonus[total, 1]


@inlined
def options(scoring: Scoring, filled: int, hand: int, rolls_left: int) -> tuple[int, np.uint8]:
    """A mask of the boxes that a hand may fill, and its variant of `Scoring.points`."""
    if scoring.is_plain:  # one test, which the compiler takes out of the loops over games
        return scoring.all_boxes & ~filled, np.uint8(0)
    legal, variant = usable_boxes(scoring, filled), 2 * paid_roll(scoring, rolls_left)
    if not scoring.joker_box or scoring.own_box[hand] < 0 or not filled & scoring.joker_box:
        return legal, np.uint8(variant)
    own_box = scoring.own_box[hand]
    if scoring.forced_joker:
        if legal & own_box:
            legal &= own_box
        elif legal & ~scoring.upper_boxes:
            legal &= ~scoring.upper_boxes
    return legal, np.uint8(variant + (not own_box & ~filled))


@inlined
def options_at(scoring: Scoring, at: Positions, row: int | np.uint64) -> tuple[int, np.uint8]:
    return options(scoring, at.filled[row], at.hand[row], at.rolls_left[row])


@inlined
def state_of(at: Positions, row: int) -> State:
    return at.filled[row], at.upper[row], at.live[row]


@inlined
def boxes_in(mask: int) -> Iterator[np.uint64]:
    """The boxes of a mask, from the top of the card down."""
    while mask:
        yield np.uint64(lowest_bit(mask))
        mask &= mask - 1


@inlined
def extra_points(scoring: Scoring, live: bool, hand: int) -> int:
    return scoring.extra_yatzy if live and scoring.own_box[hand] >= 0 else 0


@inlined
def after_writing(scoring: Scoring, state: State, box: np.uint64, points: int) -> State:
    """The state after writing `points` in `box`."""
    filled, upper, live = state
    bit = 1 << int(np.int64(box))
    return (
        filled | bit,
        upper + points * (bit & scoring.upper_boxes != 0),
        live | ((bit == scoring.extra_box) & (points > 0)),
    )


@kernel
def list_options(scoring: Scoring, positions: Positions, legal: Ints, indices: Ints) -> None:
    for row in range(len(legal)):
        legal[row], variant = options_at(scoring, positions, row)
        indices[row] = variant * len(scoring.own_box) + positions.hand[row]


@kernel
def mark_actions(scoring: Scoring, positions: Positions, flags: Bools) -> None:
    """Set `flags[row, action]` to true if the action is legal."""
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
    """Add up the faces of the open upper boxes. The inner loop is over games, so it vectorises."""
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
    """Compute the points `written`, the points `gained` with any extra Yatzy, and the new states.

    The work is split into three loops so that the last one vectorises.
    """
    for row in range(len(boxes)):
        variant = options_at(scoring, at, row)[1]
        written[row] = gained[row] = scoring.points[variant, at.hand[row], np.uint64(boxes[row])]
    for row in range(len(boxes) if scoring.extra_yatzy else 0):
        gained[row] += extra_points(scoring, at.live[row], at.hand[row])
    for row in range(len(boxes)):
        after.filled[row], after.upper[row], after.live[row] = after_writing(
            scoring, state_of(at, row), boxes[row], written[row]
        )
        after.rolls_left[row] = at.rolls_left[row] * scoring.saved_rolls


@kernel
def fill_cards(cards: Ints, asked: Bools, boxes: Ints, written: Ints) -> None:
    index = np.uint64(0)
    for row in range(len(asked)):
        if asked[row]:
            cards[np.uint64(boxes[index]), row] = written[index]
            index += np.uint64(1)


@kernel
def pass_turns(scoring: Scoring, step: int, filled: Ints, asked: Bools, steps: Ints) -> bool:
    """Move the `asked` games to `step`, and unmark those that are over. True if any are left."""
    any_left = False
    for row in range(len(asked)):
        goes_on = asked[row] & (filled[row] != scoring.all_boxes)
        steps[row] = np.uint8(step) if goes_on else ENDED if asked[row] else steps[row]
        asked[row] = goes_on
        any_left |= goes_on
    return any_left
