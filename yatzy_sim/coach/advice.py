"""`advise`: every legal move of a position, ranked."""

import os
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from yatzy_sim.bots.view import View, view_at
from yatzy_sim.coach.game_file import is_game_file, read_game
from yatzy_sim.coach.move_values import (
    Move,
    advice_for,
    likely_endings,
    win_shares,
    with_reasons,
)
from yatzy_sim.game.hands import faces
from yatzy_sim.game.limits import target_score
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike
from yatzy_sim.game.typed_positions import CardLike, omits_upper
from yatzy_sim.solver import ValuesKind
from yatzy_sim.solver.learned.loading import values_for
from yatzy_sim.support.arguments import shared_arguments
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import TextTable, chance_text, rough_chance, share_text

_BOXES_SHOWN = 3


class Advice(list[Move]):
    """A list of moves, best first, from `advise`. A notebook shows it as a table."""

    _rules: Rules
    _target: int | None = None
    exact: bool | None = None  # with opponents: true if the shares of the win are not estimates
    values: ValuesKind = "exact"

    @property
    def win(self) -> float | None:
        """With opponents, the share of the win after the best move."""
        return self[0].win

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        best = {
            "chance": self[0].chance,
            "win": self.win,
            "exact": self.exact,
            "values": self.values,
        }
        return {"options": list(map(asdict, self)), **best}

    def table(self, most: int | None = None) -> TextTable:
        rows = [{"move": str(move), **self._figures(move)} for move in self[:most]]
        return TextTable(list(rows[0]), [list(row.values()) for row in rows])

    def tables(self, most: int | None = None, explained: int | None = None) -> list[TextTable]:
        """The moves' figures and, in play for the mean, the reasons for them."""
        return (
            [self.table(most), self._reasons(explained)]
            if self[0].likely_boxes
            else [self.table(most)]
        )

    def _reasons(self, most: int | None) -> TextTable:
        """Why the moves differ: what becomes of the turn and of the bonus after each."""
        has_bonus = self[0].bonus_chance is not None
        rows = [
            [str(move), _likely_text(move, self._rules), f"{move.bonus_chance or 0:.1%}"][
                : 2 + has_bonus
            ]
            for move in self[:most]
        ]
        header = ["move", "likely ending", "bonus"][: 2 + has_bonus]
        return TextTable(header, rows, text_columns=2)

    def _figures(self, move: Move) -> dict[str, str]:
        player = "learned" if self.values == "learned" else "optimal"
        mean = {f"mean, if played like {player} from there": f"{move.value:.2f}"}
        if move.win is not None:
            kind = "exact" if self.exact else "estimated"
            return {f"{kind} share of the win": share_text(move.win, bool(self.exact))} | mean
        if self._target is not None:
            return {f"chance of {self._target}": chance_text(move.chance or 0)} | mean
        cost = f"{move.loss:.2f}" if move.loss else "best"
        kind = "estimated" if self.values == "learned" else "expected"
        return {f"{kind} final score": f"{move.value:.2f}", "cost": cost}

    def _repr_html_(self) -> str:
        return "".join(table.as_html() for table in self.tables())


@shared_arguments
def advise(
    dice: Iterable[int] | str | os.PathLike[str],
    *,
    rolls_left: int | None = None,
    card: CardLike = None,
    rules: RulesLike = None,
    target: int | None = None,
    opponents: Iterable[CardLike] = (),
) -> Advice:
    """Evaluate every legal move of a position.

    Args:
        dice: The faces, as numbers or as text such as "22555". Or the path of a game file that
            ends in mid-turn, which gives the whole position.
        rolls_left: The rolls left in the turn: usually 2 after the first roll, plus any saved ones.
        card: The filled boxes and their points, as a dict or as text such as "sixes=18". Or what
            is left of the card, as in `{"open": ["ones", "chance"], "upper": 60, "total": 202}`.
        target: Rank the moves by their chance of reaching at least this final score.
        opponents: Rank the moves by their share of the win against up to five cards like `card`.
            One with as many open boxes as `card` moves later in this round. One with a box fewer
            has moved already.

    Returns:
        A list of the moves, best first. A notebook shows it as a table. With `opponents`, its
        attribute `win` is the best share of the win, and `exact` is false if that is an estimate.
        Its `values` is "exact", or "learned" if the rules have no table, so that all are estimates.

    Raises:
        InputError: No game can reach the position, or the rules need `learn` or `solve` first.

    Example:
        >>> from yatzy_sim import advise
        >>> for move in advise("22555", rolls_left=1, rules="yacht")[:2]:
        ...     print(f"{move} loses {move.loss:.1f}")
        hold 5 5 5 loses 0.0
        score full_house loses 1.5
    """
    target = None if target is None else target_score(target)
    if isinstance(dice, os.PathLike) or (
        isinstance(dice, str) and not dice.isdigit() and is_game_file(dice)
    ):
        if rolls_left is not None or card or opponents:
            raise InputError(f"{dice} gives the whole position. Add only --rules or --target.")
        view = _last_position(Path(dice), rules, is_alone=target is not None)
    elif rolls_left is None:
        raise InputError("Say how many rolls are left, as in --rolls-left 2 after the first roll.")
    else:
        view = View.of(dice, card=card, rolls_left=rolls_left, rules=rules, opponents=opponents)
    moves, shares = advice_for(view, target), None
    if target is None and not view.opponents:
        moves = with_reasons(view, moves)
    if omits_upper(card) and not view.upper_room:  # the bonus is settled, but we cannot tell how
        moves = {move: replace(valued, bonus_chance=None) for move, valued in moves.items()}
    if view.opponents:
        if target is not None:
            raise InputError("Play for a target or against opponents, not for both.")
        shares = win_shares(view, is_patient=True)
        moves = {move: replace(moves[move], win=win) for move, win in shares.of_move.items()}
    advice = Advice(moves.values())
    advice._rules, advice._target = view.rules, target
    advice.values = values_for(view.rules).kind
    advice.exact = shares.is_exact if shares else None
    return advice


def _last_position(path: Path, rules: RulesLike, *, is_alone: bool) -> View:
    """The position at the end of a game file, with the other players unless `is_alone`."""
    _, game, seats = read_game(path, rules)
    if not game.decision:
        raise InputError(f"The game in {path} is over. To go through it, use `replay`.")
    if game.awaits_roll:
        raise InputError(f"Add the next roll of {seats[game.player].name} to the end of {path}.")
    view = view_at(replace(game.decision, opponents=()) if is_alone else game.decision)
    rolls = counted(view.rolls_left, "roll")
    log.info(f"{seats[game.player].name}, turn {view.turn}: {faces(view.dice)}, {rolls} left\n")
    return view


def _likely_text(move: Move, rules: Rules) -> str:
    """The likeliest endings after a move, as in "fives 62%, scratch yatzy 21%"."""
    endings = likely_endings(move, rules.label)[:_BOXES_SHOWN]
    return ", ".join(f"{ending} {rough_chance(chance)}" for ending, chance in endings)
