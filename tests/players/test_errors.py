import json
import os
import sys

import numpy as np
import pytest
from bot_files import HighDice, keep_high
from helpers import run_command

from yatzy_sim import BatchStrategy, StrategyError, best_boxes, evaluate, replay
from yatzy_sim.support.system import split_command


class HighBatch(BatchStrategy):
    def choose_holds(self, views):
        return views.dice > 4

    def choose_boxes(self, views):
        return best_boxes(views)


def failure(bot, **options):
    with pytest.raises(StrategyError) as error:
        replay(bot, **options)
    return str(error.value)


def with_hold(answer):
    """A bot's file. Its hold is `answer`, or the result of `answer(bot, view)`."""

    def bot():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return answer(self, view) if callable(answer) else answer

    return bot


def with_box(answer):
    """A bot's file. Its box is `answer`, or the result of `answer(bot, view)`."""

    def bot():
        class KeepHigh(HighDice):
            def choose_box(self, view):
                return answer(self, view) if callable(answer) else answer

    return bot


def sets_an_attribute(bot, view):
    bot.last = view.dice


def the_counts(bot, view):
    return view.counts


def a_huge_die(bot, view):
    return [10**5000]


def a_huge_number(bot, view):
    return 10**5000


def interrupts(bot, view):
    raise KeyboardInterrupt


def exits(bot, view):
    sys.exit(0)


def a_failing_generator(bot, view):
    return (1 / 0 for die in view.dice)


@pytest.mark.parametrize(
    ("bot", "expected"),
    [
        (with_hold([6, 6, 6]), "it held 6 6 6, but the dice are 2 3 4 4 5."),
        (with_hold(None), "choose_hold returned None, but must return the faces"),
        (with_hold("44"), "choose_hold returned '44'"),
        (with_hold([True, False]), "choose_hold returned [True, False]"),
        (with_hold([[4, 4]]), "choose_hold returned [[4, 4]]"),
        (with_box("ful_house"), "Unknown box 'ful_house'. Did you mean 'full_house'?"),
        (with_box("chance"), "turn 2: it chose chance, which is already filled."),
        (with_box(3), "choose_box returned 3, but must return the name of a box"),
        (with_hold(sets_an_attribute), "view.memory"),
        (with_hold({4: 2}), "once for each die, and not a mapping"),
        (with_hold(the_counts), "and not a mapping"),
        (with_hold([0, 1]), "the faces to keep, as in [5, 5], and not their positions"),
        (with_hold(a_huge_die), "must return the faces"),
        (with_box(a_huge_number), "must return the name of a box"),
        (with_hold(interrupts), "turn 1: KeyboardInterrupt"),
        (with_hold(exits), "tried to exit"),
        (with_hold(a_failing_generator), "ZeroDivisionError"),
    ],
)
def test_a_plain_bots_mistakes(write, bot, expected):
    message = failure(write("bot.py", bot))
    assert message.startswith("keep-high ") and expected in message
    assert "Open boxes: ones" in message and "yatzy-sim replay bot.py --seed 0 --game 0" in message


@pytest.mark.parametrize(
    ("method", "answer", "expected"),
    [
        (
            "choose_holds",
            lambda views: views.dice,
            "returned int16 of shape (1, 5), but must return a bool array",
        ),
        ("choose_holds", lambda views: None, "choose_holds returned None"),
        ("choose_boxes", lambda views: np.zeros(1), "must return an integer array of shape (1,)"),
        (
            "choose_boxes",
            lambda views: [15],
            "it chose box 15, but the boxes are numbered 0 to 14.",
        ),
        ("choose_boxes", lambda views: [-1], "it chose box -1"),
        ("choose_boxes", lambda views: [0], "it chose ones, which is already filled."),
    ],
)
def test_a_batch_bots_mistakes(method, answer, expected):
    assert expected in failure(type("Batch", (HighBatch,), {method: staticmethod(answer)}))


def test_an_error_names_the_class_of_the_bots_exception():
    class Forgetful(HighDice):
        def choose_hold(self, view):
            return view.memory["hold"]

    class ForgetfulBatch(HighBatch):
        def choose_holds(self, views):
            return [][0]

    class Illegal(HighDice):
        def choose_box(self, view):
            return ": KeyError"

    for bot, expected in [(Forgetful, "KeyError"), (ForgetfulBatch, "IndexError"), (Illegal, None)]:
        with pytest.raises(StrategyError) as raised:
            evaluate(bot(), 3)
        assert raised.value.exception_type == expected


def test_only_open_boxes_are_suggested(write):
    def fours_then_a_typo(bot, view):
        return "fours" if view.turn == 1 else "four"

    message = failure(write("bot.py", with_box(fours_then_a_typo)))
    assert "turn 2" in message and "Choose from: ones" in message and "fours" not in message


def test_a_box_may_be_named_as_it_is_printed(write):
    def in_title_case(bot, view):
        return max(view.options, key=view.options.get).replace("_", " ").title()

    bots = write("title.py", with_box(in_title_case)), write("plain.py", keep_high)
    assert replay(bots[0]).steps == replay(bots[1]).steps


def test_a_box_out_of_order(write):
    message = failure(write("bot.py", with_box("chance")), rules="forced")
    assert "the forced order allows only ones" in message and "--rules forced" in message


def rarely_failing_plain():
    class KeepHigh(HighDice):
        def choose_hold(self, view):
            if view.turn == 9 and view.dice == (2, 3, 5, 6, 6):
                raise ValueError("oops")
            return super().choose_hold(view)


def rarely_failing_batch():
    class Batch(HighBatch):
        def choose_holds(self, views):
            if ((views.turn == 9) & (views.hand == 150)).any():
                raise ValueError("oops")
            return super().choose_holds(views)


@pytest.mark.parametrize("bot", [rarely_failing_plain, rarely_failing_batch])
def test_the_command_in_an_error_reproduces_it(cli, write, bot):
    message = cli("tournament", write("my bots/bot.py", bot), "--seed", 3, status=1).stderr
    assert "oops" in message and 'bot.py", line' in message and "yatzy_sim" not in message
    (command,) = (line for line in message.splitlines() if line.startswith("See the game: "))
    again = cli(*split_command(command)[4:], status=1)
    assert again.stderr in message and "turn  dice" in again.stdout


@pytest.mark.parametrize(
    "words", ["tournament -n 2", pytest.param("replay", marks=pytest.mark.slow)]
)
def test_printing_does_not_spoil_json(write, words):
    def bot():
        print("loading")
        os.system("echo loading")

        class KeepHigh(HighDice):
            def choose_box(self, view):
                print("thinking")
                return super().choose_box(view)

    result = run_command(*words.split(), write("bot.py", bot), "--rules", "yacht", "--json")
    assert json.loads(result.stdout) and "thinking" in result.stderr


@pytest.mark.slow
def test_breakpoint_works_in_a_replay(write):
    def bot():
        class KeepHigh(HighDice):
            def choose_box(self, view):
                if view.turn == 12:
                    breakpoint()
                return super().choose_box(view)

    typed = "p view.turn * 1001\nc\n"
    result = run_command("replay", write("bot.py", bot), "--rules", "yacht", input=typed)
    assert result.returncode == 0 and "12012" in result.stderr


def test_a_method_that_would_never_be_called_is_an_error(cli, write):
    def bot():
        from yatzy_sim.strategies import Greedy

        class Mixed(Greedy):
            def choose_box(self, view):
                pass

    assert "Define choose_boxes" in cli("tournament", write("bot.py", bot), status=2).stderr
