"""A bot in a process of its own, as a player for an engine in this one."""

from collections.abc import Mapping
from typing import NoReturn

from yatzy_sim.bots.error_messages import ErrorWriter
from yatzy_sim.bots.parameters import Value
from yatzy_sim.game.state import Answer, Decision
from yatzy_sim.plugins.host import Host
from yatzy_sim.plugins.process import BotProcess


class RemotePlayer:
    """Sends each decision of one batch of games over a pipe."""

    def __init__(
        self, process: BotProcess, values: Mapping[str, Value], errors: ErrorWriter
    ) -> None:
        self._process = process
        self._errors = errors
        process.errors = errors
        process.call(_begin, values, errors)

    def choose(self, decision: Decision) -> Answer:
        return self._process.call(_choose, decision)

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        self._errors.reject_box(decision, row, box)


def _begin(host: Host, values: Mapping[str, Value], errors: ErrorWriter) -> None:
    host.player(values, errors)


def _choose(host: Host, decision: Decision) -> Answer:
    assert host.latest_player
    return host.latest_player.choose(decision)
