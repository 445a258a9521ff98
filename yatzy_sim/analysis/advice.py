"""The value of every legal move in a position."""

from collections.abc import Iterable
from dataclasses import dataclass

from yatzy_sim.bots.solution import solve
from yatzy_sim.bots.view import View
from yatzy_sim.game.hands import Dice
from yatzy_sim.game.limits import target_score
from yatzy_sim.game.moves import Hold, Score, move_words
from yatzy_sim.game.rules_file import RulesLike
from yatzy_sim.game.state import CardLike
from yatzy_sim.support.arguments import shared_arguments
from yatzy_sim.support.text_tables import TextTable, chance_text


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
    """

    move: str
    value: float
    loss: float
    points: int | None
    chance: float | None = None
    words: str = ""

    def __str__(self) -> str:
        return self.words or self.move


class Advice(list[Move]):
    """A list of moves, best first, from `advise`. A notebook shows it as a table."""

    _target: int | None = None

    def table(self, most: int | None = None) -> TextTable:
        header = ["move", "expected final score", "cost"]
        rows = [
            [str(move), f"{move.value:.2f}", f"{move.loss:.2f}" if move.loss else "best"]
            for move in self
        ]
        if self._target is not None:
            header = [
                "move",
                f"chance of {self._target}",
                "mean, if played like optimal from there",
            ]
            rows = [
                [str(move), chance_text(move.chance or 0), f"{move.value:.2f}"] for move in self
            ]
        return TextTable(header, rows[:most])

    def _repr_html_(self) -> str:
        return self.table().as_html()


@shared_arguments
def advise(
    dice: Iterable[int] | str,
    *,
    rolls_left: int,
    card: CardLike = None,
    rules: RulesLike = None,
    target: int | None = None,
) -> Advice:
    """Evaluate every legal move of a position.

    Args:
        dice: The faces, as numbers or as text such as "22555".
        rolls_left: The rolls left in the turn: usually 2 after the first roll, plus any saved ones.
        card: The filled boxes and their points, as a dict or as text such as "sixes=18".
        target: Rank the moves by their chance of reaching at least this final score.

    Returns:
        A list of the moves, best first. A notebook shows it as a table.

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
    view = View.of(dice, card=card, rolls_left=rolls_left, rules=rules)
    advice = Advice(advice_for(view, target).values())
    advice._target = None if target is None else target_score(target)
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


def move_in(view: View, choice: str | Dice) -> Hold | Score:
    """The move that a box's name or a hold's faces stand for in this position."""
    if isinstance(choice, str):
        return Score(choice, view.options[choice])
    return Hold(choice, stops=choice == view.dice)


def points_of(move: Hold | Score | None) -> int | None:
    return move.points if isinstance(move, Score) else None
