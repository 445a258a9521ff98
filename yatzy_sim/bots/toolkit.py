"""Functions that compute the odds of a turn and pick the best holds and boxes, for use in bots."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import combinations, compress
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from yatzy_sim.bots.view import View, as_views
from yatzy_sim.bots.views import Views, check_views, positions_of
from yatzy_sim.game.hands import Dice, hands_of, read_dice
from yatzy_sim.game.limits import MAX_DICE
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.support.arguments import shared_arguments
from yatzy_sim.support.arrays import Bools, Floats, Ints, as_array
from yatzy_sim.support.errors import InputError, check_type

HandValues = Callable[[Dice], float] | Mapping[Dice, float] | ArrayLike


class TurnPlan(NamedTuple):
    """The best holds for one set of hand values, as `plan_turn` returns them.

    Attributes:
        value: [rolls left, hand]: the expected final value with best play from that hand.
        hold: [rolls left, hand, die]: true for the dice to keep.
        expected: The expected final value before the turn's first roll.
    """

    value: Floats
    hold: Bools
    expected: float


def holds(dice: Iterable[int] | str) -> list[Dice]:
    """List every different hold of some dice.

    Args:
        dice: The faces, as numbers or as text such as "22555".

    Returns:
        Each hold as sorted faces, from no dice to all of them.

    Raises:
        InputError: A die is not from 1 to 6, or there are too many.

    Example:
        >>> from yatzy_sim import holds
        >>> holds("225")
        [(), (2,), (5,), (2, 2), (2, 5), (2, 2, 5)]
    """
    hand = read_dice(dice)
    if len(hand) > MAX_DICE:
        raise InputError(f"A hand has at most {MAX_DICE} dice, not {len(hand)}.")
    return [hold for size in range(len(hand) + 1) for hold in sorted(set(combinations(hand, size)))]


@shared_arguments
def outcomes(hold: Iterable[int] | str, rules: RulesLike = None) -> dict[Dice, float]:
    """Compute the probability of each hand after the dice that are not held are rolled once.

    Args:
        hold: The faces that are kept.

    Returns:
        A dict from sorted hands to their probabilities.

    Raises:
        InputError: A die is not from 1 to 6, or there are too many.

    Example:
        >>> from yatzy_sim import outcomes
        >>> round(outcomes((2, 3, 4, 5))[2, 3, 4, 5, 6], 3)
        0.167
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
    rolls_left: int | None = None,
    roll_cost: float = 0.0,
) -> TurnPlan:
    """Find the best hold for every hand of a turn, given a value for each final hand.

    Args:
        values: What each final hand is worth: a function of a sorted hand, a dict from hands, or an
            array in the order of `rules.hands`. The values are converted to float32.
        rolls_left: The most rolls left that the plan covers. By default, a turn's rerolls.
        roll_cost: Stop rolling when another roll gains less than this. Use it with saved rolls.

    Returns:
        The best holds and their expected values.

    Raises:
        InputError: `values` has the wrong shape, or is not finite.

    Example:
        >>> from yatzy_sim import plan_turn
        >>> round(plan_turn(sum).expected, 2)  # playing for the highest sum
        23.33
    """
    from yatzy_sim.solver.goals.planning import roll_back

    rules = load_rules(rules)
    hands = hands_of(rules.dice)
    rolls_left = rules.rerolls() if rolls_left is None else rolls_left
    check_type(rolls_left, Integral, "rolls_left", "a whole number")
    check_type(roll_cost, Real, "roll_cost", "a number")
    final = _value_array(values, rules, 1)
    everything = np.arange(len(rules.hands))
    steps = [(final[0], everything)]
    reached = final.copy()
    for _ in range(rolls_left):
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

    Example:
        >>> from yatzy_sim import View, best_hold
        >>> best_hold(View.of("13456", rolls_left=1), sum)
        (4, 5, 6)
    """
    (kept,) = best_holds(as_views(view), values)
    return tuple(compress(view.dice, kept))


def best_holds(views: Views, values: HandValues) -> Bools:
    """Find `best_hold` for many games.

    Args:
        views: The positions.
        values: As for `best_hold`, or an (n, hands) array with a row for each game.

    Returns:
        A bool array shaped like `views.dice`, true for the dice to keep.

    Raises:
        InputError: `values` has the wrong shape, or is not finite.
    """
    from yatzy_sim.solver.goals.planning import best_holds_for

    check_views(views)
    at, final = positions_of(views, "rolls_left"), _value_array(values, views.rules, len(views))
    return hands_of(views.rules.dice).kept_dice(at.hand, best_holds_for(views.rules, at, final))


def best_boxes(views: Views, premiums: ArrayLike = 0.0, lines: ArrayLike | None = None) -> Ints:
    """Find each game's legal box with the most points plus premium. A tie goes to the first box.

    Args:
        views: The positions.
        premiums: What to add to each box's points: (boxes,) for all games, (n, boxes) with a row
            for each game, or a table from which `lines` picks rows.
        lines: (n,) the row of `premiums` that each game uses. This is the fastest way to play.

    Returns:
        (n,) indexes into `rules.boxes`.

    Raises:
        InputError: `premiums` or `lines` has the wrong shape, or a row does not exist.

    Example:
        >>> from yatzy_sim import Views, best_boxes
        >>> views = Views.of("22555")
        >>> views.rules.boxes[best_boxes(views)[0]]
        'full_house'
    """
    from yatzy_sim.game import column_kernels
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
        raise InputError(f"premiums needs one row, or one per game, but has {len(table)}.")
    boxes = np.empty(len(views), np.int64)
    rules, at = views.rules, positions_of(views, "filled")
    table = np.require(table, None, ["C", "W"])
    if rules.grid:
        column_kernels.best_with_premium(rules.scoring, rules.grid.scoring, at, table, used, boxes)
    else:
        best_with_premium(rules.scoring, at, rules.float_points, table, used, boxes)
    return boxes


def look_up_holds(views: Views, table: ArrayLike, lines: ArrayLike | None = None) -> Bools:
    """Look up holds in a table. This is a faster `table[lines]`.

    Args:
        views: The positions.
        table: A bool array with a column for each die, and usually a row for each of `rules.hands`.
        lines: (n,) the row that each game uses. By default, `views.hand`.

    Returns:
        A bool array shaped like `views.dice`, true for the dice to keep.

    Raises:
        InputError: `table` or `lines` has the wrong shape.
        IndexError: A row does not exist.
    """
    check_views(views)
    flags = as_array(table, np.bool_, "table")
    used = positions_of(views).hand if lines is None else as_array(lines, np.intp, "lines")
    if flags.shape[1:] != (views.rules.dice,) or used.shape != (len(views),):
        raise InputError(
            "table needs a column for each die, and lines needs a number for each game."
        )
    return hands_of(views.rules.dice).look_up(flags, used)


def _value_in(values: Mapping[Dice, float], hand: Dice) -> float:
    try:
        return values[hand]
    except KeyError:
        raise InputError(f"values needs a number for every hand, but lacks {hand}.") from None


def _value_array(values: HandValues, rules: Rules, games: int) -> Floats:
    """Convert `values` to a [game, hand] array, which has one row if all games share it."""
    worth = partial(_value_in, values) if isinstance(values, Mapping) else values
    given = [worth(hand) for hand in rules.hands] if callable(worth) else worth
    array = np.require(np.atleast_2d(as_array(given, np.float32, "values")), None, ["C", "W"])
    if array.shape not in ((1, len(rules.hands)), (games, len(rules.hands))):
        raise InputError(
            f"values needs one number for each of the {len(rules.hands)} hands in rules.hands, "
            f"but has the shape {np.shape(given)}."
        )
    if not np.isfinite(array).all():
        raise InputError("values must all be finite numbers.")
    return array
