"""Listing the states of the table: those at some of its places, and all that a game can reach."""

import numpy as np

from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import take_rows
from yatzy_sim.solver.layout import filled_sets, lay_out
from yatzy_sim.support.arrays import Bools, Ints


def states_at(rules: Rules, places: Ints) -> Positions:
    """The states whose values stand at these places."""
    table, states = lay_out(rules), Positions.blank(len(places))
    slots = np.searchsorted(table.rows[:, 0], places, "right") - 1
    start, lowest, width = table.rows.take(slots, axis=0).T
    row, column = np.divmod(places - start, width)
    states.filled[:], states.upper[:] = filled_sets(rules)[slots], lowest + column
    states.rolls_left[:], states.live[:] = np.divmod(row, table.lives)
    return states


def reachable_states(rules: Rules, sets: Ints | None = None) -> Positions:
    """Every state before the full card that some game can reach, or those with these boxes."""
    table = lay_out(rules)
    starts = table.rows[:, 0]
    wanted = np.isin(filled_sets(rules)[:-1], filled_sets(rules) if sets is None else sets)
    wanted &= rules.can_be_filled(filled_sets(rules)[:-1])
    places = np.flatnonzero(wanted.repeat(np.diff(starts)))
    states = states_at(rules, places)
    upper_sets, which = np.unique(states.filled & rules.scoring.upper_boxes, return_inverse=True)
    totals = np.array([_upper_totals(rules, filled) for filled in upper_sets.tolist()])
    can_be_live = states.filled & rules.scoring.extra_box != 0
    reachable = totals[which, states.upper] & (can_be_live | ~states.live)
    return take_rows(states, np.flatnonzero(reachable))


def _upper_totals(rules: Rules, filled: int) -> Bools:
    """[total]: can these upper boxes give it, once totals are merged as the table merges them?"""
    totals, room = np.zeros(1, np.int64), 0
    for box, face in enumerate(rules.upper_faces.tolist()):
        if filled >> box & 1:
            totals = np.unique(totals[:, None] + face * np.arange(rules.dice + 1))
        else:
            room += face * rules.dice
    threshold = rules.bonus_threshold
    return np.isin(np.arange(threshold + 1), totals.clip(threshold - room - 1, threshold))
