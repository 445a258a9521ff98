"""Every run notices a bot that does not repeat, or that asks for a box which is not there."""

import json
import warnings

import pytest
from helpers import bot_source, run_command

from yatzy_sim import (
    StrategyError,
    check,
    evaluate,
    load_run,
    match,
    review,
    tournament,
    write_report,
)

STATE_IN_A_DICT = {
    "fields": "def __init__(self): self.plan = {}",
    "hold": """
        if view.rolls_left == 2:
            self.plan["face"] = max(view.dice)
        return [die for die in view.dice if die == self.plan["face"]]
    """,
}
OWN_GENERATOR = {"top": "rng = random.Random(0)", "hold": "if rng.random() < 0.1: return []"}


@pytest.mark.parametrize(
    "parts",
    [
        STATE_IN_A_DICT,
        OWN_GENERATOR,
        {
            "top": "import numpy; LUCK = numpy.random.rand(6)",
            "hold": "return [d for d in view.dice if LUCK[d - 1] > LUCK[view.turn % 6]]",
        },
        {"box": "return next(iter(set(view.options)))"},
    ],
    ids=["state in a dict", "own generator", "drawn at import", "a set's order"],
)
def test_it_still_plays_with_a_warning(write, parts):
    bots = [write("bot.py", bot_source(**parts)), write("sound.py", bot_source("Sound")), "random"]
    for games in (100, 120):
        with pytest.warns(UserWarning, match="keep-high does not repeat.*view.memory.*view.rng"):
            run = tournament(bots, games=games, out="run")
        assert run.finished and run.summary()["repeatable"].tolist() == [False, True, True]


def test_the_leaderboard_the_json_and_the_report_say_so(write):
    bot = write("bot.py", bot_source(**STATE_IN_A_DICT))
    result = run_command("tournament", bot, "-n", 50, "--out", "run", "--json")
    assert json.loads(result.stdout)["strategies"][0]["repeatable"] is False
    assert result.returncode == 0 and "Warning: keep-high does not repeat" in result.stderr
    for text in (str(load_run("run")), write_report("run").read_text()):
        assert "keep-high *" in text and "* It does not repeat" in text


def test_a_match_and_a_review_notice_too(write):
    bot = write("bot.py", bot_source(**OWN_GENERATOR))
    reacts = "if any(other.total > view.total for other in view.opponents): return []"
    sound = write("sound.py", bot_source("Sound", hold=reacts))
    with pytest.warns(UserWarning, match="keep-high does not repeat"):
        assert match([sound, bot], games=40).summary()["repeatable"].tolist() == [True, False]
    with pytest.warns(UserWarning, match="keep-high does not repeat"):
        review(bot, games=40)


@pytest.mark.parametrize(
    "line",
    [
        "if view.options.get('yahtzee', 0) > 0: return 'yahtzee'",
        "if 'Yahtzee' in view.open: return 'yahtzee'",
        "[box for box in view.options if box == 'yahtzee']",
    ],
)
def test_a_box_that_is_asked_for_in_vain(write, line):
    with pytest.warns(UserWarning, match="asks for the box '[Yy]ahtzee'.*Did you mean 'yatzy'"):
        tournament(write("bot.py", bot_source(box=line)), games=2, rules="yahtzee")


def test_check_names_such_a_box_too(write, monkeypatch):
    monkeypatch.setattr("yatzy_sim.analysis.check._TRIAL_SECONDS", 0.02)
    with pytest.warns(UserWarning, match="Did you mean 'full_house'"):
        check(write("bot.py", bot_source(hold="'fullhouse' in view.open")))


def test_a_bot_for_several_rule_sets_gets_no_warning(write):
    line = "[view.options.get(box) for box in ('two_pairs', 'yahtzee', 'yatzy')]"
    with warnings.catch_warnings(action="error"):
        assert tournament(write("bot.py", bot_source(box=line)), games=2, rules="yahtzee").finished


REMEMBERS_ITS_BOXES = """
    from yatzy_sim import Strategy

    USED = set()


    class Remembers(Strategy):
        def choose_hold(self, view):
            if view.turn == 1:
                USED.clear()
            return []

        def choose_box(self, view):
            box = next(box for box in view.rules.boxes if box not in USED)
            USED.add(box)
            return box
"""


@pytest.mark.parametrize("command", ["tournament", "review", "check", "tune"])
def test_a_failure_that_comes_from_shared_state_is_explained(cli, write, command):
    source = REMEMBERS_ITS_BOXES.replace("(Strategy):", "(Strategy):\n        unused: int = 1")
    message = cli(command, write("bot.py", source), "-n", 200, "--rules", "yacht", status=1).output
    assert "This game goes well when played alone, so the bot keeps state between games" in message
    assert "view.memory" in message and "yatzy-sim replay" not in message


def test_evaluate_explains_shared_state_too_but_not_an_ordinary_failure(write):
    with pytest.raises(StrategyError, match="goes well when played alone"):
        evaluate(write("bot.py", REMEMBERS_ITS_BOXES), 20)
    for play in (evaluate, tournament):
        with pytest.raises(StrategyError, match="See the game") as raised:
            play(write("bad.py", bot_source(box="1 / 0")), games=20)
        assert "alone" not in str(raised.value)


@pytest.mark.parametrize("words", ["tournament to-win greedy", "compare to-win optimal"])
def test_a_bot_that_reads_opponents_is_pointed_to_a_match(cli, words):
    notes = cli(*words.split(), "-n", 20, "--rules", "yacht").stderr
    assert notes.count("reads its opponents' cards") == 1 and "to-win reads" in notes
    assert "Note" not in cli("match", "to-win", "greedy", "-n", 2, "--rules", "yacht").stderr


def test_the_hint_about_cached_moves_names_the_label(cli, write, monkeypatch):
    monkeypatch.setattr("yatzy_sim.runs.runner._SLOW_SECONDS", 0)
    notes = cli("tournament", f"mine={write('bot.py', bot_source())}", "-n", 20).stderr
    assert "mine reads only the position" in notes
