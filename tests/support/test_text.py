import logging
import subprocess
import sys

import pytest

from yatzy_sim.support.errors import did_you_mean, unknown
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text_tables import TextTable


def test_only_a_close_spelling_is_suggested():
    assert did_you_mean("Fvies", iter(["ones", "fives"])) == "Did you mean 'fives'?"
    assert did_you_mean("xyz", ["ones", "fives"]) == ""
    assert unknown("box", "xyz", ["ones"]) == "Unknown box 'xyz'. Choose from: ones."


def test_new_and_list_split_a_class_name_alike(cli):
    assert "Wrote mcts_bot.py" in cli("new", "MCTSBot").stdout
    assert "mcts-bot (mcts_bot.py)" in cli("list", "--plugins", ".").stdout


@pytest.mark.parametrize(("name", "cells"), [("Kåk", 3), ("Ka\u030ak", 3), ("快艇", 4), ("🎲", 2)])
def test_columns_line_up_in_a_terminal(name, cells):
    row = str(TextTable(["names", "n"], [[name, "1"]])).splitlines()[1]
    assert row == name + " " * (7 - cells) + "1"


@pytest.mark.parametrize(
    ("set_up", "expected"),
    [
        ("pass", "hello\n"),
        ("logging.basicConfig()", "INFO:yatzy_sim:hello\n"),
        (f"logging.getLogger({log.name!r}).setLevel({logging.WARNING})", ""),
    ],
)
def test_a_message_shows_once_or_as_the_program_wants(set_up, expected):
    code = f"import logging; {set_up}; from yatzy_sim.support.runtime import log; log.info('hello')"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stderr == expected
