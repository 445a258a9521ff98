"""The kernels that play a cheat sheet: what is true of each position, and which rule fits first."""

from yatzy_sim.game.kernel_types import (
    BONUS_IN_PLAY,
    FEW_OPEN,
    FIRST_FACE,
    LAST_ROLL,
    MOST_FEW,
    Positions,
    Scoring,
)
from yatzy_sim.game.kernels import bonus_of
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.jit import kernel, plain_int


@kernel
def list_facts(scoring: Scoring, dice_in_play: int, at: Positions, facts: Ints) -> None:
    last_filled, of_boxes, room = -1, 0, 0
    for row in range(len(facts)):
        filled = plain_int(at.filled[row])
        if filled != last_filled:  # `exact` asks about many hands in a row for one card
            usable = filled + 1 if scoring.forced_order else ~filled & scoring.all_boxes
            last_filled, of_boxes, room, count = filled, usable, 0, 0
            for box, face in enumerate(scoring.face):
                count += ~filled >> box & 1
                room += (~filled >> box & 1) * face * dice_in_play
                of_boxes |= (usable >> box & (face > 0)) << FIRST_FACE + face - 1
            of_boxes |= -1 << FEW_OPEN + min(count, MOST_FEW + 1)
        in_play = plain_int(0 < bonus_of(scoring, at.upper[row])[1] <= room)
        is_last = plain_int(at.rolls_left[row] == 1)
        facts[row] = of_boxes | in_play << BONUS_IN_PLAY | is_last << LAST_ROLL


@kernel
def choose_holds(
    tests: Ints, is_negated: Bools, tables: Ints, facts: Ints, hands: Ints, holds: Ints
) -> None:
    """Find the hold of the first rule that fits, or else the empty hold.

    A rule's conditions hold if the facts that `tests[rule, 0]` masks are `tests[rule, 1]`, or if
    they are not and `is_negated[rule]`. `tables[open faces, hand, rule]` is its hold, or -1.
    """
    for row in range(len(holds)):
        holds[row] = 0
        for rule, hold in enumerate(tables[facts[row] >> FIRST_FACE & 63, hands[row]]):
            if hold >= 0 and (facts[row] & tests[rule, 0] == tests[rule, 1]) != is_negated[rule]:
                holds[row] = hold
                break
