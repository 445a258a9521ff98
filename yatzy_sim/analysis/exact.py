"""A bot's whole score distribution, computed with no sampling."""

import math
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from yatzy_sim.analysis.exact_kernels import Links, ScoreChances, measure_scores, push_scores
from yatzy_sim.analysis.exact_turns import (
    Endings,
    forecast,
    group_count,
    play_turns,
    pushing_cost,
    refusal,
)
from yatzy_sim.bots.errors import TwoAnswersError
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import take_rows
from yatzy_sim.lineup.entering import StrategyLike, enter
from yatzy_sim.lineup.registry import Folders
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.sources import Command
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.docstrings import shared_arguments
from yatzy_sim.support.errors import InputError, check_type
from yatzy_sim.support.numbers import DEFAULT_MAX_MINUTES, DEFAULT_TIMEOUT
from yatzy_sim.support.runtime import log, progress_bar
from yatzy_sim.support.statistics import median
from yatzy_sim.support.system import free_memory
from yatzy_sim.support.text import duration_text, size_text
from yatzy_sim.support.text_tables import Printable, Section, TextTable
from yatzy_sim.workers.jobs import Workers
from yatzy_sim.workers.options import JobOptions
from yatzy_sim.workers.repeatability import ROUNDING_ADVICE, warn_of_faults

MAX_BYTES = 8_000_000_000

_MOST_GROUPS_A_TASK = 512
_SECONDS_A_TASK = 1.0


@dataclass(frozen=True, repr=False)
class Distribution(Printable):
    """A bot's exact score distribution, from `exact`. It prints as the command's text.

    Attributes:
        name: The bot's name.
        rules: The rules played.
        mean: Of the final score, as are `sd` and `median`.
        bonus_rate: The chance of the bonus, or None if the rules have none.
        distribution: Score -> its probability, for every score that can occur.
    """

    name: str
    rules: Rules
    mean: float
    sd: float
    median: float
    bonus_rate: float | None
    distribution: dict[int, float]

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return vars(self) | {"rules": self.rules.name}

    def sections(self) -> list[Section]:
        """The paragraphs and tables that it prints as."""
        bonus = "" if self.bonus_rate is None else f", bonus {self.bonus_rate:.2%}"
        scores, below = list(self.distribution), np.cumsum(list(self.distribution.values()))
        shares = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)
        marks = [
            scores[0],
            *(scores[np.searchsorted(below, share)] for share in shares),
            scores[-1],
        ]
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
    """Work out the chance of every score, with no sampling.

    Args:
        max_minutes: Refuse a bot that is estimated to take longer.

    Returns:
        The distribution of the bot's final score.

    Raises:
        InputError: An argument is wrong, or the bot is random, reads more than the position or
            would take too long.
        StrategyError: A bot failed. The message says where, and how to see it again.
    """
    check_type(max_minutes, Real, "max_minutes", "a number")
    rules, entrant = load_rules(rules), enter(strategy, plugins, timeout)
    if isinstance(entrant.source, Command):
        raise refusal(entrant.name, "it is a program, which is told more than the position")
    states, scores_so_far = final_states(entrant, rules, JobOptions(jobs, timeout), max_minutes)

    earned = states.upper >= rules.bonus_threshold
    lengths = np.diff(scores_so_far.start)
    offsets = scores_so_far.lowest + earned * rules.bonus_points - scores_so_far.start[:-1]
    chances = np.bincount(
        np.arange(len(scores_so_far.chances)) + offsets.repeat(lengths), scores_so_far.chances
    )
    scores = np.arange(len(chances))
    mean = float(chances @ scores)
    return Distribution(
        name=entrant.name,
        rules=rules,
        mean=mean,
        sd=math.sqrt(chances @ (scores - mean) ** 2),
        median=median(chances),
        bonus_rate=float(scores_so_far.chances[earned.repeat(lengths)].sum())
        if rules.bonus_points
        else None,
        distribution={score: chance for score, chance in enumerate(chances.tolist()) if chance},
    )


def final_states(
    entrant: Entrant, rules: Rules, options: JobOptions, max_minutes: float
) -> tuple[Positions, ScoreChances]:
    """The full cards that the one entrant can end with, and the chances of their scores."""
    is_batch = not entrant.kind.is_plain
    # A plain bot has not asked for stand-ins, so if they mislead it, it gets real values.
    for stand_ins in (False,) if is_batch else (True, False):
        with suppress(TwoAnswersError), Workers([entrant], rules, 0, options) as workers:
            workers.backend.preload(forecast)
            return _Pass(workers, max_minutes, stand_ins).run()
    error = refusal(
        entrant.name,
        "it gave two answers in one position, so it is random or keeps state",
    )
    raise InputError(f"{error} {ROUNDING_ADVICE}") if is_batch else error


