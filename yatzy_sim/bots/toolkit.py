"""The odds of a turn, so that no bot has to work them out."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import combinations
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from yatzy_sim.bots.view import View, as_views
from yatzy_sim.bots.views import Views, check_views, positions_of
from yatzy_sim.game.hands import Dice, hands_of
from yatzy_sim.game.limits import MAX_DICE
from yatzy_sim.game.rules import ALL_REROLLS, Rules, read_dice
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.support.arrays import Bools, Floats, Ints, as_array
from yatzy_sim.support.docstrings import shared_arguments
from yatzy_sim.support.errors import InputError, check_type

HandValues = Callable[[Dice], float] | Mapping[Dice, float] | ArrayLike


class TurnPlan(NamedTuple):
    """The best way to roll for one goal, from `plan_turn`.

    Attributes:
        value: [rolls left, hand]: what the hand can be expected to become.
        hold: [rolls left, hand, die]: the dice to keep.
        expected: What the turn can be expected to give before its first roll.
    """

    value: Floats
    hold: Bools
    expected: float


def holds(dice: Iterable[int] | str) -> list[Dice]:
    """List every different hold of some dice.

    Args:
        dice: The faces, as numbers or as text such as "22555".

    Returns:
        Sorted faces, from no dice to all of them.

    Raises:
        InputError: A die is not from 1 to 6, or there are too many.
    """
    hand = read_dice(dice)
    if len(hand) > MAX_DICE:
        raise InputError(f"A hand has at most {MAX_DICE} dice, not {len(hand)}.")
    return [hold for size in range(len(hand) + 1) for hold in sorted(set(combinations(hand, size)))]


@shared_arguments
def outcomes(hold: Iterable[int] | str, rules: RulesLike = None) -> dict[Dice, float]:
    """Work out what a hold can become when the other dice are rolled once.

    Args:
        hold: The faces that are kept.

    Returns:
        Sorted hand -> its chance.

    Raises:
        InputError: A die is not from 1 to 6, or there are too many.
    """
    hands, kept = hands_of(load_rules(rules).dice), read_dice(hold)
    if len(kept) > hands.dice:
        raise InputError(f"A hold has at most {hands.dice} dice, not {len(kept)}.")
    numbers, chances = hands.chances(hands.number[kept])
    return {
        hands.hands[number]: float(chance) for number, chance in zip(numbers, chances, strict=True)
    }


@shared_arguments
def plan_turn(
    values: HandValues,
    rules: RulesLike = None,
    *,
    rolls_left: int = ALL_REROLLS,
    roll_cost: float = 0.0,
) -> TurnPlan:
    """Plan a turn for the values that you give to final hands, from every hand at once.

    Args:
        values: What each final hand is worth: a function of a sorted hand, a dict from hands, or an
            array in the order of `rules.hands`.
        rolls_left: The most rolls left that the plan covers; by default those of a turn.
        roll_cost: The plan stops where one more roll promises less. It is for rules that save
            rolls.

    Returns:
        The best holds, and what they can be expected to bring.

    Raises:
        InputError: `values` has the wrong shape, or is not finite.
    """
    from yatzy_sim.solver.goals import roll_back

    rules = load_rules(rules)
    hands = hands_of(rules.dice)
    check_type(rolls_left, Integral, "rolls_left", "a whole number")
    check_type(roll_cost, Real, "roll_cost", "a number")
    final = _as_goals(values, rules, 1)
    everything = np.arange(len(rules.hands))
    steps = [(final[0], everything)]
    reached = final.copy()
    for _ in range(rules.rerolls(rolls_left)):
        best = roll_back(rules, final, reached, roll_cost)
        steps.append((reached[0].copy(), best[0]))
    first_hands, chances = hands.chances(hands.number[()])
    return TurnPlan(
        value=np.array([value for value, _ in steps], np.float64),
        hold=np.array([hands.kept_dice(everything, best) for _, best in steps]),
        expected=float((reached[0][first_hands] * chances).sum()),
    )


def best_hold(view: View, values: HandValues) -> Dice:
    """Find the hold that leads to the best final hand on average.

    Args:
        view: The position.
        values: What each final hand is worth: a function of a sorted hand, a dict from hands, or an
            array in the order of `rules.hands`.

    Returns:
        The faces to keep.

    Raises:
        InputError: `values` has the wrong shape, or is not finite.
    """
    kept = best_holds(as_views(view), values)[0]
    return tuple(die for die, keep in zip(view.dice, kept, strict=True) if keep)


def best_holds(views: Views, values: HandValues) -> Bools:
    """Find `best_hold` for many games.

    Args:
        views: The positions.
        values: As for `best_hold`, or an (n, hands) array with a line for each game.

    Returns:
        (n, dice) flags on `views.dice`.

    Raises:
        InputError: `values` has the wrong shape, or is not finite.
    """
    from yatzy_sim.solver.goals import best_holds_for

    check_views(views)
    at, final = positions_of(views, "rolls_left"), _as_goals(values, views.rules, len(views))
    return hands_of(views.rules.dice).kept_dice(at.hand, best_holds_for(views.rules, at, final))


def best_boxes(views: Views, premiums: ArrayLike = 0.0, lines: ArrayLike | None = None) -> Ints:
    """Find each game's legal box with the most points plus premium; of equals, the first.

    Args:
        views: The positions.
        premiums: What to add to each box's points: one line for all games, a line for each game, or
            any number of lines to pick from.
        lines: (n,) the line of `premiums` that each game uses. It is the fastest way to play.

    Returns:
        (n,) places in `rules.boxes`.

    Raises:
        InputError: `premiums` or `lines` has the wrong shape, or a line is not there.
    """
    from yatzy_sim.solver.turn_kernels import best_with_premium

    check_views(views)
    table = np.atleast_2d(as_array(premiums, np.float32, "premiums"))
    if table.ndim != 2 or table.shape[1] not in (1, len(views.rules.boxes)):
        raise InputError(f"premiums needs one column per box, but has the shape {table.shape}.")
    if table.shape[1] == 1:
        table = table.repeat(len(views.rules.boxes), axis=1)
    if lines is not None:
        used = np.require(as_array(lines, np.intp, "lines"), None, ["C", "W"])
        if used.shape != (len(views),) or used.min() < 0 or used.max() >= len(table):
            raise InputError(f"lines needs a number from 0 to {len(table) - 1} for each game.")
    elif len(table) in (1, len(views)):
        used = np.zeros(len(views), np.intp) if len(table) == 1 else np.arange(len(views))
    else:
        raise InputError(f"premiums needs one line, or one per game, but has {len(table)}.")
    boxes = np.empty(len(views), np.int64)
    rules, at, table = (
        views.rules,
        positions_of(views, "filled"),
        np.require(table, None, ["C", "W"]),
    )
    best_with_premium(rules.scoring, at, rules.float_points, table, used, boxes)
    return boxes


def look_up_holds(views: Views, table: ArrayLike, lines: ArrayLike | None = None) -> Bools:
    """Look holds up in an array of flags: `table[lines]`, only faster.

    Args:
        views: The positions.
        table: (lines, dice) flags, by default with a line for each of `rules.hands`.
        lines: (n,) the line that each game uses; by default `views.hand`.

    Returns:
        (n, dice) flags on `views.dice`.

    Raises:
        InputError: `table` or `lines` has the wrong shape.
        IndexError: A line is not there.
    """
    check_views(views)
    flags = as_array(table, np.bool_, "table")
    used = positions_of(views).hand if lines is None else as_array(lines, np.intp, "lines")
    if flags.shape[1:] != (views.rules.dice,) or used.shape != (len(views),):
        raise InputError("table needs a flag for each die in each line, and lines one per game.")
    return hands_of(views.rules.dice).look_up(flags, used)


def _value_in(values: Mapping[Dice, float], hand: Dice) -> float:
    try:
        return values[hand]
    except KeyError:
        raise InputError(
            f"values needs a number for every hand, but has none for {hand}."
        ) from None


def _as_goals(values: HandValues, rules: Rules, games: int) -> Floats:
    """The values of final hands as a [goal, hand] array."""
    worth = partial(_value_in, values) if isinstance(values, Mapping) else values
    given = [worth(hand) for hand in rules.hands] if callable(worth) else worth
    goals = np.require(np.atleast_2d(as_array(given, np.float32, "values")), None, ["C", "W"])
    if goals.shape not in ((1, len(rules.hands)), (games, len(rules.hands))):
        raise InputError(
            f"values needs one number for each of the {len(rules.hands)} hands in rules.hands, "
            f"but has the shape {np.shape(given)}."
        )
    if not np.isfinite(goals).all():
        raise InputError("values must all be finite numbers.")
    return goals
