"""`evaluate`: a bot's mean score, played in this process, for training loops and notebooks."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.bots.strategy import Bot
from yatzy_sim.game.limits import DEFAULT_GAMES, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.lineup.entering import Lineup, StrategyLike, enter, labelled, playable
from yatzy_sim.players.error_messages import explain_if_fine_alone
from yatzy_sim.plugins.entrant import BotKind, Entrant, describe
from yatzy_sim.plugins.host import Host
from yatzy_sim.plugins.objects import LiveObject
from yatzy_sim.runs.measure import (
    RAW_SCORES,
    MeanScore,
    Measure,
    against_text,
    check_opponent_count,
    check_plays_for_points,
    figure_text,
    luck_values,
    measure_of,
)
from yatzy_sim.solver.learned.loading import kind_of, values_if_any
from yatzy_sim.support.arguments import shared_arguments, whole_number
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import Printable, Section, interval
from yatzy_sim.workers.context import JobContext, Setup, play_games
from yatzy_sim.workers.pool import open_context
from yatzy_sim.workers.scoring import find_handicaps, score_games

MAX_GAMES = 100_000_000  # because the total of every game is kept in memory


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Printable):
    """How a bot scored, from `evaluate`. A figure that does not exist is None.

    Attributes:
        name: The bot's name. It played the first games of `seed` under `rules`.
        measure: "points", or "win" if it played `against` the bots of these names.
        mean: Its mean score, or its share of the win, which is luck-adjusted if the rules have
            values. `ci95` is the half-width of the 95% confidence interval.
        sd: The standard deviation of that figure in one game.
        totals: An array with the score of each game.
        adjusted_mean: The mean with the luck of the dice taken out, if that was done.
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
    measure: Measure = "points"
    against: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        """The attributes as a dict that `json.dumps` accepts."""
        return vars(self) | {"rules": self.rules.name, "totals": self.totals.tolist()}

    def sections(self) -> list[Section]:
        figure = figure_text(self.measure, self.mean, self.ci95)
        text = f"{self.name} {'wins' if self.against else 'averages'} {figure}"
        if self.adjusted_mean is not None:
            adjusted = interval(self.adjusted_mean, self.adjusted_ci95)
            text += ", luck-adjusted" if self.against else f", or luck-adjusted {adjusted}"
        games = counted(len(self.totals), "game") + against_text(self.against)
        return [f"{text}.\n{self.rules.name}, {games}, seed {self.seed}"]


@shared_arguments
def evaluate(
    strategy: StrategyLike,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    rules: RulesLike = None,
    luck_adjust: bool = False,
    *,
    against: Lineup = (),
) -> Evaluation:
    """Play a bot as it is now, in this process and on one core, and return how it scored.

    The dice are the same as in a tournament, and nothing is stored. It plays at most 100 million
    games, with no time limit and no check that the bot repeats.

    Returns:
        The score of each game, with their mean and its 95% interval.

    Raises:
        InputError: An argument is wrong, or values are needed that `solve` or `learn` must make.
        StrategyError: The bot failed. The message says where, and how to see it again.

    Example:
        >>> from yatzy_sim import evaluate
        >>> evaluate("greedy", games=100, rules="yacht").mean
        92.3
    """
    games = whole_number(games, "The number of games", 1, MAX_GAMES)
    seed, rules = seed_number(seed), load_rules(rules)
    opponents = [bot for _, bot in labelled(against)]
    check_opponent_count(len(opponents))
    judged_by = luck_values(rules, luck_adjust, None)
    judged_by = judged_by or kind_of(values_if_any(rules, RAW_SCORES) if opponents else None)
    setup = Setup.prepare(rules, seed, (), judged_by=judged_by)
    with ExitStack() as exits:
        others = [
            exits.enter_context(context_for(one, setup, is_lasting=True)) for one in opponents
        ]
        context = JobContext.joined(exits.enter_context(context_for(strategy, setup)), *others)
        totals, raw, adjusted = _play(context, games)
    name, *names = (entrant.name for entrant in context.setup.entrants)
    main = adjusted if opponents else raw
    result = Evaluation(name, rules, seed, main.mean, main.ci95, main.sd, totals)
    if judged_by:
        result = replace(result, adjusted_mean=adjusted.mean, adjusted_ci95=adjusted.ci95)
    return replace(result, measure=measure_of(context.setup), against=names)


def _play(context: JobContext, games: int) -> tuple[Ints, MeanScore, MeanScore]:
    """The first bot's total in each game, and its mean as it was and without the luck."""
    setup, totals = context.setup, np.empty(games, np.int32)
    raw, adjusted = MeanScore(replace(setup, judged_by=None)), MeanScore(setup)
    group = setup.group_of(0)
    handicaps = find_handicaps(lambda job, group: job(context, group), setup, group)
    size = setup.values.batch_size if setup.judged_by else context.batch_size(group)
    for first in range(0, games, size):
        try:
            scores = score_games(context, group, range(games)[first : first + size], handicaps)
        except StrategyError as error:
            raise explain_if_fine_alone(error, partial(play_games, context, group)) from None
        check_plays_for_points(setup, 0, scores.reads, ["evaluate", None])
        totals[first : first + size] = scores.totals
        raw.add(scores.raw)
        adjusted.add(scores.adjusted)
    return totals, raw, adjusted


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
