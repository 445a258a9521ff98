import json

import pytest
from helpers import bot_source

from yatzy_sim import CheckError, View, check  # noqa: F401 (a report's position is evaluated)
from yatzy_sim.analysis import check as checker


@pytest.fixture(autouse=True)
def _short_trials(monkeypatch):
    monkeypatch.setattr(checker, "_TRIAL_SECONDS", 0.02)


@pytest.mark.parametrize("flags", [[], ["--batch"]])
def test_a_new_bot_passes_and_is_never_overwritten(cli, tmp_path, flags):
    cli("new", "My Bot", *flags)
    report = json.loads(cli("check", "my_bot.py", "--json").stdout)
    assert report["ok"] and report["name"] == "my-bot" and report["games_per_second"] > 0
    (tmp_path / "my_bot.py").write_text("precious")
    assert "exists already" in cli("new", "my-bot", *flags, status=2).stderr
    assert (tmp_path / "my_bot.py").read_text() == "precious"


def test_a_bot_that_relies_on_its_notes_passes(write):
    source = bot_source(
        hold="view.memory['held'] = random.Random(1).random()", box="view.memory['held']"
    )
    assert check(write("bot.py", source)).positions > 100


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"hold": "if random.random() < 0.5: return []"}, "uses the global `random`"),
        ({"top": "import numpy", "hold": "numpy.random.rand()"}, "the global `numpy.random`"),
        (
            {"top": "seen = []", "hold": "seen.append(1)\nif len(seen) % 7 == 0: return []"},
            "does not repeat",
        ),
        ({"box": "return next(iter(set(view.options)))"}, "does not repeat"),
        ({"box": "return 'chance'"}, "already filled"),
        ({"box": "while True: pass"}, "took more than 1 s"),
        ({"top": "import no_such_module"}, "cannot be loaded"),
    ],
)
def test_problems_are_reported(cli, write, parts, expected):
    bot = write("bot.py", bot_source(**parts))
    assert expected in cli("check", bot, "--timeout", 1, status=1).stdout


def test_an_awkward_position_comes_as_code(write):
    bot = write("bot.py", bot_source(box="assert view.total or view.turn < 15"))
    with pytest.raises(CheckError) as failure:
        check(bot)
    view = eval(str(failure.value).rpartition("See the position: ")[2])
    assert (view.total, view.turn) == (0, 15)
