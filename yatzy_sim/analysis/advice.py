"""The price of every legal move in a position."""

from collections.abc import Iterable
from dataclasses import dataclass

from yatzy_sim.bots.solution import solve
from yatzy_sim.bots.view import View
from yatzy_sim.game.hands import Dice
from yatzy_sim.game.moves import move_text
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike
from yatzy_sim.game.state import CardLike
from yatzy_sim.support.docstrings import shared_arguments


@dataclass(frozen=True)
class Move:
    """One legal move and its price, from `advise`. It prints as a person would say it.

    Attributes:
        move: Such as "hold 5 5 5", "hold nothing" or "score fives".
        value: The expected final score, with optimal play from there on.
        loss: How much less that is than the highest.
        points: What a box would be given; None for a hold.
        chance: With a target, the best chance of reaching it after this move.
        words: The move as a person would say it, with a box's label.
    """

    move: str
    value: float
    loss: float
    points: int | None
    chance: float | None = None
    words: str = ""

    def __str__(self) -> str:
        return self.words or spoken(self.move, self.points)


@shared_arguments
def advise(
    dice: Iterable[int] | str,
    *,
    rolls_left: int,
    card: CardLike = None,
    rules: RulesLike = None,
    target: int | None = None,
) -> list[Move]:
    """Price every legal move of a position.

    Args:
        dice: The faces, as numbers or as text such as "22555".
        rolls_left: The rolls left: as a rule 2 after the first, plus any saved.
        card: The filled boxes and their points, as a dict or as text such as "sixes=18".
        target: Rank the moves by their chance of at least this final score.

    Returns:
        The moves, best first.

    Raises:
        InputError: No game can reach the position, or the table is too large to build unasked.
    """
    return moves_in(View.of(dice, card=card, rolls_left=rolls_left, rules=rules), target)


def moves_in(view: View, target: int | None = None) -> list[Move]:
    chances = {} if target is None else solve(view.rules, target=target).move_chances(view)
    values = solve(view.rules).move_values(view)
    best = max(values.values())
    return [
        Move(
            move=move_text(move),
            value=view.total + values[move],
            loss=best - values[move],
            points=points_for(move, view),
            chance=chances.get(move),
            words=labelled(spoken_move(move, view), view.rules),
        )
        for move in chances or values
    ]


def points_for(move: str | Dice, view: View) -> int | None:
    return view.options[move] if isinstance(move, str) else None


def spoken(move: str, points: int | None) -> str:
    """A move in words, with "scratch" for a zero: "score" would suggest that the dice fit."""
    return move.replace("score", "scratch", 1) if points == 0 else move


def said(move: str, dice: Dice) -> str:
    """A move's words, but "stop rolling" for the hold of every die, which `advise` lacks."""
    return "stop rolling" if move == move_text(dice) else move


def labelled(move: str, rules: Rules) -> str:
    """A move in words, with a box's label in place of its name."""
    verb, _, box = move.partition(" ")
    return f"{verb} {rules.label(box)}" if verb in ("score", "scratch") else move


def spoken_move(move: str | Dice, view: View) -> str:
    return spoken(move_text(move), points_for(move, view))
