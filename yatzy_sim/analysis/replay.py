"""One game again, move by move."""

import math
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing, redirect_stdout
from dataclasses import asdict, dataclass
from typing import Any

from yatzy_sim.analysis.steps import Step, StepRecorder
from yatzy_sim.bots.errors import NeedsTerminalError, StrategyError
from yatzy_sim.game.hands import faces
from yatzy_sim.game.limits import MAX_GAMES, MAX_PLAYERS, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import Cards
from yatzy_sim.harness.context import Setup, seating
from yatzy_sim.harness.local import LocalWorkers
from yatzy_sim.plugins.entrants import Lineup, enter_all
from yatzy_sim.plugins.host import Host, debugging
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.solver.tables import table_if_any
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.numbers import whole_number
from yatzy_sim.support.text_tables import Printable, Section, TextTable


@dataclass(repr=False)
class Replay(Printable):
    """One game, move by move, from `replay`. It prints as the command's text.

    Attributes:
        rules: The rules played; with `seed` and `game` they settle the dice.
        names: The players, in the order given, as are `seats`, `totals` and `bonuses`.
        steps: Every move, in the order of play.
    """

    rules: Rules
    seed: int
    game: int
    names: list[str]
    seats: list[int]
    totals: list[int]
    bonuses: list[int]
    steps: list[Step]

    @property
    def total(self) -> int:
        """The score of the player named first."""
        return self.totals[0]

    def loss(self, player: int = 0) -> float | None:
        """What a player's moves cost in all, or None without the card's table."""
        losses = [step.loss for step in self.steps if step.seat == self.seats[player]]
        return None if None in losses else sum(filter(None, losses))

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        players = [
            {
                "name": name,
                "seat": self.seats[player],
                "total": self.totals[player],
                "loss": self.loss(player),
            }
            for player, name in enumerate(self.names)
        ]
        return {
            "rules": self.rules.name,
            "seed": self.seed,
            "game": self.game,
            "total": self.total,
            "players": players,
            "moves": list(map(asdict, self.steps)),
        }

    def sections(self) -> list[Section]:
        """The paragraphs and tables that it prints as."""
        title = f"{' v '.join(self.names)}: {self.rules.name}, seed {self.seed}, game {self.game}"
        results = []
        for player, total in enumerate(self.totals):
            bonus = f", with the bonus of {self.bonuses[player]}" if self.bonuses[player] else ""
            loss = self.loss(player)
            cost = "" if loss is None else f" Its mistakes cost {loss:.1f} expected points."
            results.append(f"{self.names[player]} scored {total}{bonus}.{cost}")
        return [title, self._moves(), *filter(None, ["\n".join(results)])]

    def _moves(self) -> TextTable:
        at_table = len(self.names) > 1
        rows, last = [], None
        for step in self.steps:
            opening = [str(step.turn), *[self.names[self.seats.index(step.seat)]] * at_table]
            rows.append(
                [
                    *(opening if (step.turn, step.seat) != last else [""] * len(opening)),
                    faces(step.dice),
                    str(step.rolls_left),
                    step.move + ("" if step.points is None else f" for {step.points}"),
                    *([str(step.best), f"{step.loss:.2f}"] if step.is_mistake else ["", ""]),
                ]
            )
            last = step.turn, step.seat
        header = ["turn", *["player"] * at_table, "dice", "rolls", "move", "better", "cost"]
        return TextTable(header, rows, text_columns=len(header) - 1)


def replay(
    strategies: Lineup,
    *,
    game: int = 0,
    seed: int = 0,
    rules: RulesLike = None,
    plugins: Folders = (),
    on_failure: Callable[[Replay], object] | None = None,
) -> Replay:
    """Play one game of a tournament, or with several strategies one of their match.

    Args:
        strategies: Names or files as on the command line, classes or instances; or a dict from
            labels to those.
        game: Which game, from 0.
        seed: Picks the dice.
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        plugins: Folders of bots to know by name.
        on_failure: If a bot fails, this is given the game up to there before the error is raised.

    Returns:
        The game, with each move priced if the table is at hand.

    Raises:
        InputError: An argument is wrong.
        StrategyError: A bot failed. The message says where, and how to see it again.
    """
    game, seed = whole_number(game, "The game", 0, MAX_GAMES - 1), seed_number(seed)
    rules, entrants = load_rules(rules), enter_all(strategies, plugins, use="replay")
    if not 1 <= len(entrants) <= MAX_PLAYERS:
        raise InputError(f"A game has 1 to {MAX_PLAYERS} players, not {len(entrants)}.")
    setup = Setup.prepare(rules, seed, entrants)
    recorder = StepRecorder(table_if_any(rules, "The moves are not priced."))
    party = tuple(range(len(entrants)))
    seats = [seating(party, game).index(player) for player in party]
    result = Replay(
        rules, seed, game, [entrant.name for entrant in entrants], seats, [], [], recorder.steps
    )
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
    here = {
        place for place in party if _is_traced() or not setup.entrants[place].source.can_be_sent
    }
    while True:
        recorder.steps.clear()
        try:
            with closing(LocalWorkers(setup, math.inf, threads=1)) as workers, ExitStack() as stack:
                stack.enter_context(redirect_stdout(sys.stderr))
                hosts = {place: Host(setup.entrants[place].source) for place in here}
                for place, host in hosts.items():
                    stack.enter_context(debugging(host, setup.entrants[place].arguments))
                context = stack.enter_context(workers.context(party, hosts))
                ((_, cards),) = context.play(party, range(game, game + 1), [recorder])
                return cards
        except NeedsTerminalError as error:
            here |= {place for place in party if setup.entrants[place].name == error.bot}


def _is_traced() -> bool:
    """Is a debugger watching this process?"""
    monitoring = getattr(sys, "monitoring", None)
    return bool(sys.gettrace() or (monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID)))
