"""`learn`, and the tools on rules that have learned values and no table."""

import json
import pickle
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL_RULES, run_command, slow_case, start_command, stored_rows, wait_until

import yatzy_sim
from yatzy_sim import InputError, View, evaluate, exact, learn, load_learned, load_rules, tournament
from yatzy_sim.solver.learned import loading, training
from yatzy_sim.support.errors import NoTableError
from yatzy_sim.workers.context import Setup

RULES = Path(__file__).parents[1] / "column_rules"
LARGE = 'extends = "balut"\nfields = 5\n'


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("YATZY_SIM_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def small(write):
    return write("small.toml", SMALL_RULES)


@pytest.fixture
def hide_the_table(monkeypatch):
    def refuse(*arguments, **options):
        raise NoTableError

    return lambda patch=monkeypatch: patch.setattr(loading, "table_for", refuse)


@pytest.mark.parametrize(
    ("rules", "games"),
    [
        (
            {"extends": "small.toml", "saved_rolls": True, "extra_yatzy": 20, "joker": "forced"},
            2_000,
        ),
        slow_case(RULES / "tiny_three.toml", 3_000),
        slow_case(RULES / "announced.toml", 5_000),
        slow_case("scandinavian", 20_000),
    ],
)
def test_it_comes_close_to_the_optimum(small, rules, games):
    found = learn(rules, games=games)
    assert 0.998 * found.optimum < found.mean <= found.optimum + 1e-4
    assert learn(rules, games=1, force=True).mean < found.mean


@pytest.mark.slow
def test_values_from_more_games_are_kept_unless_forced(small, cli):
    first = learn(small, games=200, jobs=1)
    again = json.loads(cli("learn", "--rules", small, "--games", 100, "--json").stdout)
    assert again == first.as_dict() | {"seconds": None}
    assert learn(small, games=200, force=True, jobs=3).weights == first.weights
    assert learn(small, games=200, force=True, seed=1).weights != first.weights
    assert learn(small, games=201).seconds
    assert len([*Path("cache").glob("learn*")]) == 1
    assert "had learned from 300,000 games already" in str(learn("balut"))


def test_an_interrupted_training_continues_and_is_not_used_meanwhile(small, monkeypatch):
    played, self_play = [], training.self_play

    def play_until_stopped(network, seed, games, trace):
        if games.start > 200 and not any(one is None for one in played):
            played.append(None)
            raise KeyboardInterrupt
        played.append(games)
        return self_play(network, seed, games, trace)

    monkeypatch.setattr(training, "self_play", play_until_stopped)
    with pytest.raises(KeyboardInterrupt, match="The same command continues"):
        learn(small, games=400, jobs=1)
    with pytest.raises(InputError, match=r"no learned values yet.*yatzy-sim learn --rules small"):
        load_learned(small)
    played[:] = [None]
    assert learn(small, games=400).games == 400
    assert 150 < min(games.start for games in played[1:]) < 230


@pytest.mark.slow
def test_ctrl_c_ends_the_command_and_it_continues(write):
    words = "learn", "--rules", write("large.toml", LARGE), "--games", "10k"
    with start_command(*words) as command:
        wait_until(lambda: any(Path("cache").glob("learning-*.bin")))
        command.send_signal(signal.SIGINT)
        assert "The same command continues" in command.communicate()[1]
    assert command.returncode == 130
    again = run_command(*words)
    assert "Continuing after" in again.stderr and "learned from 10,000 games" in again.stdout


def test_a_damaged_file_is_no_values(small, monkeypatch):
    learn(small, games=20)
    file = loading.weights_path(load_rules(small))
    file.write_bytes(file.read_bytes()[:-4] + b"1234")
    monkeypatch.setattr(loading, "_loaded", {})
    with pytest.raises(InputError, match="no learned values"):
        load_learned(small)


@pytest.mark.parametrize(
    "words",
    [
        ["advise", "12345", "--rolls-left", 2],
        ["review", "greedy"],
        ["moves", "greedy", "--out", "moves.parquet"],
        ["tournament", "greedy", "--luck-adjust"],
        ["tournament", "learned"],
        ["tournament", "optimal"],
        ["solve"],
    ],
)
def test_other_rules_say_to_learn(cli, write, words):
    output = cli(*words, "--rules", write("large.toml", LARGE), status=2).output
    assert "yatzy-sim learn --rules large.toml" in output


@pytest.mark.parametrize("extra", ["", 'saved_rolls = true\nextra_yatzy = 20\njoker = "free"\n'])
def test_poor_values_take_out_the_luck_without_bias(write, hide_the_table, extra):
    rules = write("small.toml", extra + SMALL_RULES)
    truth, poor = exact("bonus-pace", rules=rules).mean, learn(rules, games=1)
    assert abs(load_learned(rules).expected_score - poor.optimum) > 0.5
    hide_the_table()
    found = evaluate("bonus-pace", 20_000, rules=rules, luck_adjust=True)
    assert abs(found.adjusted_mean - truth) < 1.5 * found.adjusted_ci95
    assert found.adjusted_ci95 < found.ci95


def test_a_run_keeps_its_kind_of_values(small, hide_the_table, monkeypatch):
    def play(games, out):
        return tournament(["bonus-pace"], games=games, rules=small, luck_adjust=True, out=out)

    learn(small, games=20)
    play(100, "exact")
    with monkeypatch.context() as patch:
        hide_the_table(patch)
        assert "estimated by learned values" in str(play(100, "learned"))
        with pytest.raises(InputError, match="first run: yatzy-sim solve --rules small"):
            play(200, "exact")
    (figures,), rows = play(200, "learned").as_dict()["strategies"], stored_rows("learned")
    assert figures["adjusted_mean"] == pytest.approx(rows["adjusted_total"].mean())
    optimum = yatzy_sim.solve(small).expected_score
    assert np.allclose((rows["adjusted_total"] + rows["regret"])[100:], optimum)


@pytest.mark.parametrize("command", [tournament, yatzy_sim.match, slow_case(yatzy_sim.league)])
def test_a_run_records_its_weights_and_refuses_others(small, command):
    weights = learn(small, games=20).weights
    command(["learned", "greedy"], games=20, rules=small, out="run")
    stored = json.loads(next(Path("run").rglob("run.json")).read_text())["strategies"]
    assert {bot["name"]: bot["weights"] for bot in stored} == {"learned": weights, "greedy": None}
    assert yatzy_sim.rerun("run").same
    learn(small, games=40)
    with pytest.raises(InputError, match=f"learned weights, from {weights}"):
        command(["learned", "greedy"], games=40, rules=small, out="run")
    with pytest.raises(InputError, match=f"learned weights, from {weights}"):
        yatzy_sim.rerun("run")


def test_a_worker_is_sent_the_weights(small, monkeypatch):
    learn(small, games=20)
    view, sent = (
        View.of("225", rules=small),
        Setup.prepare(load_rules(small), 0, [], judged_by="learned"),
    )
    values, content = load_learned(small).move_values(view), pickle.dumps(sent)
    monkeypatch.setenv("YATZY_SIM_CACHE", str(Path("another").absolute()))
    pickle.loads(content)
    assert load_learned(small).move_values(view) == values


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["advise", "11166", "--rolls-left", 2], "are estimates"),
        (["advise", "11166", "--rolls-left", 2, "--opponent", "fours_1=12"], "are estimates"),
        (["replay", "greedy"], "are estimates"),
        (["moves", "greedy", "--games", 5, "--out", "moves.parquet"], "are estimates"),
        (["compare", "greedy", "bonus-pace"], "luck-adjusted by learned values"),
        slow_case(["review", "greedy", "--games", 50], "loses an estimated"),
        slow_case(["review", "greedy", "--games", 50, "--against", "learned"], "learned values"),
    ],
)
def test_the_tools_say_that_they_estimate(cli, words, said):
    assert said in cli(*words, "--rules", "balut").output
    Path("moves.parquet").unlink(missing_ok=True)
    assert json.loads(cli(*words, "--rules", "balut", "--json").stdout)["values"] == "learned"


