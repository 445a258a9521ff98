"""Learned values on disk, and finding the best values that a rule set has.

A file of weights has the header of a table, then the three `_FIGURES`, and then the weights. The
cache has those that `learn` has written, and the package has some for built-in rules.
"""

from pathlib import Path
from typing import Any

import numpy as np

from yatzy_sim.game.rules import Rules
from yatzy_sim.solver import ValuesKind
from yatzy_sim.solver.layout import VALUE_BYTES, is_within
from yatzy_sim.solver.learned.network import Network, weight_count
from yatzy_sim.solver.tables import (
    MAX_TABLE_BYTES,
    learn_command,
    read_values,
    solve_command,
    table_for,
    table_path,
)
from yatzy_sim.solver.values import Values
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import NoTableError
from yatzy_sim.support.runtime import log

NETWORK_FORMAT = 1  # raise it when the inputs or the layers change, and run `make weights`
SHIPPED = Path(__file__).with_name("weights")

_FIGURES = np.dtype([("games", np.int64), ("unit", np.float32), ("variance", np.float32)])
_FIRST_WEIGHT = _FIGURES.itemsize // VALUE_BYTES

_loaded: dict[Path, "StoredNetwork"] = {}


class StoredNetwork(Network):
    """A network whose training has ended. `content` is what its file holds."""

    def __init__(self, rules: Rules, content: Floats) -> None:
        self.content = content
        games, unit, self.variance = content[:_FIRST_WEIGHT].view(_FIGURES).item()
        self.games: int = games
        super().__init__(rules, content[_FIRST_WEIGHT:], unit)

    @classmethod
    def of(cls, network: Network, games: int, variance: float) -> "StoredNetwork":
        figures = np.array([(games, network.unit, variance)], _FIGURES).view(np.float32)
        return cls(network.rules, np.append(figures, network.weights))

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker uses the weights that it is sent, whatever its own cache has."""
        return use_weights, (self.rules, self.content)


def use_weights(rules: Rules, content: Floats) -> StoredNetwork:
    """Make these the learned values of the rules in this process."""
    network = _loaded.get(path := weights_path(rules))
    if not network or network.content.tobytes() != content.tobytes():
        network = _loaded[path] = StoredNetwork(rules, content)
    return network


def weights_path(rules: Rules) -> Path:
    return table_path(rules, f"learned-{NETWORK_FORMAT}")


def network_if_any(rules: Rules) -> StoredNetwork | None:
    """The learned values: from memory, else from the cache, else from the package."""
    if network := _loaded.get(cached := weights_path(rules)):
        return network
    size = VALUE_BYTES * (_FIRST_WEIGHT + weight_count(rules))
    for path in (cached, *SHIPPED.glob("*.bin")):
        if (content := read_values(rules, path, size)) is not None:
            return use_weights(rules, content)
    return None


def network_for(rules: Rules) -> StoredNetwork:
    if network := network_if_any(rules):
        return network
    raise NoTableError(f"{rules.name} has no learned values yet. Run: {learn_command(rules)}")


def values_for(rules: Rules, jobs: int | None = None) -> Values:
    """The optimal table if it is at hand, and otherwise the learned values."""
    try:
        return table_for(rules, jobs=jobs)
    except NoTableError:
        if network := network_if_any(rules):
            return network
    raise NoTableError(no_values_reason(rules))


def no_values_reason(rules: Rules) -> str:
    reason = f"{rules.name} has no table and no learned values. Run: {learn_command(rules)}"
    if is_within(rules, MAX_TABLE_BYTES):
        return f"{reason}\nFor exact values, which take longer: {solve_command(rules)}"
    return reason


def values_if_any(rules: Rules, otherwise: str = "", jobs: int | None = None) -> Values | None:
    """As `values_for`, or None if there are none. Then log `otherwise` and the reason."""
    try:
        return values_for(rules, jobs)
    except NoTableError as error:
        if otherwise:
            log.warning(f"{otherwise} {error}")
        return None


def kind_of(values: Values | None) -> ValuesKind | None:
    return values.kind if values else None
