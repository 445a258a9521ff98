"""What a bot is judged by: its points when it plays alone, or its wins against opponents."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from yatzy_sim.game.limits import MAX_PLAYERS
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import rules_arguments
from yatzy_sim.lineup.entering import Lineup, enter_all
from yatzy_sim.lineup.registry import Folders
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.solver import ValuesKind
from yatzy_sim.solver.learned.loading import values_for
from yatzy_sim.solver.tables import is_at_hand
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.statistics import (
    Interval,
    RunningSums,
    adjusted_share_ci95,
    loss_ci95,
    mean_ci95,
    share_ci95,
)
from yatzy_sim.support.text import command_line, listed
from yatzy_sim.support.text_tables import interval
from yatzy_sim.workers.context import Setup
from yatzy_sim.workers.repeatability import reads_opponents

Measure = Literal["points", "win"]

RAW_SCORES = "The luck is not taken out, which takes many more games."  # with no values

# What a figure is multiplied by when it is shown: shares of the win are shown in percent.
SHOWN_TIMES: dict[Measure, int] = {"points": 1, "win": 100}


def measure_of(setup: Setup) -> Measure:
    return "win" if setup.opponents else "points"


def luck_values(rules: Rules, luck_adjust: bool, jobs: int | None) -> ValuesKind | None:
    """The values that take the luck out, if that is asked for. Without any, it is refused."""
    return values_for(rules, jobs).kind if luck_adjust else None


def adjustment_text(judged_by: ValuesKind | None) -> str:
    """What the figures of a result are, for the end of its heading."""
    texts = {
        None: "raw scores",
        "exact": "luck-adjusted",
        "learned": "luck-adjusted by learned values",
    }
    return texts[judged_by]


def figure_text(measure: Measure, value: float | None, ci95: float | None, sign: str = "") -> str:
    """A figure with its interval, such as "248.4 ± 0.2" or "51.8 ± 0.1%"."""
    times, unit = SHOWN_TIMES[measure], "%" if measure == "win" else ""
    return interval(value and times * value, ci95 and times * ci95, sign=sign, unit=unit)


def unit_text(measure: Measure) -> str:
    """What follows a figure in a sentence."""
    return "points a game" if measure == "points" else "of the win"


def against_text(names: Sequence[str]) -> str:
    """What follows the number of games in a heading, or "" for a bot that plays alone."""
    return f" against {listed(names)}" if names else ""


class MeanScore:
    """The mean of what `score_games` gives as `adjusted`, with the interval that suits it."""

    def __init__(self, setup: Setup) -> None:
        self._sums, self._is_share = RunningSums(1), bool(setup.opponents)
        self._best: float = 0  # what losses are counted from
        self._interval: Interval = mean_ci95
        if self._is_share:
            self._interval = adjusted_share_ci95 if setup.judged_by else share_ci95
        elif setup.judged_by == "exact":
            self._best, self._interval = setup.values.expected_score, loss_ci95

    def add(self, scores: Floats) -> "MeanScore":
        self._sums.add(scores[None] - self._best)
        return self

    @property
    def mean(self) -> float:
        mean = self._best + self._sums.mean(0)
        return float(np.clip(mean, 0, 1)) if self._is_share else mean

    @property
    def ci95(self) -> float | None:
        return self._sums.ci95(0, self._interval)

    @property
    def sd(self) -> float | None:
        return self._sums.sd(0)


def check_opponent_count(count: int) -> None:
    if count >= MAX_PLAYERS:
        raise InputError(f"A bot can have at most {MAX_PLAYERS - 1} opponents, not {count}.")


def enter_opponents(against: Lineup, plugins: Folders, timeout: float) -> list[Entrant]:
    opponents = enter_all(against, plugins, timeout)
    check_opponent_count(len(opponents))
    return opponents


def named_apart(opponents: Sequence[Entrant], varied: Entrant) -> list[Entrant]:
    """Number each opponent that could be taken for another, or for a version of the varied bot."""
    names = [bot.label or bot.bot_name for bot in (varied, *opponents)]
    return [
        replace(bot, label=f"{bot.name} (opponent {n})") if names[n] in names[:n] else bot
        for n, bot in enumerate(opponents, 1)
    ]


def check_plays_for_points(
    setup: Setup, index: int, reads: set[str], command: Sequence[str | None]
) -> None:
    """Refuse to judge by its points a bot that has looked for opponents, and has none.

    `command` is the words of the command so far. One is None if a bot is an object from Python.
    """
    bot = setup.entrants[index]
    if setup.opponents or not reads_opponents(bot, reads):
        return
    opponent = "optimal" if is_at_hand(setup.rules) else "bonus-pace"
    how = f'give `{command[0]}` the argument against=["{opponent}"]'
    if None not in command:
        how = f"run: {command_line(*command, '--against', opponent, *rules_arguments(setup.rules))}"
    raise InputError(
        f"{bot.label or bot.bot_name} reads its opponents' cards, so its points alone do not show "
        f"how good it is. To judge it by its wins, {how}"
    )
