import json

import numpy as np
import pytest
from bot_files import HighDice, keep_high, source_of
from helpers import NO_VALUES, SMALL_RULES

from yatzy_sim import StrategyError, advise, compare, evaluate, exact, moves
from yatzy_sim.analysis.compare import half_width, looks, verdict_on
from yatzy_sim.support.system import split_command


@pytest.fixture
def rules(write):
    return write("small.toml", SMALL_RULES)


@pytest.mark.parametrize(
    ("draw", "truth"),
    [
        (lambda rng, size: rng.normal(0.001, 3, size), 0.001),
        (lambda rng, size: 50 * (rng.random(size) < 0.003), 0.15),  # a rare blunder
    ],
)
@pytest.mark.parametrize("most", [20, 20_000])
def test_the_error_rate_holds_over_all_the_looks(draw, truth, most):
    rng, counts, misses = np.random.default_rng(0), looks(most), 0
    for _ in range(400):
        sample = draw(rng, most)
        for games in counts:
            seen = sample[:games]
            ci95 = half_width(games, seen.std(ddof=1), 38, len(counts))
            if verdict_on(seen.mean(), ci95, margin=0.05) != "undecided":
                break
        misses += abs(seen.mean() - truth) > ci95
    assert misses <= 0.05 * 400


def test_it_stops_at_the_first_look_that_is_clear_and_covers_the_exact_difference(rules):
    a, b = "greedy", "greedy:box_ties=first"
    result = compare(a, b, rules=rules)
    truth = exact(a, rules=rules).mean - exact(b, rules=rules).mean
    assert result.verdict == ("a" if truth > 0 else "b") and result.games in looks(10_000_000)
    assert abs(result.difference - truth) < result.ci95 < abs(result.difference)
    first, second = (evaluate(bot, result.games, rules=rules, luck_adjust=True) for bot in (a, b))
    assert result.difference == pytest.approx(first.adjusted_mean - second.adjusted_mean)
    swapped = compare(b, a, rules=rules)
    assert (swapped.difference, swapped.games) == (-result.difference, result.games)
    assert {swapped.verdict, result.verdict} == {"a", "b"}


def test_a_bot_equals_itself_at_once_and_a_lookalike_only_after_enough_games(write, rules):
    bot, twin = write("bot.py", keep_high), write("twin.py", source_of(keep_high) + "# again")
    itself, other = compare(bot, bot, margin=0.001, rules=rules), compare(bot, twin, rules=rules)
    assert (itself.verdict, itself.games, itself.difference) == ("equal", 250, 0)
    assert (other.verdict, other.difference, other.disagreements) == ("equal", 0, [])
    assert other.games > 250 and 0 < other.ci95 < 0.1


@pytest.mark.parametrize("games", [1, 4])
def test_it_is_undecided_when_the_games_run_out(cli, rules, games):
    words = ["compare", "greedy", "greedy:box_ties=first", "--rules", rules, "-n", games]
    result = json.loads(cli(*words, "--json").stdout)
    assert (result["verdict"], result["games"]) == ("undecided", games)
    assert "too close to call" in cli(*words).stdout


def test_a_planted_difference_is_found_and_evaluated_whatever_the_jobs(cli, write, rules):
    def blundering():
        class Blundering(HighDice):
            def choose_box(self, view):
                return "yatzy" if view.turn == 1 else super().choose_box(view)

    bots = f"old={write('old.py', blundering)}", f"new={write('new.py', keep_high)}"
    result = compare(*bots, rules=rules, jobs=1)
    assert result.as_dict() == compare(*bots, rules=rules, jobs=3).as_dict()
    assert result.verdict == "b"
    assert "remark" not in result.as_dict()["disagreements"][0]["example"]
    for kind in result.disagreements:
        case = kind.example
        assert kind.a_move == case.a_move == "scratch yatzy" and case.turn == 1
        advice = advise(case.dice, rolls_left=case.rolls_left, card=case.card, rules=rules)
        values = {str(move): move.value for move in advice}
        assert case.points == pytest.approx(values[case.a_move] - values[case.b_move], abs=1e-4)
        assert case.b_move in cli(*split_command(case.command)[1:]).stdout
    found = sum(kind.points for kind in result.disagreements)
    old, new = (moves(bot, games=result.games, rules=rules).query("turn == 1") for bot in bots)
    assert found == pytest.approx((new["loss"].sum() - old["loss"].sum()) / result.games)
    assert "old would scratch yatzy, and new would score" in str(result)


def test_a_bot_that_fails_only_in_the_others_positions(write, rules):
    def in_order():
        class InOrder(HighDice):
            def choose_box(self, view):
                if view.open != view.rules.boxes[view.turn - 1 :]:
                    raise ValueError("a box was filled out of order")
                return view.open[0]

    def failing():
        class Failing(HighDice):
            def choose_box(self, view):
                return 1 / 0

    result = compare(write("bot.py", in_order), "optimal", rules=rules)
    assert result.verdict == "b" and result.first_only
    assert 0.5 < sum(kind.times for kind in result.disagreements) <= 1
    with pytest.raises(StrategyError, match="ZeroDivisionError"):
        compare(write("bad.py", failing), "optimal", rules=rules)


def test_a_bot_with_a_memory_is_not_asked_where_that_would_be_wrong(write, rules):
    def bot():
        class FromMemory(HighDice):
            def choose_box(self, view):
                used = view.memory.setdefault("used", [])
                used.append(next((box for box in view.open if box not in used), view.open[-1]))
                return used[-1]

    result = compare(write("bot.py", bot), "optimal", rules=rules)
    for case in (kind.example for kind in result.disagreements):
        first_open = next(box for box in result.rules.boxes if box not in case.card)
        assert case.a_move.startswith(("hold", "stop")) or case.a_move.endswith(first_open)
    assert result.first_only


def test_a_memory_that_is_seldom_used_is_noticed(write, rules):
    def seldom():
        class Seldom(HighDice):
            def choose_hold(self, view):
                return []

            def choose_box(self, view):
                if view.turn == 1 and view.dice == (1, 1, 1):
                    view.memory["lucky"] = True
                return next(iter(view.options))

    bot = write("bot.py", seldom)
    first_turns = moves(bot, games=250, rules=rules).query("turn == 1 and rolls_left == 0")
    assert first_turns.query("die_3 == 1")["game"].min() > 8
    assert compare(bot, "optimal", rules=rules).first_only


def test_without_a_table_it_uses_raw_scores():
    result = compare("greedy", "greedy:face_ties=high,box_ties=first", rules=NO_VALUES)
    means = [evaluate(bot, result.games, rules=NO_VALUES).mean for bot in (result.a, result.b)]
    assert result.verdict == "b" and result.difference == pytest.approx(means[0] - means[1])
    times = [kind.times for kind in result.disagreements]
    assert times == sorted(times, reverse=True) and result.disagreements[0].points is None
    assert "raw scores" in str(result)
