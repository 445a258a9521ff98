"""The odds of a turn, so that no bot has to work them out."""

from collections.abc import Callable, Iterable, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from yatzy_sim.game.hands import MAX_DICE, Dice, hands_of
from yatzy_sim.game.rules import Rules, read_dice
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.plugins.view import View, as_views
from yatzy_sim.plugins.views import Views, positions_of
from yatzy_sim.support.arrays import Bools, Floats, Ints
from yatzy_sim.support.errors import InputError

HandValues = Callable[[Dice], float] | Mapping[Dice, float] | ArrayLike


class TurnPlan(NamedTuple):
    """The best way to roll for one goal."""

    value: Floats
    """[rolls left, hand]: what the hand can be expected to become."""

    hold: Bools
    """[rolls left, hand, die]: the dice to keep."""

    expected: float
    """What the turn can be expected to give before its first roll."""


def holds(dice: Iterable[int] | str) -> list[Dice]:
    """Every different hold of these dice, from nothing to all of them."""
    hand = read_dice(dice)
    if len(hand) > MAX_DICE:
        raise InputError(f"A hand has at most {MAX_DICE} dice, not {len(hand)}.")
    return [hold for size in range(len(hand) + 1) for hold in sorted(set(combinations(hand, size)))]


def outcomes(hold: Iterable[int] | str, rules: RulesLike = None) -> dict[Dice, float]:
    """Hand -> its chance, when `hold` is kept and the other dice are rolled once."""
    hands, kept = hands_of(load_rules(rules).dice), read_dice(hold)
    if len(kept) > hands.dice:
        raise InputError(f"A hold has at most {hands.dice} dice, not {len(kept)}.")
    numbers, chances = hands.chances(hands.number[kept])
    return {
        hands.hands[number]: float(chance) for number, chance in zip(numbers, chances, strict=True)
    }


def plan_turn(
    values: HandValues, rules: RulesLike = None, *, rolls_left: int = 2, roll_cost: float = 0.0
) -> TurnPlan:
    """Plan a turn for the `values` that you give to final hands, from every hand at once.

    `values` is a function of a sorted hand, or an array in the order of `rules.hands`. The plan
    covers up to `rolls_left`. Where rolls can be saved, a `roll_cost` makes it stop when one more
    roll promises less than that.
    """
    from yatzy_sim.solver.turn import roll_back

    rules = load_rules(rules)
    hands = hands_of(rules.dice)
    final = _as_goals(values, rules, 1)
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
    """The hold that leads to the best final hand on average, by the `values` that you give them."""
    kept = best_holds(as_views(view), values)[0]
    return tuple(die for die, keep in zip(view.dice, kept, strict=True) if keep)


def best_holds(views: Views, values: HandValues) -> Bools:
    """`best_hold` for many games. `values` is shared by all, or is an (n, hands) array."""
    from yatzy_sim.solver.turn import best_holds_for

    at, final = positions_of(views, "rolls_left"), _as_goals(values, views.rules, len(views))
    return hands_of(views.rules.dice).kept_dice(at.hand, best_holds_for(views.rules, at, final))


def best_boxes(views: Views, premiums: ArrayLike = 0.0, lines: ArrayLike | None = None) -> Ints:
    """For each game, the legal box with the most points plus premium; of equals, the first.

    `premiums` has one entry per box, or a line of them per game. Or it is a table of any number of
    lines, and `lines` says which one each game uses, which is the fastest way to play from a table.
    """
    from yatzy_sim.solver.box_kernels import best_with_premium

    table = np.atleast_2d(np.asarray(premiums, np.float32))
    if table.ndim != 2 or table.shape[1] not in (1, len(views.rules.boxes)):
        raise InputError(f"premiums needs one column per box, but has the shape {table.shape}.")
    if table.shape[1] == 1:
        table = table.repeat(len(views.rules.boxes), axis=1)
    if lines is not None:
        used = np.require(lines, np.intp, ["C", "W"])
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
    """Holds from a (lines, dice) `table` of flags: `table[lines]`, only faster.

    By default the table has a line for each of `rules.hands`.
    """
    flags, used = np.asarray(table, np.bool_), views.hand if lines is None else np.asarray(lines)
    if flags.shape[1:] != (views.rules.dice,) or used.shape != (len(views),):
        raise InputError("table needs a flag for each die in each line, and lines one per game.")
    return hands_of(views.rules.dice).look_up(flags, used)


def _as_goals(values: HandValues, rules: Rules, games: int) -> Floats:
    """[goal, hand]"""
    worth = values.__getitem__ if isinstance(values, Mapping) else values
    given = [worth(hand) for hand in rules.hands] if callable(worth) else worth
    goals = np.require(np.atleast_2d(given), np.float32, ["C", "W"])
    if goals.shape not in ((1, len(rules.hands)), (games, len(rules.hands))):
        raise InputError(
            f"values needs one number for each of the {len(rules.hands)} hands in rules.hands, "
            f"but has the shape {np.shape(given)}."
        )
    if not np.isfinite(goals).all():
        raise InputError("values must all be finite numbers.")
    return goals
