"""Playing one game again as a run would, or with a bot that is being debugged."""

import math
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing, redirect_stdout

from yatzy_sim.analysis.replay.replayed import Replay
from yatzy_sim.analysis.steps import StepRecorder
from yatzy_sim.bots.errors import NeedsTerminalError, StrategyError
from yatzy_sim.game.state import Cards
from yatzy_sim.harness.context import Setup, seating
from yatzy_sim.harness.local import LocalWorkers
from yatzy_sim.plugins.host import Host, debugging
from yatzy_sim.plugins.programs import Command
from yatzy_sim.solver.tables import table_if_any

OnFailure = Callable[[Replay], object] | None


def play_again(setup: Setup, game: int, on_failure: OnFailure) -> Replay:
    """Play a game of the set-up's entrants at one table, with its moves priced if they can be."""
    recorder = StepRecorder(table_if_any(setup.rules))
    party, names = tuple(range(len(setup.entrants))), [one.name for one in setup.entrants]
    seats = [seating(party, game).index(player) for player in party]
    result = Replay(setup.rules, setup.seed, game, names, seats, [], [], recorder.steps)
    try:
        cards = _play(setup, game, recorder)
    except StrategyError:
        if on_failure:
            on_failure(result)
        raise
    result.totals = [int(cards[seat].total()[0]) for seat in seats]
    result.bonuses = [int(cards[seat].bonus()[0]) for seat in seats]
    return result


def _play(setup: Setup, game: int, recorder: StepRecorder) -> list[Cards]:
    """Play the game as a run would, but with a bot in this process if it is being debugged."""
    party = tuple(range(len(setup.entrants)))
    in_python = [place for place in party if not isinstance(setup.entrants[place].source, Command)]
    here = set(in_python if _is_traced() else ())
    while True:
        recorder.steps.clear()
        try:
            with closing(LocalWorkers(setup, math.inf, threads=1)) as workers, ExitStack() as stack:
                stack.enter_context(redirect_stdout(sys.stderr))
                workers.check_copies()
                hosts = {place: Host(setup.entrants[place].source) for place in here}
                for place, host in hosts.items():
                    stack.enter_context(debugging(host, setup.entrants[place].arguments))
                context = stack.enter_context(workers.context(party, hosts))
                ((_, cards),) = context.play(party, range(game, game + 1), [recorder])
                return cards
        except NeedsTerminalError as error:
            here |= {place for place in party if setup.entrants[place].name == error.name}


def _is_traced() -> bool:
    """Is a debugger watching this process?"""
    monitoring = getattr(sys, "monitoring", None)
    return bool(sys.gettrace() or (monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID)))
