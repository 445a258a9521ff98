"""`tune`: search for the values of a bot's parameters that give the most points or wins."""

import math
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from yatzy_sim.analysis.tune.search import Params, Search, Space, read_space
from yatzy_sim.analysis.tune.trials import (
    Journal,
    Trial,
    TrialPlayer,
    Values,
    as_texts,
    continuing,
    was_unadjusted,
)
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.parameters import Parameter, Value, as_json, value_text
from yatzy_sim.game.limits import TRIAL_GAMES, later_seed, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.lineup.entering import Lineup, StrategyLike, enter
from yatzy_sim.lineup.registry import Folders
from yatzy_sim.runs.measure import (
    RAW_SCORES,
    Measure,
    adjustment_text,
    against_text,
    enter_opponents,
    figure_text,
    measure_of,
    named_apart,
)
from yatzy_sim.solver import ValuesKind
from yatzy_sim.solver.learned.loading import kind_of, values_if_any
from yatzy_sim.store.manifest import folder_name
from yatzy_sim.store.records import entrant_record, list_surroundings
from yatzy_sim.support.arguments import (
    DEFAULT_TIMEOUT,
    JobOptions,
    positive_number,
    shared_arguments,
    whole_number,
)
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out, as_path
from yatzy_sim.support.runtime import cancel_forced_exit, log
from yatzy_sim.support.text import counted, shell_words
from yatzy_sim.support.text_tables import Printable, Section
from yatzy_sim.workers.copies import to_vary
from yatzy_sim.workers.jobs import Workers
from yatzy_sim.workers.repeatability import start_checker, warn_about_bot

MAX_TRIALS = 10_000
MAX_TRIAL_GAMES = 1_000_000

_TRIALS_PER_PARAMETER = 40
_SECONDS_BETWEEN_LOGS = 10.0
_FAILURES_LOGGED = 5
# The result is measured in chunks of one trial's games. A longer search gets more of them.
_FEWEST_CHUNKS, _TRIALS_PER_CHUNK, _MOST_CHUNKS = 4, 30, 20
_CHUNKS_AFTER_CTRL_C = 2


class Generation(NamedTuple):
    """Trials that share their dice. `guess` is how the previous best guess did on those dice."""

    guess: Trial
    trials: list[Trial]


