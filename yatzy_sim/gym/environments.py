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
from yatzy_sim.game.moves import (
    action_count,
)
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.gym.episodes import RENDER_MODES, Episodes, Info, Reward
from yatzy_sim.gym.observations import Observations, observation_size
from yatzy_sim.lineup.entering import Lineup
from yatzy_sim.support.arguments import whole_number
from yatzy_sim.support.arrays import Bools, Floats, is_list_like
from yatzy_sim.support.errors import InputError

_METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}


class YatzyEnv(gymnasium.Env[Observations, ArrayLike]):
    """One game at a time. Get it from `gymnasium.make("yatzy_sim.gym:Yatzy-v0")`.

    Args:
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        reward: "points" for the points gained, or "regret" for minus the expected points lost. With
            opponents, "win" gives 1, 0 or -1 at the last step, for a win, a tie or a loss.
        strict: Raise `InputError` for an illegal action, which otherwise ends the episode.
        render_mode: "ansi" has `render` return text, and "human" prints it after every step.
        opponents: Up to five bots to play against, given as for `match`. The seats rotate.
    """

    metadata = _METADATA

    def __init__(
        self,
        rules: RulesLike = None,
        reward: Reward = "points",
        strict: bool = False,
        render_mode: str | None = None,
        opponents: Lineup = (),
    ) -> None:
        self.rules, self.render_mode = load_rules(rules), render_mode
        self.episodes = Episodes(self.rules, (), reward, strict, opponents)
        self.observation_space, self.action_space = spaces_of(self.rules, self.episodes.players)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Start game 0 of `seed`, or the next game if no seed is given.

        The `options` "card", "opponents", "dice" and "rolls_left" give a position to start from.
        """
        super().reset(seed=(seed := None if seed is None else seed_number(seed)))
        self.episodes.reset(seed, self.np_random, options)
        return self._observe()

    def step(self, action: ArrayLike) -> tuple[Observations, float, bool, bool, Info]:
        """Make one move."""
        if self.episodes.boards and self.episodes.over[0]:
            raise ResetNeeded("The episode has ended: call reset() to begin the next game.")
        reward = self.episodes.step(action, self.np_random).item()
        observation, info = self._observe()
        return observation, reward, self.episodes.over.item(), False, info

    def action_masks(self) -> Bools:
        """(actions,) true for the legal actions."""
        return self.episodes.masks().ravel()

    def render(self) -> Any:
        """Show the card and the dice, as `render_mode` says."""
        texts = self.episodes.render(self.render_mode)
        return texts and texts[0]

    def close(self) -> None:
        """Stop the opponents."""
        self.episodes.close()

    def _observe(self) -> tuple[Observations, Info]:
        if self.render_mode == "human":
            self.render()
        info = self.episodes.info(np.ndarray.item)
        info["action_mask"] = info["action_mask"][0]
        return self.episodes.observations()[0], info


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
        opponents: Lineup = (),
    ) -> None:
        if autoreset_mode not in (AutoresetMode.NEXT_STEP, AutoresetMode.NEXT_STEP.value):
            raise _needs_sync(f"autoreset_mode={autoreset_mode}")
        self.num_envs = whole_number(num_envs, "num_envs", 1, LARGEST_BATCH)
        self.rules, self.render_mode = load_rules(rules), render_mode
        self.episodes = Episodes(self.rules, (self.num_envs,), reward, strict, opponents)
        single = spaces_of(self.rules, self.episodes.players)
        self.single_observation_space, self.single_action_space = single
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Start the first games of `seed`, or the next games if no seed is given.

        Every game until the next reset starts from the position that `options` give, if any.
        """
        if is_list_like(seed):
            raise _needs_sync("a list of seeds")
        if isinstance(options, dict) and "reset_mask" in options:
            raise _needs_sync("reset_mask")
        super().reset(seed=(seed := None if seed is None else seed_number(seed)))
        self.episodes.reset(seed, self.np_random, options)
        return self._observe()

    def step(self, actions: ArrayLike) -> tuple[Observations, Floats, Bools, Bools, Info]:
        """Make a move in each game."""
        rewards = self.episodes.step(actions, self.np_random)
        observations, info = self._observe()
        truncated = np.zeros(self.num_envs, np.bool_)
        return observations, rewards, self.episodes.over.copy(), truncated, info

    def action_masks(self) -> Bools:
        """(num_envs, actions) true for the legal actions."""
        return self.episodes.masks()

    def render(self) -> Any:
        """Show the card and the dice of each game, as `render_mode` says."""
        return self.episodes.render(self.render_mode)

    def close_extras(self, **options: Any) -> None:
        """Stop the opponents. `close` calls this."""
        self.episodes.close()

    def _observe(self) -> tuple[Observations, Info]:
        if self.render_mode == "human":
            self.render()
        info = self.episodes.info()
        present = {f"_{key}": np.ones(self.num_envs, np.bool_) for key in info}
        return self.episodes.observations(), info | present


def _needs_sync(feature: str) -> InputError:
    return InputError(
        f"The fast vector environment does not support {feature}. Gymnasium's own does: give "
        'make_vec vectorization_mode="sync", with any autoreset_mode in vector_kwargs.'
    )


def spaces_of(rules: Rules, players: int) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    """The spaces of the observations and of the actions of one game."""
    size = observation_size(rules, players - 1)
    return spaces.Box(0, 1, (size,)), spaces.Discrete(action_count(rules))
