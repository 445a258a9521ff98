from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL_RULES, bot_source
from hypothesis import given, settings
from random_rules import small_rules

from yatzy_sim import BatchStrategy, InputError, exact, solve, tournament


@pytest.mark.parametrize(
    ("ties", "figures"),
    [
        ("face_ties=low,box_ties=last", "134.5394 34.2830 4.07%"),
        ("face_ties=low,box_ties=first", "144.8714 37.4127 8.39%"),
        ("face_ties=high,box_ties=last", "155.4848 37.3620 9.05%"),
        ("face_ties=high,box_ties=first", "168.5997 39.9289 15.66%"),
    ],
)
def test_the_greedy_readings_to_every_digit(ties, figures):
    result = exact(f"greedy:{ties}")
    assert f"{result.mean:.4f} {result.sd:.4f} {result.bonus_rate:.2%}" == figures
    assert sum(result.distribution.values()) == pytest.approx(1)


@settings(max_examples=25)
@given(small_rules())
def test_optimal_has_the_solvers_mean(rules):
    assert exact("optimal", rules=rules).mean == pytest.approx(
        solve(rules).expected_score, abs=1e-4
    )


@pytest.mark.parametrize(
    "hold",
    [
        "pass",
        "if view.rolls_left == 1 and 'twos' in view.open: return []",
        # Too rare for the trial games to see, and costly.
        "if view.turn == 3 and view.dice == (5, 5, 5) and view.bonus_needed > 8: return []",
    ],
)
def test_a_plain_bot_agrees_with_its_simulation(write, hold):
    bot, rules = write("bot.py", bot_source(hold=hold)), write("small.toml", SMALL_RULES)
    result = exact(bot, rules=rules)
    (played,) = tournament(bot, games=20_000, rules=rules, luck_adjust=True).summary().itertuples()
    assert result.mean == pytest.approx(played.adjusted_mean, abs=2 * played.adjusted_ci95)
    # Reading everything leaves no two situations to be taken as one.
    nosy = "repr((view.open, view.rolls_left, view.bonus_needed, view.extra_yatzy_live))\n"
    apart = exact(write("nosy.py", bot_source(hold=nosy + hold, box=nosy)), rules=rules)
    assert result.distribution == pytest.approx(apart.distribution, rel=1e-9)


def test_a_bot_is_asked_once_for_situations_that_it_cannot_tell_apart(write):
    """Trial games and spot checks, which have real views, are not counted."""
    count = """
        if view.dice == (1, 2, 3) and type(view) is not View:
            with open("asked", "a") as log: log.write(".")
            READS
    """
    rules, asked = write("small.toml", SMALL_RULES), []
    for reads in ("pass", "'twos' in view.open", "list(view.open)"):
        exact(write("bot.py", bot_source(hold=count.replace("READS", reads))), rules=rules, jobs=1)
        asked.append(len(Path("asked").read_text()) - sum(asked))
    assert asked[:2] == [1, 2] and 4 < asked[2] < 16


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("view.rng.random()", "it is random, for it uses the view's rng"),
        ("random.random()", "the global `random`"),
        ("if os.urandom(1)[0] < 40: return []", "random or keeps state"),
        ("view.total", "reads the view's total"),
        ("view.memory", "reads the view's memory"),
        (
            "if view.turn == 4 and view.dice == (1, 1, 1): getattr(view, 'card', None)",
            "the view's card",
        ),
    ],
)
def test_refusals_say_why(cli, write, line, reason):
    bot, rules = write("bot.py", bot_source(hold=line)), write("small.toml", SMALL_RULES)
    assert reason in cli("exact", bot, "--rules", rules, status=2).stderr


def test_cached_moves_do_not_hide_the_global_random(write):
    rare = "if view.dice == (1, 1, 2) and view.turn == 2: random.random()"
    bot = write("bot.py", bot_source(hold=rare, fields="cache_moves = True"))
    with pytest.raises(InputError, match="the global `random`"):
        exact(bot, rules=write("small.toml", SMALL_RULES))


class Strays(BatchStrategy):
    """Holds nothing and takes the first box, but the last in a call that `strays`."""

    def __init__(self, strays):
        self.strays, self.calls = strays, []

    def choose_holds(self, views):
        return np.zeros(views.dice.shape, bool)

    def choose_boxes(self, views):
        self.calls.append(len(views))
        boxes = np.arange(1, views.legal.shape[1] + 1)
        return (views.legal * (boxes if self.strays(self, views) else boxes[::-1])).argmax(axis=1)


def test_a_rare_move_that_depends_on_the_batch_is_a_warning(write):
    rules = write("small.toml", SMALL_RULES)
    steady = exact(Strays(lambda bot, views: False), rules=rules)
    with pytest.warns(UserWarning, match=r"played 1 of [\d,]+ games otherwise.*float64"):
        rounded = exact(Strays(lambda bot, views: len(views) == 1), rules=rules)
    assert rounded.distribution == pytest.approx(steady.distribution)


@pytest.mark.parametrize(
    ("strays", "reason"),
    [
        (lambda bot, views: len(bot.calls) == 1, "played the same dice differently"),
        (lambda bot, views: len(views) == 2, "two answers.*float64"),
    ],
)
def test_state_and_two_answers_are_not_taken_for_rounding(write, strays, reason):
    with pytest.raises(InputError, match=reason):
        exact(Strays(strays), rules=write("small.toml", SMALL_RULES))


def test_compiling_is_not_taken_for_the_bots_speed(write):
    """The first position from no game takes long, as it does when kernels are compiled for it."""
    slow_once = """
        stack = traceback.walk_stack(None) if not SLEPT else []
        if any(frame.f_code.co_name == "play_turns" for frame, _ in stack):
            SLEPT.append(time.sleep(2))
            Path("slept").touch()
    """
    bot = write("bot.py", bot_source(top="import traceback; SLEPT = []", box=slow_once))
    assert exact(bot, rules=write("small.toml", SMALL_RULES), max_minutes=0.3, jobs=1).mean > 0
    assert Path("slept").exists()


@pytest.mark.slow
def test_a_hopeless_run_is_refused(write):
    with pytest.raises(
        InputError, match=r"is not evaluated exactly: it would take about \d+ (hours|days)"
    ):
        exact(
            write("bot.py", bot_source(box="int(view.bonus_needed); time.sleep(1e-4)")),
            max_minutes=60,
        )
    with pytest.raises(InputError, match="on maxi it would take about"):
        exact("greedy", rules="maxi")
