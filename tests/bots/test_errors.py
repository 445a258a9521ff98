import json
import shlex

import pytest
from helpers import bot_source, run_command

from yatzy_sim import StrategyError, replay

RARE = "if view.turn == 9 and view.dice == (2, 3, 5, 6, 6): "

BATCH = """
import numpy as np
from yatzy_sim import BatchStrategy, best_boxes

class Batch(BatchStrategy):
    def choose_holds(self, views):
        {hold}
        return views.dice > 4

    def choose_boxes(self, views):
        {box}
        return best_boxes(views)
"""


def failure(bot, **options):
    with pytest.raises(StrategyError) as error:
        replay(bot, **options)
    return str(error.value)


@pytest.mark.parametrize(
    ("hold", "box", "expected"),
    [
        ("return [6, 6, 6]", "pass", "it held 6 6 6, but the dice are 2 3 4 4 5."),
        ("return None", "pass", "choose_hold returned None, but must return the faces"),
        ("return '44'", "pass", "choose_hold returned '44'"),
        ("return [True, False]", "pass", "choose_hold returned [True, False]"),
        ("return [[4, 4]]", "pass", "choose_hold returned [[4, 4]]"),
        ("pass", "return 'ful_house'", "Unknown box 'ful_house'. Did you mean 'full_house'?"),
        ("pass", "return 'chance'", "turn 2: it chose chance, which is already filled."),
        ("pass", "return 3", "choose_box returned 3, but must return the name of a box"),
        ("self.last = view.dice", "pass", "view.memory"),
        ("return {4: 2}", "pass", "once for each die, and not a mapping"),
        ("return view.counts", "pass", "and not a mapping"),
        ("return [0, 1]", "pass", "the faces to keep, as in [5, 5], and not their positions"),
        ("return [10**5000]", "pass", "must return the faces"),
        ("pass", "return 10**5000", "must return the name of a box"),
        ("raise KeyboardInterrupt", "pass", "turn 1: KeyboardInterrupt"),
        ("sys.exit(0)", "pass", "tried to exit"),
        ("return (1 / 0 for die in view.dice)", "pass", "ZeroDivisionError"),
    ],
)
def test_a_plain_bots_mistakes(write, hold, box, expected):
    message = failure(write("bot.py", bot_source(hold=hold, box=box)))
    assert message.startswith("keep-high ") and expected in message
    assert "Open boxes: ones" in message and "yatzy-sim replay bot.py --seed 0 --game 0" in message


@pytest.mark.parametrize(
    ("hold", "box", "expected"),
    [
        (
            "return views.dice",
            "pass",
            "returned int16 of shape (1, 5), but must return a bool array",
        ),
        ("return None", "pass", "choose_holds returned None"),
        ("pass", "return np.zeros(len(views))", "must return an integer array of shape (1,)"),
        ("pass", "return [15]", "it chose box 15, but the boxes are numbered 0 to 14."),
        ("pass", "return [-1]", "it chose box -1"),
        ("pass", "return [0]", "it chose ones, which is already filled."),
    ],
)
def test_a_batch_bots_mistakes(write, hold, box, expected):
    assert expected in failure(write("bot.py", BATCH.format(hold=hold, box=box)))


def test_only_open_boxes_are_suggested(write):
    message = failure(
        write("bot.py", bot_source(box="return 'fours' if view.turn == 1 else 'four'"))
    )
    assert "turn 2" in message and "Choose from: ones" in message and "fours" not in message


def test_a_box_may_be_named_as_it_is_printed(write):
    box = "return max(view.options, key=view.options.get).replace('_', ' ').title()"
    bots = write("title.py", bot_source(box=box)), write("plain.py", bot_source())
    assert replay(bots[0]).steps == replay(bots[1]).steps


def test_a_box_out_of_order(write):
    message = failure(write("bot.py", bot_source(box="return 'chance'")), rules="forced")
    assert "the forced order allows only ones" in message and "--rules forced" in message


@pytest.mark.parametrize(
    "source",
    [
        bot_source(hold=RARE + "raise ValueError('oops')"),
        BATCH.format(
            hold="assert not ((views.turn == 9) & (views.hand == 150)).any(), 'oops'", box="pass"
        ),
    ],
    ids=["plain", "batch"],
)
def test_the_command_in_an_error_reproduces_it(cli, write, source):
    message = cli("tournament", write("my bots/bot.py", source), "--seed", 3, status=1).stderr
    assert "oops" in message and 'bot.py", line' in message and "yatzy_sim" not in message
    (command,) = (line for line in message.splitlines() if line.startswith("See the game: "))
    again = cli(*shlex.split(command)[4:], status=1)
    assert again.stderr in message and "turn  dice" in again.stdout


def test_printing_does_not_spoil_json(write):
    bot = write(
        "bot.py",
        bot_source(top="print('loading'); os.system('echo loading')", box="print('thinking')"),
    )
    for words in (["tournament", bot, "-n", 2], ["replay", bot]):
        result = run_command(*words, "--json")
        assert json.loads(result.stdout) and "thinking" in result.stderr


def test_breakpoint_works_in_a_replay(write):
    bot = write("bot.py", bot_source(box="if view.turn == 15: breakpoint()"))
    result = run_command("replay", bot, input="p view.turn * 1001\nc\n")
    assert result.returncode == 0 and "15015" in result.stderr


def test_a_method_that_would_never_be_called_is_an_error(cli, write):
    source = (
        "from yatzy_sim.strategies import Greedy\nclass A(Greedy):\n    def choose_box(s, v): pass"
    )
    assert "Define choose_boxes" in cli("tournament", write("a.py", source), status=2).stderr
