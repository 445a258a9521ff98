"""A player that now and then makes a random legal move in place of its bot's."""

from typing import NoReturn

import numpy as np

from yatzy_sim.game import engine
from yatzy_sim.game.actions import action_answer, legal_actions
from yatzy_sim.game.dice import game_keys, stream_key, uniforms
from yatzy_sim.game.kernel_types import MOMENTS_A_TURN
from yatzy_sim.game.state import Answer, Decision
from yatzy_sim.support.arrays import Bools, Ints

_NONE = -1


class Explorer:
    """Plays one batch of games. Its draws depend only on the seed, the game and the roll."""

    def __init__(self, player: engine.Player, share: float, seed: int, games: int) -> None:
        self._player, self._share = player, share
        self._stream = stream_key("explore", seed, 0)
        self._actions = np.full(games, _NONE)  # what was drawn for each game's latest roll

    @property
    def explored(self) -> Bools:
        """[game]: was its latest move a random one?"""
        return self._actions > _NONE

    def choose(self, decision: Decision) -> Answer:
        own = self._player.choose(decision)
        if not self._share:
            return own
        engine.legal_moves(decision, own, self.reject_box)  # its faults must not be covered up
        # A stop and its box follow the same roll, and so get the same draw.
        actions = self._actions[decision.rows] = self._draw(decision)
        drawn, is_own = action_answer(decision, actions.clip(0)), actions == _NONE
        return np.where(is_own if decision.kind == "box" else is_own[:, None], own, drawn)

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        self._player.reject_box(decision, row, box)

    def _draw(self, decision: Decision) -> Ints:
        moments = decision.turns * np.int32(MOMENTS_A_TURN) + decision.rolls_made
        whether, which = uniforms(game_keys(self._stream, decision.games), moments, 2).T
        counts = legal_actions(decision.rules, decision.positions).cumsum(axis=1)
        drawn = (counts > (which * counts[:, -1])[:, None]).argmax(axis=1)
        return np.where(whether < self._share, drawn, _NONE)
