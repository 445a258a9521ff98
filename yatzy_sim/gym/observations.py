"""Observations: positions as flat arrays of numbers from 0 to 1. See docs/learning.md."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.game.hands import FACES, hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.moves import legal_actions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import OPEN, box_options
from yatzy_sim.support.arrays import Bools, Ints, frozen
from yatzy_sim.support.errors import InputError, check_type

if TYPE_CHECKING:
    import pandas as pd

Observations = NDArray[np.float32]

_LEAD_SHARE = 0.1  # a lead of this share of all the boxes' points is shown as 0.75


def observation_size(rules: Rules, opponents: int = 0) -> int:
    return 6 * rules.dice + 6 + 2 * len(rules.boxes) + 3 + opponents * (len(rules.boxes) + 4)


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
    finish_observations(
        len(rules.boxes), rules.bonus_threshold, most_rolls, at, legal, observations
    )
    if not opponents:
        return observations
    columns = [observations]
    scale = rules.points.max(axis=0).sum() * _LEAD_SHARE
    for other, lead in opponents:
        # The columns from the open boxes on describe a state between turns, too.
        state = observe(rules, other)[:, -len(rules.boxes) - 3 :]
        columns += [state, (0.5 + 0.5 * lead / (np.abs(lead) + scale))[:, None]]
    return np.hstack(columns, dtype=np.float32)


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
    if missing := [name for name in (*dice, *boxes, "rolls_left") if name not in rows]:
        raise InputError(f"Moves of {rules.name} have the column {missing[0]}, and these do not.")
    if others := sorted(given.difference(dice, boxes)):
        raise InputError(f"Moves of {rules.name} have no column {others[0]}, and these do.")

    written, at = rows[boxes].to_numpy(), Positions.blank(len(rows))
    bits = 1 << np.arange(len(boxes))
    throws, which = np.unique(rows[dice].to_numpy(), axis=0, return_inverse=True)
    at.hand[:] = np.array([rules.hand_number(throw) for throw in throws])[which.ravel()]
    at.filled[:] = (written != OPEN) @ bits
    at.upper[:] = written.clip(0) @ (rules.upper_faces > 0)
    at.live[:] = (written > 0) @ bits & rules.scoring.extra_box
    at.rolls_left[:] = rows["rolls_left"]
    return observe(rules, at), legal_actions(rules, at)


@lru_cache(maxsize=8)
def _hand_observations(rules: Rules) -> Observations:
    """For each index from `box_options`: its hand's observation, with every box open and legal."""
    hands, points = hands_of(rules.dice), rules.scoring.points
    flags = (hands.faces[:, :, None] == FACES).reshape(len(rules.hands), -1)
    dice = np.hstack([flags, hands.counts[: len(rules.hands)] / rules.dice])
    rest = np.ones((len(rules.hands), len(rules.boxes) + 3))
    variants = [np.hstack([dice, shares, rest]) for shares in points / points.max(axis=(0, 1))]
    return frozen(np.vstack(variants).astype(np.float32))
