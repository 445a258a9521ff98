"""A position's values must not depend on the other positions that are planned beside it."""

import numpy as np
from hypothesis import given, settings
from random_rules import small_rules

from yatzy_sim.game import engine
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.state import take_rows
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.plugins.host import player_for
from yatzy_sim.solver.goals.planning import goal_values
from yatzy_sim.solver.tables import table_for
from yatzy_sim.solver.winning import risk_of
from yatzy_sim.strategies import Random


def positions_of_every_turn(rules):
    seen = []
    player = player_for(Random(), ErrorWriter("random"))
    engine.play(rules, [player], 0, np.arange(6), [lambda asked, _: seen.append(asked.positions)])
    return Positions._make(map(np.concatenate, zip(*seen, strict=True)))


@settings(max_examples=15)
@given(small_rules())
def test_a_batch_of_mixed_turns_and_rolls_gives_what_each_position_gives_alone(rules):
    table, at = table_for(rules), positions_of_every_turn(rules)

    def odds(some):
        needed = np.full(len(some.hand), table.expected_score / 2)
        goal = risk_of(table).goal(some, needed, needed, as_chances=True, rolling=True)
        return goal_values(rules, goal, rolling=True)

    for compute in (
        lambda some: table.action_values(some),
        lambda some: table.optimal_actions(some, rolling=True),
        odds,
    ):
        alone = [compute(take_rows(at, np.array([row]))) for row in range(len(at.hand))]
        assert np.array_equal(compute(at), np.concatenate(alone))
