import json
import random
import shutil
import signal
import time
from functools import partial
from itertools import combinations
from pathlib import Path

import psutil
import pytest
from bot_files import (
    MEAN_FROM,
    HighDice,
    before_each_box,
    divides_by_zero,
    hold_from,
    holding_from,
    keep_high,
)
from helpers import ROOT, is_gone, parts_of, snapshot, start_command, wait_until

from yatzy_sim import (
    InputError,
    StrategyError,
    evaluate,
    league,
    load_run,
    match,
    plot_league,
    rerun,
    solve,
)
from yatzy_sim.runs.league_standings import load_league

SMALL = {"games": 60, "rules": "yacht"}
BOTS = ["random", "greedy", "optimal"]


def games_in(folder):
    return {path: data for path, data in snapshot(folder).items() if path.suffix == ".parquet"}


def test_each_pair_plays_an_ordinary_match(cli):
    printed = json.loads(cli("league", *BOTS, "-n", 60, "--rules", "yacht", "--json").stdout)
    assert [one["name"] for one in printed["strategies"]] == BOTS[::-1]
    rated = [one["rating"] for one in printed["strategies"] if not one["bound"]]
    assert len(rated) == 2 and sum(rated) == pytest.approx(0, abs=1e-6)
    assert {(one["a"], one["b"]) for one in printed["pairs"]} == set(combinations(BOTS, 2))
    for pair in printed["pairs"]:
        alone = match([pair["a"], pair["b"]], **SMALL).as_dict()["players"][0]
        assert (pair["win_share"], pair["ci95"]) == pytest.approx(
            (alone["win_share"], alone["ci95"])
        )
        assert load_run(Path(printed["run"], pair["run"])).finished
    assert Path(printed["run"], "charts/league.png").stat().st_size > 10_000


def test_it_keeps_its_matches_when_it_gains_an_entrant_or_games():
    league(BOTS[:2], out="club", **SMALL)
    before = games_in("club")
    grown = league(BOTS[::-1], out="club", games=80, rules="yacht")
    assert before and before.items() <= games_in("club").items()
    assert [pair.games for pair in grown.pairs] == [80] * 3
    with pytest.raises(InputError, match="holds a league of yacht with seed 0"):
        league(BOTS, out="club", seed=1, **SMALL)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_league_opens_and_grows(version):
    shutil.copytree(ROOT / f"tests/stored_runs/league-format-{version}", "club")
    assert rerun("club").same
    assert [one.bound for one in load_league(Path("club")).strategies] == ["at least", "at most"]
    stored, before = json.loads(Path("club/league.json").read_text("utf-8")), games_in("club")
    again = league(BOTS[:2], out="club", games=50, rules="yacht").as_dict()
    assert [pair | {"ci95": 0} for pair in again["pairs"]] == [
        pair | {"ci95": 0} for pair in stored["pairs"]
    ]
    assert games_in("club") == before
    assert len(league(BOTS, out="club", games=50, rules="yacht").pairs) == 3


def test_failing_bots_are_left_out_with_keep_going(write):
    def fail_against_a_leader(view):
        assert view.opponents[0].total < 150

    write("class/late.py", before_each_box(fail_against_a_leader))
    write("class/zero.py", divides_by_zero)
    write("class/broken.py", "import nothing_of_the_kind")
    with pytest.raises(StrategyError) as raised:
        league(["greedy", "class/zero.py"], out="stopped", **SMALL)
    assert "--keep-going" in raised.value.__notes__[-1]
    result = league(["random", "class", "optimal"], keep_going=True, **SMALL)
    assert {one.name for one in result.failures} == {"late", "zero", "broken"}
    assert result.strategies == league(["random", "optimal"], **SMALL).strategies


@pytest.mark.slow
def test_the_standings_and_the_failures_do_not_depend_on_the_cores(write):
    def fail_at_the_end(view):
        time.sleep(0.02)
        assert view.turn < 12

    # On many cores, `a` is still playing its first match when its others start.
    write("class/a.py", before_each_box(fail_at_the_end))
    write("class/b.py", keep_high)
    write("class/c.py", holding_from(3))
    write("class/d.py", divides_by_zero)
    play = partial(league, ["class", "greedy"], keep_going=True, games=4, rules="yacht")
    one, many = play(jobs=1), play(jobs=10)
    assert many.pairs == one.pairs and len(one.pairs) == 3
    for result in (one, many):
        bots = [failure.command.split()[2:4] for failure in result.failures]
        assert bots == [["class/a.py", "class/b.py"], ["class/c.py", "class/d.py"]]


@pytest.mark.slow
def test_each_bot_is_checked_once_unless_it_does_not_repeat(write):
    def erratic():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from(random.randrange(7), view)

    for name in "abc":
        write(f"class/{name}.py", keep_high)
    write("class/d.py", erratic)
    with pytest.warns(UserWarning, match="d does not repeat"):
        result = league("class", out="club", jobs=1, **SMALL)
    for pair in result.pairs:
        run = load_run(Path("club", pair.run))
        assert all(one.repeatable == (one.name != "d") for one in run.manifest.strategies)
        # The bots of these matches have played before, so they need no small chunks at first.
        assert (len(parts_of(run.path)) == 1) == ((pair.a, pair.b) in {("a", "c"), ("b", "c")})


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:This run is unfinished")
def test_ctrl_c_stops_every_match_and_keeps_its_games(write):
    for name in "abcd":
        write(f"class/{name}.py", keep_high)
    with start_command("league", "class", "-n", "1B", "-j", "2", "--out", "club") as child:
        wait_until(lambda: len(list(Path().glob("club/matches/*/games/*/*-0000000000.*"))) > 1)
        workers = psutil.Process(child.pid).children(recursive=True)
        child.send_signal(signal.SIGINT)
        message = child.communicate(timeout=60)[1]
    assert child.returncode == 130 and "To continue" in message and "Traceback" not in message
    wait_until(lambda: all(map(is_gone, workers)))
    assert all(load_run(folder).reader.games for folder in Path().glob("club/matches/*"))


