"""The environments of several players: against bots, and for self-play."""

import copy
import runpy
import warnings

import gymnasium
import numpy as np
import pytest
from bot_files import HighDice, keep_high
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test
from policies import YATZY, Linear, episodes_of

from yatzy_sim import InputError, StrategyError, evaluate, match
from yatzy_sim.gym import aec_env

YATZY_BOX = 32 + 14


def seeing(count):
    return type("Seeing", (Linear,), {"opponent_count": count})()


def totals_in_a_match(bots, games, seed):
    """[player, game]"""
    rows = match(bots, games=games, seed=seed, rules="yacht").games()
    return rows.pivot(index="player", columns="game", values="total").to_numpy()


@pytest.mark.parametrize("opponents", [["random"], ["to-win", "random"]])
@pytest.mark.slow
def test_a_policy_plays_the_games_of_a_match(opponents):
    own, *others = totals_in_a_match([seeing(len(opponents)), *opponents], 30, 4)
    wanted = list(zip(own, np.sign(own - np.max(others, axis=0)), strict=True))
    envs = gymnasium.make_vec(YATZY, 7, rules="yacht", opponents=opponents, reward="win")
    assert episodes_of(envs, Linear().choose_actions, 4, 30) == wanted


def test_an_opponent_may_be_a_file_and_gets_new_notes_for_each_game(write):
    class Counting(HighDice):
        def choose_box(self, view):
            view.memory["turns"] = view.memory.get("turns", 0) + 1
            assert view.memory["turns"] == view.turn
            return super().choose_box(view)

    found = []
    for bot in (Counting(), write("bot.py", keep_high)):
        envs = gymnasium.make_vec(YATZY, 3, rules="yacht", opponents=[bot])
        found.append(episodes_of(envs, Linear().choose_actions, 0, 9))
        envs.close()
    assert found[0] == found[1] and all(total == rewards for total, rewards in found[0])


def test_a_policy_that_sees_opponents_needs_that_many():
    with pytest.raises(StrategyError, match="only in a match of 2 players"):
        evaluate(seeing(1), games=1)


@pytest.mark.filterwarnings(r"ignore:Action \d+ is illegal")
def test_it_passes_gymnasiums_checker():
    check_env(gymnasium.make(YATZY, opponents=["greedy"], reward="win"))


def test_the_observation_adds_the_opponents_card_and_the_lead():
    start = {"card": "open=ones+yatzy,upper=60,total=200", "dice": "66666", "rolls_left": 1}
    alone, _ = gymnasium.make(YATZY).reset(options=start)
    env = gymnasium.make(YATZY, opponents=["optimal"], reward="win")
    seen, info = env.reset(options=start | {"opponents": ["open=twos,upper=54,total=230"]})
    assert np.array_equal(seen[:69], alone) and (info["seat"], info["lead"]) == (1, -30)
    assert seen[69:].tolist() == pytest.approx(
        [0, 1, *[0] * 13, 0, 9 / 63, 0, 0.5 - 0.5 * 30 / (30 + 32.4)]
    )
    assert env.step(YATZY_BOX)[1:3] == (0, False)
    _, reward, ended, _, info = env.step(32)
    assert ended and reward == np.sign(info["lead"]) and info["total"] >= 250


def test_every_game_of_a_vector_starts_from_the_position_until_the_next_reset():
    envs = gymnasium.make_vec(YATZY, 50)
    first, info = envs.reset(seed=0, options={"card": {"open": ["yatzy"], "total": 220}})
    assert (info["total"] == 220).all() and len(np.unique(first, axis=0)) > 30
    assert envs.step([YATZY_BOX] * 50)[2].all()
    assert (envs.step([0] * 50)[4]["total"] == 220).all()
    assert (envs.reset()[1]["total"] == 0).all()


@pytest.mark.parametrize(
    ("made", "options", "complaint"),
    [
        ({"reward": "win"}, None, "needs opponents"),
        ({"opponents": ["greedy"] * 6}, None, "6 players"),
        ({"opponents": ["gredy"]}, None, "Did you mean 'greedy'"),
        ({}, {"card": "open=,total=200"}, "The card is full"),
        ({}, {"rolls_left": 1}, 'needs the option "dice"'),
        ({}, {"opponents": [""]}, "Give 0 cards"),
        ({"opponents": ["greedy"]}, {"opponents": ["ones=1,twos=2"]}, "opponent 1 has 13"),
    ],
)
def test_bad_tables_and_positions_are_refused(made, options, complaint):
    with pytest.raises(InputError, match=complaint):
        gymnasium.make(YATZY, **made).reset(options=options)


@pytest.mark.parametrize(("players", "rules"), [(2, None), (3, "yahtzee")])
def test_self_play_passes_pettingzoos_tests(players, rules):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Observation (is not a NumPy|space for each agent)")
        api_test(aec_env(players, rules, strict=True), num_cycles=100)
        seed_test(lambda: aec_env(players, rules, strict=True), num_cycles=20)


def test_self_play_is_the_first_game_of_a_match():
    env, rewards, totals = aec_env(3, "yacht"), {}, {}
    env.reset(seed=8)
    for agent in env.agent_iter():
        seen, rewards[agent], ended, _, info = env.last()
        totals[agent], action = info["total"], None
        if not ended:
            (action,) = Linear().choose_actions(
                seen["observation"][None], seen["action_mask"][None]
            )
        env.step(action)
    wanted = totals_in_a_match([seeing(2)] * 3, 1, 8)[:, 0]
    assert [totals[agent] for agent in env.possible_agents] == wanted.tolist()
    assert [rewards[agent] for agent in env.possible_agents] == list(
        2 * (wanted == max(wanted)) - 1
    )


def counting_its_turns():
    class Counting(HighDice):
        def choose_box(self, view):
            view.memory.setdefault("seen", []).append((view, view.options))
            assert len(view.memory["seen"]) == view.turn
            return super().choose_box(view)


@pytest.mark.parametrize("kind", ["file", "object"])
def test_the_copies_of_an_environment_are_independent(write, kind):
    def play_on(env, boxes):
        return [env.step(32 + box)[4]["lead"] for box in boxes]

    file = write("counting.py", counting_its_turns)
    opponent = file if kind == "file" else runpy.run_path(file)["Counting"]()
    env = gymnasium.make(YATZY, rules="yacht", opponents=[opponent])
    env.reset(seed=0)
    play_on(env, range(3))
    first, second = copy.deepcopy(env), copy.deepcopy(env)
    leads = play_on(first, range(3, 12))
    first.reset(seed=1)
    first.close()
    assert play_on(env, range(3, 12)) == leads
    env.close()
    assert play_on(second, range(3, 12)) == leads
    second.close()
