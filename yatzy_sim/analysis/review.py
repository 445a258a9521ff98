"""Where a bot loses its points, against optimal play."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from yatzy_sim.analysis.habits import ANY_TIME, Habit, bonus_losses, habits_in
from yatzy_sim.analysis.mistakes import PairTotals, as_json
from yatzy_sim.analysis.rule_search import Recorder, affordable
from yatzy_sim.analysis.single_game import ROUNDING
from yatzy_sim.analysis.suggestions import Suggestion, suggest
from yatzy_sim.game.limits import DEFAULT_GAMES, HABITS_SHOWN, game_count, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import Decision
from yatzy_sim.lineup.entering import StrategyLike, enter
from yatzy_sim.lineup.registry import Folders
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.solver.tables import table_for, table_if_any
from yatzy_sim.solver.value_table import MoveValues, Regrets, ValueTable
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT, JobOptions, shared_arguments, whole_number
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.statistics import half_interval
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import Printable, Section, TextTable, decimals, interval
from yatzy_sim.workers.context import Group, JobContext
from yatzy_sim.workers.jobs import Work, Workers
from yatzy_sim.workers.repeatability import start_checker, warn_about_bot

DECISIONS = ("first_hold", "later_holds", "box")

_SAMPLE_GAMES = 3_000  # the first games, which show when habits happen and which rules would help


@dataclass(frozen=True, repr=False)
class Review(Printable):
    """Where a bot loses its points, from `review`. Every loss is in points per game.

    Attributes:
        name: The bot's name. It played `games` games of `seed` under `rules`.
        mean: Its mean score.
        optimum: The expected score of optimal play.
        loss: What its moves lost against the best ones.
        ci95: Half the width of the 95% interval of `loss`, or None after one game.
        by_decision: The loss by "first_hold", "later_holds" and "box".
        by_turn: The loss by turn. `by_turn_and_decision` splits each turn's loss by decision.
        by_box: What choosing each box wrongly costs. It adds up to `by_decision["box"]`.
        worst: Every habit, the costliest first.
        bonus_loss: The part of `loss` that the same moves would not lose if there were no bonus,
            or None if the rules have no bonus.
        suggestions: Up to three rules to put in front of the bot's own.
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
    suggestions: list[Suggestion] = field(default_factory=list)
    top: int = HABITS_SHOWN  # how many habits are printed

    def points_text(self, points: float) -> str:
        """Format a part of the loss. A bot that loses less gets more decimals."""
        return f"{points:.{max(1, decimals(self.loss / 100))}f}"

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        content = vars(self) | {"rules": self.rules.name, "worst": list(map(as_json, self.worst))}
        del content["top"]
        return content | {"suggestions": list(map(asdict, self.suggestions))}

    def sections(self) -> list[Section]:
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
        ranked = enumerate(self.worst[: self.top], 1)
        habits = [self._habit_lines(rank, habit) for rank, habit in ranked]
        title = "The habits that cost most:"
        if len(self.worst) > self.top:
            habits.append(f"To see more of the {len(self.worst)} habits, use --top.")
        breakdown: list[Section] = ["Points lost a game:", self._breakdown()]
        return [headline, title, *habits, *breakdown, *self._suggestion_lines()]

    def _suggestion_lines(self) -> list[str]:
        if not self.suggestions:
            return []
        title = (
            "Rules to put in front of the bot's own. Paste them in this order at the top of their\n"
            "methods. Each gain was measured in fresh games, on top of the rules before it."
        )
        ranked = enumerate(self.suggestions, 1)
        return [title, *(f"{rank}. " + "\n".join(one.lines()) for rank, one in ranked)]

    def _habit_lines(self, rank: int, habit: Habit) -> str:
        points = self.points_text(habit.loss)
        cost = f"costs {points} points a game, and happens {habit.times:.2g} times a game"
        lines = [f"{rank}. {habit.habit}", cost]
        share = "" if habit.when == ANY_TIME else f"{habit.when_share:.0%} of "
        lines.append(f"{share}that is lost {habit.when}")
        for example in habit.examples:
            first, *rest = example.lines(self.rules, example.remark)
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
        return "\n   ".join(lines)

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
        header = ["by decision", "", " ", "by turn", "", " ", "by box chosen", ""]
        return TextTable(header, rows, text_columns=8)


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
    top: int = HABITS_SHOWN,
) -> Review:
    """Play a bot, and evaluate each of its moves against the best one.

    Args:
        top: How many habits the result prints. Its `worst` always has them all.

    Returns:
        Its losses, by kind of decision, turn, box and habit, and rules that would lose less.

    Raises:
        InputError: An argument is wrong, or the table is too large to build without a call of
            `solve`.
        StrategyError: A bot failed. The message says where, and how to see it again.

    Example:
        >>> from yatzy_sim import review
        >>> result = review("greedy", games=200, rules="yacht")
        >>> round(result.loss, 1), result.worst[0].habit
        (72.1, 'Holds a pair when holding part of a straight is better')
    """
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    options, top = JobOptions(jobs, timeout), whole_number(top, "The number of habits", 1, 1_000)
    entrant = enter(strategy, plugins, timeout)
    return replace(review_entrant(entrant, rules, seed, games, options, suggests=True), top=top)


