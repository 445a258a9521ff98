"""Where a bot loses its points, against optimal play."""

from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from yatzy_sim.analysis.advice import labelled, said, spoken_move
from yatzy_sim.analysis.mistakes import (
    STOP,
    Case,
    Cell,
    ExamplePosition,
    PairTotals,
    is_hold,
    is_scratch,
    object_of,
)
from yatzy_sim.analysis.single_game import ROUNDING, box_if_stopping
from yatzy_sim.game.limits import DEFAULT_GAMES, game_count, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import Decision
from yatzy_sim.lineup.entering import StrategyLike, enter
from yatzy_sim.lineup.registry import Folders
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.solver.tables import table_for, table_if_any
from yatzy_sim.solver.value_table import MoveValues, Regrets, ValueTable
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.docstrings import shared_arguments
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT
from yatzy_sim.support.statistics import half_interval
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import Printable, Section, TextTable, decimals, interval
from yatzy_sim.workers.context import Group, JobContext
from yatzy_sim.workers.jobs import Work, Workers
from yatzy_sim.workers.options import JobOptions
from yatzy_sim.workers.repeatability import start_checker, warn_about_bot

_BOXES_NAMED = 3
_WORTH_NAMING = 0.25  # of what the box that is named first would have saved

_HABITS_SHOWN = 5

DECISIONS = ("first_hold", "later_holds", "box")


@dataclass(frozen=True)
class Example(ExamplePosition):
    """A position in which a bot made a mistake, with the better move."""

    move: str
    better: str
    loss: float


@dataclass(frozen=True)
class Habit:
    """One kind of mistake, with what it costs and a case of it."""

    habit: str
    loss: float
    """Points a game."""
    times: float
    """Occurrences a game."""
    example: Example


def habits_in(mistakes: PairTotals, rules: Rules, games: int) -> list[Habit]:
    """The habits, the costliest first. All the wrong uses of one box are one habit."""
    grouped: dict[object, list[Cell]] = defaultdict(list)
    for cell in mistakes.cells():
        grouped[cell.is_marked, cell.first, is_hold(cell.first) and cell.second].append(cell)
    habits = [
        Habit(
            _habit_text(rules, cells),
            sum(cell.points for cell in cells) / games,
            sum(cell.times for cell in cells) / games,
            _example(rules, cells[0].case),
        )
        for cells in grouped.values()
    ]
    return sorted(habits, key=lambda habit: -habit.loss)


def _example(rules: Rules, case: Case) -> Example:
    view = case.position.view(rules)
    move, better = (
        spoken_move(one, view) for one in (case.first, box_if_stopping(case.second, view))
    )
    return Example(**vars(case.position), move=move, better=better, loss=case.points)


def _habit_text(rules: Rules, cells: list[Cell]) -> str:
    top = cells[0]
    text = (
        _hold_text(rules, top.first, top.second) if is_hold(top.first) else _box_text(rules, cells)
    )
    return f"Neglects the bonus: {text}" if top.is_marked else text[0].upper() + text[1:]


def _hold_text(rules: Rules, held: int, best: int) -> str:
    shape, best_shape = object_of(rules, held), object_of(rules, best)
    if held == STOP:
        return f"stops rolling when holding {best_shape} is better"
    if best == STOP:
        return f"rolls on with {shape} when it should stop and score"
    if held == best:
        return f"holds {shape}, but of the wrong faces"
    return f"holds {shape} when holding {best_shape} is better"


def _box_text(rules: Rules, cells: list[Cell]) -> str:
    """The box that is chosen, and the better ones that matter most."""
    top = cells[0]
    better = [cell for cell in cells[:_BOXES_NAMED] if cell.points >= _WORTH_NAMING * top.points]
    *others, last = dict.fromkeys(object_of(rules, cell.second) for cell in better)
    named = f"{', '.join(others)} or {last}" if others else last
    is_all = {object_of(rules, cell.second) for cell in cells} == {*others, last}
    verb = "scratches" if is_scratch(top.first) else "uses"
    when = " when" if is_all else ", chiefly when"
    return f"{verb} {object_of(rules, top.first)}{when} {named} is better"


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


