"""Playing two bots on shared dice until it is clear which is better."""

import math
from typing import NamedTuple

import numpy as np

from yatzy_sim.analysis.compare.comparison import Comparison
from yatzy_sim.analysis.compare.disagreements import find_disagreements
from yatzy_sim.analysis.compare.stopping import Verdict, half_width, looks, verdict_on
from yatzy_sim.analysis.scores import play_scores, scored_setup
from yatzy_sim.game.limits import COMPARE_GAMES, DEFAULT_MARGIN, game_count, seed_number
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.harness.chunks import play_chunks
from yatzy_sim.harness.context import Party
from yatzy_sim.harness.executor import Executor
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.harness.repeats import warn_unless_repeatable
from yatzy_sim.plugins.entering import StrategyLike, enter_all
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT, positive_number
from yatzy_sim.support.statistics import Moments
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import interval

_MOST_IN_MEMORY = 2_000_000  # games


class _Look(NamedTuple):
    verdict: Verdict
    difference: float
    ci95: float | None
    games: int

    def __str__(self) -> str:
        return (
            f"{interval(self.difference, self.ci95, sign='+')} after {counted(self.games, 'game')}"
        )


def compare(
    a: StrategyLike,
    b: StrategyLike,
    *,
    margin: float = DEFAULT_MARGIN,
    games: int = COMPARE_GAMES,
    seed: int = 0,
    rules: RulesLike = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    plugins: Folders = (),
    scheduler: str | None = None,
) -> Comparison:
    """Play two bots on the same dice until one is known to be better, or both to be as good.

    Args:
        a: A name or file as on the command line, or a class or instance of a bot.
        b: The bot to compare it with.
        margin: The points a game within which two bots count as equal.
        games: The most games to play.
        seed: Picks the dice.
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        jobs: How many cores to use; by default all.
        timeout: The most seconds that one call to a user's bot may take.
        plugins: Folders of bots to know by name.
        scheduler: The address of a Dask scheduler whose workers are to play.

    Returns:
        The verdict, the difference, and where the two play differently.

    Raises:
        InputError: An argument is wrong.
        StrategyError: A bot failed. The message says where, and how to see it again.
    """
    if math.isinf(margin := positive_number(margin, "The margin", "points")):
        raise InputError("The margin must be finite.")
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    options, entrants = JobOptions(jobs, timeout, scheduler), enter_all([a, b], plugins, timeout)
    setup = scored_setup(rules, seed, entrants, jobs)
    with Executor(setup, options, play_scores, checks=True) as executor:
        last = _play_until_clear(executor, games, margin)
        for place in range(2):
            warn_unless_repeatable(executor, place, last.games)
        disagreements = find_disagreements(executor, last.games)
    names = [entrant.name for entrant in entrants]
    first, second = (f"{names[0]} #1", f"{names[0]} #2") if names[0] == names[1] else names
    adjusted = setup.optimum is not None
    return Comparison(first, second, rules, seed, margin, *last, adjusted, *disagreements)


def _play_until_clear(executor: Executor, most_games: int, margin: float) -> _Look:
    a, b = executor.setup.entrants
    is_one_bot = (a.identity, a.values) == (b.identity, b.values)
    moments, counts, look = Moments(3), looks(most_games), None
    try:
        for games in counts:
            title = f"{look}; playing on" if look else "Playing"
            while moments.count < games:
                scores = _play(executor, range(moments.count, games)[:_MOST_IN_MEMORY], title)
                moments.add(np.array([scores[0, 1] - scores[1, 1], *scores[:, 0]]))
            sd, *totals_sds = map(moments.sd, range(3))
            unseen = 0 if is_one_bot else max(one or 0 for one in totals_sds)
            ci95 = None if sd is None else half_width(games, sd, unseen, len(counts))
            look = _Look(verdict_on(moments.mean(0), ci95, margin), moments.mean(0), ci95, games)
            if look.verdict != "undecided":
                break
    except KeyboardInterrupt as interrupt:
        if look:
            interrupt.add_note(f"{a.name} less {b.name} was {look}.")
        raise
    assert look
    return look


def _play(executor: Executor, games: range, title: str) -> Floats:
    """[bot, total or score, game], whichever way the games are shared out."""
    scores = np.empty((2, 2, len(games)))

    def keep(party: Party, chunk: range, result: Floats, seconds: float) -> None:
        scores[party[0], :, chunk.start - games.start : chunk.stop - games.start] = result

    play_chunks(executor, {(0,): [games], (1,): [games]}, keep, play_scores, title=title)
    return scores
