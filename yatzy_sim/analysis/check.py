"""`check`: test that a bot makes legal moves, repeats its games and is fit to run."""

import random
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.view import view_at
from yatzy_sim.game import engine
from yatzy_sim.game.hands import FACES
from yatzy_sim.game.limits import DEFAULT_GAMES, game_count, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import Decision, announcers
from yatzy_sim.game.typed_positions import ANNOUNCED, decision_at
from yatzy_sim.lineup.entering import StrategyLike, enter
from yatzy_sim.lineup.registry import Folders
from yatzy_sim.lineup.submissions import BOT_CAUSED_ERRORS, enter_field, folder_of
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.store.records import Failure
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT, JobOptions, shared_arguments, time_limit
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import counted, duration_text
from yatzy_sim.support.text_tables import Printable, Section, TextTable, rate_text
from yatzy_sim.workers.context import Group, JobContext, Setup, play_games, trial_games
from yatzy_sim.workers.jobs import Work, Workers
from yatzy_sim.workers.repeatability import (
    Repeats,
    check_repeats,
    start_checker,
    suggest_caching,
    warn_of_faults,
)

_TRIAL_SECONDS = 0.5
_AWKWARD_SECONDS = 10.0
# Two straights, a hand that fits nothing, one that fits several boxes, and three Yatzys.
_AWKWARD_HANDS = [FACES * 2, FACES[1:] * 2, (1, 2, 3, 4, 6) * 2, (5, 2) * 4]
_AWKWARD_HANDS += [(face,) * 8 for face in (1, 4, 6)]


@dataclass(repr=False)
class CheckReport(Printable):
    """What `check` found. It prints as the command's text.

    Attributes:
        name: The bot's name.
        problems: A message for each thing that is wrong. It is empty if the bot is fit to run.
        games: How many games were played.
        positions: How many awkward positions were tried.
        games_per_second: The bot's speed on one core, or None if it failed before being timed.
        failures: The problems that would end a run, each with its `kind` and `game`.
    """

    name: str
    problems: list[str] = field(default_factory=list)
    games: int = 0
    positions: int = 0
    games_per_second: float | None = None
    failures: list[Failure] = field(default_factory=list)

    def add_failure(self, error: StrategyError) -> None:
        """Record an error that the bot caused."""
        self.problems.append(str(error))
        self.failures.append(replace(Failure.of(error), name=self.name))

    def as_dict(self) -> dict[str, Any]:
        """The report as `--json` prints it."""
        return {"ok": not self.problems, **vars(self), "failures": list(map(asdict, self.failures))}

    def sections(self) -> list[Section]:
        if self.problems or self.games_per_second is None:
            return [f"{self.name} is not fit to run.", *self.problems]
        speed = self.games_per_second
        return [
            f"{self.name} is fit to run.\n"
            f"  legal       in {counted(self.games, 'game')} "
            f"and {counted(self.positions, 'awkward position')}\n"
            "  repeatable  when the games are played again in another order\n"
            f"  speed       {rate_text(speed)} games a second on one core, so {DEFAULT_GAMES:,} "
            f"take {duration_text(DEFAULT_GAMES / speed)}"
        ]


@dataclass(repr=False)
class FolderReport(CheckReport):
    """What `check` found in a folder. `strategies` has a report for each bot in it."""

    strategies: list[CheckReport] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        """The report as `--json` prints it."""
        return super().as_dict() | {"strategies": [one.as_dict() for one in self.strategies]}

    def sections(self) -> list[Section]:
        unfit = [one for one in self.strategies if one.problems]
        rows = [
            [one.name, "no" if one.problems else "yes", rate_text(one.games_per_second)]
            for one in self.strategies
        ]
        return [
            *(section for one in unfit for section in one.sections()),
            TextTable(["bot", "fit to run", "games a second"], rows, text_columns=2),
            f"{len(rows) - len(unfit)} of {len(rows)} are fit to run.",
        ]


class CheckError(StrategyError, AssertionError):
    """A bot did not pass `check`. The message lists the problems, and `report` holds them."""

    def __init__(self, report: CheckReport) -> None:
        super().__init__(report)
        self.report, self.name = report, report.name
        if report.failures:
            self.kind, self.game = report.failures[0].kind, report.failures[0].game


@shared_arguments
def check(
    strategy: StrategyLike,
    *,
    rules: RulesLike = None,
    seed: int = 0,
    timeout: float = DEFAULT_TIMEOUT,
    plugins: Folders = (),
    games: int | None = None,
) -> CheckReport:
    """Try a bot in ordinary games and awkward positions, and raise an error if it is not fit.

    Args:
        strategy: A name or file as on the command line, a class or instance of a bot, or a folder
            of submissions. The report on a folder has one for each bot in `strategies`.
        games: How many games to play, as a tournament would. By default, about a second's worth.

    Returns:
        What was tried, and how fast the bot plays. It prints as the command's report.

    Raises:
        CheckError: The bot is not fit to run. The error's `report` has the `problems`.
        InputError: An argument is wrong.

    Example:
        >>> from yatzy_sim import check
        >>> report = check("greedy", games=20, rules="yacht")
        >>> report.games, report.problems
        (20, [])
    """
    seed, rules, timeout = seed_number(seed), load_rules(rules), time_limit(timeout)
    games = None if games is None else game_count(games)
    if folder_of(strategy, plugins):
        report: CheckReport = _check_folder(strategy, rules, seed, games, timeout, plugins)
    else:
        try:
            entrant = enter(strategy, plugins, timeout)
        except StrategyError as error:
            report = CheckReport(str(strategy))
            report.add_failure(error)
        else:
            report = _check(entrant, rules, seed, games, JobOptions(timeout=timeout))
    if report.problems:
        raise CheckError(report)
    return report


