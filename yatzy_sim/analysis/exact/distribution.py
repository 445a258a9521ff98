"""`exact`: a bot's score distribution, computed without sampling.

The chances are carried forward one turn at a time. States that the bot cannot tell apart, because
they differ only in an upper total that it never reads, form a *class* and are asked about once.
"""

import math
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from yatzy_sim.analysis.exact.kernels import Links, ScoreChances, measure_scores, push_scores
from yatzy_sim.analysis.exact.turns import (
    Endings,
    class_count,
    distribution_cost,
    forecast,
    play_turns,
    refusal,
)
from yatzy_sim.bots.errors import InconsistentMoveError
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import take_rows, term_totals
from yatzy_sim.lineup.entering import StrategyLike, enter
from yatzy_sim.lineup.registry import Folders
from yatzy_sim.plugins.entrant import BotKind, Entrant
from yatzy_sim.support.arguments import (
    DEFAULT_MAX_MINUTES,
    DEFAULT_TIMEOUT,
    JobOptions,
    shared_arguments,
)
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.errors import InputError, check_type
from yatzy_sim.support.runtime import log, progress_bar
from yatzy_sim.support.statistics import median
from yatzy_sim.support.system import free_memory
from yatzy_sim.support.text import duration_text, size_text
from yatzy_sim.support.text_tables import Printable, Section, TextTable
from yatzy_sim.workers.jobs import Workers
from yatzy_sim.workers.repeatability import ROUNDING_ADVICE, warn_of_faults

_MAX_BYTES = 8_000_000_000
_MOST_CLASSES_PER_TASK = 512
_SECONDS_PER_TASK = 1.0


@dataclass(frozen=True, repr=False)
class Distribution(Printable):
    """A bot's exact score distribution, from `exact`. It prints as the command's text.

    Attributes:
        name: The bot's name.
        rules: The rules played.
        mean: The mean final score. `sd` is its standard deviation and `median` its median.
        bonus_rate: The chance of the bonus, or None if the rules have none.
        distribution: The probability of every score that can occur, by score.
    """

    name: str
    rules: Rules
    mean: float
    sd: float
    median: float
    bonus_rate: float | None
    distribution: dict[int, float]

    def as_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        return vars(self) | {"rules": self.rules.name}

    def sections(self) -> list[Section]:
        bonus = "" if self.bonus_rate is None else f", bonus {self.bonus_rate:.2%}"
        scores, below = list(self.distribution), np.cumsum(list(self.distribution.values()))
        shares = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)
        marks = [scores[0], *np.take(scores, np.searchsorted(below, shares)), scores[-1]]
        return [
            f"{self.name} on {self.rules.name}, exactly: "
            f"mean {self.mean:.4f}, SD {self.sd:.4f}, median {self.median:g}{bonus}",
            TextTable(
                ["percentile", "lowest", *(f"{100 * share:g}" for share in shares), "highest"],
                [["score", *map(str, marks)]],
            ),
        ]


