"""Is a bot legal, repeatable and fit to run?"""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from yatzy_sim.analysis.checker.awkward import awkward_positions
from yatzy_sim.analysis.trial import cards_of_games, play_watching_generators, trial_games
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game import engine
from yatzy_sim.game.limits import DEFAULT_GAMES, seed_number
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.harness.context import JobContext, Party, Setup
from yatzy_sim.harness.executor import Executor
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.harness.repeats import cache_advice, play_sample, sample_size, warn_of_faults
from yatzy_sim.plugins.entrants import StrategyLike, enter
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.log import log
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT, time_limit
from yatzy_sim.support.text import counted, duration_text
from yatzy_sim.support.text_tables import Printable, Section

_TRIAL_SECONDS = 0.5
_AWKWARD_SECONDS = 10.0


@dataclass(repr=False)
class CheckReport(Printable):
    """What `check` found. It prints as the command's text.

    Attributes:
        name: The bot's name.
        problems: What is wrong, in words; empty if the bot is fit to run.
        games: How many games were tried.
        positions: How many awkward positions were tried.
        games_per_second: Its speed on one core, or None if it did not get that far.
    """

    name: str
    problems: list[str] = field(default_factory=list)
    games: int = 0
    positions: int = 0
    games_per_second: float | None = None

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"ok": not self.problems, **vars(self)}

    def sections(self) -> list[Section]:
        """The paragraphs and tables that it prints as."""
        if self.problems or self.games_per_second is None:
            return [f"{self.name} is not fit to run.", *self.problems]
        speed = float(f"{self.games_per_second:.2g}")
        return [
            f"{self.name} is fit to run.\n"
            f"  legal       in {counted(self.games, 'game')} "
            f"and {counted(self.positions, 'awkward position')}\n"
            "  repeatable  in another process, with the games in another order\n"
            f"  speed       {speed:,.10g} games a second on one core, so {DEFAULT_GAMES:,} take "
            f"{duration_text(DEFAULT_GAMES / speed)}"
        ]


class CheckError(StrategyError, AssertionError):
    """A bot did not pass `check`. The message lists the problems, and `report` holds them."""

    def __init__(self, report: CheckReport) -> None:
        super().__init__(report)
        self.report = report


def check(
    strategy: StrategyLike,
    *,
    rules: RulesLike = None,
    seed: int = 0,
    timeout: float = DEFAULT_TIMEOUT,
    plugins: Folders = (),
) -> CheckReport:
    """Try a bot in ordinary games and awkward positions.

    Args:
        strategy: A name or file as on the command line, or a class or instance of a bot.
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        seed: Picks the dice.
        timeout: The most seconds that one call to a user's bot may take.
        plugins: Folders of bots to know by name.

    Returns:
        What was tried, and the bot's speed.

    Raises:
        CheckError: The bot is not fit to run.
        InputError: An argument is wrong.
    """
    seed, rules, timeout = seed_number(seed), load_rules(rules), time_limit(timeout)
    try:
        entrant = enter(strategy, plugins, timeout)
    except StrategyError as error:
        raise CheckError(CheckReport(str(strategy), [str(error)])) from None
    setup, report = Setup.prepare(rules, seed, [entrant]), CheckReport(entrant.name)
    with Executor(setup, JobOptions(timeout=timeout), trial_games, checks=True) as executor:
        call = executor.workers.call
        try:
            cards, report.games_per_second = call(trial_games, (0,), _TRIAL_SECONDS)
            report.games = cards.shape[1]
            again, generators = call(_play_backward, (0,), report.games, fresh=True)
            report.problems += _unrepeatable(entrant.name, cards, again, generators)
            report.positions = call(_try_awkward, (0,))
            sample = call(play_sample, (0,), range(sample_size(report.games, None)))
            warn_of_faults((), sample.near_misses)
        except StrategyError as error:
            report.problems.append(str(error))
    if report.problems:
        raise CheckError(report)
    if sample.reads_position_only and (advice := cache_advice([entrant])):
        log.info(advice)
    return report


def _play_backward(context: JobContext, party: Party, games: int) -> tuple[Ints, list[str]]:
    """The cards of the same games, and the global generators that playing them moved."""
    # The generators are not watched in the first game, since loading weights may use them.
    last_game = cards_of_games(context, party, range(games - 1, games))
    others, moved = play_watching_generators(context, party, range(games - 2, -1, -1))
    return np.hstack([last_game, others])[:, ::-1], moved


def _unrepeatable(name: str, cards: Ints, again: Ints, generators: list[str]) -> list[str]:
    differing = np.flatnonzero((cards != again).any(axis=0))
    remedy = "Draw from view.rng, or views.random(k), which follow the seed."
    if generators:
        return [f"{name} uses {generators[0]}, so its results do not repeat. {remedy}"]
    if differing.size:
        return [
            f"{name} does not repeat: {len(differing):,} of {cards.shape[1]:,} games went "
            f"otherwise the second time, first game {differing[0]}. The usual causes:\n"
            "  state kept between games, on the class or in a global. Keep it in view.memory.\n"
            f"  a random generator of its own, or the clock. {remedy}\n"
            "  a loop over a set of names, whose order differs between processes. Sort it."
        ]
    return []


def _try_awkward(context: JobContext, party: Party) -> int:
    """How many positions the bot got through in the time allowed."""
    spent, tried = 0.0, 0
    for decision in awkward_positions(context.rules):
        player, started = context.player(party[0]), time.monotonic()
        try:
            engine.legal_moves(decision, player.choose(decision), player.reject_box)
            tried += 1
        except StrategyError as error:
            # A position has no past, so a bot may rightly miss the notes that it always makes.
            if not ("memory" in decision.reads and ": KeyError" in str(error)):
                raise
        spent += min(time.monotonic() - started, 1.0)  # more is likely to be compiling
        if spent > _AWKWARD_SECONDS:
            break
    return tried
