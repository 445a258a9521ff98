import json
import os
from pathlib import Path

import pytest
from bot_files import HighDice, divides_by_zero, hold_from, keep_high
from helpers import NO_VALUES, SMALL_RULES, snapshot

from yatzy_sim import InputError, StrategyError, advise, match, replay, tournament
from yatzy_sim.strategies import Greedy


@pytest.mark.parametrize("bot", ["random", "bonus-pace", "optimal"])
def test_a_replay_gives_the_stored_game(bot):
    rows = tournament(bot, games=300, seed=9, luck_adjust=True).games()
    for game in (0, 299):
        again = replay(bot, game=game, seed=9)
        assert (again.total, again.loss()) == pytest.approx(
            (rows["total"][game], rows["regret"][game])
        )


def test_a_replay_shows_each_mistake_with_the_loss_that_advise_gives(cli):
    first = next(step for step in replay("greedy").steps if step.best != step.move)
    assert first.turn == 1
    moves = advise(first.dice, rolls_left=first.rolls_left)
    assert first.best == moves[0].move
    assert first.loss == pytest.approx(next(move.loss for move in moves if move.move == first.move))
    assert f"{moves[0]} {first.loss:.2f}" in " ".join(cli("replay", "greedy").stdout.split())


def test_a_replay_does_without_a_large_table(cli):
    result = cli("replay", "greedy", "--rules", NO_VALUES, "--json")
    assert json.loads(result.stdout)["total"] > 0 and "not evaluated" in result.stderr


def test_a_move_has_one_wording_in_the_data_and_a_zero_is_a_scratch_in_the_text():
    game = replay("optimal")
    assert all(step.best == step.move for step in game.steps)
    zero = next(step.move for step in game.steps if step.points == 0)
    assert zero.startswith("score ") and zero.replace("score", "scratch") in str(game)


@pytest.mark.parametrize(("column", "sign"), [("total", 1), ("regret", -1)])
def test_a_run_gives_the_bot_the_seed_the_rules_and_its_worst_games(cli, write, column, sign):
    bots = ["greedy", f"Mine={write('bot.py', keep_high)}:threshold=4"]
    options = {"seed": 7, "rules": write("r.toml", SMALL_RULES), "luck_adjust": column == "regret"}
    rows = tournament(bots, games=300, out="run", **options).games().query("strategy == 'Mine'")
    Path("r.toml").unlink()
    worst = rows.sort_values(column, key=lambda values: sign * values, kind="stable")[:3]
    result = json.loads(cli("replay", "run", "--worst", 3, "--entrant", "mine", "--json").stdout)
    shown = [[game["game"], game["total"]] for game in result["games"]]
    assert shown == worst[["game", "total"]].to_numpy().tolist() and result["name"] == "Mine"
    first = cli("replay", "run", "--game", 299)
    assert first.stdout.startswith("greedy: r, seed 7, game 299") and "--entrant" in first.stderr


def test_a_match_is_replayed_with_all_its_players(write):
    run = match(["greedy", "optimal", "greedy"], games=40, rules=write("r.toml", SMALL_RULES))
    rows = run.games()
    (game,) = replay(run, worst=1, entrant="greedy #2").games
    assert game.totals == rows.query(f"game == {game.game}")["total"].tolist()
    assert game.total == game.totals[2] == rows.query("player == 2")["total"].min()


def test_a_bots_name_means_the_bot_although_a_run_has_it():
    tournament("bonus-pace", games=1, out="greedy")
    assert [replay(name).names for name in ("greedy", "./greedy")] == [["greedy"], ["bonus-pace"]]


