import os
import random
import time
import traceback
from pathlib import Path

import numpy as np
import pytest
from bot_files import HighDice
from helpers import SMALL_RULES
from hypothesis import given, settings
from random_rules import small_rules

from yatzy_sim import BatchStrategy, InputError, View, evaluate, exact, solve


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def never(view):
    return False


def rerolling_if(condition):
    """A bot file that holds the high dice, or nothing if `condition(view)` is true."""

    def bot():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return [] if condition(view) else super().choose_hold(view)

    return bot


@pytest.fixture
def rules(write):
    return write("small.toml", SMALL_RULES)


@pytest.mark.parametrize(
    ("ties", "figures"),
    [
        ("face_ties=low,box_ties=last", "134.5394 34.2830 4.07%"),
        slow("face_ties=low,box_ties=first", "144.8714 37.4127 8.39%"),
        slow("face_ties=high,box_ties=last", "155.4848 37.3620 9.05%"),
        slow("face_ties=high,box_ties=first", "168.5997 39.9289 15.66%"),
    ],
)
def test_each_variant_of_greedy_has_its_known_figures(ties, figures):
    result = exact(f"greedy:{ties}")
    assert f"{result.mean:.4f} {result.sd:.4f} {result.bonus_rate:.2%}" == figures
    assert sum(result.distribution.values()) == pytest.approx(1)


@pytest.mark.parametrize("examples", [8, slow(25)])
def test_optimal_has_the_solvers_mean(examples):
    @settings(max_examples=examples)
    @given(small_rules())
    def compare(rules):
        optimum = solve(rules).expected_score
        assert exact("optimal", rules=rules).mean == pytest.approx(optimum, abs=1e-4)

    compare()


def last_roll_with_twos_open(view):
    return view.rolls_left == 1 and "twos" in view.open


def rare_read_of_the_bonus(view):
    """This is too rare for the trial games to see, and it costs many points."""
    return view.turn == 3 and view.dice == (5, 5, 5) and view.bonus_needed > 8


@pytest.mark.parametrize(
    "condition", [slow(never), slow(last_roll_with_twos_open), rare_read_of_the_bonus]
)
def test_a_plain_bot_agrees_with_its_simulation(write, rules, condition):
    def reads_everything():
        def read(view):
            repr((view.open, view.rolls_left, view.bonus_needed, view.extra_yatzy_live))

        class KeepHigh(HighDice):
            def choose_hold(self, view):
                read(view)
                return [] if condition(view) else super().choose_hold(view)

            def choose_box(self, view):
                read(view)
                return super().choose_box(view)

    bot = write("bot.py", rerolling_if(condition))
    result = exact(bot, rules=rules)
    played = evaluate(bot, games=20_000, rules=rules, luck_adjust=True)
    assert result.mean == pytest.approx(played.adjusted_mean, abs=2 * played.adjusted_ci95)
    # If the bot reads everything, no two situations are treated as one.
    apart = exact(write("reader.py", reads_everything), rules=rules)
    assert result.distribution == pytest.approx(apart.distribution, rel=1e-9)


def one_box(view):
    return "twos" in view.open


def every_box(view):
    return list(view.open)


@pytest.mark.parametrize(
    ("read", "times"), [slow(never, [1]), (one_box, [2]), slow(every_box, range(5, 16))]
)
def test_a_bot_is_asked_once_for_situations_that_it_cannot_tell_apart(write, rules, read, times):
    def count(view):
        # Trial games and spot checks have real views, and are not counted.
        if view.dice == (1, 2, 3) and type(view) is not View:
            with Path("asked").open("a") as log:
                log.write(".")
            read(view)

    exact(write("bot.py", rerolling_if(count)), rules=rules, jobs=1)
    assert len(Path("asked").read_text()) in times


def draws_from_the_view(view):
    view.rng.random()


def draws_from_random(view):
    random.random()


def draws_from_the_system(view):
    return os.urandom(1)[0] < 40


def reads_the_total(view):
    return view.total < 0


def reads_its_memory(view):
    return view.memory


def rarely_reads_the_score_sheet(view):
    if view.turn == 4 and view.dice == (1, 1, 1):
        getattr(view, "card", None)


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        (draws_from_the_view, "it is random, because it uses the view's rng"),
        slow(draws_from_random, "the global `random`"),
        (draws_from_the_system, "random or keeps state"),
        (reads_the_total, "reads the view's total"),
        (reads_its_memory, "reads the view's memory"),
        (rarely_reads_the_score_sheet, "the view's card"),
    ],
)
def test_refusals_say_why(cli, write, rules, condition, reason):
    bot = write("bot.py", rerolling_if(condition))
    assert reason in cli("exact", bot, "--rules", rules, status=2).stderr


def test_cached_moves_do_not_hide_the_global_random(write, rules):
    def bot():
        class KeepHigh(HighDice):
            cache_moves = True

            def choose_hold(self, view):
                if view.dice == (1, 1, 2) and view.turn == 2:
                    random.random()
                return super().choose_hold(view)

    with pytest.raises(InputError, match="the global `random`"):
        exact(write("bot.py", bot), rules=rules)


class Strays(BatchStrategy):
    """Holds nothing and takes the first legal box, or the last if `strays` is true for a call."""

    def __init__(self, strays):
        self.strays, self.calls = strays, []

    def choose_holds(self, views):
        return np.zeros(views.dice.shape, bool)

    def choose_boxes(self, views):
        self.calls.append(len(views))
        boxes = np.arange(1, views.legal.shape[1] + 1)
        return (views.legal * (boxes if self.strays(self, views) else boxes[::-1])).argmax(axis=1)


def test_a_rare_move_that_depends_on_the_batch_is_a_warning(rules):
    steady = exact(Strays(lambda bot, views: False), rules=rules)
    with pytest.warns(UserWarning, match=r"played 1 of [\d,]+ games differently.*float64"):
        rounded = exact(Strays(lambda bot, views: len(views) == 1), rules=rules)
    assert rounded.distribution == pytest.approx(steady.distribution)


@pytest.mark.parametrize(
    ("strays", "reason"),
    [
        (lambda bot, views: len(bot.calls) == 1, "played the same dice differently"),
        (lambda bot, views: len(views) == 2, "two answers.*float64"),
    ],
)
def test_state_and_two_answers_are_not_mistaken_for_rounding(rules, strays, reason):
    with pytest.raises(InputError, match=reason):
        exact(Strays(strays), rules=rules)


@pytest.mark.slow
def test_compiling_is_not_mistaken_for_the_bots_speed(write, rules):
    """The first position outside of a game takes long, as it does when kernels are compiled."""

    def bot():
        slept = []

        class KeepHigh(HighDice):
            def choose_box(self, view):
                stack = [] if slept else traceback.walk_stack(None)
                if any(frame.f_code.co_name == "play_turns" for frame, _ in stack):
                    slept.append(time.sleep(2))
                    Path("slept").touch()
                return super().choose_box(view)

    assert exact(write("bot.py", bot), rules=rules, max_minutes=0.3, jobs=1).mean > 0
    assert Path("slept").exists()


@pytest.mark.slow
def test_a_hopeless_run_is_refused(write):
    def bot():
        class KeepHigh(HighDice):
            def choose_box(self, view):
                int(view.bonus_needed)
                time.sleep(1e-4)
                return super().choose_box(view)

    refusal = r"is not evaluated exactly: it would take about \d+ (hours|days)"
    with pytest.raises(InputError, match=refusal):
        exact(write("bot.py", bot), max_minutes=60)
    with pytest.raises(InputError, match="on maxi it would take about"):
        exact("greedy", rules="maxi")
