"""The fast vector environment in the form that Stable-Baselines3 takes."""

import time
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from stable_baselines3.common.vec_env import VecEnv

from yatzy_sim.game.limits import seed_number
from yatzy_sim.gym.environments import YatzyVectorEnv
from yatzy_sim.gym.episodes import Info
from yatzy_sim.gym.observations import Observations
from yatzy_sim.support.arrays import Bools, Floats, Ints

_RESULTS = ("game", "total", "illegal", "seat", "lead")


class YatzySB3Env(VecEnv):  # type: ignore[misc]
    """It differs from Gymnasium's form in that a game which ends restarts in the same step."""

    def __init__(self, envs: YatzyVectorEnv) -> None:
        self._envs, self._started = envs, time.monotonic()
        self._rewards, self._steps = np.zeros((2, envs.num_envs))  # of each game so far
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Observations:
        """Start new games with the first seed, and each with the options that were set for it."""
        seed = None if self._seeds[0] is None else seed_number(self._seeds[0])
        options = self._options if any(self._options) else ()
        VectorEnv.reset(self._envs, seed=seed)
        self._envs.episodes.reset(seed, self._envs.np_random, None, options)
        self._reset_seeds()
        self._reset_options()
        return self._note_new_games(np.arange(self.num_envs))

    def step_async(self, actions: Ints) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observations, Floats, Bools, list[Info]]:
        observations, rewards, ended, _, info = self._envs.step(self._actions)
        self._rewards += rewards
        self._steps += 1
        infos: list[Info] = [{"TimeLimit.truncated": False} for _ in ended]
        if len(rows := np.flatnonzero(ended)):
            seconds = time.monotonic() - self._started
            for row in rows.tolist():
                # The library logs these three, under the names that its `Monitor` gives them.
                episode = {"r": float(self._rewards[row]), "l": int(self._steps[row]), "t": seconds}
                infos[row] |= _results(info, row)
                infos[row] |= {"episode": episode, "terminal_observation": observations[row]}
            self._envs.episodes.restart_ended()
            observations = self._note_new_games(rows)
        return observations, rewards.astype(observations.dtype), ended, infos

    def _note_new_games(self, rows: Ints) -> Observations:
        self._rewards[rows] = self._steps[rows] = 0
        info = self._envs.episodes.info()
        for row in rows:
            self.reset_infos[row] = _results(info, row) | {"action_mask": info["action_mask"][row]}
        return self._envs.episodes.observations()

    def render(self, mode: str | None = None) -> Any:
        """Return or print a text for each game, as `render_mode` says."""
        return self._envs.render()

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **more: Any) -> Any:
        """Call a method that returns a row for each game, such as `action_masks`."""
        rows = getattr(self._envs, method_name)(*args, **more)
        return [None if rows is None else rows[index] for index in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Set an attribute, which all the games share."""
        setattr(self._envs, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._envs.close()


def _results(info: Info, row: int) -> Info:
    return {key: info[key][row].item() for key in _RESULTS if key in info}
