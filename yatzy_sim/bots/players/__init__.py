"""A bot as the engine's player: one class for each way of asking it."""

from typing import Any

from yatzy_sim.bots.error_messages import ErrorWriter
from yatzy_sim.bots.heartbeat import Heartbeat
from yatzy_sim.bots.players.base import BotPlayer
from yatzy_sim.bots.players.batch import BatchPlayer
from yatzy_sim.bots.players.plain import PlainPlayer
from yatzy_sim.bots.programs.program import Program
from yatzy_sim.bots.strategy import BatchStrategy, Bot, Strategy, caches_moves


def player_for(bot: Bot, errors: ErrorWriter, heartbeat: Heartbeat | None = None) -> BotPlayer[Any]:
    """A bot as the engine's player, for one batch of games."""
    heartbeat = heartbeat or Heartbeat()
    if isinstance(bot, BatchStrategy):
        return BatchPlayer(bot, errors, heartbeat)
    if not isinstance(bot, Strategy):
        from yatzy_sim.bots.players.program import ProgramPlayer

        assert isinstance(bot, Program)
        return ProgramPlayer(bot, errors, heartbeat)
    if caches_moves(bot):
        from yatzy_sim.bots.players.cached import CachedPlayer

        return CachedPlayer(bot, errors, heartbeat)
    return PlainPlayer(bot, errors, heartbeat)
