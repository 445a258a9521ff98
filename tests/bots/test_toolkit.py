import numpy as np
import oracle
import pytest

from yatzy_sim import (
    InputError,
    View,
    Views,
    best_boxes,
    best_hold,
    best_holds,
    holds,
    load_rules,
    look_up_holds,
    outcomes,
    plan_turn,
    solve,
)
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.state import Decision

RULES = load_rules()


def many_views(count):
    rng, at = np.random.default_rng(0), Positions.blank(count)
    at.hand[:], at.rolls_left[:] = rng.integers(252, size=count), rng.integers(1, 3, size=count)
    return Views(Decision(RULES, "hold", at, np.arange(count)))


def test_holds_lists_each_once():
    assert holds("2 2 5") == [(), (2,), (5,), (2, 2), (2, 5), (2, 2, 5)]


@pytest.mark.parametrize("hold", [(), (3,), (6, 6, 6), (1, 2, 3, 4, 5)])
def test_outcomes(hold):
    assert outcomes(hold) == pytest.approx(dict(oracle.rolled(hold, 5)))


def test_a_plan_for_chance():
    plan = plan_turn(sum)
    assert plan.expected == pytest.approx(70 / 3)
    hand = RULES.hand_number("13456")
    assert plan.hold[:, hand].sum(axis=1).tolist() == [5, 3, 2]
    assert [best_hold(View.of("13456", rolls_left=left), sum) for left in (1, 2)] == [
        (4, 5, 6),
        (5, 6),
    ]


def test_a_roll_cost_stops_the_rolling_early():
    hand = RULES.hand_number("35566")
    assert [plan_turn(sum, roll_cost=cost).hold[1, hand].all() for cost in (0.4, 0.6)] == [
        False,
        True,
    ]


def test_each_game_may_have_values_of_its_own():
    views = many_views(40)
    values = np.random.default_rng(1).random((40, 252))
    for row, kept in enumerate(best_holds(views, values)):
        expected = plan_turn(values[row]).hold[views.rolls_left[row], views.hand[row]]
        assert kept.tolist() == expected.tolist()


def test_best_boxes_adds_premiums_to_points():
    views = many_views(40)
    premiums = np.random.default_rng(2).random((40, 15)).astype(np.float32) * 20
    assert best_boxes(views).tolist() == views.points.argmax(axis=1).tolist()
    expected = (views.points + premiums).argmax(axis=1).tolist()
    assert best_boxes(views, premiums).tolist() == expected
    assert best_boxes(views, premiums[::-1], np.arange(40)[::-1]).tolist() == expected


def test_best_boxes_with_more_boxes_than_vector_lanes():
    rules, rng, at = load_rules("maxi"), np.random.default_rng(4), Positions.blank(2_000)
    at.hand[:], at.filled[:] = rng.integers(462, size=2_000), rng.integers(2**20 - 1, size=2_000)
    views = Views(Decision(rules, "box", at, np.arange(2_000)))
    premiums = rng.choice([0, 3, -40], size=(2_000, 20))
    expected = np.where(views.legal, views.points + premiums, -99).argmax(axis=1)
    assert np.array_equal(best_boxes(views, premiums), expected)
    assert views.legal[np.arange(2_000), best_boxes(views, np.nan)].all()


def test_holds_are_looked_up_as_numpy_would():
    views, table = many_views(40), np.random.default_rng(3).random((252, 5)) < 0.5
    assert np.array_equal(look_up_holds(views, table), table[views.hand])
    for line in (-1, 252):
        with pytest.raises(IndexError):
            look_up_holds(views, table, np.full(40, line))


@pytest.mark.parametrize(
    "call",
    [
        lambda views: best_boxes(views, np.zeros(14)),
        lambda views: best_boxes(views, np.zeros((2, 15))),
        lambda views: best_boxes(views, np.zeros((2, 15)), [0, 1, 2]),
        lambda views: best_holds(views, np.zeros(251)),
        lambda views: best_holds(views, np.full(252, np.nan)),
        lambda views: solve("yacht").best_holds(views),
    ],
)
def test_wrong_arrays_never_reach_a_kernel(call):
    with pytest.raises(InputError):
        call(many_views(3))


def test_values_are_the_points_still_to_come_singly_and_in_batch():
    card = {"fours": 20, "fives": 25, "sixes": 30}
    view, views, solution = View.of("11236", card=card), Views.of("11236", card=card), solve()
    values = solution.move_values(view)
    assert (
        next(iter(values))
        == solution.best_hold(view)
        == tuple(views.dice[solution.best_holds(views)])
    )
    assert solution.hold_values(views, views.dice == 1)[0] == values[1, 1]
    assert solution.box_values(views)[0].max() == values[solution.best_box(view)]
    last = View.of(
        "66666", card=dict.fromkeys(RULES.boxes[:-1], 0) | card | {"chance": 5}, rolls_left=0
    )
    assert solution.move_values(last) == {"yatzy": 50}
