"""The PettingZoo environment, in which the caller moves for every player."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import AECEnv

from yatzy_sim.game.limits import seed_number
from yatzy_sim.game.moves import action_count
from yatzy_sim.game.rules import Rules
from yatzy_sim.gym.environments import spaces_of
from yatzy_sim.gym.episodes import RENDER_MODES, START_OPTIONS, Episodes, Info


class YatzyAECEnv(AECEnv):  # type: ignore[misc]
    """One game at a time, whose agents are "player_0", "player_1" and so on. See `aec_env`."""

    metadata: ClassVar[Info] = {
        "name": "yatzy_v0",
        "render_modes": RENDER_MODES,
        "is_parallelizable": False,
    }

    def __init__(self, players: int, rules: Rules, strict: bool, render_mode: str | None) -> None:
        super().__init__()
        self.rules, self.render_mode = rules, render_mode
        self.possible_agents = [f"player_{player}" for player in range(players)]
        self.observation_spaces, self.action_spaces = {}, {}
        for agent in self.possible_agents:
            seen, actions = spaces_of(rules, players)
            mask = spaces.Box(0, 1, (action_count(rules),), np.int8)
            self.observation_spaces[agent] = spaces.Dict(observation=seen, action_mask=mask)
            self.action_spaces[agent] = actions
        self.agents: list[str] = []
        self.np_random = np.random.default_rng()
        self._episodes = Episodes(rules, (), "win", strict, players=players)

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Info | None = None) -> None:
        """Start game 0 of `seed`, or the next game. PettingZoo asks that other options pass."""
        start = {key: value for key, value in (options or {}).items() if key in START_OPTIONS}
        self._episodes.reset(None if seed is None else seed_number(seed), self.np_random, start)
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self._cumulative_rewards, self.truncations = dict(self.rewards), dict(self.terminations)
        self._show_position()

    def observe(self, agent: str) -> Info:
        """The agent's observation and its mask, which allows nothing unless it is to move."""
        player, episodes = self.possible_agents.index(agent), self._episodes
        is_to_move = player == episodes.player_to_move and not episodes.over[0]
        mask = (episodes.masks()[0] & is_to_move).view(np.int8)
        return {"observation": episodes.observations(player)[0], "action_mask": mask}

    def step(self, action: int | None) -> None:
        """Make a move for the agent whose turn it is."""
        if not self.agents:
            raise ResetNeeded("No game is in progress: call reset() first.")
        agent, episodes = self.agent_selection, self._episodes
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        episodes.step(np.asarray(action), self.np_random)
        if episodes.over[0]:
            for player, one in enumerate(self.agents):
                forfeit = -1.0 if one == agent else 0.0
                self.rewards[one] = forfeit if episodes.illegal[0] else episodes.results(player)[0]
                self.terminations[one] = True
            self._accumulate_rewards()
        self._show_position()

    def render(self) -> Any:
        """Show the cards and the dice, as `render_mode` says."""
        texts = self._episodes.render(self.render_mode)
        return texts and texts[0]

    def close(self) -> None:
        """Do nothing, because the environment holds no resources."""

    def _show_position(self) -> None:
        self.agent_selection = self.possible_agents[self._episodes.player_to_move]
        self.infos = {
            agent: {"total": int(self._episodes.totals(player)[0])}
            for player, agent in enumerate(self.agents)
        }
        if self.render_mode == "human":
            self.render()
