"""Observations: positions as flat arrays of numbers from 0 to 1. See docs/learning.md."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from yatzy_sim.game.boards import packed, tables_of
from yatzy_sim.game.hands import FACES, hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.moves import legal_actions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import positions_with
from yatzy_sim.gym import kernels
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.errors import InputError, check_type
from yatzy_sim.support.jit import bound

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
    players = [(at, np.zeros(len(at.hand), int)), *((other, -lead) for other, lead in opponents)]
    fields = np.stack([packed(rules, *player) for player in players], axis=1)
    return observer(rules, len(players))(fields, np.zeros(len(fields), np.int64))


@lru_cache(maxsize=16)
def observer(rules: Rules, players: int) -> Callable[[Ints, Ints], Observations]:
    """A function of the fields of some `Boards`, and of the seat that looks at each game."""
    write = bound(kernels.observe, tables_of(rules), _scales(rules))
    size = observation_size(rules, players - 1)

    def observations(fields: Ints, seats: Ints) -> Observations:
        lines = np.empty((len(seats), size), np.float32)
        write(fields, seats, lines)
        return lines

    return observations


def _scales(rules: Rules) -> kernels.Scales:
    hands, points = hands_of(rules.dice), rules.scoring.points
    flags = (hands.faces[:, :, None] == FACES).reshape(len(rules.hands), -1)
    dice = np.hstack([flags, hands.counts[: len(rules.hands)] / rules.dice])
    amounts: Ints = np.zeros((0, 0), np.int32)
    if rules.grid:
        amounts = rules.grid.amounts(rules.variant_points.max(axis=(0, 1)))
    return kernels.Scales(
        dice=dice.astype(np.float32),
        points=(points / points.max(axis=(0, 1))).astype(np.float32),
        most_rolls=max(rules.most_rolls_left(len(rules.boxes)), 1),
        longest_step=max(int(np.diff([0, 0, *dict(rules.bonus)]).max()), 1),
        lowest_tallies=amounts.clip(max=0).sum(axis=1),
        tally_ranges=np.maximum(abs(amounts).sum(axis=1), 1),
        lead=float(rules.points.max(axis=0).sum() * _LEAD_SHARE),
    )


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
