"""`evaluate`: a bot's mean score, played in this process, for training loops and notebooks."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.strategy import Bot
from yatzy_sim.game.limits import DEFAULT_GAMES, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.lineup.entering import StrategyLike, enter, playable
from yatzy_sim.players.error_messages import explain_if_fine_alone
from yatzy_sim.plugins.entrant import BotKind, Entrant, describe
from yatzy_sim.plugins.host import Host
from yatzy_sim.plugins.objects import LiveObject
from yatzy_sim.solver.tables import table_for
from yatzy_sim.solver.value_table import REGRET_BATCH
from yatzy_sim.support.arguments import shared_arguments, whole_number
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.statistics import RunningSums, loss_ci95
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import Printable, Section, interval
from yatzy_sim.workers.context import JobContext, Setup, play_games, score_games
from yatzy_sim.workers.pool import open_context

MAX_GAMES = 100_000_000  # because the total of every game is kept in memory
RAW_SCORES = "Raw scores are used, which takes many more games."  # if there is no table


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Printable):
    """How a bot scored, from `evaluate`. A figure that does not exist is None.

    Attributes:
        name: The bot's name. It played the first games of `seed` under `rules`.
        mean: Its mean score. `ci95` is the half-width of the 95% confidence interval.
        sd: The standard deviation of its scores.
        totals: An array with the score of each game.
        adjusted_mean: With `luck_adjust`, the mean with the luck of the dice taken out.
            `adjusted_ci95` is the half-width of its interval.
    """

    name: str
    rules: Rules
    seed: int
    mean: float
    ci95: float | None
    sd: float | None
    totals: Ints
    adjusted_mean: float | None = None
    adjusted_ci95: float | None = None

    def as_dict(self) -> dict[str, Any]:
        """The attributes as a dict that `json.dumps` accepts."""
        return vars(self) | {"rules": self.rules.name, "totals": self.totals.tolist()}

    def sections(self) -> list[Section]:
        text = f"{self.name} averages {interval(self.mean, self.ci95)}"
        if self.adjusted_mean is not None:
            text += f", or luck-adjusted {interval(self.adjusted_mean, self.adjusted_ci95)}"
        return [
            f"{text}.\n{self.rules.name}, {counted(len(self.totals), 'game')}, seed {self.seed}"
        ]


@shared_arguments
def evaluate(
    strategy: StrategyLike,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    rules: RulesLike = None,
    luck_adjust: bool = False,
) -> Evaluation:
    """Play a bot as it is now, in this process and on one core, and return how it scored.

    The dice are the same as in a tournament, and nothing is stored. It plays at most 100 million
    games, with no time limit and no check that the bot repeats.

    Returns:
        The score of each game, with their mean and its 95% interval.

    Raises:
        InputError: An argument is wrong, or a table is needed that is too large to build
            automatically.
        StrategyError: The bot failed. The message says where, and how to see it again.

    Example:
        >>> from yatzy_sim import evaluate
        >>> evaluate("greedy", games=100, rules="yacht").mean
        92.3
    """
    games = whole_number(games, "The number of games", 1, MAX_GAMES)
    seed, rules = seed_number(seed), load_rules(rules)
    optimum = table_for(rules).expected_score if luck_adjust else None
    totals, sums = np.empty(games, np.int32), RunningSums(2)
    with context_for(strategy, Setup(rules, seed, (), optimum)) as context:
        size = context.batch_size((0,)) if optimum is None else REGRET_BATCH
        for first in range(0, games, size):
            try:
                scores = score_games(context, (0,), range(first, min(first + size, games)))
            except StrategyError as error:
                raise explain_if_fine_alone(error, partial(play_games, context, (0,))) from None
            totals[first : first + size] = scores.totals
            totals_and_losses = scores.totals, (optimum or 0) - scores.adjusted
            sums.add(np.array(totals_and_losses, float))
    figures = sums.mean(0), sums.ci95(0), sums.sd(0)
    adjusted = () if optimum is None else (optimum - sums.mean(1), sums.ci95(1, loss_ci95))
    return Evaluation(context.setup.entrants[0].name, rules, seed, *figures, totals, *adjusted)


@contextmanager
def context_for(
    strategy: StrategyLike, setup: Setup, *, is_lasting: bool = False
) -> Iterator[JobContext]:
    """A context in which the bot plays in this process, unless it is a program.

    Loading a file changes this process's imports for as long as the context lasts. So if the caller
    goes on working meanwhile, which `is_lasting` says, a file gets a process of its own too.
    """
    if isinstance(strategy, Bot | type):
        bot = playable(strategy)
        source = LiveObject(folder=Path(), bot=bot)
        entrant = Entrant(describe(type(bot)), source, variable="bot" if bot is strategy else None)
        with closing(Host(source)) as host:
            yield JobContext(replace(setup, entrants=(entrant,)), {0: host})
    else:
        entrant = enter(strategy)
        Setup.prepare(setup.rules, setup.seed, [entrant])
        # A program runs below a worker, so that whatever it starts ends with that worker.
        here = () if is_lasting or entrant.kind is BotKind.PROGRAM else (0,)
        with open_context(replace(setup, entrants=(entrant,)), debugged=here) as context:
            yield context
