import json
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest
from bot_files import HighDice
from helpers import ROOT, SMALL_RULES, snapshot, start_command, wait_until

from yatzy_sim import InputError, StrategyError, ValueStrategy, evaluate, exact, plot_tuning, tune
from yatzy_sim.analysis.tune.search import Search, read_space
from yatzy_sim.analysis.tune.trials import read_journal
from yatzy_sim.lineup.entering import enter
from yatzy_sim.strategies import Par


class ShareOfBest(ValueStrategy):
    """Expect a share of each open box's best score, and `bonus` while the bonus is in reach."""

    share: float = 0.9
    bonus: int = 0

    def value(self, states):
        boxes = states.open @ (self.share * states.rules.points.max(axis=0))
        in_reach = (states.bonus_needed > 0) & (states.bonus_needed <= states.upper_room)
        return boxes + self.bonus * in_reach


def shares():
    class Shares(ShareOfBest):
        pass


def shares_up_to_the_default():
    class Shares(ShareOfBest):
        def value(self, states):
            if self.share > 0.9:
                raise AssertionError
            return super().value(states)


def shares_with_a_data_file():
    class Shares(ShareOfBest):
        def value(self, states):
            Path("data.txt").read_text()
            return super().value(states)


def every_kind_of_parameter():
    from typing import Literal

    class KeepHigh(HighDice):
        risk: float = 0.1
        far: float = 300.0
        bold: bool = False
        style: Literal["safe", "fair", "wild"] = "safe"
        word: str = "a"


@pytest.fixture
def options(write):
    return {"rules": write("small.toml", SMALL_RULES), "games": 200}


def searched(write, params, score, generations=40):
    """The guess and the trials of a search on a made-up score."""
    bot = enter(write("bot.py", every_kind_of_parameter))
    search, tried = Search(read_space(bot, params), seed=0), []
    for _ in range(generations):
        tried += (generation := search.ask())
        search.tell([score(**values) for values in generation])
    return search.guess, tried


def test_numbers_of_any_size_are_found_with_no_ranges(write):
    def score(threshold, risk, far):
        return -((threshold - 9) ** 2) - (10 * risk + 2) ** 2 - ((far - 700) / 100) ** 2

    guess, tried = searched(write, (), score, 60)
    assert guess == pytest.approx({"threshold": 9, "risk": -0.2, "far": 700}, rel=0.03)
    assert {type(values["threshold"]) for values in tried} == {int}


@pytest.mark.parametrize(
    "params",
    [
        ["Threshold=1..3", "risk = 2 .. 4", "bold", "style", "word=b,c, d"],
        {"threshold": (1, 3), "risk": (2, 4), "bold": None, "style": None, "word": ["b", "c", "d"]},
    ],
)
def test_ranges_and_choices(write, params):
    def score(threshold, risk, bold, style, word):
        return -threshold + risk + bold + (style == "wild") + (word == "d")

    guess, tried = searched(write, params, score)
    best = {"threshold": 1, "risk": pytest.approx(4, abs=0.1), "bold": True, "style": "wild"}
    assert guess == best | {"word": "d"}
    assert {values["threshold"] for values in tried} == {1, 2, 3}
    assert all(2 <= values["risk"] <= 4 and values["word"] != "a" for values in tried)


@pytest.mark.parametrize(
    "params", [["threshold"], ["threshold=5..6"], ["bold"], ["threshold", "bold"]]
)
def test_without_any_real_number(write, params):
    guess, _ = searched(write, params, lambda threshold=6, bold=True: bold - abs(threshold - 6), 15)
    assert guess.items() <= {"threshold": 6, "bold": True}.items()


def test_the_search_leaves_a_plateau_and_avoids_failures(write):
    guess, _ = searched(write, "risk", lambda risk: None if risk < 0 else float(risk > 0.5), 20)
    assert guess["risk"] > 0.5


@pytest.mark.slow
def test_the_gain_is_real_and_measured_on_the_next_seed(cli, write, options):
    bot, rules = write("shares.py", shares) + ":share=2", options["rules"]
    words = ["tune", bot, "--rules", rules, "-n", 200, "--trials", 43, "--out", "here", "--json"]
    result = json.loads(cli(*words).stdout)
    assert result["trials"] == 43 and Path("here/charts/tuning.png").exists()
    before, after = (exact(one, rules=rules).mean for one in (bot, result["argument"]))
    assert 0.5 < after - before == pytest.approx(result["gain"], abs=2 * result["gain_ci95"])
    fresh = evaluate(result["argument"], result["games"], seed=1, rules=rules, luck_adjust=True)
    assert (fresh.adjusted_mean, fresh.adjusted_ci95) == pytest.approx(
        (result["mean"], result["ci95"])
    )


@pytest.mark.parametrize("is_built_in", [True, False])
def test_the_number_of_jobs_changes_nothing(write, options, is_built_in):
    bot = "bonus-pace" if is_built_in else write("shares.py", shares) + ":share=2"
    one, two = (tune(bot, trials=12, jobs=jobs, **options) for jobs in (1, 2))
    assert one.as_dict() == two.as_dict() and one.generations == two.generations
    assert len({trial.mean for trial in one.generations[1].trials}) > 1


