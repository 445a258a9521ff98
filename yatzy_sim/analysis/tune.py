"""Searching for the best values of a bot's parameters."""

import math
import time
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from yatzy_sim.analysis.evaluation import RAW_SCORES
from yatzy_sim.analysis.tune_search import Params, Search, Space, read_space
from yatzy_sim.analysis.tune_trials import Journal, Trial, TrialPlayer, Values, continuing, typed
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.parameters import Parameter, Value, as_json, show
from yatzy_sim.game.limits import MAX_SEED, TRIAL_GAMES, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.lineup.entering import StrategyLike, enter
from yatzy_sim.lineup.registry import Folders
from yatzy_sim.runs.identity import entrant_record
from yatzy_sim.solver.tables import table_if_any
from yatzy_sim.support.docstrings import shared_arguments
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out, as_path
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT, positive_number, whole_number
from yatzy_sim.support.runtime import carry_on, log
from yatzy_sim.support.text import counted, shell_words
from yatzy_sim.support.text_tables import Printable, Section, interval
from yatzy_sim.workers.context import Setup
from yatzy_sim.workers.jobs import Workers
from yatzy_sim.workers.options import JobOptions
from yatzy_sim.workers.repeatability import start_checker, warn_about_bot

_SECONDS_BETWEEN_NEWS = 10.0
_FAILURES_TOLD = 5
# The longer the search, the more games measure its result.
_FEWEST_BLOCKS, _TRIALS_A_BLOCK, _MOST_BLOCKS = 4, 30, 20
_HASTY_BLOCKS = 2

MAX_TRIALS = 10_000
MAX_TRIAL_GAMES = 1_000_000

_TRIALS_A_PARAMETER = 40


class Generation(NamedTuple):
    """Trials on the same dice, and how the best guess from before them did on those."""

    guess: Trial
    trials: list[Trial]


@dataclass(frozen=True, repr=False)
class Tuning(Printable):
    """The best values that `tune` found. It prints as the command's text.

    Attributes:
        name: The bot as it was given.
        best: Parameter -> its tuned value.
        argument: The tuned bot as a command line names it; None for an object from Python.
        trials: How many sets of values were tried. `failures` has those that made the bot fail.
        mean: The tuned bot's mean, to within `ci95`, in `games` games that had no part in choosing
            it.
        gain: Its lead over the bot as it was given in those games, to within `gain_ci95`.
        luck_adjusted: False if the rules' table was not at hand, so that raw scores were used.
        interrupted: Was the search stopped by Ctrl-C?
    """

    name: str
    rules: Rules
    seed: int
    best: Values
    argument: str | None
    games: int
    mean: float
    ci95: float | None
    gain: float
    gain_ci95: float | None
    luck_adjusted: bool
    interrupted: bool
    generations: list[Generation]
    fields: list[str]  # the lines of its class that hold the tuned values

    @property
    def trials(self) -> int:
        """How many sets of values were tried."""
        return sum(len(generation.trials) for generation in self.generations)

    @property
    def failures(self) -> list[Trial]:
        """The trials in which the bot failed, each with its `values` and the `failure`."""
        return [one for generation in self.generations for one in generation.trials if one.failure]

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        figures = {
            key: one for key, one in vars(self).items() if key not in ("generations", "fields")
        }
        return figures | {
            "rules": self.rules.name,
            "best": {key: as_json(value) for key, value in self.best.items()},
            "trials": self.trials,
            "failures": [{"values": one.values, "message": one.failure} for one in self.failures],
        }

    def sections(self) -> list[Section]:
        """The paragraphs and tables that it prints as."""
        failed = f" ({len(self.failures):,} failed)" * bool(self.failures)
        setting = (
            f"{self.rules.name}, {counted(self.trials, 'trial')}{failed}, seed {self.seed}, "
            f"{'luck-adjusted' if self.luck_adjusted else 'raw scores'}"
        )
        sections: list[Section] = [f"{self.conclusion()}\n{setting}"]
        if self.fields and self.gain > 0:
            sections.append("\n    ".join(["To keep them, put this in its class:", *self.fields]))
            if self.argument:
                sections.append(f"Or name it so:\n    {shell_words(self.argument)}")
        return sections

    def conclusion(self) -> str:
        """The result in a sentence or two."""
        if not self.trials:
            return f"There was no time for a trial of {self.name}."
        if not self.fields:
            return f"No values were found that are better than those of {self.name}."
        doubt = " That may be no gain at all." * (self.gain <= (self.gain_ci95 or 0))
        doubt = doubt if self.gain > 0 else " Keep the values that it has."
        return (
            f"With the {'best values so far' if self.interrupted else 'tuned values'}, {self.name} "
            f"gains {interval(self.gain, self.gain_ci95, sign='+')} points, and averages "
            f"{interval(self.mean, self.ci95)}, in {counted(self.games, 'fresh game')}.{doubt}"
        )


def field_line(parameter: Parameter, value: Value) -> str:
    """A parameter with this default, as a line of Python."""
    kind = f"Literal{list(parameter.choices)!r}" if parameter.choices else parameter.kind_name
    literal = f"Path({value.as_posix()!r})" if isinstance(value, Path) else repr(value)
    return f"{parameter.name}: {kind} = {literal}"


