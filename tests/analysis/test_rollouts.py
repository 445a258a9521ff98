"""`rollouts`, and the bots that use it."""

import json
import random
from pathlib import Path

import pytest
from helpers import SMALL_RULES, slow_case

from yatzy_sim import (
    Game,
    InputError,
    Strategy,
    StrategyError,
    View,
    evaluate,
    exact,
    rollouts,
    solve,
    tournament,
)
from yatzy_sim.analysis import rollouts as module
from yatzy_sim.strategies import Greedy

RULES = Path(__file__).parents[1] / "column_rules"
JOKERS = {"extends": "small.toml", "joker": "forced", "extra_yatzy": 30}


@pytest.fixture(autouse=True)
def _small_rules(write):
    write("small.toml", SMALL_RULES)


@pytest.mark.parametrize(
    "rules",
    [
        JOKERS,
        JOKERS | {"saved_rolls": True},
        RULES / "tiny_three.toml",
        slow_case("yahtzee"),
        slow_case(RULES / "announced.toml"),
    ],
)
def test_with_optimal_play_they_give_the_solvers_values(rules):
    game, pick, errors = Game(rules), random.Random(0), []
    while not game.is_over:
        view = game.view
        values, results = (
            solve(rules).move_values(view),
            rollouts(view, "optimal", 1_500, len(errors)),
        )
        assert {one.move for one in results} == set(values)
        assert [one.mean for one in results] == sorted((one.mean for one in results), reverse=True)
        errors += [
            abs(one.mean - view.total - values[one.move]) / (one.ci95 + 1e-3) for one in results
        ]
        move = pick.choice(game.moves)
        is_hold = not isinstance(move, str) and len(set(move)) == 1
        game.play(move, move[:1] * len(view.dice) if is_hold else None)  # for jokers
    assert max(errors) < 2 and sum(error < 1 for error in errors) > 0.8 * len(errors)


def test_every_move_gets_the_same_dice_in_any_batches(monkeypatch):
    view = View.of("13346", card="open=twos+fives+chance,total=100", rolls_left=0, rules="yacht")
    first = rollouts(view, "greedy", 50, seed=3)
    monkeypatch.setattr(module, "_LARGEST_BATCH", 20)
    assert rollouts(view, Greedy(), 50, seed=3) == first != rollouts(view, Greedy, 50, seed=4)

    class Noting(Greedy):
        def choose_holds(self, views):
            seen.append(views.dice)
            return super().choose_holds(views)

    seen = []
    assert rollouts(view, Noting, 1)[0].ci95 is None
    assert len(seen[0]) == 3 and (seen[0] == seen[0][0]).all()


def test_with_opponents_they_also_give_the_share_of_the_win():
    others = ["open=ones,total=130", *["open=ones,total=10"] * 4]
    view = View.of(
        "66666", card="open=chance,total=100", opponents=others, rolls_left=0, rules="yacht"
    )
    ((result,), (alone,)) = (
        rollouts(view, "optimal", 4_000),
        rollouts(View.of("66666", rolls_left=0, card="open=chance,total=100", rules="yacht")),
    )
    assert result.mean == alone.mean == 130 and alone.win is None
    assert result.win == pytest.approx((5 / 6) ** 15 / 2, abs=0.01)


def test_a_failing_policy_is_named():
    class Careless(Strategy):
        def choose_hold(self, view):
            return []

        def choose_box(self, view):
            return "chance"

    with pytest.raises(StrategyError, match="careless made an illegal move"):
        rollouts(View.of("12345"), Careless, 2)
    with pytest.raises(InputError, match="greedy"):
        rollouts(View.of("12345"), "gredy")


@pytest.mark.slow
def test_the_starter_beats_the_policy_that_it_improves_on(cli):
    assert "--games 100" in cli("new", "searcher", "--search").output
    run = tournament(["searcher.py"], games=100, rules="small.toml", luck_adjust=True)
    (found,) = run.as_dict()["strategies"]
    assert found["repeatable"]
    assert (
        found["adjusted_mean"] - found["adjusted_ci95"] > exact("greedy", rules="small.toml").mean
    )


@pytest.mark.slow
def test_the_starter_announces_and_plays_in_a_match(cli):
    cli("new", "searcher", "--search")
    cli("check", "searcher.py:games=5", "--rules", RULES / "tiny_three.toml", "--games", 5)
    words = "match", "searcher.py:games=5", *["greedy"] * 5, "--rules", "small.toml", "--games", 6
    assert json.loads(cli(*words, "--json").stdout)["finished"]
    assert "no exact" in cli("exact", "searcher.py", "--rules", "small.toml", status=2).output


@pytest.mark.slow
def test_a_file_is_a_policy_also_inside_a_worker(cli):
    cli("new", "searcher", "--search")
    cli("new", "simple")
    tiny = {"dice": 1, "rolls": 2, "boxes": {"sixes": {"face": 6}, "ones": {"face": 1}}}
    bot = "searcher.py:games=3,policy=simple.py"
    assert (
        tournament([bot], games=1, rules=tiny).summary()["mean"][0]
        == evaluate(bot, 1, rules=tiny).mean
    )
