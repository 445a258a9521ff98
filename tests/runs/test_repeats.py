"""Every run notices a bot that does not repeat, or that asks for a box which is not there."""

import json
import random
import warnings

import numpy as np
import pytest
from bot_files import HighDice, before_each_box, before_each_hold, divides_by_zero, keep_high
from helpers import SMALL_RULES, run_command, slow_case

from yatzy_sim import (
    Strategy,
    StrategyError,
    check,
    evaluate,
    load_run,
    match,
    review,
    tournament,
    write_report,
)
from yatzy_sim.strategies import Greedy


def state_in_a_dict():
    class KeepHigh(HighDice):
        def __init__(self):
            self.plan = {}

        def choose_hold(self, view):
            if view.rolls_left == 2:
                self.plan["face"] = max(view.dice)
            return [die for die in view.dice if die == self.plan["face"]]


def own_generator():
    rng = random.Random(0)

    class KeepHigh(HighDice):
        def choose_hold(self, view):
            return [] if rng.random() < 0.1 else super().choose_hold(view)


def random_numbers_drawn_at_import():
    lowest = np.random.randint(4, 6, (31, 16))  # so many that every process plays about as well

    class KeepHigh(HighDice):
        def choose_hold(self, view):
            return [die for die in view.dice if die >= lowest[sum(view.dice), view.turn]]


def order_of_a_set():
    class KeepHigh(HighDice):
        def choose_box(self, view):
            return next(iter(set(view.options)))


@pytest.mark.parametrize(
    "bot",
    [
        state_in_a_dict,
        order_of_a_set,
        slow_case(own_generator),
        slow_case(random_numbers_drawn_at_import),
    ],
)
def test_a_bot_that_does_not_repeat_still_plays_with_a_warning(write, bot):
    bots = [write("bot.py", bot), f"sound={write('sound.py', keep_high)}", "random"]
    for games in (100, 120):
        with pytest.warns(UserWarning, match="keep-high does not repeat.*view.memory.*view.rng"):
            run = tournament(bots, games=games, out="run")
        assert run.finished and run.summary()["repeatable"].tolist() == [False, True, True]


@pytest.mark.slow
def test_the_leaderboard_the_json_and_the_report_say_so(write):
    bot = write("bot.py", state_in_a_dict)
    result = run_command("tournament", bot, "-n", 50, "--out", "run", "--json")
    assert json.loads(result.stdout)["strategies"][0]["repeatable"] is False
    assert result.returncode == 0 and "Warning: keep-high does not repeat" in result.stderr
    for text in (str(load_run("run")), write_report("run").read_text()):
        assert "keep-high *" in text and "* It does not repeat" in text


def test_a_match_and_a_review_notice_too(write):
    def reacts_to_opponents():
        class Sound(HighDice):
            def choose_hold(self, view):
                is_behind = any(other.total > view.total for other in view.opponents)
                return [] if is_behind else super().choose_hold(view)

    bot, sound = write("bot.py", own_generator), write("sound.py", reacts_to_opponents)
    with pytest.warns(UserWarning, match="keep-high does not repeat"):
        assert match([sound, bot], games=40).summary()["repeatable"].tolist() == [True, False]
    with pytest.warns(UserWarning, match="keep-high does not repeat"):
        review(bot, games=40, rules=write("small.toml", SMALL_RULES))


def get_from_options(view):
    return view.options.get("yahtzee", 0) > 0


def look_in_open(view):
    return "Yahtzee" in view.open


def compare_each_name(view):
    return [box for box in view.options if box == "yahtzee"]


@pytest.mark.parametrize("ask", [get_from_options, look_in_open, compare_each_name])
def test_asking_for_a_box_that_does_not_exist_gives_a_warning(write, ask):
    with pytest.warns(UserWarning, match="asks for the box '[Yy]ahtzee'.*Did you mean 'yatzy'"):
        tournament(write("bot.py", before_each_box(ask)), games=2, rules="yahtzee")


def test_a_batch_bot_and_an_object_are_warned_of_a_misspelt_box_too(write):
    def batch():
        class Mine(Greedy):
            def choose_holds(self, views):
                return views.dice >= (5 if "fullhouse" in views.rules.boxes else 6)

    class Mine(HighDice):
        def choose_hold(self, view):
            return view.dice if "fullhouse" in view.open else []

    for bot in (write("bot.py", batch), Mine()):
        with pytest.warns(UserWarning, match="'fullhouse'.*Did you mean 'full_house'"):
            tournament(bot, games=2)


def test_text_that_is_not_meant_as_a_box_gets_no_warning(write):
    def ask(view):
        view.memory["threshold"] = view.memory.get("pair") == "change"
        return [box for box in view.options if "straight" in box or box.startswith("three")]

    with warnings.catch_warnings(action="error"):
        assert tournament(write("bot.py", before_each_box(ask)), games=2).finished


def test_check_names_such_a_box_too(write, monkeypatch):
    def ask(view):
        return "fullhouse" in view.open

    monkeypatch.setattr("yatzy_sim.analysis.check._TRIAL_SECONDS", 0.02)
    with pytest.warns(UserWarning, match="Did you mean 'full_house'"):
        check(write("bot.py", before_each_hold(ask)))


def test_a_bot_for_several_rule_sets_gets_no_warning(write):
    def ask(view):
        return view.options.get("two_pairs"), view.options.get("yahtzee"), "yatzy" in view.open

    with warnings.catch_warnings(action="error"):
        assert tournament(write("bot.py", before_each_box(ask)), games=2, rules="yahtzee").finished


def remembers_its_boxes():
    used = set()

    class Remembers(Strategy):
        unused: int = 1  # `tune` needs a parameter

        def choose_hold(self, view):
            if view.turn == 1:
                used.clear()
            return []

        def choose_box(self, view):
            box = next(box for box in view.rules.boxes if box not in used)
            used.add(box)
            return box


@pytest.mark.parametrize("command", ["tournament", "review", "check", "tune"])
def test_a_failure_that_comes_from_shared_state_is_explained(cli, write, command):
    bot = write("bot.py", remembers_its_boxes)
    message = cli(command, bot, "-n", 200, "--rules", "yacht", status=1).output
    assert "This game goes well when played alone, so the bot keeps state between games" in message
    assert "view.memory" in message and "yatzy-sim replay" not in message


def test_evaluate_explains_shared_state_too_but_not_an_ordinary_failure(write):
    with pytest.raises(StrategyError, match="goes well when played alone"):
        evaluate(write("bot.py", remembers_its_boxes), 20)
    for play in (evaluate, tournament):
        with pytest.raises(StrategyError, match="See the game") as raised:
            play(write("bad.py", divides_by_zero), games=20)
        assert "alone" not in str(raised.value)


@pytest.mark.parametrize("words", ["tournament to-win greedy", "moves to-win --out m.parquet"])
def test_a_bot_that_reads_opponents_is_pointed_to_a_match(cli, write, words):
    rules = ["--rules", write("small.toml", SMALL_RULES)]
    notes = cli(*words.split(), "-n", 20, *rules).stderr
    assert notes.count("reads its opponents' cards") == 1 and "to-win reads" in notes
    assert "Note" not in cli("match", "to-win", "greedy", "-n", 2, *rules).stderr


def test_the_hint_about_cached_moves_names_the_label(cli, write, monkeypatch):
    monkeypatch.setattr("yatzy_sim.runs.runner._SLOW_SECONDS", 0)
    notes = cli("tournament", f"mine={write('bot.py', keep_high)}", "-n", 20).stderr
    assert "mine reads only the position" in notes
