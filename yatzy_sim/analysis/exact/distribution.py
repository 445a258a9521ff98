"""A bot's whole score distribution, and the figures that follow from it."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from yatzy_sim.analysis.exact.forward import final_states
from yatzy_sim.analysis.exact.turn import refusal
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.harness.context import Setup
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.plugins.entering import StrategyLike, enter
from yatzy_sim.plugins.programs import Command
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.support.errors import check_type
from yatzy_sim.support.numbers import DEFAULT_MAX_MINUTES, DEFAULT_TIMEOUT
from yatzy_sim.support.statistics import median
from yatzy_sim.support.text_tables import Printable, Section, TextTable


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
    check_type(max_minutes, Real, "max_minutes", "a number")
    rules, entrant = load_rules(rules), enter(strategy, plugins, timeout)
    if isinstance(entrant.source, Command):
        raise refusal(entrant.name, "it is a program, which is told more than the position")
    setup, options = Setup.prepare(rules, 0, [entrant], jobs), JobOptions(jobs, timeout)
    states, scores_so_far = final_states(setup, options, max_minutes)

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
