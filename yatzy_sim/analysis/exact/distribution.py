"""A bot's whole score distribution, by pushing probability through every state that it reaches."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from yatzy_sim.analysis.exact.forecast import forecast, group_count, pushing_cost
from yatzy_sim.analysis.exact.kernels import Links, ScoreChances, measure_scores, push_scores
from yatzy_sim.analysis.exact.turn import Endings, Reads, play_turns
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import take_rows
from yatzy_sim.harness.context import Setup
from yatzy_sim.harness.executor import Executor
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.harness.repeats import near_misses, warn_of_faults
from yatzy_sim.plugins.entrants import StrategyLike, enter
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.log import log
from yatzy_sim.support.memory import free_memory
from yatzy_sim.support.numbers import DEFAULT_MAX_MINUTES, DEFAULT_TIMEOUT
from yatzy_sim.support.progress import progress_bar
from yatzy_sim.support.statistics import median
from yatzy_sim.support.text import duration_text, size_text
from yatzy_sim.support.text_tables import Printable, Section, TextTable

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
        strategy: A name or file as on the command line, or a class or instance of a bot.
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        jobs: How many cores to use; by default all.
        timeout: The most seconds that one call to a user's bot may take.
        max_minutes: Refuse a bot that is estimated to take longer.
        plugins: Folders of bots to know by name.

    Returns:
        The distribution of the bot's final score.

    Raises:
        InputError: An argument is wrong, or the bot is random, reads more than the position or
            would take too long.
        StrategyError: A bot failed. The message says where, and how to see it again.
    """
    rules, entrant = load_rules(rules), enter(strategy, plugins, timeout)
    with Executor(
        Setup.prepare(rules, 0, [entrant], jobs), JobOptions(jobs, timeout), forecast
    ) as executor:
        evaluation = _Evaluation(executor, max_minutes)
        warn_of_faults((), executor.workers.call(near_misses, (0,)))
        states = Positions.blank(1)
        scores_so_far = ScoreChances(np.zeros(1, np.int64), np.arange(2), np.ones(1))
        with progress_bar(f"Evaluating {entrant.name}", len(rules.boxes), "turns") as advance:
            for _ in rules.boxes:
                states, scores_so_far = _next_turn(
                    rules, states, scores_so_far, *evaluation.endings(states)
                )
                advance(1)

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


class _Evaluation:
    """Asks the bot about one turn's states at a time, on all cores."""

    def __init__(self, executor: Executor, max_minutes: float) -> None:
        self._executor = executor
        self._name = executor.setup.entrants[0].name
        self._max_minutes = max_minutes
        self._push_seconds, size = pushing_cost(executor.setup.rules)
        if size > (limit := min(MAX_BYTES, free_memory())):
            raise _too_costly(
                self._name,
                f"on {executor.setup.rules.name} it would take about {size_text(size)} of memory "
                f"and far too long, and the limit is {size_text(limit)}",
            )
        self._reads, self._seconds_a_group = executor.workers.call(forecast, (0,))
        self._announce()

    def endings(self, states: Positions) -> tuple[Ints, Endings]:
        """Each state's group, and how the groups' turns end."""
        by_upper = self._reads.upper
        facts = np.column_stack(
            [states.filled, states.live, states.rolls_left, states.upper * by_upper]
        )
        is_first = np.append(True, (facts[1:] != facts[:-1]).any(axis=1))
        firsts = np.flatnonzero(is_first)
        size = int(np.clip(_SECONDS_A_TASK / self._seconds_a_group, 1, _MOST_GROUPS_A_TASK))
        results: dict[int, tuple[Endings, Reads]] = {}

        def task(first: int) -> None:
            reads = Reads(set(self._reads.holds), set(self._reads.boxes))
            endings, reads = self._executor.workers.call(
                play_turns, (0,), take_rows(states, firsts[first : first + size]), reads
            )
            results[first] = endings._replace(state=endings.state + first), reads

        tasks: list[Callable[[], None]] = [
            partial(task, first) for first in range(0, len(firsts), size)
        ]
        self._executor.drain(iter(tasks))
        for _, reads in results.values():
            self._reads.add(reads)
        if self._reads.upper != by_upper:  # the trial missed it, so the groups were too coarse
            self._announce()
            return self.endings(states)
        columns = zip(*(results[first][0] for first in sorted(results)), strict=True)
        return np.cumsum(is_first) - 1, Endings._make(map(np.concatenate, columns))

    def _announce(self) -> None:
        groups = group_count(self._executor.setup.rules, self._reads)
        seconds = groups * self._seconds_a_group / self._executor.threads + self._push_seconds
        if not seconds <= 60 * self._max_minutes:
            hint = " (reading bonus_needed multiplies the positions)" if self._reads.upper else ""
            raise _too_costly(
                self._name,
                f"it would take about {duration_text(seconds)}{hint}, "
                f"and --max-minutes is {self._max_minutes:g}",
            )
        log.info(f"Evaluating {self._name} exactly is estimated to take {duration_text(seconds)}.")


def _too_costly(name: str, reason: str) -> InputError:
    return InputError(f"{name} is not evaluated exactly: {reason}. `tournament` estimates it.")


def _next_turn(
    rules: Rules, states: Positions, scores_so_far: ScoreChances, groups: Ints, endings: Endings
) -> tuple[Positions, ScoreChances]:
    """The states that the endings lead to, sorted with the upper total last."""
    group_filled = states.filled[np.unique(groups, return_index=True)[1]]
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
    push_scores(scores_so_far, links, ScoreChances(lowest, start, chances))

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