def test_a_run_whose_games_cannot_be_shown_is_refused(write, monkeypatch):
    def bot():
        class KeepHigh(HighDice):
            def choose_hold(self, view):
                return hold_from(int(os.environ["LOWEST"]), view)

    monkeypatch.setenv("LOWEST", "5")
    run = tournament(write("bot.py", bot), games=2, seed=1, out="run", store_code=False)
    before = snapshot("run")

    def refused(expected, **options):
        with pytest.raises(InputError, match=expected):
            replay("run", **options)

    refused("with seed 1. Leave out", seed=2)
    refused("Choose from: keep-high", entrant="other")
    refused("one of --game and --worst", game=1, worst=1)
    monkeypatch.setenv("LOWEST", "1")
    refused("now goes differently")
    write("bot.py", keep_high)
    refused(
        r"keep-high has changed since it played there, in bot\.py(?s:.*)bot.py --seed 1 --game 0"
    )
    Path("bot.py").unlink()
    refused(r"There is no file bot\.py")
    assert snapshot(run.path) == before

    class Mine(Greedy):
        pass

    with pytest.raises(InputError, match="as an object from Python"):
        replay(tournament(Mine, games=1))


def test_a_game_beyond_the_run_is_shown_with_a_note(cli):
    tournament("greedy", games=2, out="run")
    assert "has no game 2 of greedy" in cli("replay", "run", "--game", 2).stderr
    assert not cli("replay", "run", "--game", 1).stderr


def test_a_sweep_whose_points_all_failed_shows_the_failure(cli, write):
    def bot():
        class Failing(HighDice):
            def choose_box(self, view):
                return 1 / 0

    cli("sweep", write("bot.py", bot), "--param", "threshold=5", "-n", 5, "--out", "run", status=1)
    assert "ZeroDivisionError" in cli("replay", "run", status=1).stderr


def test_a_submission_that_did_not_load_says_why(write):
    write("class/anna.py", "import no_such_library")
    run = tournament(["class", "greedy"], games=2, keep_going=True)
    with pytest.raises(InputError, match=r"anna could not be loaded.*no_such_library"):
        replay(run, entrant="anna")


def test_holding_every_die_reads_as_stopping(write):
    def bot():
        class Stopping(HighDice):
            def choose_hold(self, view):
                return view.dice

    game = replay(write("bot.py", bot), rules="yacht")
    assert str(game).count("stop rolling") == 12
    assert game.steps[0].move == "hold " + " ".join(map(str, game.steps[0].dice))
    assert [step.as_dict() for step in game.steps] == game.as_dict()["moves"]


def test_a_box_has_its_label_in_the_text_and_its_name_in_the_data(write):
    rules = write("ours.toml", 'extends = "yacht"\nboxes.chance.label = "Chans"')
    game = replay("greedy", rules=rules)
    assert "score Chans" in str(game) and "score chance" in [step.move for step in game.steps]


def test_no_better_move_is_shown_at_a_cost_of_nothing():
    game = replay("par", game=90)
    assert any(0.001 < step.loss < 0.005 for step in game.steps)
    assert not any(line.endswith(" 0.00") for line in str(game).splitlines())


def test_the_game_so_far_of_a_bot_that_fails_can_be_given_as_json(write):
    seen = []
    with pytest.raises(StrategyError):
        replay(
            write("bot.py", divides_by_zero), on_failure=lambda game: seen.append(game.as_dict())
        )
    assert (seen[0]["finished"], seen[0]["total"]) == (False, None) and seen[0]["moves"]


def test_a_gamble_that_is_best_for_the_win_is_no_mistake():
    game = replay(["to-win", "optimal"], game=1, rules="yacht")
    gamble, timid = (
        next(
            step for step in game.steps if (step.seat, step.turn, step.rolls_left) == (seat, 11, 0)
        )
        for seat in (1, 0)
    )
    assert gamble.exact and gamble.loss > 5 and gamble.win_loss == 0
    assert "scratch small_straight (best for the win) 5.37" in " ".join(str(game).split())
    assert timid.loss == 0 and timid.win_loss > 0.1 and timid.win_best == "score small_straight"
    assert game.steps[0].exact is False and game.steps[-1].win == 1
    assert replay("optimal", rules="yacht").steps[0].win is None