class _Pass:
    """Asks the bot about one turn's states at a time, on all cores."""

    def __init__(self, workers: Workers, max_minutes: float, stand_ins: bool) -> None:
        self._workers, self._max_minutes, self._stand_ins = workers, max_minutes, stand_ins
        self._rules, self._name = workers.setup.rules, workers.setup.entrants[0].name
        self._push_seconds, size = pushing_cost(self._rules)
        if size > (limit := min(MAX_BYTES, free_memory())):
            raise _too_costly(
                self._name,
                f"on {self._rules.name} it would take about {size_text(size)} of memory "
                f"and far too long, and the limit is {size_text(limit)}",
            )
        trial = workers.backend.call(forecast, (0,), stand_ins)
        self._by_upper, self._seconds_a_group = trial.reads_upper, trial.seconds_a_group
        if trial.changed_games:
            warnings.warn(
                f"{self._name} played {trial.changed_games:,} of {trial.games:,} games otherwise "
                f"in a batch of another size, so its figures can vary a little. {ROUNDING_ADVICE}",
                stacklevel=2,
            )
        self._announce()
        warn_of_faults((), trial.near_misses)

    def run(self) -> tuple[Positions, ScoreChances]:
        states = Positions.blank(1)
        scores = ScoreChances(np.zeros(1, np.int64), np.arange(2), np.ones(1))
        with progress_bar(f"Evaluating {self._name}", len(self._rules.boxes), "turns") as advance:
            for _ in self._rules.boxes:
                states, scores = _next_turn(self._workers, states, scores, *self._endings(states))
                advance(1)
        return states, scores

    def _endings(self, states: Positions) -> tuple[Ints, Endings]:
        """Each state's group, and how the groups' turns end."""
        facts = [states.filled, states.live, states.rolls_left, states.upper * self._by_upper]
        is_first = np.append(True, np.any([fact[1:] != fact[:-1] for fact in facts], axis=0))
        firsts = np.flatnonzero(is_first)
        size = int(np.clip(_SECONDS_A_TASK / self._seconds_a_group, 1, _MOST_GROUPS_A_TASK))
        results: dict[int, tuple[Endings, bool]] = {}

        def task(first: int) -> None:
            some = take_rows(states, firsts[first : first + size])
            endings, by_upper = self._workers.backend.call(play_turns, (0,), some, self._stand_ins)
            results[first] = endings._replace(state=endings.state + first), by_upper

        self._workers.run_tasks(partial(task, first) for first in range(0, len(firsts), size))
        if not self._by_upper and any(by_upper for _, by_upper in results.values()):
            self._by_upper = True  # the trial missed it, so the groups were too coarse
            self._announce()
            return self._endings(states)
        columns = zip(*(results[first][0] for first in sorted(results)), strict=True)
        return np.cumsum(is_first) - 1, Endings._make(map(np.concatenate, columns))

    def _announce(self) -> None:
        asking = group_count(self._rules, self._by_upper) * self._seconds_a_group
        seconds = (asking + self._push_seconds) / self._workers.threads
        if not seconds <= 60 * self._max_minutes:
            hint = " (reading bonus_needed multiplies the positions)" if self._by_upper else ""
            raise _too_costly(
                self._name,
                f"it would take about {duration_text(seconds)}{hint}, "
                f"and --max-minutes is {self._max_minutes:g}",
            )
        log.info(f"Evaluating {self._name} exactly is estimated to take {duration_text(seconds)}.")


def _too_costly(name: str, reason: str) -> InputError:
    return InputError(f"{name} is not evaluated exactly: {reason}. `tournament` estimates it.")


def _next_turn(
    workers: Workers,
    states: Positions,
    scores_so_far: ScoreChances,
    groups: Ints,
    endings: Endings,
) -> tuple[Positions, ScoreChances]:
    """The states that the endings lead to, sorted with the upper total last."""
    rules = workers.setup.rules
    group_filled = states.filled[np.diff(groups, prepend=-1) > 0]
    sets, places = np.unique(
        group_filled[:, None] | 1 << np.arange(len(rules.boxes)), return_inverse=True
    )
    shape = (
        len(sets),
        int(endings.live.max()) + 1,
        int(endings.saved.max()) + 1,
        rules.bonus_threshold + 1,
    )
    next_set = places.reshape(len(group_filled), -1)[endings.state, endings.box]
    links = Links(
        group=groups,
        upper=states.upper,
        first=np.searchsorted(endings.state, np.arange(len(group_filled) + 1)),
        row=(next_set * shape[1] + endings.live) * shape[2] + endings.saved,
        upper_gain=endings.written * (rules.upper_faces > 0)[endings.box],
        gain=endings.gain,
        chance=endings.chance,
        totals=shape[3],
    )
    lowest, beyond = np.full(math.prod(shape), 2**31), np.zeros(math.prod(shape), np.int64)
    measure_scores(scores_so_far, links, lowest, beyond)
    start = np.append(0, np.maximum(beyond - lowest, 0).cumsum())
    chances = np.zeros(start[-1])
    # Each row is one thread's, so the sums are in the same order on any number of cores.
    then, owners = ScoreChances(lowest, start, chances), np.arange(math.prod(shape[:3]))
    workers.run_tasks(
        partial(push_scores, scores_so_far, links, owners % workers.threads == thread, then)
        for thread in range(workers.threads)
    )

    reached = np.flatnonzero(beyond)
    which_set, live, saved, upper = np.unravel_index(reached, shape)
    after = Positions.blank(len(reached))
    after.filled[:], after.live[:], after.rolls_left[:], after.upper[:] = (
        sets[which_set],
        live,
        saved,
        upper,
    )
    return after, ScoreChances(lowest[reached], np.append(start[reached], start[-1]), chances)
