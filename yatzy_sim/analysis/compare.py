"""`compare`: playing two bots until it is clear which is better."""

import math
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import Any, Literal, NamedTuple

import numpy as np

from yatzy_sim.analysis.disagreements import Disagreement, find_disagreements
from yatzy_sim.analysis.mistakes import as_json
from yatzy_sim.game.limits import (
    COMPARE_GAMES,
    DEFAULT_MARGIN,
    DEFAULT_WIN_MARGIN,
    game_count,
    seed_number,
)
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.lineup.entering import Lineup, StrategyLike, enter_all
from yatzy_sim.lineup.registry import Folders
from yatzy_sim.runs.measure import (
    RAW_SCORES,
    SHOWN_TIMES,
    Measure,
    adjustment_text,
    against_text,
    check_plays_for_points,
    enter_opponents,
    figure_text,
    measure_of,
    unit_text,
)
from yatzy_sim.solver import ValuesKind
from yatzy_sim.solver.learned.loading import kind_of, values_if_any
from yatzy_sim.support.arguments import (
    DEFAULT_TIMEOUT,
    JobOptions,
    positive_number,
    shared_arguments,
)
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.statistics import UNSEEN_SHARE, RunningSums, difference_ci95
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import Printable, Section
from yatzy_sim.workers.context import Group
from yatzy_sim.workers.jobs import Chunk, Work, Workers
from yatzy_sim.workers.repeatability import start_checker, warn_about_bot
from yatzy_sim.workers.scoring import Handicaps, Scores, score_games

Verdict = Literal["a", "b", "equal", "undecided"]

_FIRST_LOOK = 250  # games; a look is a test of whether the games so far give a verdict
_GROWTH = 1.5  # of the number of games, from one look to the next
_ERROR_RATE = 0.05  # of all the looks together
_MOST_IN_MEMORY = 2_000_000  # games
_KINDS_SHOWN = 5


@dataclass(frozen=True, repr=False)
class Comparison(Printable):
    """Which of two bots is better, from `compare`. It prints as the command's text.

    Attributes:
        a: The first bot's name.
        b: The second bot's name. Each bot played `games` games of `seed` under `rules`.
        verdict: "a" or "b" for the better one, "equal" if they are within `margin` of each other,
            or "undecided" if the games ran out first.
        measure: "points", or "win" if each played `against` the bots of these names. Then every
            figure is a share of the win, and those of the disagreements are estimates.
        difference: The mean score of a minus that of b.
        ci95: Half the width of the 95% interval of `difference`. It allows for the early stop.
        luck_adjusted: False if the rules have no values, so that raw scores were used.
        values: "exact", or "learned" if what the disagreements gain is estimated, or None.
        disagreements: The kinds of move in which they differ, those that matter most first.
        first_only: True if only the first disagreement of each game is counted, which happens
            when a bot uses `view.memory`, is a program, or fails in the other bot's positions.
    """

    a: str
    b: str
    rules: Rules
    seed: int
    margin: float
    verdict: Verdict
    difference: float
    ci95: float | None
    games: int
    luck_adjusted: bool
    disagreements: list[Disagreement]
    first_only: bool
    measure: Measure
    against: list[str]
    values: ValuesKind | None

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        kinds = list(map(as_json, self.disagreements))
        return vars(self) | {"rules": self.rules.name, "disagreements": kinds}

    def sections(self) -> list[Section]:
        headline = (
            f"{self._conclusion()}\n{self.rules.name}, {counted(self.games, 'game')} each"
            f"{against_text(self.against)}, seed {self.seed}, "
            f"{adjustment_text(self.values)}"
        )
        if not self.disagreements:
            return [headline, "They were not seen to make different moves."]
        kinds = enumerate(self.disagreements[:_KINDS_SHOWN], 1)
        return [
            headline,
            f"Where they {'first differ in a game' if self.first_only else 'differ'}, "
            f"{'the most important' if self.luck_adjusted else 'the most frequent'} first:",
            *(self._kind_lines(rank, kind) for rank, kind in kinds),
        ]

    def _conclusion(self) -> str:
        unit, figure = unit_text(self.measure), partial(figure_text, self.measure)
        if self.verdict in ("a", "b"):
            better, worse = (self.a, self.b) if self.verdict == "a" else (self.b, self.a)
            lead = figure(abs(self.difference), self.ci95)
            return f"{better} is stronger than {worse}, by {lead} {unit}."
        lead = f"{self.a} minus {self.b} is {figure(self.difference, self.ci95, sign='+')}."
        if self.verdict == "equal":
            return f"They are equal to within {figure(self.margin, 0)} {unit}: {lead}"
        return f"It is too close to call: {lead} Allow more --games, or a wider --margin."

    def _kind_lines(self, rank: int, kind: Disagreement) -> str:
        case, weight = kind.example, f"happens {kind.times:.2g} times a game"
        if kind.points is not None:
            gainer = self.a if kind.points >= 0 else self.b
            gain = f"{SHOWN_TIMES[self.measure] * abs(kind.points):.2g}"
            gain += "%" if self.measure == "win" else ""
            gain = (
                f"an estimated {gain}"
                if self.measure == "win" or self.values == "learned"
                else gain
            )
            weight = f"gives {gainer} {gain} {unit_text(self.measure)}, and {weight}"
        title = f"{rank}. {self.a} would {kind.a_move}, and {self.b} would {kind.b_move}"
        return "\n   ".join([title, weight, *case.lines(self.rules, case.remark)])


