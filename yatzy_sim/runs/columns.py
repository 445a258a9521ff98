"""The columns of a stored run."""

import numpy as np

from yatzy_sim.game.rules import Rules


def column_types(rules: Rules, *, match: bool, regret: bool) -> dict[str, type[np.generic]]:
    """The columns after `strategy`, in order."""
    types: dict[str, type[np.generic]] = {"game": np.int64}
    types |= dict.fromkeys(("player", "seat") if match else (), np.int16)
    types |= {"total": np.int32, **dict.fromkeys(("upper_total", "bonus", *rules.boxes), np.int16)}
    types |= {"extra_yatzy": np.int16} if rules.extra_yatzy else {}
    return types | ({"regret": np.float64} if regret else {})
