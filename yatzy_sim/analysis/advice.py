"""The price of every legal move in a position."""

from collections.abc import Iterable
from dataclasses import dataclass

from yatzy_sim.game.hands import Dice
from yatzy_sim.game.rules_file import RulesLike
from yatzy_sim.game.setup_position import CardLike
from yatzy_sim.plugins.solution import solve
from yatzy_sim.plugins.view import View
from yatzy_sim.support.text import faces


@dataclass(frozen=True)
class Move:
    move: str
    """Such as "hold 5 5 5", "hold nothing" or "score fives"."""
    value: float
    """The expected final score, with optimal play from there on."""
    loss: float
    """How much less that is than the best move's."""
    points: int | None
    """What a box would be given."""

    def __str__(self) -> str:
        return spoken(self.move, self.points)


def advise(
    dice: Iterable[int] | str, *, rolls_left: int, card: CardLike = None, rules: RulesLike = None
) -> list[Move]:
    """Every legal move, best first. `card` maps the filled boxes to their points."""
    return moves_in(View.of(dice, card=card, rolls_left=rolls_left, rules=rules))


def moves_in(view: View) -> list[Move]:
    values = solve(view.rules).move_values(view)
    best = max(values.values())
    return [
        Move(move_text(move), view.total + value, best - value, points_for(move, view))
        for move, value in values.items()
    ]


def points_for(move: str | Dice, view: View) -> int | None:
    return view.options[move] if isinstance(move, str) else None


def spoken(move: str, points: int | None) -> str:
    """For people, who would take "score small_straight" to mean that the dice fit."""
    return move.replace("score", "scratch", 1) if points == 0 else move


def spoken_move(move: str | Dice, view: View) -> str:
    return spoken(move_text(move), points_for(move, view))


def move_text(move: str | Dice) -> str:
    """For a box's name or a hold's faces."""
    return f"score {move}" if isinstance(move, str) else f"hold {faces(move)}"