@shared_arguments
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
    totals = ReviewTotals.blank(rules)
    with Workers([entrant], rules, seed, options, with_table=True) as workers:
        start_checker(workers)
        weighs_bonus = table_without_bonus(rules, options.jobs) is not None  # solved once, here
        work = [Work((0,), [range(games)])]
        workers.map_games(review_chunk, work, lambda chunk: totals.add(chunk.result))
        warn_about_bot(workers, 0, games)

    by_turn = totals.by_turn / games
    loss = float(by_turn.sum())
    return Review(
        name=entrant.name,
        rules=rules,
        seed=seed,
        games=games,
        mean=totals.score / games,
        optimum=table_for(rules).expected_score,
        loss=loss,
        ci95=float(half_interval(games, games * loss, totals.squared_loss)) if games > 1 else None,
        by_decision=dict(zip(DECISIONS, by_turn.sum(axis=0).tolist(), strict=True)),
        by_turn=by_turn.sum(axis=1).tolist(),
        by_turn_and_decision=[dict(zip(DECISIONS, turn, strict=True)) for turn in by_turn.tolist()],
        by_box=dict(zip(rules.boxes, (totals.by_box / games).tolist(), strict=True)),
        worst=habits_in(totals.mistakes, rules, games),
        bonus_loss=totals.bonus_loss / games if weighs_bonus else None,
    )


@dataclass
class ReviewTotals:
    """Sums over games. Losses are differences of float32s, so their order hardly matters."""

    by_turn: Floats  # [turn - 1, kind of decision]
    by_box: Floats
    mistakes: PairTotals  # the move made against the best; marked if mostly about the bonus
    score: int = 0
    squared_loss: float = 0.0
    bonus_loss: float = 0.0

    @classmethod
    def blank(cls, rules: Rules) -> "ReviewTotals":
        boxes = len(rules.boxes)
        return cls(np.zeros((boxes, len(DECISIONS))), np.zeros(boxes), PairTotals(rules))

    def add(self, other: "ReviewTotals") -> None:
        for name, sums in vars(other).items():
            vars(self)[name] += sums


def table_without_bonus(rules: Rules, jobs: int | None = None) -> ValueTable | None:
    """The table of the same rules with no bonus, if they have one and it can be built unasked."""
    plain = replace(rules, bonus_threshold=0, bonus_points=0)
    return table_if_any(plain, jobs=jobs) if rules.bonus_points else None


def review_chunk(context: JobContext, group: Group, games: range) -> ReviewTotals:
    watcher = _TotalsWatcher(table_for(context.rules), games)
    totals = watcher.totals
    for _, (cards,) in context.play(group, games, regrets=watcher):
        totals.score += int(cards.total().sum())
    totals.squared_loss = float(watcher.sums @ watcher.sums)
    return totals


class _TotalsWatcher(Regrets):
    """Adds each move's loss to a review's totals."""

    def __init__(self, table: ValueTable, games: range) -> None:
        super().__init__(table, games)
        self.totals = ReviewTotals.blank(table.rules)
        self._without_bonus = table_without_bonus(table.rules)

    def note(self, decision: Decision, moves: Ints, values: MoveValues) -> None:
        super().note(decision, moves, values)
        totals, losses = self.totals, values.regret.astype(np.float64)
        if decision.kind == "hold":
            kinds = np.minimum(decision.rolls_made, 2) - 1  # their places in DECISIONS
        else:
            kinds = np.full(len(moves), DECISIONS.index("box"))
            totals.by_box += np.bincount(moves, losses, len(totals.by_box))
        cells = (decision.turns.astype(np.intp) - 1) * len(DECISIONS) + kinds
        totals.by_turn += np.bincount(cells, losses, totals.by_turn.size).reshape(
            -1, len(DECISIONS)
        )
        if (wrong := np.flatnonzero(losses > ROUNDING)).size:
            mistakes = replace(decision, rows=decision.rows[wrong])
            self._note_mistakes(mistakes, moves[wrong], values.best[wrong], losses[wrong])

    def _note_mistakes(self, decision: Decision, moves: Ints, best: Ints, losses: Floats) -> None:
        """Add mistakes, with the part of each that it would not cost if there were no bonus."""
        anyway = (
            self._without_bonus.judge(decision, moves).regret if self._without_bonus else losses
        )
        for_bonus = np.maximum(losses - anyway, 0)
        self.totals.bonus_loss += float(for_bonus.sum())
        self.totals.mistakes.note(decision, moves, best, losses, for_bonus > losses / 2)
