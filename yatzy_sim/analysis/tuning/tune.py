"""Tuning a bot's parameters."""

import math
import time
import warnings
from contextlib import nullcontext
from dataclasses import replace

from yatzy_sim.analysis.scores import play_scores, scored_setup
from yatzy_sim.analysis.tuning.journal import Journal, continuing
from yatzy_sim.analysis.tuning.space import Params, Space, read_space
from yatzy_sim.analysis.tuning.trials import TrialPlayer
from yatzy_sim.analysis.tuning.tuner import Tuner
from yatzy_sim.analysis.tuning.tuning import Tuning, field_line
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.parameters import show
from yatzy_sim.game.limits import TRIAL_GAMES, seed_number
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.harness.context import Setup
from yatzy_sim.harness.executor import Executor
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.harness.repeats import warn_unless_repeatable
from yatzy_sim.plugins.entering import StrategyLike, enter
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.runs.playing import entrant_record
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out, as_path
from yatzy_sim.support.interrupts import carry_on
from yatzy_sim.support.log import log
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT, positive_number, whole_number

MAX_TRIALS = 10_000
MAX_TRIAL_GAMES = 1_000_000

_TRIALS_A_PARAMETER = 40


def tune(
    strategy: StrategyLike,
    params: Params = (),
    *,
    trials: int | None = None,
    minutes: float | None = None,
    games: int = TRIAL_GAMES,
    seed: int = 0,
    rules: RulesLike = None,
    out: Out = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    plugins: Folders = (),
    scheduler: str | None = None,
) -> Tuning:
    """Search for the parameter values with the highest mean. Ctrl-C returns the best so far.

    Args:
        strategy: A name or file as on the command line, or a class or instance of a bot.
        params: What to tune; by default every number. Texts such as "risk", "risk=0..2" and
            "style=bold,safe"; or a dict from names to None, a tuple (low, high) or a list.
        trials: How many sets of values to try. By default 40 for each parameter and 40 more, or
            with `minutes` as many as fit.
        minutes: Start no trial after so long.
        games: The games of one trial.
        seed: Picks the dice, and the optimiser's own random steps.
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        out: A folder to keep the trials in. A search that is there is continued.
        jobs: How many cores to use; by default all.
        timeout: The most seconds that one call to a user's bot may take.
        plugins: Folders of bots to know by name.
        scheduler: The address of a Dask scheduler whose workers are to play.

    Returns:
        The best values, and what they gain in fresh games.

    Raises:
        InputError: An argument is wrong, or `out` holds a different search.
        StrategyError: The bot failed as it was given, or with the values that were found best.
    """
    seconds = math.inf if minutes is None else 60 * positive_number(minutes, "The time", "minutes")
    if trials is not None:
        trials = whole_number(trials, "The number of trials", 1, MAX_TRIALS)
    games = whole_number(games, "The number of games in a trial", 1, MAX_TRIAL_GAMES)
    seed, rules, options = (
        seed_number(seed),
        load_rules(rules),
        JobOptions(jobs, timeout, scheduler),
    )
    bot = replace(enter(strategy, plugins, timeout, to_vary=True), label=None)
    space = read_space(bot, params)
    for warning in bot.source.sweep_warnings(space):
        warnings.warn(warning, stacklevel=2)
    usual = MAX_TRIALS if minutes else min(_TRIALS_A_PARAMETER * (len(space) + 1), MAX_TRIALS)

    setup, folder = (
        scored_setup(rules, seed, [bot], jobs),
        None if out is None else as_path(out, "out"),
    )
    journal = Journal(entrant_record("tournament", 0, bot, games), _settings(setup, space, games))
    player = TrialPlayer(setup, options, games, journal.bot.files)
    with continuing(folder, journal, bot, player.repeats) if folder else nullcontext():
        if journal.trials:
            log.info(f"Continuing {folder}.")
        with Executor(setup, options, play_scores, checks=True) as executor:
            warn_unless_repeatable(executor, 0, games)
        tuner = Tuner(player, space, journal, folder)
        try:
            return _search(setup, tuner, trials or usual, time.monotonic() + seconds)
        except (InputError, StrategyError, KeyboardInterrupt) as error:
            if folder and journal.trials:
                error.add_note(f"The trials so far are in {folder}.")
            raise


def _settings(setup: Setup, space: Space, games: int) -> dict[str, str]:
    return {
        "seed": str(setup.seed),
        "rules": setup.rules.digest[:12],
        "luck_adjust": show(setup.optimum is not None),
        "games": str(games),
        "params": "; ".join(f"{key}={axis}" for key, axis in space.items()),
    }


def _search(setup: Setup, tuner: Tuner, trials: int, deadline: float) -> Tuning:
    try:
        tuner.search(trials, deadline)
        (values, trial), interrupted = tuner.finish(in_haste=False), False
    except KeyboardInterrupt:
        carry_on()
        log.info("Measuring the best so far. Press Ctrl-C again to do without.")
        (values, trial), interrupted = tuner.finish(in_haste=True), True
    (bot,) = setup.entrants
    tuned, parameters = bot.with_values(values), bot.description.parameters
    fields = [
        field_line(parameters[key], value)
        for key, value in tuned.values.items()
        if key in values or value != parameters[key].default
    ]
    assert trial.mean is not None and trial.gain is not None
    return Tuning(
        name=bot.name,
        rules=setup.rules,
        seed=setup.seed,
        best=values,
        argument=tuned.spec,
        games=trial.games,
        mean=trial.mean,
        ci95=trial.ci95,
        gain=trial.gain,
        gain_ci95=trial.gain_ci95,
        luck_adjusted=setup.optimum is not None,
        interrupted=interrupted,
        generations=tuner.generations,
        fields=[] if tuned.values == bot.values else fields,
    )