@shared_arguments
def compare(
    a: StrategyLike,
    b: StrategyLike,
    *,
    against: Lineup = (),
    margin: float | None = None,
    games: int = COMPARE_GAMES,
    seed: int = 0,
    rules: RulesLike = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    plugins: Folders = (),
    scheduler: str | None = None,
) -> Comparison:
    """Play two bots on the same dice until it is clear that one is better, or that they are equal.

    Args:
        a: A name or file as on the command line, or a class or instance of a bot.
        b: The bot to compare it with.
        margin: Two bots count as equal if they differ by less than this. By default it is 0.1
            points a game, or with `against` a share of the win of 0.001.
        games: The most games to play.

    Returns:
        The verdict, the difference, and where the two play differently.

    Raises:
        InputError: An argument is wrong.
        StrategyError: A bot failed. The message says where, and how to see it again.

    Example:
        >>> from yatzy_sim import compare
        >>> result = compare("greedy", "optimal", rules="yacht")
        >>> result.verdict, result.games, round(result.difference)
        ('b', 250, -72)
    """
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    options, entrants = JobOptions(jobs, timeout, scheduler), enter_all([a, b], plugins, timeout)
    opponents = enter_opponents(against, plugins, timeout)
    margin = _checked_margin(margin, "win" if opponents else "points")
    values = kind_of(values_if_any(rules, RAW_SCORES, jobs))
    with Workers(entrants, rules, seed, options, judged_by=values, against=opponents) as workers:
        start_checker(workers)
        last = _play_until_clear(workers, games, margin)
        for index in (0, 1):
            warn_about_bot(workers, index, last.games)
        disagreements = find_disagreements(workers, last.games)
    names = [entrant.name for entrant in entrants]
    first, second = (f"{names[0]} #1", f"{names[0]} #2") if names[0] == names[1] else names
    judged_by = measure_of(workers.setup), [one.name for one in opponents]
    return Comparison(
        first, second, rules, seed, margin, *last, bool(values), *disagreements, *judged_by, values
    )


def _checked_margin(margin: float | None, measure: Measure) -> float:
    if margin is None:
        return DEFAULT_MARGIN if measure == "points" else DEFAULT_WIN_MARGIN
    if math.isinf(margin := positive_number(margin, "The margin", "points or wins")):
        raise InputError("The margin must be finite.")
    if measure == "win" and margin >= 1:
        raise InputError("With --against, the margin is a share of the win, such as 0.01 for 1%.")
    return margin


class _Look(NamedTuple):
    verdict: Verdict
    difference: float
    ci95: float | None
    games: int


def _play_until_clear(workers: Workers, most_games: int, margin: float) -> _Look:
    a, b = workers.setup.members((0, 1))
    is_one_bot = (a.identity, a.values) == (b.identity, b.values)
    measure, groups = measure_of(workers.setup), map(workers.setup.group_of, (0, 1))
    handicaps = {group: workers.handicaps(group) for group in groups}
    sums = RunningSums(3)  # of the difference, and of each bot's raw score
    counts, so_far = looks(most_games), ""
    try:
        for games in counts:
            title = f"{so_far}; playing on" if so_far else "Playing"
            while sums.count < games:
                scores = _play(
                    workers, handicaps, range(sums.count, games)[:_MOST_IN_MEMORY], title
                )
                sums.add(np.array([scores[0, 1] - scores[1, 1], *scores[:, 0]]))
            sd, *totals_sds = map(sums.sd, range(3))
            unseen = UNSEEN_SHARE if measure == "win" else max(one or 0 for one in totals_sds)
            unseen = 0 if is_one_bot else unseen
            ci95 = None if sd is None else half_width(games, sd, unseen, len(counts))
            look = _Look(verdict_on(sums.mean(0), ci95, margin), sums.mean(0), ci95, games)
            if look.verdict != "undecided":
                break
            lead = figure_text(measure, look.difference, ci95, sign="+")
            so_far = f"{lead} after {counted(games, 'game')}"
    except KeyboardInterrupt as interrupt:
        if so_far:
            interrupt.add_note(f"{a.name} minus {b.name} was {so_far}.")
        raise
    return look


def looks(most_games: int) -> list[int]:
    """The numbers of games after which to test for a verdict."""
    counts = [_FIRST_LOOK]
    while counts[-1] < most_games:
        counts.append(round(counts[-1] * _GROWTH))
    return [*counts[:-1], most_games]


def half_width(games: int, sd: float, unseen: float, look_count: int) -> float:
    """Half the width of an interval that, 95% of the time, is right at every one of the looks."""
    z = NormalDist().inv_cdf(1 - _ERROR_RATE / 2 / look_count)
    return difference_ci95(games, sd, unseen, z)


def verdict_on(difference: float, ci95: float | None, margin: float) -> Verdict:
    if ci95 is None:
        return "undecided"
    if abs(difference) > ci95:
        return "a" if difference > 0 else "b"
    return "equal" if abs(difference) + ci95 < margin else "undecided"


def _play(workers: Workers, handicaps: dict[Group, Handicaps], games: range, title: str) -> Floats:
    """[bot, raw or adjusted, game]: the scores, in the same order however the work is split."""
    scores = np.empty((2, 2, len(games)))

    def keep(chunk: Chunk[Scores]) -> None:
        index, first, found = chunk.group[0], chunk.games.start - games.start, chunk.result
        check_plays_for_points(workers.setup, index, found.reads, words)
        scores[index, :, first : first + len(chunk.games)] = found.raw, found.adjusted

    words = ["compare", *(bot.argument for bot in workers.setup.members((0, 1)))]
    work = [Work(group, [games], (own,)) for group, own in handicaps.items()]
    workers.map_games(score_games, work, keep, title=title)
    return scores
