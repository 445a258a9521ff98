"""The value of every legal move in a position."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from yatzy_sim.bots.solution import best_solution, solve
from yatzy_sim.bots.view import View, as_views
from yatzy_sim.bots.views import decision_of
from yatzy_sim.game.hands import Dice, hands_of
from yatzy_sim.game.moves import (
    ANNOUNCE,
    Announce,
    Choice,
    Hold,
    Score,
    action_of,
    first_box_action,
    move_words,
)
from yatzy_sim.game.state import box_options, take_rows
from yatzy_sim.game.typed_positions import check_same_round
from yatzy_sim.solver.layout import LARGE_BYTES, table_bytes
from yatzy_sim.solver.learned.loading import values_for
from yatzy_sim.solver.tables import bonus_chances_after
from yatzy_sim.support.arrays import Floats

_SHARE_ROUNDING = 1e-6  # shares that differ by less are equal, but for the rounding of float32


@dataclass(frozen=True)
class Move:
    """One legal move and its value, from `advise`. It prints as a person would say it.

    The last three attributes describe play for the mean, and are empty with a target, opponents or
    columns.

    Attributes:
        move: The move as text, such as "hold 5 5 5", "score fives" or "announce yamb_announced".
        value: The expected final score after this move, with optimal play from there on.
        loss: The highest value of any move, minus this move's value.
        points: The points that the box would get, or None for a hold.
        chance: With a target, the best chance of reaching it after this move.
        words: The move as a person would say it, with the box's label, and "scratch" for a zero.
        win: With opponents, the share of the win after this move. A tie counts as a split win.
        bonus_chance: The chance of the bonus after this move, with optimal play from there on. It
            is None if the rules have no bonus, or a table of more than 128 MB.
        likely_boxes: The chance that the turn then ends in each box, the likeliest first.
        scratch_chances: The part of each of those chances in which the box gets no points.
    """

    move: str
    value: float
    loss: float
    points: int | None
    chance: float | None = None
    words: str = ""
    win: float | None = None
    bonus_chance: float | None = None
    likely_boxes: dict[str, float] = field(default_factory=dict, hash=False)
    scratch_chances: dict[str, float] = field(default_factory=dict, hash=False)

    def __str__(self) -> str:
        return self.words or self.move


def likely_endings(move: Move, label_of: Callable[[str], str]) -> list[tuple[str, float]]:
    """The ways in which the turn may end, likeliest first, such as "fives" or "scratch yatzy"."""
    endings = []
    for box, chance in move.likely_boxes.items():
        scratched, label = move.scratch_chances.get(box, 0), label_of(box)
        endings += [(label, chance - scratched), (f"scratch {label}", scratched)]
    return sorted((one for one in endings if one[1] > 0), key=lambda one: -one[1])


def advice_for(view: View, target: int | None = None) -> dict[Choice, Move]:
    """Every legal move with its value, best first."""
    chances = {} if target is None else solve(view.rules, target=target).move_chances(view)
    values = best_solution(view.rules).move_values(view)
    best = max(values.values())
    advice = {}
    for choice in chances or values:
        move = move_in(view, choice)
        advice[move] = Move(
            move=str(move),
            value=view.total + values[choice],
            loss=best - values[choice],
            points=points_of(move),
            chance=chances.get(choice),
            words=move_words(move, view.rules),
        )
    return advice


def with_reasons(view: View, moves: dict[Choice, Move]) -> dict[Choice, Move]:
    """Add to each move the boxes that its turn may end in, and the chance of the bonus after it."""
    rules, hands = view.rules, hands_of(view.rules.dice)
    if rules.grid:
        return moves
    values, boxes = values_for(rules), len(rules.boxes)
    own, first_box = decision_of(as_views(view)).positions, first_box_action(rules)
    at = take_rows(own, np.zeros(len(hands.hands), np.intp))
    at.hand[:] = np.arange(len(hands.hands))
    knows_bonus = bool(rules.bonus_points) and table_bytes(rules) <= LARGE_BYTES

    # An outcome has the chance of making each box, of scratching each box, and of the bonus.
    def outcome(hand: int, action: int) -> Floats:
        if (box := action - first_box) >= 0:
            ending = np.zeros(2 * boxes + 1)
            ending[[box + boxes * (points[hand, box] == 0), -1]] = 1, bonus[hand, box]
            return ending
        rolled, chances = hands.chances(hands.lattice.hold_of[hand, action])
        return np.asarray(chances @ after_roll[rolled])

    after_roll = outcomes = np.empty(0)
    for rolls_left in range(view.rolls_left + 1):
        at.rolls_left[:], after_roll = rolls_left, outcomes
        points = rules.scoring.points.reshape(-1, boxes)[box_options(rules, at)[1]]
        bonus = bonus_chances_after(rules, at) if knows_bonus else np.zeros(points.shape)
        actions = values.optimal_actions(at, rolling=True).tolist()
        outcomes = np.array(list(map(outcome, range(len(actions)), actions)))

    def by_box(chances: Floats) -> dict[str, float]:
        order = np.argsort(-chances, kind="stable")
        return {rules.boxes[box]: float(chances[box]) for box in order if chances[box]}

    explained = {}
    for move, valued in moves.items():
        action = action_of(rules, view.dice, move.dice if isinstance(move, Hold) else move.box)
        made, scratched, (of_bonus,) = np.split(outcome(int(own.hand[0]), action), [boxes, -1])
        explained[move] = replace(
            valued,
            bonus_chance=min(max(round(float(of_bonus), 6), 0.0), 1.0) if knows_bonus else None,
            likely_boxes=by_box(made + scratched),
            scratch_chances=by_box(scratched),
        )
    return explained


class WinShares(NamedTuple):
    """The share of the win after each move, best first. Equal moves go by their expected score."""

    of_move: dict[Choice, float]
    is_exact: bool


def win_shares(view: View, *, is_patient: bool = False) -> WinShares:
    """Evaluate every legal move for the win. A patient caller gets more exact answers."""
    from yatzy_sim.solver.winning import PATIENT_STEPS, QUICK_STEPS, move_shares

    rules, decision = view.rules, decision_of(as_views(view))
    assert decision.cards
    check_same_round(decision.cards, decision.opponents)
    steps, rolling = PATIENT_STEPS if is_patient else QUICK_STEPS, decision.kind != "box"
    shares, is_exact = move_shares(values_for(rules), decision, steps, rolling=rolling)
    shares[shares > shares.max() - _SHARE_ROUNDING] = shares.max()
    found = {
        move_in(view, choice): float(shares[action_of(rules, view.dice, choice)])
        for choice in best_solution(rules).move_values(view)
        if rolling or isinstance(choice, str)
    }
    return WinShares(dict(sorted(found.items(), key=lambda move: -move[1])), is_exact)


def move_in(view: View, choice: str | Dice) -> Choice:
    """The move that a key of `Solution.move_values` stands for in this position."""
    if isinstance(choice, str) and choice.startswith(ANNOUNCE):
        return Announce(choice.removeprefix(ANNOUNCE))
    if isinstance(choice, str):
        return Score(choice, view.options[choice])
    return Hold(choice, stops=choice == view.dice)


def points_of(move: Choice | None) -> int | None:
    return move.points if isinstance(move, Score) else None
