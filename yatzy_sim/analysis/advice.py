"""The value of every legal move in a position."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from yatzy_sim.bots.solution import solve
from yatzy_sim.bots.view import View, as_views
from yatzy_sim.bots.views import decision_of
from yatzy_sim.game.hands import Dice, hands_of
from yatzy_sim.game.limits import target_score
from yatzy_sim.game.moves import Hold, Score, action_of, first_box_action, move_words
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike
from yatzy_sim.game.state import take_rows
from yatzy_sim.game.typed_positions import CardLike, check_same_round
from yatzy_sim.solver.layout import LARGE_BYTES, table_bytes
from yatzy_sim.solver.tables import table_for, table_with_bonus_chances
from yatzy_sim.solver.value_table import optimal_actions
from yatzy_sim.support.arguments import shared_arguments
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text_tables import TextTable, chance_text, share_text

_BOXES_SHOWN = 3
_SHARE_ROUNDING = 1e-6  # shares that differ by less are equal, but for the rounding of float32


@dataclass(frozen=True)
class Move:
    """One legal move and its value, from `advise`. It prints as a person would say it.

    Attributes:
        move: The move as text, such as "hold 5 5 5", "hold nothing" or "score fives".
        value: The expected final score after this move, with optimal play from there on.
        loss: The highest value of any move, minus this move's value.
        points: The points that the box would get, or None for a hold.
        chance: With a target, the best chance of reaching it after this move.
        words: The move as a person would say it, with the box's label, and "scratch" for a zero.
        win: With opponents, the share of the win after this move. A tie counts as a split win.
        bonus_chance: The chance of the bonus after this move, with optimal play from there on. It
            is None if the rules have no bonus, or a table of more than 128 MB.
        likely_boxes: The chance that the turn then ends in each box, the likeliest first.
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

    def __str__(self) -> str:
        return self.words or self.move


class Advice(list[Move]):
    """A list of moves, best first, from `advise`. A notebook shows it as a table."""

    _rules: Rules
    _target: int | None = None
    exact: bool | None = None  # with opponents: true if the shares of the win are not estimates

    @property
    def win(self) -> float | None:
        """With opponents, the share of the win after the best move."""
        return self[0].win

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        best = {"chance": self[0].chance, "win": self.win, "exact": self.exact}
        return {"options": list(map(asdict, self)), **best}

    def table(self, most: int | None = None) -> TextTable:
        rows = [{"move": str(move), **self._figures(move)} for move in self[:most]]
        return TextTable(list(rows[0]), [list(row.values()) for row in rows])

    def reasons(self, most: int | None = None) -> TextTable:
        """Why the moves differ: what becomes of the turn and of the bonus after each."""
        has_bonus = self[0].bonus_chance is not None
        rows = [
            [str(move), likely_text(move, self._rules), f"{move.bonus_chance or 0:.1%}"][
                : 2 + has_bonus
            ]
            for move in self[:most]
        ]
        header = ["move", "likely to end in", "bonus"][: 2 + has_bonus]
        return TextTable(header, rows, text_columns=2)

    def _figures(self, move: Move) -> dict[str, str]:
        mean = {"mean, if played like optimal from there": f"{move.value:.2f}"}
        if move.win is not None:
            kind = "exact" if self.exact else "estimated"
            return {f"{kind} share of the win": share_text(move.win, bool(self.exact))} | mean
        if self._target is not None:
            return {f"chance of {self._target}": chance_text(move.chance or 0)} | mean
        cost = f"{move.loss:.2f}" if move.loss else "best"
        return {"expected final score": f"{move.value:.2f}", "cost": cost}

    def _repr_html_(self) -> str:
        return self.table().as_html() + self.reasons().as_html()


@shared_arguments
def advise(
    dice: Iterable[int] | str,
    *,
    rolls_left: int,
    card: CardLike = None,
    rules: RulesLike = None,
    target: int | None = None,
    opponents: Iterable[CardLike] = (),
) -> Advice:
    """Evaluate every legal move of a position.

    Args:
        dice: The faces, as numbers or as text such as "22555".
        rolls_left: The rolls left in the turn: usually 2 after the first roll, plus any saved ones.
        card: The filled boxes and their points, as a dict or as text such as "sixes=18". Or what
            is left of the sheet, as in `{"open": ["ones", "chance"], "upper": 60, "total": 202}`.
        target: Rank the moves by their chance of reaching at least this final score.
        opponents: Rank the moves by their share of the win against up to five cards like `card`.
            One with as many open boxes as `card` moves later in this round. One with a box fewer
            has moved already.

    Returns:
        A list of the moves, best first. A notebook shows it as a table. With `opponents`, its
        attribute `win` is the best share of the win, and `exact` is false if that is an estimate.

    Raises:
        InputError: No game can reach the position, or the table is too large to build without
            a call of `solve`.

    Example:
        >>> from yatzy_sim import advise
        >>> for move in advise("22555", rolls_left=1, rules="yacht")[:2]:
        ...     print(f"{move} loses {move.loss:.1f}")
        hold 5 5 5 loses 0.0
        score full_house loses 1.5
    """
    view = View.of(dice, card=card, rolls_left=rolls_left, rules=rules, opponents=opponents)
    target = None if target is None else target_score(target)
    moves, shares = with_reasons(view, advice_for(view, target)), None
    if view.opponents:
        if target is not None:
            raise InputError("Play for a target or against opponents, not for both.")
        shares = win_shares(view, is_patient=True)
        moves = {move: replace(moves[move], win=win) for move, win in shares.of_move.items()}
    advice = Advice(moves.values())
    advice._rules, advice._target = view.rules, target
    advice.exact = shares.is_exact if shares else None
    return advice


