"""Observations: positions as flat arrays of numbers from 0 to 1. See docs/learning.md."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.game.hands import FACES, hands_of
from yatzy_sim.game.kernel_types import UNDECIDED, Positions
from yatzy_sim.game.moves import legal_actions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.scoring import needed_for
from yatzy_sim.game.state import box_flags, box_options, positions_with, upper_totals
from yatzy_sim.support.arrays import Bools, Ints, frozen
from yatzy_sim.support.errors import InputError, check_type

if TYPE_CHECKING:
    import pandas as pd

Observations = NDArray[np.float32]

_LEAD_SHARE = 0.1  # a lead of this share of all the boxes' points is shown as 0.75


def observation_size(rules: Rules, opponents: int = 0) -> int:
    state = _state_size(rules)
    return 6 * rules.dice + 6 + len(rules.boxes) + state + opponents * (state + 1)


def _state_size(rules: Rules) -> int:
    """The number of columns from the open boxes on."""
    return len(rules.boxes) + 3 + (len(rules.grid.tallies) + 2 if rules.grid else 0)


def observe(
    rules: Rules, at: Positions, opponents: Sequence[tuple[Positions, Ints]] = ()
) -> Observations:
    """[row, column]: the observation of each position.

    `opponents` has each other player's state and the lead over that player, the next player first.
    """
    from yatzy_sim.gym.kernels import finish_observations

    legal, indices = box_options(rules, at)
    observations = _hand_observations(rules).take(indices, axis=0)
    most_rolls = rules.most_rolls_left(len(rules.boxes))
    if rules.grid:
        observations = _with_grid(rules, at, legal, observations)
    else:
        finish_observations(
            rules.scoring, _longest_step(rules), most_rolls, at, legal, observations
        )
    if not opponents:
        return observations
    columns = [observations]
    scale = rules.points.max(axis=0).sum() * _LEAD_SHARE
    for other, lead in opponents:
        # The columns from the open boxes on describe a state between turns, too.
        state = observe(rules, other)[:, -_state_size(rules) :]
        columns += [state, (0.5 + 0.5 * lead / (np.abs(lead) + scale))[:, None]]
    return np.hstack(columns, dtype=np.float32)


def _longest_step(rules: Rules) -> int:
    """The most that `bonus_needed` can be in one column."""
    return int(np.diff([0, 0, *dict(rules.bonus)]).max())


def _with_grid(rules: Rules, at: Positions, legal: Ints, of_hands: Observations) -> Observations:
    """What `finish_observations` makes, followed by the tallies and the announcement."""
    dice, points = np.split(of_hands[:, : -len(rules.boxes) - 3], [-len(rules.boxes)], axis=1)
    needed = needed_for(rules.bonus, upper_totals(rules, at)).mean(axis=1)
    least, most = _tally_ranges(rules)
    columns = [
        *(dice, points * box_flags(rules, legal), box_flags(rules, ~at.filled)),
        at.rolls_left / max(rules.most_rolls_left(len(rules.boxes)), 1),
        *(needed / max(_longest_step(rules), 1), at.live),
        (at.upper - least) / np.maximum(most - least, 1),
        *(at.announced == UNDECIDED, at.announced >= 0),
    ]
    return np.column_stack(columns).astype(np.float32)


@lru_cache(maxsize=8)
def _tally_ranges(rules: Rules) -> tuple[Ints, Ints]:
    """[tally]: the least and the most that it can be."""
    assert rules.grid
    amounts = rules.grid.amounts(rules.variant_points.max(axis=(0, 1)))
    return amounts.clip(max=0).sum(axis=1), amounts.clip(0).sum(axis=1)


def observe_moves(rows: "pd.DataFrame", rules: RulesLike) -> tuple[Observations, Bools]:
    """Convert rows from `moves` to the observations and action masks of the environment.

    Args:
        rows: Any rows from `moves`, or from its file.
        rules: The rules that they were played by: a `Rules`, a built-in name or a path.

    Returns:
        The observations and the action masks, as arrays with a row for each of `rows`.

    Raises:
        InputError: The rows lack a column, or do not fit the rules.

    Example:
        >>> from yatzy_sim import gym, moves
        >>> rows = moves("greedy", games=1, rules="yacht")
        >>> observations, masks = gym.observe_moves(rows, "yacht")
        >>> observations.shape[1], masks.shape[1]
        (63, 44)
    """
    import pandas as pd

    check_type(rows, pd.DataFrame, "rows", "a DataFrame from `moves`")
    rules = load_rules(rules)
    dice = [f"die_{die}" for die in range(1, rules.dice + 1)]
    boxes = [f"card_{box}" for box in rules.boxes]
    given = {name for name in map(str, rows) if name.startswith(("die_", "card_"))}
    turn = ["rolls_left", "announced"][: 1 + rules.announces]
    if missing := [name for name in (*dice, *boxes, *turn) if name not in rows]:
        raise InputError(f"Moves of {rules.name} have the column {missing[0]}, and these do not.")
    if others := sorted(given.difference(dice, boxes)):
        raise InputError(f"Moves of {rules.name} have no column {others[0]}, and these do.")

    at = positions_with(rules, rows[boxes].to_numpy())
    throws, which = np.unique(rows[dice].to_numpy(), axis=0, return_inverse=True)
    at.hand[:] = np.array([rules.hand_number(throw) for throw in throws])[which.ravel()]
    for name in turn:
        getattr(at, name)[:] = rows[name]
    return observe(rules, at), legal_actions(rules, at)


@lru_cache(maxsize=8)
def _hand_observations(rules: Rules) -> Observations:
    """For each index from `box_options`: its hand's observation, with every box open and legal."""
    hands, points = hands_of(rules.dice), rules.variant_points
    flags = (hands.faces[:, :, None] == FACES).reshape(len(rules.hands), -1)
    dice = np.hstack([flags, hands.counts[: len(rules.hands)] / rules.dice])
    rest = np.ones((len(rules.hands), len(rules.boxes) + 3))
    variants = [np.hstack([dice, shares, rest]) for shares in points / points.max(axis=(0, 1))]
    return frozen(np.vstack(variants).astype(np.float32))
