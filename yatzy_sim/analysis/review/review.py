"""Where a bot loses its points, against optimal play."""

from dataclasses import asdict, dataclass
from typing import Any

from yatzy_sim.analysis.advice import labelled, said
from yatzy_sim.analysis.review.habits import Habit, habits_in
from yatzy_sim.analysis.review.totals import (
    DECISIONS,
    ReviewTotals,
    review_chunk,
    table_without_bonus,
)
from yatzy_sim.game.limits import DEFAULT_GAMES, game_count, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.harness.chunks import play_chunks
from yatzy_sim.harness.context import Party, Setup
from yatzy_sim.harness.executor import Executor
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.harness.repeats import warn_unless_repeatable
from yatzy_sim.plugins.entering import StrategyLike, enter
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT
from yatzy_sim.support.statistics import half_interval
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import Printable, Section, TextTable, decimals, interval

_HABITS_SHOWN = 5


@dataclass(frozen=True, repr=False)
class Review(Printable):
    """Where a bot loses its points, from `review`. Every loss is in points a game.

    Attributes:
        name: The bot's name. It played `games` games of `seed` under `rules`.
        mean: Its mean score, beside the `optimum`.
        loss: What its moves lost against the best ones, to within `ci95`.
        by_decision: The loss by "first_hold", "later_holds" and "box".
        by_turn: The loss by turn; `by_turn_and_decision` splits it both ways.
        by_box: What choosing each box wrongly costs. It adds up to `by_decision["box"]`.
        worst: Every habit, the costliest first.
        bonus_loss: How much of `loss` the same moves would not lose if there were no bonus; None
            if there is none.
    """

    name: str
    rules: Rules
    seed: int
    games: int
    mean: float
    optimum: float
    loss: float
    ci95: float | None
    by_decision: dict[str, float]
    by_turn: list[float]
    by_turn_and_decision: list[dict[str, float]]
    by_box: dict[str, float]
    worst: list[Habit]
    bonus_loss: float | None = None

    def points_text(self, points: float) -> str:
        """A part of the loss, with the more decimals the better the bot is."""
        return f"{points:.{max(1, decimals(self.loss / 100))}f}"

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return vars(self) | {"rules": self.rules.name, "worst": list(map(asdict, self.worst))}

    def sections(self) -> list[Section]:
        """The paragraphs and tables that it prints as."""
        bonus = ""
        if self.bonus_loss and self.worst:
            bonus = f"Neglect of the bonus accounts for {self.points_text(self.bonus_loss)}.\n"
        headline = (
            f"{self.name} loses {interval(self.loss, self.ci95)} points a game against the optimum "
            f"of {self.optimum:.2f}.\n{bonus}"
            f"{self.rules.name}, {counted(self.games, 'game')}, seed {self.seed}"
        )
        if not self.worst:
            return [headline, "It made no mistakes."]
        habits = [
            self._habit_lines(rank, habit)
            for rank, habit in enumerate(self.worst[:_HABITS_SHOWN], 1)
        ]
        return [
            headline,
            "The habits that cost most:",
            *habits,
            "Points lost a game:",
            self._breakdown(),
        ]

    def _habit_lines(self, rank: int, habit: Habit) -> str:
        case = habit.example
        loss = f"{case.loss:.{1 if case.loss >= 1 else 2}f}"
        move = labelled(said(case.move, case.dice), self.rules)
        remark = f"{labelled(case.better, self.rules)} beats {move} by {loss}"
        cost = f"{self.points_text(habit.loss)} points, {habit.times:.2g} times a game"
        return "\n   ".join([f"{rank}. {habit.habit}", cost, *case.lines(self.rules, remark)])

    def _breakdown(self) -> TextTable:
        def cells(losses: list[tuple[str, float]]) -> list[list[str]]:
            lines = [[name, self.points_text(loss).rjust(6)] for name, loss in losses]
            return lines + [["", ""]] * (max(len(self.by_turn), len(DECISIONS)) - len(lines))

        by_box = sorted(self.by_box.items(), key=lambda entry: -entry[1])
        columns = (
            cells([(kind.replace("_", " "), loss) for kind, loss in self.by_decision.items()]),
            cells([(f"turn {turn}", loss) for turn, loss in enumerate(self.by_turn, 1)]),
            cells([(self.rules.label(box), loss) for box, loss in by_box]),
        )
        rows = [[*a, "", *b, "", *c] for a, b, c in zip(*columns, strict=True)]
        return TextTable(
            ["by decision", "", " ", "by turn", "", " ", "by box chosen", ""], rows, text_columns=8
        )


def review(
    strategy: StrategyLike,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    rules: RulesLike = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    plugins: Folders = (),
) -> Review:
    """Play a bot, and price each of its decisions against the best one.

    Args:
        strategy: A name or file as on the command line, or a class or instance of a bot.
        games: How many games to play, from game 0.
        seed: Picks the dice.
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        jobs: How many cores to use; by default all.
        timeout: The most seconds that one call to a user's bot may take.
        plugins: Folders of bots to know by name.

    Returns:
        Its losses, by kind of decision, turn, box and habit.

    Raises:
        InputError: An argument is wrong, or the table is too large to build unasked.
        StrategyError: A bot failed. The message says where, and how to see it again.
    """
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    options = JobOptions(jobs, timeout)
    return review_entrant(enter(strategy, plugins, timeout), rules, seed, games, options)


def review_entrant(
    entrant: Entrant, rules: Rules, seed: int, games: int, options: JobOptions
) -> Review:
    setup = Setup.prepare(rules, seed, [entrant], options.jobs, priced=True)
    assert setup.optimum is not None
    weighs_bonus = table_without_bonus(rules, options.jobs) is not None  # solved once, here
    totals = ReviewTotals.blank(rules)

    def keep(party: Party, chunk: range, result: ReviewTotals, seconds: float) -> None:
        totals.add(result)

    with Executor(setup, options, review_chunk, checks=True) as executor:
        play_chunks(executor, {(0,): [range(games)]}, keep, review_chunk)
        warn_unless_repeatable(executor, 0, games)

    by_turn = totals.by_turn / games
    loss = float(by_turn.sum())
    return Review(
        name=entrant.name,
        rules=rules,
        seed=seed,
        games=games,
        mean=totals.score / games,
        optimum=setup.optimum,
        loss=loss,
        ci95=float(half_interval(games, games * loss, totals.squared_loss)) if games > 1 else None,
        by_decision=dict(zip(DECISIONS, by_turn.sum(axis=0).tolist(), strict=True)),
        by_turn=by_turn.sum(axis=1).tolist(),
        by_turn_and_decision=[dict(zip(DECISIONS, turn, strict=True)) for turn in by_turn.tolist()],
        by_box=dict(zip(rules.boxes, (totals.by_box / games).tolist(), strict=True)),
        worst=habits_in(totals.mistakes, rules, games),
        bonus_loss=totals.bonus_loss / games if weighs_bonus else None,
    )