def advice_for(view: View, target: int | None = None) -> dict[Hold | Score, Move]:
    """Every legal move with its value, best first."""
    chances = {} if target is None else solve(view.rules, target=target).move_chances(view)
    values = solve(view.rules).move_values(view)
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


def with_reasons(view: View, moves: dict[Hold | Score, Move]) -> dict[Hold | Score, Move]:
    """Add to each move the boxes that its turn may end in, and the chance of the bonus after it."""
    rules, hands = view.rules, hands_of(view.rules.dice)
    table, with_bonus = table_for(rules), None
    if rules.bonus_points and table_bytes(rules) <= LARGE_BYTES:
        with_bonus = table_with_bonus_chances(rules)
    own, first_box = decision_of(as_views(view)).positions, first_box_action(rules)
    at = take_rows(own, np.zeros(len(hands.hands), np.intp))
    at.hand[:] = np.arange(len(hands.hands))

    # An outcome is a row with the chance of each box, and then the chance of the bonus.
    def outcome(hand: int, action: int) -> Floats:
        if action >= first_box:
            return np.append(
                np.eye(len(rules.boxes))[action - first_box], bonus[hand, action - first_box]
            )
        rolled, chances = hands.chances(hands.lattice.hold_of[hand, action])
        return np.asarray(chances @ after_roll[rolled])

    after_roll = outcomes = np.empty(0)
    for rolls_left in range(view.rolls_left + 1):
        at.rolls_left[:], after_roll = rolls_left, outcomes
        with np.errstate(invalid="ignore"):  # an illegal box is worth minus infinity in both
            bonus = (with_bonus or table).box_values(at) - table.box_values(at)
        actions = optimal_actions(table, at, rolling=True).tolist()
        outcomes = np.array(list(map(outcome, range(len(actions)), actions)))

    explained = {}
    for move, valued in moves.items():
        action = action_of(rules, view.dice, move.dice if isinstance(move, Hold) else move.box)
        *chances, of_bonus = outcome(int(own.hand[0]), action).tolist()
        boxes = sorted(zip(rules.boxes, chances, strict=True), key=lambda box: -box[1])
        explained[move] = replace(
            valued,
            bonus_chance=min(max(round(of_bonus, 4), 0.0), 1.0) if with_bonus else None,
            likely_boxes={box: chance for box, chance in boxes if chance},
        )
    return explained


def likely_text(move: Move, rules: Rules) -> str:
    """The likeliest boxes after a move, as in "fives 62%, full_house 21%"."""
    boxes = list(move.likely_boxes.items())[:_BOXES_SHOWN]
    return ", ".join(f"{rules.label(box)} {chance:.0%}" for box, chance in boxes)


class WinShares(NamedTuple):
    """The share of the win after each move, best first. Equal moves go by their expected score."""

    of_move: dict[Hold | Score, float]
    is_exact: bool


def win_shares(view: View, *, is_patient: bool = False) -> WinShares:
    """Evaluate every legal move for the win. A patient caller gets more exact answers."""
    from yatzy_sim.solver.winning import PATIENT_STEPS, QUICK_STEPS, move_shares

    rules, decision = view.rules, decision_of(as_views(view))
    assert decision.cards
    check_same_round(decision.cards, decision.opponents)
    steps, rolling = PATIENT_STEPS if is_patient else QUICK_STEPS, decision.kind == "hold"
    shares, is_exact = move_shares(table_for(rules), decision, steps, rolling=rolling)
    shares[shares > shares.max() - _SHARE_ROUNDING] = shares.max()
    found = {
        move_in(view, choice): float(shares[action_of(rules, view.dice, choice)])
        for choice in solve(rules).move_values(view)
        if rolling or isinstance(choice, str)
    }
    return WinShares(dict(sorted(found.items(), key=lambda move: -move[1])), is_exact)


def move_in(view: View, choice: str | Dice) -> Hold | Score:
    """The move that a box's name or a hold's faces stand for in this position."""
    if isinstance(choice, str):
        return Score(choice, view.options[choice])
    return Hold(choice, stops=choice == view.dice)


def points_of(move: Hold | Score | None) -> int | None:
    return move.points if isinstance(move, Score) else None