def _check_folder(
    folder: StrategyLike,
    rules: Rules,
    seed: int,
    games: int | None,
    timeout: float,
    plugins: Folders,
) -> FolderReport:
    submissions = enter_field([folder], plugins, timeout, keep_going=True)
    submissions.refuse_unfit(partial(Setup.prepare, rules, seed))
    options, reports = JobOptions(timeout=timeout, quiet=True), []
    for entrant in submissions.entrants:
        log.info(f"Checking {entrant.name}")
        try:
            reports.append(_check(entrant, rules, seed, games, options))
        except BOT_CAUSED_ERRORS as error:
            reports.append(CheckReport(entrant.name, [str(error)]))
    for unloaded in submissions.unloaded:
        reports.append(CheckReport(unloaded.error.name))
        reports[-1].add_failure(unloaded.error)
    reports.sort(key=lambda report: report.name)
    return FolderReport(
        str(folder),
        problems=[problem for report in reports for problem in report.problems],
        failures=[failure for report in reports for failure in report.failures],
        strategies=reports,
    )


def _check(
    entrant: Entrant, rules: Rules, seed: int, games: int | None, options: JobOptions
) -> CheckReport:
    report = CheckReport(entrant.name)
    with Workers([entrant], rules, seed, options) as workers:
        start_checker(workers)
        try:
            trial = workers.call(trial_games, (0,), _TRIAL_SECONDS, games)
            report.games, report.games_per_second = len(trial.games), trial.games_per_second
            found = check_repeats(workers, (0,), trial.games, trial.points)
            report.problems += _repeat_problems(entrant.name, found, report.games)
            warn_of_faults(workers.setup, [0])
            if games:
                work = [Work((0,), [range(report.games, games)])]
                workers.map_games(play_games, work, lambda chunk: None)
                report.games = games
            report.positions = workers.call(_try_awkward, (0,))
        except StrategyError as error:
            report.add_failure(error)
    if not report.problems and not options.quiet:
        suggest_caching(rules, [(entrant, found.reads)])
    return report


def _repeat_problems(name: str, found: Repeats, games: int) -> list[str]:
    remedy = "Draw from view.rng, or views.random(k), which follow the seed."
    if found.generators:
        return [f"{name} uses {found.generators[0]}, so its results do not repeat. {remedy}"]
    if found.games:
        return [
            f"{name} does not repeat: {len(found.games):,} of {games:,} games went "
            f"differently the second time. The first was game {found.games[0]}. Usual causes:\n"
            "  state kept between games, on the class or in a global. Keep it in view.memory.\n"
            f"  a random generator of its own, or the clock. {remedy}\n"
            "  a loop over a set of names, whose order differs between processes. Sort it.\n"
            "  a float32 network, whose rounding depends on the batch size. Run it in float64."
        ]
    return []


def _try_awkward(context: JobContext, group: Group) -> int:
    """Ask the bot about awkward positions until time runs out, and return how many it answered."""
    spent, tried = 0.0, 0
    for decision in _awkward_positions(context.rules):
        player, started = context.player(group[0]), time.monotonic()
        try:
            engine.legal_moves(decision, player.choose(decision), player.reject_box)
            tried += 1
        except StrategyError as error:
            # These positions have no earlier moves, so a key can rightly be missing from `memory`.
            if not ("memory" in decision.reads and error.exception_type == "KeyError"):
                raise
        spent += min(time.monotonic() - started, 1.0)  # a longer call is probably compiling
        if spent > _AWKWARD_SECONDS:
            break
    return tried


def _awkward_positions(rules: Rules) -> Iterator[Decision]:
    """Extreme hands on extreme cards, shuffled so that even the first few are varied."""
    hands, cases = [hand[: rules.dice] for hand in _AWKWARD_HANDS], []
    for card in _cards(rules):
        most = rules.most_rolls_left(len(card) + 1)
        cases += [(card, hand, rolls) for hand in hands for rolls in {0, min(1, most), most}]
    random.Random(0).shuffle(cases)
    for number, (card, hand, rolls_left) in enumerate(cases):
        opponents = [card] if number % 4 == 3 else []
        first = decision_at(rules, hand, card, None)
        if announcers(rules, first.positions)[1][0] and rolls_left < rules.rerolls():
            card = {**card, ANNOUNCED: next(iter(view_at(first).options))}
        yield decision_at(rules, hand, card, rolls_left, opponents=opponents)


def _cards(rules: Rules) -> Iterator[dict[str, Any]]:
    """Cards with few boxes or one section filled, or one box open, at their least or most."""
    boxes = rules.boxes
    filled = [boxes[:count] for count in range(len(boxes))]
    if rules.columns:
        assert rules.grid
        chains = [tuple(boxes[box] for box in chain) for chain in rules.grid.chains]
        filled = [(), *(tuple(box for box in boxes if box != chain[-1]) for chain in chains)]
        filled += [sum(chains[:count], ()) for count in range(1, len(chains), 3)]
    elif not rules.forced_order:
        upper = tuple(box for box, face in zip(boxes, rules.upper_faces, strict=True) if face)
        lower = tuple(box for box in boxes if box not in upper)
        filled = [(), upper, lower, *((box,) for box in boxes[-2:])]
        filled += [tuple(box for box in boxes if box != last) for last in boxes]
    for names in dict.fromkeys(filled):
        mask = sum(1 << boxes.index(name) for name in names)
        if len(names) < len(boxes) and (rules.columns or rules.can_be_filled(np.array([mask]))[0]):
            for points in (rules.points.min(axis=0), rules.points.max(axis=0)):
                yield {name: int(points[boxes.index(name)]) for name in names}
