"""The Gymnasium environments, for one game and for many."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from yatzy_sim.game.engine import LARGEST_BATCH
from yatzy_sim.game.limits import seed_number
from yatzy_sim.game.moves import action_count
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.gym.episodes import RENDER_MODES, Episodes, Reward, render
from yatzy_sim.gym.observations import Observations, observation_size
from yatzy_sim.support.arrays import Bools, Floats, is_list_like
from yatzy_sim.support.errors import InputError, quote
from yatzy_sim.support.numbers import whole_number

Info = dict[str, Any]

_METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}


class YatzyEnv(gymnasium.Env[Observations, ArrayLike]):
    """One game at a time. Get it from `gymnasium.make("yatzy_sim.gym:Yatzy-v0")`.

    Args:
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        reward: "points" for the points gained, or "regret" for minus the expected points lost.
        strict: Raise `InputError` for an illegal action, which otherwise ends the episode.
        render_mode: "ansi" has `render` return text, and "human" prints it after every step.
    """

    metadata = _METADATA

    def __init__(
        self,
        rules: RulesLike = None,
        reward: Reward = "points",
        strict: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self.rules, self.render_mode = load_rules(rules), render_mode
        self.observation_space, self.action_space = _spaces(self.rules)
        self._episodes = Episodes(self.rules, (), reward, strict)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Start game 0 of `seed`, or the next game if no seed is given."""
        super().reset(seed=(seed := _checked_seed(seed, options)))
        self._episodes.reset(seed, self.np_random)
        return self._observe()

    def step(self, action: ArrayLike) -> tuple[Observations, float, bool, bool, Info]:
        """Make one move."""
        if self._episodes.batch and self._episodes.over[0]:
            raise ResetNeeded("The episode has ended: call reset() to begin the next game.")
        (reward,) = self._episodes.step(action, self.np_random)
        observation, info = self._observe()
        return observation, float(reward), bool(self._episodes.over[0]), False, info

    def action_masks(self) -> Bools:
        """(actions,) true for the legal actions."""
        return self._episodes.masks().ravel()

    def render(self) -> Any:
        """Show the score sheet and the dice, as `render_mode` says."""
        texts = render(self._episodes, self.render_mode)
        return texts and texts[0]

    def _observe(self) -> tuple[Observations, Info]:
        if self.render_mode == "human":
            self.render()
        info = _info(self._episodes)
        first = {key: rows[0] if rows.ndim > 1 else rows.item() for key, rows in info.items()}
        return self._episodes.observations()[0], first


class YatzyVectorEnv(VectorEnv):
    """`num_envs` games at once. Get it from `gymnasium.make_vec("yatzy_sim.gym:Yatzy-v0")`.

    It takes the arguments of `YatzyEnv`. When a game has ended, the next step starts a new game in
    its row, ignores the action and gives no reward.
    """

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        rules: RulesLike = None,
        reward: Reward = "points",
        strict: bool = False,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        if autoreset_mode not in (AutoresetMode.NEXT_STEP, AutoresetMode.NEXT_STEP.value):
            raise _needs_sync(f"autoreset_mode={autoreset_mode}")
        self.num_envs = whole_number(num_envs, "num_envs", 1, LARGEST_BATCH)
        self.rules, self.render_mode = load_rules(rules), render_mode
        self.single_observation_space, self.single_action_space = _spaces(self.rules)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._episodes = Episodes(self.rules, (self.num_envs,), reward, strict)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Start the first games of `seed`, or the next games if no seed is given."""
        if is_list_like(seed):
            raise _needs_sync("a list of seeds")
        if isinstance(options, dict) and "reset_mask" in options:
            raise _needs_sync("reset_mask")
        super().reset(seed=(seed := _checked_seed(seed, options)))
        self._episodes.reset(seed, self.np_random)
        return self._observe()

    def step(self, actions: ArrayLike) -> tuple[Observations, Floats, Bools, Bools, Info]:
        """Make a move in each game."""
        rewards = self._episodes.step(actions, self.np_random)
        observations, info = self._observe()
        truncated = np.zeros(self.num_envs, np.bool_)
        return observations, rewards, self._episodes.over.copy(), truncated, info

    def action_masks(self) -> Bools:
        """(num_envs, actions) true for the legal actions."""
        return self._episodes.masks()

    def render(self) -> Any:
        """Show the score sheet and the dice of each game, as `render_mode` says."""
        return render(self._episodes, self.render_mode)

    def _observe(self) -> tuple[Observations, Info]:
        if self.render_mode == "human":
            self.render()
        info = _info(self._episodes)
        present = {f"_{key}": np.ones(self.num_envs, np.bool_) for key in info}
        return self._episodes.observations(), info | present


def _needs_sync(feature: str) -> InputError:
    return InputError(
        f"The fast vector environment does not support {feature}. Gymnasium's own does: give "
        'make_vec vectorization_mode="sync", with any autoreset_mode in vector_kwargs.'
    )


def _spaces(rules: Rules) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    return spaces.Box(0, 1, (observation_size(rules),)), spaces.Discrete(action_count(rules))


def _checked_seed(seed: object, options: Info | None) -> int | None:
    if options:
        raise InputError(f"reset takes no options, but was given {quote(options)}.")
    return None if seed is None else seed_number(seed)


def _info(episodes: Episodes) -> Info:
    return {
        "action_mask": episodes.masks().view(np.int8),  # `Space.sample` requires int8
        "game": episodes.cards.numbers.copy(),
        "total": episodes.cards.total(),
        "illegal": episodes.illegal,
    }
