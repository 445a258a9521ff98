"""The adapter for Stable-Baselines3. If that library is missing, a stand-in is used."""

import sys
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
from policies import Linear

from yatzy_sim import evaluate
from yatzy_sim.gym import sb3_vec_env

HAS_LIBRARY = find_spec("stable_baselines3") is not None


class VecEnv:
    """The part of the library's class that the adapter and these tests use."""

    def __init__(self, num_envs, observation_space, action_space):
        self.num_envs, self.reset_infos = num_envs, [{} for _ in range(num_envs)]
        self._reset_seeds()
        self._reset_options()

    def seed(self, seed):
        self._seeds = [seed + index for index in range(self.num_envs)]

    def set_options(self, options):
        self._options = options

    def _reset_seeds(self):
        self._seeds = [None] * self.num_envs

    def _reset_options(self):
        self._options = [{}] * self.num_envs

    def _get_indices(self, indices):
        return range(self.num_envs)


@pytest.fixture(autouse=True)
def _library(monkeypatch):
    if not HAS_LIBRARY:
        stand_in = SimpleNamespace(VecEnv=VecEnv)
        monkeypatch.setitem(sys.modules, "stable_baselines3.common.vec_env", stand_in)
    yield
    sys.modules.pop("yatzy_sim.gym.stable_baselines", None)


def games_of(envs, count):
    """The last info of each of the first games that end, by its number."""
    seen, ends = envs.reset(), {}
    while len(ends) < count:
        envs.step_async(Linear().choose_actions(seen, np.array(envs.env_method("action_masks"))))
        seen, _, ended, infos = envs.step_wait()
        assert ["terminal_observation" in info for info in infos] == ended.tolist()
        ends |= {info["game"]: info for info in infos if "episode" in info}
    return ends


def test_a_game_restarts_in_the_step_that_ends_it_and_reports_its_reward():
    (envs := sb3_vec_env(4, rules="yacht", strict=True)).seed(3)
    ends = games_of(envs, 20)
    wanted = evaluate(Linear(), games=max(ends) + 1, seed=3, rules="yacht").totals
    for game, info in ends.items():
        assert info["total"] == info["episode"]["r"] == wanted[game]
        assert 12 <= info["episode"]["l"] <= 36
    assert {info["game"] for info in envs.reset_infos} == set(range(len(ends) + 4)) - set(ends)


def test_each_environment_gets_its_own_options_for_one_game():
    envs = sb3_vec_env(3, rules="yacht")
    envs.set_options([{"card": "open=yatzy,total=100"}, {}, {"card": "open=ones,total=150"}])
    envs.reset()
    assert [info["total"] for info in envs.reset_infos] == [100, 0, 150]
    envs.step_async(np.array([mask.nonzero()[0][-1] for mask in envs.env_method("action_masks")]))
    assert envs.step_wait()[2].tolist() == [True, False, True]
    assert [info["total"] for info in envs.reset_infos] == [0, 0, 0]


def test_rendering():
    (envs := sb3_vec_env(2, render_mode="ansi")).reset()
    assert len(envs.render()) == 2 and "Round 1 of 15" in envs.render()[0]
    (envs := sb3_vec_env(2)).reset()
    with pytest.warns(UserWarning, match="render_mode"):
        assert envs.render() is None


@pytest.mark.skipif(not HAS_LIBRARY, reason="it needs sb3-contrib")
def test_the_library_logs_the_rewards_of_the_games():
    from sb3_contrib import MaskablePPO

    envs = sb3_vec_env(8, opponents=["greedy"], reward="win", strict=True)
    model = MaskablePPO("MlpPolicy", envs, n_steps=64, n_epochs=1, seed=0).learn(512)
    assert model.ep_info_buffer and {one["r"] for one in model.ep_info_buffer} <= {-1, 0, 1}
