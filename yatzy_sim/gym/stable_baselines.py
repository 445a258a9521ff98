"""The fast vector environment in the form that Stable-Baselines3 takes."""

from typing import Any

from stable_baselines3.common.vec_env import VecEnv

from yatzy_sim.gym.environments import YatzyVectorEnv
from yatzy_sim.gym.episodes import Info
from yatzy_sim.gym.observations import Observations
from yatzy_sim.support.arrays import Bools, Floats, Ints

_RESULTS = ("game", "total", "illegal", "seat", "lead")  # in the info of a game that has ended


class YatzySB3Env(VecEnv):  # type: ignore[misc]
    """It differs from Gymnasium's form in that a game which ends restarts in the same step."""

    def __init__(self, envs: YatzyVectorEnv) -> None:
        self._envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Observations:
        """Start new games, with the seed and the options that were set for the first of them."""
        observations, _ = self._envs.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Ints) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observations, Floats, Bools, list[Info]]:
        observations, rewards, ended, _, info = self._envs.step(self._actions)
        infos: list[Info] = [{"TimeLimit.truncated": False} for _ in ended]
        if ended.any():
            for row in ended.nonzero()[0]:
                infos[row] |= {key: info[key][row].item() for key in _RESULTS if key in info}
                infos[row]["terminal_observation"] = observations[row]
            self._envs.episodes.restart_ended()
            observations = self._envs.episodes.observations()
        return observations, rewards.astype(observations.dtype), ended, infos

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **more: Any) -> Any:
        """Call a method that returns a row for each game, such as `action_masks`."""
        rows = getattr(self._envs, method_name)(*args, **more)
        return [rows[index] for index in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Set an attribute, which all the games share."""
        setattr(self._envs, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._envs.close()