@shared_arguments
def exact(
    strategy: StrategyLike,
    *,
    rules: RulesLike = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    max_minutes: float = DEFAULT_MAX_MINUTES,
    plugins: Folders = (),
) -> Distribution:
    """Compute the probability of every final score of a bot, without sampling.

    Args:
        max_minutes: Refuse a bot if the estimated time is longer than this.

    Returns:
        The probability of each score, with the mean and the standard deviation.

    Raises:
        InputError: An argument is wrong, or the bot is random, reads more than the position or
            would take too long.
        StrategyError: The bot failed. The message says where, and how to see it again.

    Example:
        >>> from yatzy_sim import exact
        >>> round(exact("greedy", rules="yacht").mean, 2)
        95.35
    """
    check_type(max_minutes, Real, "max_minutes", "a number")
    rules, entrant = load_rules(rules), enter(strategy, plugins, timeout)
    rules.check_simple("`exact` cannot evaluate a bot on")
    if entrant.kind is BotKind.PROGRAM:
        raise refusal(entrant.name, "it is a program, which is sent more than the position")
    states, by_state = _final_states(entrant, rules, JobOptions(jobs, timeout), max_minutes)

    bonuses, lengths = term_totals(rules, states), np.diff(by_state.start)
    offsets = by_state.lowest + bonuses - by_state.start[:-1]
    final_scores = np.arange(len(by_state.chances)) + offsets.repeat(lengths)
    chances = np.bincount(final_scores, by_state.chances)
    bonus_rate = float(by_state.chances[bonuses.repeat(lengths) > 0].sum())
    scores = np.arange(len(chances))
    mean = float(chances @ scores)
    return Distribution(
        name=entrant.name,
        rules=rules,
        mean=mean,
        sd=math.sqrt(chances @ (scores - mean) ** 2),
        median=median(chances),
        bonus_rate=bonus_rate if rules.bonus_points else None,
        distribution={score: chance for score, chance in enumerate(chances.tolist()) if chance},
    )


def _final_states(
    entrant: Entrant, rules: Rules, options: JobOptions, max_minutes: float
) -> tuple[Positions, ScoreChances]:
    """The states that the bot can end a game in, and the chances of their scores."""
    is_batch = not entrant.kind.is_plain
    # The move cache gives a plain bot stand-ins for some fields. If they mislead it, start again
    # with real values.
    for stand_ins in (False,) if is_batch else (True, False):
        with suppress(InconsistentMoveError), Workers([entrant], rules, 0, options) as workers:
            workers.backend.preload(forecast)
            return _ForwardPass(workers, max_minutes, stand_ins).run()
    reason = "it gave two answers in one position, so it is random or keeps state"
    error = refusal(entrant.name, reason)
    raise InputError(f"{error} {ROUNDING_ADVICE}") if is_batch else error


class _ForwardPass:
    """Carries the chances through a game, asking the bot about each turn's states on all cores."""

    def __init__(self, workers: Workers, max_minutes: float, stand_ins: bool) -> None:
        self._workers, self._max_minutes, self._stand_ins = workers, max_minutes, stand_ins
        self._rules, self._name = workers.setup.rules, workers.setup.entrants[0].name
        self._fixed_seconds, size = distribution_cost(self._rules)
        if size > (limit := min(_MAX_BYTES, free_memory())):
            raise self._too_costly(
                f"on {self._rules.name} it would take about {size_text(size)} of memory "
                f"and far too long, and the limit is {size_text(limit)}"
            )
        trial = workers.backend.call(forecast, (0,), stand_ins)
        self._reads_upper, self._seconds_per_class = trial.reads_upper, trial.seconds_per_class
        if trial.changed_games:
            warnings.warn(
                f"{self._name} played {trial.changed_games:,} of {trial.games:,} games differently "
                f"in a batch of another size, so its figures can vary a little. {ROUNDING_ADVICE}",
                stacklevel=2,
            )
        self._check_time()
        warn_of_faults(workers.setup, [0])

    def run(self) -> tuple[Positions, ScoreChances]:
        states = Positions.blank(1)
        scores = ScoreChances(np.zeros(1, np.int64), np.arange(2), np.ones(1))
        with progress_bar(f"Evaluating {self._name}", len(self._rules.boxes), "turns") as advance:
            for _ in self._rules.boxes:
                states, scores = _next_turn(self._workers, states, scores, *self._endings(states))
                advance(1)
        return states, scores

    def _endings(self, states: Positions) -> tuple[Ints, Endings]:
        """Return each state's class, and the ways in which the turns of each class end."""
        facts = [states.filled, states.live, states.rolls_left]
        if self._reads_upper:
            facts.append(states.upper)
        is_first = np.append(True, np.any([fact[1:] != fact[:-1] for fact in facts], axis=0))
        firsts = np.flatnonzero(is_first)
        size = int(np.clip(_SECONDS_PER_TASK / self._seconds_per_class, 1, _MOST_CLASSES_PER_TASK))
        results: dict[int, tuple[Endings, bool]] = {}

        def task(first: int) -> None:
            some = take_rows(states, firsts[first : first + size])
            endings, reads_upper = self._workers.backend.call(
                play_turns, (0,), some, self._stand_ins
            )
            results[first] = endings._replace(state=endings.state + first), reads_upper

        self._workers.run_tasks(partial(task, first) for first in range(0, len(firsts), size))
        if not self._reads_upper and any(reads_upper for _, reads_upper in results.values()):
            self._reads_upper = True  # the trial games missed this, so the classes were too coarse
            self._check_time()
            return self._endings(states)
        columns = zip(*(results[first][0] for first in sorted(results)), strict=True)
        return np.cumsum(is_first) - 1, Endings._make(map(np.concatenate, columns))

    def _check_time(self) -> None:
        """Tell the user the estimated time, or refuse the bot if that is too long."""
        asking = class_count(self._rules, self._reads_upper) * self._seconds_per_class
        seconds = (asking + self._fixed_seconds) / self._workers.threads
        if not seconds <= 60 * self._max_minutes:
            hint = " (reading bonus_needed multiplies the positions)" if self._reads_upper else ""
            raise self._too_costly(
                f"it would take about {duration_text(seconds)}{hint}, "
                f"and --max-minutes is {self._max_minutes:g}"
            )
        log.info(f"Evaluating {self._name} exactly is estimated to take {duration_text(seconds)}.")

    def _too_costly(self, reason: str) -> InputError:
        return InputError(
            f"{self._name} is not evaluated exactly: {reason}. Use `tournament` for an estimate."
        )