def test_a_changed_bot_is_refused_or_replaced(write):
    bots = ["greedy", write("bot.py", keep_high)]
    first, before = league(bots, out="club", **SMALL), games_in("club")
    standings = Path("club/league.json").read_bytes()
    write("bot.py", holding_from(1))
    with pytest.raises(InputError, match="`league` --replace-changed"):
        league(bots, out="club", **SMALL)
    assert games_in("club") == before and Path("club/league.json").read_bytes() == standings
    replaced = league(bots, out="club", replace_changed=True, **SMALL)
    assert replaced.pairs == league(bots, **SMALL).pairs != first.pairs


def fails_against_optimal():
    class KeepHigh(HighDice):
        def choose_hold(self, view):
            assert view.opponents[0].total < 200
            return hold_from(1, view)


@pytest.mark.slow
def test_old_matches_and_copies_stay_until_all_the_new_games_are_complete(write):
    bots = [write("bot.py", keep_high), "random", "optimal"]
    first, before = league(bots, out="club", **SMALL), snapshot("club/matches")
    write("bot.py", fails_against_optimal)
    with pytest.raises(StrategyError, match="keep-high raised"):
        league(bots, out="club", replace_changed=True, **SMALL)
    assert league(bots, out="club", replace_changed=True, keep_going=True, **SMALL).failures
    assert snapshot("club/matches") == before and games_in("club/replacing")
    assert evaluate("club@keep-high", 500).mean == MEAN_FROM[5]
    write("bot.py", holding_from(3))
    assert league(bots, out="club", replace_changed=True, **SMALL).pairs != first.pairs
    assert evaluate("club@keep-high", 500).mean == MEAN_FROM[3]
    assert len({path.name for path in Path("club").glob("matches/*/bots/*")}) == 1
    assert not Path("club/replacing").exists()


def test_a_league_in_the_folder_of_submissions_is_no_submission(write):
    write("class/anna.py", keep_high)
    for _ in range(2):
        assert not league(["class", "greedy"], out="class/club", **SMALL).failures
        Path("class/club/.lock").unlink(missing_ok=True)  # as filelock does on Windows


@pytest.mark.slow
def test_rerun_report_and_names_work_on_a_leagues_folder(cli, write):
    played = league([write("bot.py", holding_from(3)), *BOTS[:2]], out="club", **SMALL)
    Path("bot.py").unlink()
    again = rerun("club", out="again")
    assert again.same and again.games == 3 * 60 and again.run.pairs == played.pairs
    assert "Every game is the same as in club" in cli("rerun", "club", "--out", "again").stdout
    assert "holds a run already" in cli("rerun", "again", "--out", "club", status=2).stderr
    page = Path(cli("report", "club").stdout.strip()).read_text("utf-8")
    assert "keep-high" in page and "yatzy-sim rerun club" in page and 'id="league"' in page
    assert evaluate("again@keep-high", 500).mean == MEAN_FROM[3]
    assert "Choose from: " in cli("check", "club@nobody", status=2).stderr


def test_a_bot_that_asks_for_a_missing_table_fails_alone(write):
    def ask(view):
        solve("maxi")

    bots = ["random", write("bot.py", before_each_box(ask)), "greedy"]
    result = league(bots, keep_going=True, **SMALL)
    assert [one.name for one in result.failures] == ["keep-high"] and len(result.pairs) == 1
    with pytest.raises(InputError) as raised:
        league(bots, out="club", **SMALL)
    assert "without keep-high" in raised.value.__notes__[0]


def test_a_match_with_a_changed_bot_names_no_option_that_it_lacks(cli, write):
    command = "match", "greedy", write("bot.py", keep_high), "--games", "5", "--out", "duel"
    cli(*command)
    write("bot.py", holding_from(1))
    refusal = cli(*command, status=2).stderr
    assert "To replace those games, delete them." in refusal and "--replace-changed" not in refusal


def test_too_few_or_too_many_bots_are_refused(cli):
    many = [f"bonus-pace:patience={number / 100}" for number in range(65)]
    assert "2 to 64 bots, not 65" in cli("league", *many, status=2).stderr
    assert "2 to 64 bots, not 1" in cli("league", "greedy", status=2).stderr
    assert "use `league`" in cli("match", *many[:7], status=2).stderr


def test_the_chart_shows_every_rating_and_share():
    result = league(BOTS, **SMALL)
    ratings, pairs = plot_league(result).axes[:2]
    assert [bar.lines[0].get_xdata()[0] for bar in ratings.containers] == [
        one.rating for one in result.strategies
    ]
    assert pairs.collections[0].get_array()[0, 1] == pytest.approx(100 * result.shares()[0, 1])
