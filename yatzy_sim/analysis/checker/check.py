"""Is a bot legal, repeatable and fit to run?"""

import time
from functools import partial

import numpy as np

from yatzy_sim.analysis.checker.awkward import awkward_positions
from yatzy_sim.analysis.checker.report import CheckError, CheckReport, FolderReport
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game import engine
from yatzy_sim.game.limits import game_count, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.harness.chunks import play_chunks
from yatzy_sim.harness.context import JobContext, Party, Setup, play_games
from yatzy_sim.harness.executor import Executor
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.harness.repeats import cache_advice, play_sample, sample_size, warn_of_faults
from yatzy_sim.harness.trial import cards_of_games, play_watching_generators, trial_games
from yatzy_sim.plugins.entering import StrategyLike, enter
from yatzy_sim.plugins.field import BOT_CAUSED_ERRORS, enter_field, folder_of
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.log import log
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT, time_limit

_TRIAL_SECONDS = 0.5
_AWKWARD_SECONDS = 10.0


def check(
    strategy: StrategyLike,
    *,
    rules: RulesLike = None,
    seed: int = 0,
    timeout: float = DEFAULT_TIMEOUT,
    plugins: Folders = (),
    games: int | None = None,
) -> CheckReport:
    """Try a bot in ordinary games and awkward positions.

    Args:
        strategy: A name or file as on the command line, a class or instance of a bot, or a folder
            of submissions.
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        seed: Picks the dice.
        timeout: The most seconds that one call to a user's bot may take.
        plugins: Folders of bots to know by name.
        games: How many games to play, as a tournament would; by default a moment's worth.

    Returns:
        What was tried, and the bot's speed.

    Raises:
        CheckError: The bot is not fit to run.
        InputError: An argument is wrong.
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
            report = _check(
                Setup.prepare(rules, seed, [entrant]), games, JobOptions(timeout=timeout)
            )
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
    field = enter_field([folder], plugins, timeout, keep_going=True)
    field.refuse_unfit(partial(Setup.prepare, rules, seed))
    options, reports = JobOptions(timeout=timeout, quiet=True), []
    for entrant in field.entrants:
        log.info(f"Checking {entrant.name}")
        try:
            reports.append(_check(Setup.prepare(rules, seed, [entrant]), games, options))
        except BOT_CAUSED_ERRORS as error:
            reports.append(CheckReport(entrant.name, [str(error)]))
    for unloaded in field.unloaded:
        reports.append(CheckReport(unloaded.error.name))
        reports[-1].add_failure(unloaded.error)
    reports.sort(key=lambda report: report.name)
    return FolderReport(
        str(folder),
        problems=[problem for report in reports for problem in report.problems],
        failures=[failure for report in reports for failure in report.failures],
        strategies=reports,
    )


def _check(setup: Setup, games: int | None, options: JobOptions) -> CheckReport:
    (entrant,) = setup.entrants
    report = CheckReport(entrant.name)
    with Executor(setup, options, trial_games, checks=True) as executor:
        call = executor.call
        try:
            cards, report.games_per_second = call(trial_games, (0,), _TRIAL_SECONDS, (), games)
            report.games = cards.shape[1]
            again, generators = executor.workers.call(
                _play_backward, (0,), report.games, fresh=True
            )
            report.problems += _unrepeatable(entrant.name, cards, again, generators)
            sample = call(play_sample, (0,), range(sample_size(report.games, None)))
            warn_of_faults((), sample.near_misses)
            if games:
                play_chunks(
                    executor, {(0,): [range(report.games, games)]}, lambda *_: None, play_games
                )
                report.games = games
            report.positions = call(_try_awkward, (0,))
        except StrategyError as error:
            report.add_failure(error)
            return report
    advice = cache_advice([entrant] if sample.reads_position_only else [])
    if advice and not report.problems and not options.quiet:
        log.info(advice)
    return report


def _play_backward(context: JobContext, party: Party, games: int) -> tuple[Ints, list[str]]:
    """The cards of the same games, and the global generators that playing them moved."""
    # The generators are not watched in the first game, since loading weights may use them.
    last_game = cards_of_games(context, party, range(games - 1, games))
    if games == 1:
        return last_game, []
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
            "  a loop over a set of names, whose order differs between processes. Sort it.\n"
            "  a float32 network, which rounds by the size of the batch. Run it in float64."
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