def test_exact_values_come_first(small, cli):
    learn(small, games=20)
    advice = cli("advise", "225", "--rolls-left", 1, "--rules", small, "--json")
    assert json.loads(advice.stdout)["values"] == "exact"


def test_the_learned_bot_loses_nothing_by_its_own_values():
    assert not yatzy_sim.moves("learned", games=3, rules="yamb")["loss"].any()


@pytest.mark.slow
@pytest.mark.parametrize(("rules", "others"), [("balut", 1), ("maxi", 1), ("balut", 5)])
def test_learned_values_take_the_luck_out_of_a_match(rules, others):
    bots = ["learned", *["bonus-pace"] * others]
    run = yatzy_sim.match(bots, games=600, rules=rules, luck_adjust=True, out="run")
    first = run.as_dict()["players"][0]
    assert abs(first["adjusted_win_share"] - first["win_share"]) < 1.5 * first["ci95"]
    assert first["adjusted_ci95"] < first["ci95"]
    assert np.allclose(pd.read_parquet("run/games").groupby("game")["adjusted_win_share"].sum(), 1)


@pytest.mark.parametrize("rules", ["yamb", slow_case("maxi")])
def test_the_coach_of_the_terminal_estimates(cli, rules):
    output = cli("play", "--rules", rules, "--seed", 1, typed="hint\nquit\n").output
    assert "Hint (estimated): " in output


def test_one_column_with_too_many_boxes_for_a_table_is_learned():
    rules = {
        "dice": 2,
        "boxes": {f"box_{n}": {"needs": "2 alike", "points": n} for n in range(1, 29)},
    }
    assert learn(rules, games=1).optimum is None
    advice = yatzy_sim.advise("11", rolls_left=1, rules=rules, opponents=[{}])
    assert (advice.values, advice.exact) == ("learned", False)
    assert yatzy_sim.review("greedy", games=2, rules=rules).values == "learned"
