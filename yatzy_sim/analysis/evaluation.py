"""Playing the very object that is given, in this process: for training loops and notebooks."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from yatzy_sim.bots.error_messages import ErrorWriter, explain_if_fine_alone, replay_call
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.strategy import PLAYING, Bot, end_play, games_at_once, name_of
from yatzy_sim.game import engine
from yatzy_sim.game.limits import DEFAULT_GAMES, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.lineup.entering import StrategyLike, enter, playable
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.host import Host, debugging, player_for
from yatzy_sim.plugins.sources import Command
from yatzy_sim.solver.tables import table_for, table_if_any
from yatzy_sim.solver.value_table import REGRET_BATCH, Regrets
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.docstrings import shared_arguments
from yatzy_sim.support.numbers import whole_number
from yatzy_sim.support.statistics import Moments
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import Printable, Section, interval
from yatzy_sim.workers.context import Group, JobContext, Setup
from yatzy_sim.workers.pool import LocalWorkers

MAX_GAMES = 100_000_000  # their totals are kept in memory


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Printable):
    """How a bot scored, from `evaluate`. A figure that does not exist is None.

    Attributes:
        name: The bot's name. It played the first games of `seed` under `rules`.
        mean: Its mean score, to within `ci95`; `sd` is the scores' standard deviation.
        totals: (games,) the score of each game.
        adjusted_mean: With `luck_adjust`, the mean with the luck of the dice taken out, to within
            `adjusted_ci95`.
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
        """The fields, in the types of JSON."""
        return vars(self) | {"rules": self.rules.name, "totals": self.totals.tolist()}

    def sections(self) -> list[Section]:
        """The paragraphs and tables that it prints as."""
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
    """Play a bot as it is now, in this process and on one core, and store nothing.

    The dice are those of a tournament. There is no time limit, and no check that the bot repeats.

    Returns:
        Its figures, and the total of each game.

    Raises:
        InputError: An argument is wrong, or a table is needed that is too large to build unasked.
        StrategyError: The bot failed. The message says where, and how to see it again.
    """
    games = whole_number(games, "The number of games", 1, MAX_GAMES)
    seed, rules = seed_number(seed), load_rules(rules)
    table = table_for(rules) if luck_adjust else None
    totals, moments = np.empty(games, np.int32), Moments(2 if table else 1)
    with _in_play(strategy, rules, seed) as (name, batch_size, new_player):

        def play(batch: range, watchers: Sequence[engine.Watcher] = ()) -> Ints:
            numbers = np.arange(batch.start, batch.stop)
            return engine.play(rules, [new_player()], seed, numbers, watchers)[0].total()

        size = REGRET_BATCH if table else min(batch_size, engine.LARGEST_BATCH)
        for first in range(0, games, size):
            batch = range(first, min(first + size, games))
            regrets = [Regrets(table, batch)] if table else []
            try:
                totals[first : batch.stop] = scores = play(batch, regrets)
            except StrategyError as error:
                raise explain_if_fine_alone(error, play) from None
            moments.add(np.array([scores, *(one.sums for one in regrets)], float))
    adjusted = (table.expected_score - moments.mean(1), moments.ci95(1)) if table else ()
    figures = moments.mean(0), moments.ci95(0), moments.sd(0)
    return Evaluation(name, rules, seed, *figures, totals, *adjusted)


@contextmanager
def _in_play(
    strategy: StrategyLike, rules: Rules, seed: int
) -> Iterator[tuple[str, int, Callable[[], engine.Player]]]:
    """The bot's name, its batch size, and a function that makes its player for a batch."""

    def in_this_process(
        bot: Bot, name: str, expression: str
    ) -> tuple[str, int, Callable[[], engine.Player]]:
        errors = ErrorWriter(name, replay_call(expression, seed, rules))
        return name, games_at_once(bot), partial(player_for, bot, errors)

    if isinstance(strategy, Bot | type):
        bot = playable(strategy)
        was_playing = PLAYING in vars(bot)
        try:
            yield in_this_process(
                bot, name_of(type(bot)), "bot" if bot is strategy else type(bot).__name__
            )
        finally:
            if not was_playing:
                end_play(bot)
    elif isinstance((entrant := enter(strategy)).source, Command):
        # A program runs below a worker, so that whatever it starts ends with that worker.
        workers = LocalWorkers(Setup(rules, seed, (entrant,)), math.inf, threads=1)
        with closing(workers), workers.context((0,)) as context:
            yield entrant.name, context.batch_size((0,)), partial(context.player, 0, (0,))
    else:
        host = Host(entrant.source)
        with debugging(host, entrant.arguments):
            yield in_this_process(host.bot(entrant.arguments), entrant.name, entrant.expression)


def scored_setup(rules: Rules, seed: int, entrants: Sequence[Entrant], jobs: int | None) -> Setup:
    """A set-up that is priced if the table can be had."""
    table = table_if_any(rules, "Raw scores are used, which takes many more games.", jobs)
    return Setup.prepare(rules, seed, entrants, jobs, priced=table is not None)


def play_scores(context: JobContext, group: Group, games: range) -> Floats:
    """[2, game]: the totals, and the scores, which are luck-adjusted if the set-up is priced."""
    optimum = context.setup.optimum
    regrets = [] if optimum is None else [Regrets(table_for(context.rules), games)]
    played = context.play(group, games, regrets, REGRET_BATCH * len(regrets))
    totals = np.concatenate([cards.total() for _, (cards,) in played])
    return np.array([totals, totals if optimum is None else optimum - regrets[0].sums], float)