@pytest.mark.slow
def test_jobs_a_kill_and_ctrl_c_change_nothing(write, options):
    bot = write("shares.py", shares)
    words = ["tune", bot, "--rules", options["rules"], "-n", 200, "--out", "here", "--json"]

    def stored():
        return len(read_journal(Path("here")).trials) if Path("here/tune.json").exists() else 0

    with start_command(*words, "--minutes", 5) as command:
        wait_until(stored)
        command.kill()
    with start_command(*words, "--minutes", 5) as command:
        killed_at = stored()
        wait_until(lambda: stored() > killed_at)
        command.send_signal(signal.SIGINT)
        so_far = json.loads(command.communicate(timeout=60)[0])
    assert command.returncode == 130 and so_far["interrupted"] and so_far["trials"] >= 8
    assert so_far["gain"] > 0 and Path("here/charts/tuning.png").exists()

    trials = so_far["trials"] + 20
    continued = tune(bot, trials=trials, out="here", jobs=3, **options)
    undisturbed = tune(bot, trials=trials, jobs=1, **options)
    assert continued.as_dict() == undisturbed.as_dict()
    assert continued.generations == undisturbed.generations


def test_a_failing_trial_is_reported_and_skipped(write, options, caplog):
    bot = write("shares.py", shares_up_to_the_default)
    result = tune(f"{bot}:bonus=2", "share=0..2", trials=16, **options)
    trials = [trial for generation in result.generations for trial in generation.trials]
    assert result.failures == [one for one in trials if float(one.values["share"]) > 0.9] != []
    assert f"share: float = {result.best['share']}\n    bonus: int = 2\n" in str(result)
    assert "A trial is skipped: shares:share=" in caplog.text and "AssertionError" in caplog.text
    drawn = {line.get_marker(): len(line.get_xdata()) for line in plot_tuning(result).axes[0].lines}
    assert drawn["x"] == len(result.failures) == 16 - drawn["o"] - drawn.get("v", 0)
    with pytest.raises(StrategyError, match=r"shares:share=1\.0 raised an exception"):
        tune(f"{bot}:share=1", **options)


def test_values_that_are_worse_are_not_offered(write, options):
    result = tune(write("shares.py", shares), "share=5..6", trials=2, **options)
    assert result.gain < 0 and "Keep the values" in str(result) and "class" not in str(result)


def test_an_object_and_a_time_limit(options):
    class Mine(Par):
        pass

    result = tune(Mine(spread=2.0), ["spread"], minutes=1e-9, **options)
    assert (result.trials, result.argument, result.best, result.gain) == (0, None, {"spread": 2}, 0)


def test_another_search_is_refused_and_the_folder_kept(write, options):
    bot = write("shares.py", shares_with_a_data_file)
    write("data.txt", "")
    tune(bot, trials=1, out="here", **options)
    before = snapshot("here")
    for change, expected in [
        ({"seed": 1}, "`seed` 0, not 1"),
        ({"games": 9}, "`games` 200, not 9"),
        ({"rules": "yacht"}, "it has `rules`"),
        ({"params": "share=0..1"}, "`params` share=any; bonus=any, not share=0"),
        ({"strategy": f"{bot}:bonus=3"}, "played there with bonus=0, not 3"),
    ]:
        with pytest.raises(InputError, match=expected):
            tune(**{"strategy": bot, "trials": 1, "out": "here", **options} | change)
    write("data.txt", "changed")
    with pytest.raises(InputError, match=r"has changed since it played there, in data\.txt"):
        tune(bot, trials=1, out="here", **options)
    assert snapshot("here") == before
    write("here/tune.json", "{")
    with pytest.raises(InputError, match=r"tune\.json is damaged"):
        tune(bot, out="here", **options)


def test_a_stored_search_is_continued_without_playing_its_trials_again():
    shutil.copytree(ROOT / "tests" / "stored_runs" / "tuning-format-1", "here")
    stored = read_journal(Path("here")).trials
    tune("bonus-pace", "patience", trials=12, games=50, rules="yacht", out="here")
    now = read_journal(Path("here")).trials
    assert now[: len(stored)] == stored and {one.first_game for one in now[len(stored) :]} == {50}


def test_a_stored_search_of_format_2_is_continued():
    shutil.copytree(ROOT / "tests" / "stored_runs" / "tuning-format-2", "here")
    stored = read_journal(Path("here")).trials
    assert tune("greedy", "face_ties", trials=8, games=20, rules="yacht", out="here").trials == 8
    assert stored and read_journal(Path("here")).trials[: len(stored)] == stored


def test_the_log_and_the_chart_count_the_same_trials(write, monkeypatch, caplog):
    monkeypatch.setattr(sys.modules[tune.__module__], "_SECONDS_BETWEEN_LOGS", -1)
    result = tune(ShareOfBest, trials=30, games=200, rules=write("small.toml", SMALL_RULES))
    logged = [int(count) for count in re.findall(r"points after (\d+) trials", caplog.text)]
    drawn = plot_tuning(result).axes[0].containers[0].lines[0].get_xdata()
    assert logged and logged == list(drawn[1 : 1 + len(logged)])
