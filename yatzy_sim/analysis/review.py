"""Where a bot loses its points, against optimal play."""

import math
import threading
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from yatzy_sim.analysis.habits import habit_text
from yatzy_sim.analysis.ledger import DECISIONS, Example, Ledger, review_chunk
from yatzy_sim.analysis.statistics import Z95
from yatzy_sim.analysis.tables import Section, Shown, Table, interval
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.harness.bench import Party, Setup
from yatzy_sim.harness.chunks import play_chunks
from yatzy_sim.harness.crew import Crew
from yatzy_sim.plugins.entrants import StrategyLike, enter
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.solver.tables import prices_for
from yatzy_sim.support.numbers import DEFAULT_GAMES, DEFAULT_TIMEOUT, game_count, seed_number
from yatzy_sim.support.text import counted, faces

_HABITS_SHOWN = 5


@dataclass(frozen=True)
class Habit:
    habit: str
    loss: float
    """Points a game."""
    times: float
    """Occurrences a game."""
    example: Example


@dataclass(frozen=True, repr=False)
class Review(Shown):
    """Every loss is in points a game. `by_decision` and `by_turn` each add up to `loss`."""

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
    """What choosing each box wrongly costs. It adds up to `by_decision["box"]`."""
    worst: list[Habit]
    """Every habit, the costliest first."""

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return vars(self) | {"rules": self.rules.name, "worst": list(map(asdict, self.worst))}

    def sections(self) -> list[Section]:
        headline = (
            f"{self.name} loses {interval(self.loss, self.ci95)} points a game against the optimum "
            f"of {self.optimum:.2f}.\n"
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
        unfilled = [box for box in self.rules.boxes if box not in case.card]
        card = f"open: {', '.join(unfilled)}"
        if len(case.card) < len(unfilled):
            card = f"filled: {', '.join(case.card) or 'nothing'}"
        return (
            f"{rank}. {habit.habit}: {habit.loss:.1f} points, {habit.times:.2g} times a game\n"
            f"   Game {case.game}, turn {case.turn}; {card}\n"
            f"   {faces(case.dice)}, {counted(case.rolls_left, 'roll')} left: "
            f"{case.better} beats {case.move} by {case.loss:.1f}"
        )

    def _breakdown(self) -> Table:
        def cells(losses: list[tuple[str, float]]) -> list[list[str]]:
            lines = [[name, f"{loss:5.1f}"] for name, loss in losses]
            return lines + [["", ""]] * (max(len(self.by_turn), len(DECISIONS)) - len(lines))

        columns = (
            cells([(kind.replace("_", " "), loss) for kind, loss in self.by_decision.items()]),
            cells([(f"turn {turn}", loss) for turn, loss in enumerate(self.by_turn, 1)]),
            cells(sorted(self.by_box.items(), key=lambda entry: -entry[1])),
        )
        rows = [[*a, "", *b, "", *c] for a, b, c in zip(*columns, strict=True)]
        return Table(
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
    """Play a bot, and price each of its decisions against the best one."""
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    entrant = enter(strategy, plugins, timeout)
    optimum = prices_for(rules, jobs=jobs).expected_score
    ledger, lock = Ledger.blank(rules), threading.Lock()

    def keep(party: Party, chunk: range, result: Ledger, seconds: float) -> None:
        with lock:
            ledger.add(result)

    with Crew(Setup(rules, seed, (entrant,)), jobs=jobs, timeout=timeout) as crew:
        play_chunks(crew, {(0,): [range(games)]}, keep, review_chunk)

    by_turn = ledger.by_turn / games
    loss = float(by_turn.sum())
    variance = max(ledger.squared_loss - games * loss**2, 0) / max(games - 1, 1)
    worst = [
        Habit(
            habit_text(rules, habit),
            float(ledger.by_habit[habit]) / games,
            int(ledger.habit_times[habit]) / games,
            ledger.examples[habit],
        )
        for habit in np.argsort(-ledger.by_habit, kind="stable").tolist()
        if habit in ledger.examples
    ]
    return Review(
        name=entrant.name,
        rules=rules,
        seed=seed,
        games=games,
        mean=ledger.score / games,
        optimum=optimum,
        loss=loss,
        ci95=Z95 * math.sqrt(variance / games) if games > 1 else None,
        by_decision=dict(zip(DECISIONS, by_turn.sum(axis=0).tolist(), strict=True)),
        by_turn=by_turn.sum(axis=1).tolist(),
        by_turn_and_decision=[dict(zip(DECISIONS, turn, strict=True)) for turn in by_turn.tolist()],
        by_box=dict(zip(rules.boxes, (ledger.by_box / games).tolist(), strict=True)),
        worst=worst,
    )