@dataclass(frozen=True, repr=False)
class Tuning(Printable):
    """The best values that `tune` found. It prints as the command's text.

    Attributes:
        name: The name of the original bot.
        best: The tuned value of each parameter, by name.
        argument: The tuned bot as a command-line argument, or None for an object from Python.
        mean: The tuned bot's mean score in `games` fresh games, which had no part in choosing it.
            `ci95` is the half-width of the 95% confidence interval.
        gain: Its lead over the original bot in those games, to within `gain_ci95`.
        measure: "points", or "win" if it played `against` the bots of these names. Then `mean` and
            `gain` are shares of the win.
        luck_adjusted: False if the rules had no values, so that raw scores were used.
        judged_by: "exact" or "learned": the values that took the luck out, or None.
        interrupted: True if the search was stopped by Ctrl-C.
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
    judged_by: ValuesKind | None
    interrupted: bool
    measure: Measure
    against: list[str]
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
        """The result as `--json` prints it."""
        figures = dict(vars(self))
        del figures["generations"], figures["fields"]
        return figures | {
            "rules": self.rules.name,
            "best": {key: as_json(value) for key, value in self.best.items()},
            "trials": self.trials,
            "failures": [{"values": one.values, "message": one.failure} for one in self.failures],
        }

    def sections(self) -> list[Section]:
        failed = f" ({len(self.failures):,} failed)" if self.failures else ""
        setting = (
            f"{self.rules.name}, {counted(self.trials, 'trial')}{failed}"
            f"{against_text(self.against)}, seed {self.seed}, "
            f"{adjustment_text(self.judged_by)}"
        )
        sections: list[Section] = [f"{self.conclusion()}\n{setting}"]
        if self.fields and self.gain > 0:
            sections.append("\n    ".join(["To keep them, put this in its class:", *self.fields]))
            if self.argument:
                sections.append(f"Or name it like this:\n    {shell_words(self.argument)}")
        return sections

    def conclusion(self) -> str:
        """The result in a sentence or two."""
        if not self.trials:
            return f"There was no time for a trial of {self.name}."
        if not self.fields:
            return f"No values were found that are better than those of {self.name}."
        doubt = ""
        if self.gain <= 0:
            doubt = " Keep the values that it has."
        elif self.gain <= (self.gain_ci95 or 0):
            doubt = " That may be no gain at all."
        gain = _gain_text(self.measure, self.gain, self.gain_ci95)
        mean = figure_text(self.measure, self.mean, self.ci95)
        return (
            f"With the {'best values so far' if self.interrupted else 'tuned values'}, {self.name} "
            f"gains {gain}, and {'wins' if self.against else 'averages'} {mean}, "
            f"in {counted(self.games, 'fresh game')}.{doubt}"
        )


def _gain_text(measure: Measure, gain: float | None, ci95: float | None) -> str:
    return (
        f"{figure_text(measure, gain, ci95, '+')} {'of the win' if measure == 'win' else 'points'}"
    )


@shared_arguments
def tune(
    strategy: StrategyLike,
    params: Params = (),
    *,
    against: Lineup = (),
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
    """Search for the parameter values that give a bot the most points, or with `against` wins.

    Ctrl-C stops the search and returns the best values so far. An instance is copied for each set
    of values, as in `sweep`. If the bot has an `__init__` of its own, give its class instead.

    Args:
        params: What to tune. By default, every number. Give strings such as "risk", "risk=0..2"
            and "style=bold,safe", or a dict from names to None, a tuple (low, high) or a list.
        trials: How many sets of values to try. By default 40 for each parameter and 40 more, or
            with `minutes` as many as fit.
        minutes: Start no more trials after this many minutes.
        games: How many games each trial plays.
        seed: The seed of the dice and of the optimiser's random steps.
        out: A folder to store the trials in, or to continue from. By default, nothing is stored.

    Returns:
        The best values, and their gain as measured in games that no trial played.

    Raises:
        InputError: An argument is wrong, or `out` holds a different search.
        StrategyError: The bot failed with its original values, or with the best ones found.

    Example:
        >>> from yatzy_sim import tune
        >>> tune("greedy", ["face_ties"], trials=8, games=200, rules="yacht").best
        {'face_ties': 'high'}
    """
    seconds = math.inf if minutes is None else 60 * positive_number(minutes, "The time", "minutes")
    if trials is not None:
        trials = whole_number(trials, "The number of trials", 1, MAX_TRIALS)
    games = whole_number(games, "The number of games in a trial", 1, MAX_TRIAL_GAMES)
    seed, rules = seed_number(seed), load_rules(rules)
    options = JobOptions(jobs, timeout, scheduler)
    bot = to_vary(enter(strategy, plugins, timeout), rules, seed)
    space = read_space(bot, params)
    usual = MAX_TRIALS if minutes else min(_TRIALS_PER_PARAMETER * (len(space) + 1), MAX_TRIALS)

    folder = None if out is None else as_path(out, "out")
    values = None if was_unadjusted(folder) else kind_of(values_if_any(rules, RAW_SCORES, jobs))
    opponents = named_apart(enter_opponents(against, plugins, timeout), bot)
    workers = Workers([bot], rules, seed, options, judged_by=values, against=opponents)
    bot, *opponents = workers.setup.entrants
    settings = {
        "seed": str(seed),
        "rules": rules.digest[:12],
        "luck_adjust": value_text(bool(values)),
        "games": str(games),
        "params": "; ".join(f"{key}={axis}" for key, axis in space.items()),
    }
    if opponents:
        settings["against"] = "; ".join(f"{one.name} ({one.identity[:20]})" for one in opponents)
    journal = Journal(entrant_record(bot, folder_name(0, bot.name), games), settings)
    listing = list_surroundings(bot)
    typed = [params] if isinstance(params, str) else params
    words = ["tune", bot.spec, *(f"--param={one}" for one in typed)]
    with workers, ExitStack() as exits:
        handicaps = workers.handicaps(workers.setup.group_of(0))
        player = TrialPlayer(workers, seed, games, journal.bot.files, listing, handicaps, words)
        if folder:
            exits.enter_context(continuing(folder, journal, player))
        if journal.trials:
            log.info(f"Continuing {folder}.")
        start_checker(workers)
        warn_about_bot(workers, 0, games)
        tuner = _Tuner(player, space, journal, folder)
        try:
            return tuner.run(trials or usual, time.monotonic() + seconds)
        except (InputError, StrategyError, KeyboardInterrupt) as error:
            if folder and journal.trials:
                error.add_note(f"The trials so far are in {folder}.")
            raise


class _Tuner:
    """Runs one search, and measures its best values even if it is stopped early."""

    def __init__(
        self, player: TrialPlayer, space: Space, journal: Journal, folder: Path | None
    ) -> None:
        self._player, self._journal, self._folder = player, journal, folder
        self._search = Search(space, player.seed)
        self._stored = {_key(one.first_game, one.values): one for one in journal.trials}
        self._start = self._search.guess
        self._latest_best = self._start  # the values of the latest generation's best trial
        self._failures, self._last_log = 0, time.monotonic()
        self._generations: list[Generation] = []
        self._trials = 0

    def run(self, most_trials: int, deadline: float) -> Tuning:
        try:
            self._play_generations(most_trials, deadline)
            return self._finish(interrupted=False)
        except KeyboardInterrupt:
            cancel_forced_exit()
            log.info("Measuring the best values so far. Press Ctrl-C again to skip this.")
            return self._finish(interrupted=True)

    def _play_generations(self, most_trials: int, deadline: float) -> None:
        """Play generations, each on new dice, until the trials or the time run out."""
        while self._trials < most_trials:
            guess, candidates = self._search.guess, self._search.ask()
            wanted = [guess, *candidates[: most_trials - self._trials]]
            played = self._recall_or_play(wanted, deadline)
            if len(played) < 2:
                return
            self._generations.append(Generation(played[0], played[1:]))
            self._trials += len(played) - 1
            self._latest_best = wanted[_best_of(played)]
            if len(played) <= len(candidates):
                return
            self._search.tell([trial.mean for trial in played[1:]])

    def _finish(self, *, interrupted: bool) -> Tuning:
        """Let three finalists play off, and measure the winner on the games of the next seed."""
        player, finalists = self._player, [self._start, self._search.guess, self._latest_best]
        chunks = min(_FEWEST_CHUNKS + self._trials // _TRIALS_PER_CHUNK, _MOST_CHUNKS)
        games = player.chunk_size * (_CHUNKS_AFTER_CTRL_C if interrupted else chunks)
        first = len(self._generations) * player.chunk_size
        played = player.play(finalists, range(first, first + (games + 1) // 2), "Playing off")
        winner = finalists[_best_of(played)]
        player = replace(player, seed=later_seed(player.seed), skips_failures=False)
        (trial,) = player.play([winner], range(games), "Fresh games")
        assert trial.mean is not None and trial.gain is not None

        setup = player.workers.setup
        bot = setup.entrants[0]
        tuned, parameters = bot.with_values(winner), bot.description.parameters
        fields = [
            _field_line(parameters[key], value)
            for key, value in tuned.values.items()
            if key in winner or value != parameters[key].default
        ]
        return Tuning(
            name=bot.name,
            rules=setup.rules,
            seed=setup.seed,
            best=winner,
            argument=tuned.spec,
            games=trial.games,
            mean=trial.mean,
            ci95=trial.ci95,
            gain=trial.gain,
            gain_ci95=trial.gain_ci95,
            luck_adjusted=bool(setup.judged_by),
            judged_by=setup.judged_by,
            interrupted=interrupted,
            measure=measure_of(setup),
            against=[one.name for one in setup.members(setup.opponents)],
            generations=self._generations,
            fields=[] if tuned.values == bot.values else fields,
        )

    def _recall_or_play(self, wanted: Sequence[Values], deadline: float) -> list[Trial]:
        """Take a generation's trials from the journal, and play the others while there is time."""
        first = len(self._generations) * self._player.chunk_size
        games = range(first, first + self._player.chunk_size)
        keys = [_key(first, as_texts(values)) for values in wanted]
        missing = {
            key: one for key, one in zip(keys, wanted, strict=True) if key not in self._stored
        }
        if missing and time.monotonic() < deadline:
            played = self._player.play(list(missing.values()), games, self._progress(), deadline)
            self._stored |= zip(missing, played, strict=False)
            self._journal.trials += played
            if self._folder:
                self._journal.write(self._folder, self._player.listing)
            self._log_failures(played)
        return [self._stored[key] for key in takewhile(self._stored.__contains__, keys)]

    def _progress(self) -> str:
        """Return the title of the progress bar, and log it now and then."""
        if len(self._generations) < 2:
            return "Tuning"
        guess = self._generations[-1].guess
        gain = _gain_text(measure_of(self._player.workers.setup), guess.gain, guess.gain_ci95)
        before = self._trials - len(self._generations[-1].trials)  # those that led to the guess
        title = f"{gain} after {counted(before, 'trial')}"
        if time.monotonic() - self._last_log > _SECONDS_BETWEEN_LOGS:
            log.info(title)
            self._last_log = time.monotonic()
        return title

    def _log_failures(self, trials: list[Trial]) -> None:
        """Log the first failure in full, and the first line of each of the next few."""
        for failure in filter(None, (trial.failure for trial in trials)):
            if self._failures < _FAILURES_LOGGED:
                text = failure.partition("\n")[0] if self._failures else failure
                log.warning(f"A trial is skipped: {text}")
            elif self._failures == _FAILURES_LOGGED:
                log.warning("More trials are skipped. --json lists them all.")
            self._failures += 1


def _key(first_game: int, values: dict[str, str]) -> tuple[object, ...]:
    return first_game, *sorted(values.items())


def _best_of(trials: Sequence[Trial]) -> int:
    """The index of the first trial that has the highest mean."""
    means = [-math.inf if trial.mean is None else trial.mean for trial in trials]
    return means.index(max(means))


def _field_line(parameter: Parameter, value: Value) -> str:
    """The line of Python that declares a parameter with this value as its default."""
    kind = f"Literal{list(parameter.choices)!r}" if parameter.choices else parameter.kind_name
    literal = f"Path({value.as_posix()!r})" if isinstance(value, Path) else repr(value)
    return f"{parameter.name}: {kind} = {literal}"