def _next_turn(
    workers: Workers, states: Positions, now: ScoreChances, classes: Ints, endings: Endings
) -> tuple[Positions, ScoreChances]:
    """The states that the endings lead to, and their chances. Those of a class are adjacent."""
    rules = workers.setup.rules
    class_filled = states.filled[np.diff(classes, prepend=-1) > 0]
    next_filled = class_filled[:, None] | 1 << np.arange(len(rules.boxes))
    sets, set_indexes = np.unique(next_filled, return_inverse=True)
    lives, saved_counts = int(endings.live.max()) + 1, int(endings.saved.max()) + 1
    shape = (len(sets), lives, saved_counts, rules.highest_threshold + 1)
    next_set = set_indexes.reshape(next_filled.shape)[endings.state, endings.box]
    links = Links(
        state_class=classes,
        upper=states.upper,
        first=np.searchsorted(endings.state, np.arange(len(class_filled) + 1)),
        row=(next_set * lives + endings.live) * saved_counts + endings.saved,
        upper_gain=endings.written * (rules.upper_faces > 0)[endings.box],
        gain=endings.gain,
        chance=endings.chance,
        totals=shape[3],
    )
    lowest, beyond = np.full(math.prod(shape), 2**31), np.zeros(math.prod(shape), np.int64)
    measure_scores(now, links, lowest, beyond)
    start = np.append(0, np.maximum(beyond - lowest, 0).cumsum())
    then = ScoreChances(lowest, start, np.zeros(start[-1]))
    # Only one thread adds to each row, so the sums have the same order on any number of cores.
    owners = np.arange(math.prod(shape[:3])) % workers.threads
    workers.run_tasks(
        partial(push_scores, now, links, owners == thread, then)
        for thread in range(workers.threads)
    )

    reached = np.flatnonzero(beyond)
    after = Positions.blank(len(reached))
    which_set, after.live[:], after.rolls_left[:], after.upper[:] = np.unravel_index(reached, shape)
    after.filled[:] = sets[which_set]
    return after, ScoreChances(lowest[reached], np.append(start[reached], start[-1]), then.chances)
