"""Pushing probability forward, a turn at a time, through every state that a bot reaches."""

import math
import warnings
from contextlib import suppress
from functools import partial

import numpy as np

from yatzy_sim.analysis.exact.forecast import forecast, group_count, pushing_cost
from yatzy_sim.analysis.exact.kernels import Links, ScoreChances, measure_scores, push_scores
from yatzy_sim.analysis.exact.turn import Endings, play_turns, refusal
from yatzy_sim.bots.errors import TwoAnswersError
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.state import take_rows
from yatzy_sim.harness.context import Setup
from yatzy_sim.harness.executor import Executor
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.harness.repeats import ROUNDING_ADVICE, near_misses, warn_of_faults
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.log import log
from yatzy_sim.support.memory import free_memory
from yatzy_sim.support.progress import progress_bar
from yatzy_sim.support.text import duration_text, size_text

MAX_BYTES = 8_000_000_000

_MOST_GROUPS_A_TASK = 512
_SECONDS_A_TASK = 1.0


def final_states(
    setup: Setup, options: JobOptions, max_minutes: float
) -> tuple[Positions, ScoreChances]:
    """The full cards that the one entrant can end with, and the chances of their scores."""
    is_batch = setup.entrants[0].description.is_batch
    # A plain bot has not asked for stand-ins, so if they mislead it, it gets real values.
    for stand_ins in (False,) if is_batch else (True, False):
        with suppress(TwoAnswersError), Executor(setup, options, forecast) as executor:
            return _Pass(executor, max_minutes, stand_ins).run()
    error = refusal(
        setup.entrants[0].name,
        "it gave two answers in one position, so it is random or keeps state",
    )
    raise InputError(f"{error} {ROUNDING_ADVICE}") if is_batch else error


class _Pass:
    """Asks the bot about one turn's states at a time, on all cores."""

    def __init__(self, executor: Executor, max_minutes: float, stand_ins: bool) -> None:
        self._executor, self._max_minutes, self._stand_ins = executor, max_minutes, stand_ins
        self._rules, self._name = executor.setup.rules, executor.setup.entrants[0].name
        self._push_seconds, size = pushing_cost(self._rules)
        if size > (limit := min(MAX_BYTES, free_memory())):
            raise _too_costly(
                self._name,
                f"on {self._rules.name} it would take about {size_text(size)} of memory "
                f"and far too long, and the limit is {size_text(limit)}",
            )
        trial = executor.workers.call(forecast, (0,), stand_ins)
        self._by_upper, self._seconds_a_group = trial.reads_upper, trial.seconds_a_group
        if trial.changed_games:
            warnings.warn(
                f"{self._name} played {trial.changed_games:,} of {trial.games:,} games otherwise "
                f"in a batch of another size, so its figures can vary a little. {ROUNDING_ADVICE}",
                stacklevel=2,
            )
        self._announce()

    def run(self) -> tuple[Positions, ScoreChances]:
        warn_of_faults((), self._executor.workers.call(near_misses, (0,)))
        states = Positions.blank(1)
        scores = ScoreChances(np.zeros(1, np.int64), np.arange(2), np.ones(1))
        with progress_bar(f"Evaluating {self._name}", len(self._rules.boxes), "turns") as advance:
            for _ in self._rules.boxes:
                states, scores = _next_turn(self._executor, states, scores, *self._endings(states))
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
            endings, by_upper = self._executor.workers.call(play_turns, (0,), some, self._stand_ins)
            results[first] = endings._replace(state=endings.state + first), by_upper

        self._executor.drain(partial(task, first) for first in range(0, len(firsts), size))
        if not self._by_upper and any(by_upper for _, by_upper in results.values()):
            self._by_upper = True  # the trial missed it, so the groups were too coarse
            self._announce()
            return self._endings(states)
        columns = zip(*(results[first][0] for first in sorted(results)), strict=True)
        return np.cumsum(is_first) - 1, Endings._make(map(np.concatenate, columns))

    def _announce(self) -> None:
        asking = group_count(self._rules, self._by_upper) * self._seconds_a_group
        seconds = (asking + self._push_seconds) / self._executor.threads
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
    executor: Executor,
    states: Positions,
    scores_so_far: ScoreChances,
    groups: Ints,
    endings: Endings,
) -> tuple[Positions, ScoreChances]:
    """The states that the endings lead to, sorted with the upper total last."""
    rules = executor.setup.rules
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
    executor.drain(
        partial(push_scores, scores_so_far, links, owners % executor.threads == thread, then)
        for thread in range(executor.threads)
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