class Tuner:
    """One search, which can be finished wherever it is stopped."""

    def __init__(
        self, player: TrialPlayer, space: Space, journal: Journal, folder: Path | None
    ) -> None:
        self._player, self._journal, self._folder = player, journal, folder
        self._search = Search(space, player.seed)
        self._stored = {_key(one.first_game, one.values): one for one in journal.trials}
        self._start = self._search.guess
        self._star = self._start  # the best trial of the latest generation
        self._failures_told, self._last_news = 0, time.monotonic()
        self.generations: list[Generation] = []

    @property
    def trials(self) -> int:
        return sum(len(generation.trials) for generation in self.generations)

    def search(self, most_trials: int, deadline: float) -> None:
        """Play generations, each on new dice, until the trials or the time run out."""
        while self.trials < most_trials:
            guess, candidates = self._search.guess, self._search.ask()
            wanted = [guess, *candidates[: most_trials - self.trials]]
            played = self._recall_or_play(wanted, deadline)
            if len(played) < 2:
                return
            self.generations.append(Generation(played[0], played[1:]))
            self._star = wanted[_best_of(played)]
            if len(played) <= len(candidates):
                return
            self._search.tell([trial.mean for trial in played[1:]])

    def finish(self, *, in_haste: bool) -> tuple[Values, Trial]:
        """Let the likeliest values play off, and measure the winner on the next seed's games."""
        player, finalists = self._player, [self._start, self._search.guess, self._star]
        blocks = min(_FEWEST_BLOCKS + self.trials // _TRIALS_A_BLOCK, _MOST_BLOCKS)
        games = player.block * (_HASTY_BLOCKS if in_haste else blocks)
        first = self._next_games().start
        played = player.play(finalists, range(first, first + (games + 1) // 2), "Playing off")
        winner = finalists[_best_of(played)]
        player = replace(player, seed=(player.seed + 1) % (MAX_SEED + 1), skips_failures=False)
        (trial,) = player.play([winner], range(games), "Fresh games")
        return winner, trial

    def _next_games(self) -> range:
        block = self._player.block
        return range(len(self.generations) * block, (len(self.generations) + 1) * block)

    def _recall_or_play(self, wanted: Sequence[Values], deadline: float) -> list[Trial]:
        """A generation's trials, from the journal where it has them, as far as there is time."""
        games = self._next_games()
        keys = [_key(games.start, typed(values)) for values in wanted]
        missing = {
            key: one for key, one in zip(keys, wanted, strict=True) if key not in self._stored
        }
        if missing and time.monotonic() < deadline:
            self._tell_news()
            played = self._player.play(list(missing.values()), games, self._status(), deadline)
            self._stored |= zip(missing, played, strict=False)
            self._journal.trials += played
            if self._folder:
                self._journal.write(self._folder)
            self._tell_failures(played)
        return [self._stored[key] for key in takewhile(self._stored.__contains__, keys)]

    def _status(self) -> str:
        if not self.generations[1:]:
            return "Tuning"
        guess = self.generations[-1].guess
        gain = interval(guess.gain, guess.gain_ci95, sign="+")
        return f"{gain} points after {counted(self.trials, 'trial')}"

    def _tell_news(self) -> None:
        if self.generations[1:] and time.monotonic() - self._last_news > _SECONDS_BETWEEN_NEWS:
            log.info(self._status())
            self._last_news = time.monotonic()

    def _tell_failures(self, trials: list[Trial]) -> None:
        """Tell of the first failure in full, and of the next few in a line."""
        for failure in filter(None, (trial.failure for trial in trials)):
            if self._failures_told < _FAILURES_TOLD:
                text = failure.partition("\n")[0] if self._failures_told else failure
                log.warning(f"A trial is skipped: {text}")
            elif self._failures_told == _FAILURES_TOLD:
                log.warning("More trials are skipped. --json lists them all.")
            self._failures_told += 1


def _key(first_game: int, values: dict[str, str]) -> tuple[object, ...]:
    return first_game, *sorted(values.items())


def _best_of(trials: Sequence[Trial]) -> int:
    """The place of the trial with the highest mean; of equals, the first."""
    means = [-math.inf if trial.mean is None else trial.mean for trial in trials]
    return means.index(max(means))


@shared_arguments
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
        params: What to tune; by default every number. Texts such as "risk", "risk=0..2" and
            "style=bold,safe"; or a dict from names to None, a tuple (low, high) or a list.
        trials: How many sets of values to try. By default 40 for each parameter and 40 more, or
            with `minutes` as many as fit.
        minutes: Start no trial after so long.
        games: The games of one trial.
        seed: Picks the dice, and the optimiser's own random steps.
        out: A folder to keep the trials in. A search that is there is continued.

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

    has_table = table_if_any(rules, RAW_SCORES, jobs) is not None
    workers = Workers([bot], rules, seed, options, with_table=has_table)
    setup, folder = workers.setup, None if out is None else as_path(out, "out")
    journal = Journal(entrant_record("tournament", 0, bot, games), _settings(setup, space, games))
    player = TrialPlayer(workers, seed, games, journal.bot.files)
    with workers, continuing(folder, journal, bot, player.repeats) if folder else nullcontext():
        if journal.trials:
            log.info(f"Continuing {folder}.")
        start_checker(workers)
        warn_about_bot(workers, 0, games)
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