def review_entrant(
    entrant: Entrant,
    rules: Rules,
    seed: int,
    games: int,
    options: JobOptions,
    *,
    suggests: bool = False,
) -> Review:
    totals = _Totals(rules)
    with Workers([entrant], rules, seed, options, with_table=True) as workers:
        start_checker(workers)
        # Solving here first keeps the workers from each solving the same table.
        without_bonus = _table_without_bonus(rules, options.jobs)
        work = [Work((0,), [range(games)])]
        workers.map_games(_review_chunk, work, lambda chunk: totals.add(chunk.result))
        warn_about_bot(workers, 0, games)
        samples = totals.recorder.samples(table_for(rules), rules)
        suggestions = suggest(workers, samples, games) if suggests and totals.by_turn.any() else []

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
        worst=habits_in(totals.mistakes, games, samples, table_for(rules), without_bonus),
        bonus_loss=totals.bonus_loss / games if without_bonus else None,
        suggestions=suggestions,
    )


class _Totals:
    """The sums over games that a review is made from."""

    def __init__(self, rules: Rules) -> None:
        self.by_turn = np.zeros((len(rules.boxes), len(DECISIONS)))  # [turn - 1, kind of decision]
        self.by_box = np.zeros(len(rules.boxes))
        self.mistakes = PairTotals(rules)  # the move against the best; marked if due to the bonus
        self.recorder = Recorder(affordable(rules, _SAMPLE_GAMES))
        self.score, self.squared_loss, self.bonus_loss = 0, 0.0, 0.0

    def add(self, other: "_Totals") -> None:
        for name, sums in vars(other).items():
            vars(self)[name] += sums


def _table_without_bonus(rules: Rules, jobs: int | None = None) -> ValueTable | None:
    """The table of the same rules without their bonus; None if they have none, or no table."""
    plain = replace(rules, bonus_threshold=0, bonus_points=0)
    return table_if_any(plain, jobs=jobs) if rules.bonus_points else None


def _review_chunk(context: JobContext, group: Group, games: range) -> _Totals:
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
        self.totals = _Totals(table.rules)
        self._without_bonus = _table_without_bonus(table.rules)

    def note(self, decision: Decision, moves: Ints, values: MoveValues) -> None:
        super().note(decision, moves, values)
        self.totals.recorder(decision, moves)
        totals, losses = self.totals, values.regret.astype(np.float64)
        if decision.kind == "hold":
            kinds = np.minimum(decision.rolls_made, 2) - 1  # their indexes in DECISIONS
        else:
            kinds = np.full(len(moves), DECISIONS.index("box"))
            totals.by_box += np.bincount(moves, losses, len(totals.by_box))
        cells = (decision.turns.astype(np.intp) - 1) * len(DECISIONS) + kinds
        sums = np.bincount(cells, losses, totals.by_turn.size)
        totals.by_turn += sums.reshape(totals.by_turn.shape)
        if (wrong := np.flatnonzero(losses > ROUNDING)).size:
            mistakes = replace(decision, rows=decision.rows[wrong])
            self._note_mistakes(mistakes, moves[wrong], values.best[wrong], losses[wrong])

    def _note_mistakes(self, decision: Decision, moves: Ints, best: Ints, losses: Floats) -> None:
        """Add mistakes to the totals, with the part of each loss that is due to the bonus."""
        for_bonus, marked = bonus_losses(self._without_bonus, decision, moves, losses)
        self.totals.bonus_loss += float(for_bonus.sum())
        self.totals.mistakes.note(decision, moves, best, losses, marked)
