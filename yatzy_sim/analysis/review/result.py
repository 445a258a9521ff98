"""`Review`: what `review` finds, and how that is printed."""

from dataclasses import asdict, dataclass, field
from typing import Any

from yatzy_sim.analysis.mistakes import as_json
from yatzy_sim.analysis.review.habits import ANY_TIME, Habit
from yatzy_sim.analysis.review.suggestions import Suggestion
from yatzy_sim.coach.game_file import (
    UNNAMED,
)
from yatzy_sim.game.limits import HABITS_SHOWN
from yatzy_sim.game.rules import Rules
from yatzy_sim.runs.measure import SHOWN_TIMES, Measure, against_text, figure_text, unit_text
from yatzy_sim.solver import ValuesKind
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import Printable, Section, TextTable, decimals

DECISIONS = ("first_hold", "later_holds", "box", "announcement")


def decisions_of(rules: Rules) -> tuple[str, ...]:
    return DECISIONS if rules.announces else DECISIONS[:-1]


@dataclass(frozen=True, repr=False)
class Review(Printable):
    """Where a bot loses its points, from `review`. Every loss is in points per game.

    Against opponents, each loss is instead an estimate of the share of the win that is given away.

    Attributes:
        name: The bot's name. It played `games` games of `seed` under `rules`. For a person's games,
            `seed` is None.
        measure: "points", or "win" if it played `against` the bots of these names.
        mean: Its mean score, or its share of the win with the luck taken out.
        mean_ci95: For a share, half the width of its 95% interval.
        optimum: The expected score of optimal play, or None against opponents or with no table.
        values: "exact", or "learned" if every loss is an estimate.
        loss: What its moves lost against the best ones.
        ci95: Half the width of the 95% interval of `loss`, or None after one game.
        by_decision: The loss by "first_hold", "later_holds", "box" and, if the rules have any,
            "announcement".
        by_turn: The loss by turn. `by_turn_and_decision` splits each turn's loss by decision.
        by_box: What choosing each box wrongly costs. It adds up to `by_decision["box"]`.
        worst: Every habit, the costliest first.
        bonus_loss: The part of `loss` that the same moves would not lose if there were no bonus,
            or None if the rules have no bonus, or have columns.
        suggestions: Up to three rules to put in front of the bot's own.
        by_game: For a person, the `file`, the `total` and the `loss` of each game, and whether it
            is `finished`. Examples number the games from 1, in this order.
        boxes_only: True if no game says what was held, so that the losses are those of boxes alone.
        notes: What the losses leave out, such as the holds that a person's games do not record.
        interrupted: True if Ctrl-C cut the games or the search for suggestions short.
    """

    name: str
    rules: Rules
    seed: int | None
    games: int
    mean: float
    optimum: float | None
    values: ValuesKind
    best_mean: float  # the optimum, or what the learned values expect of their own play
    loss: float
    ci95: float | None
    by_decision: dict[str, float]
    by_turn: list[float]
    by_turn_and_decision: list[dict[str, float]]
    by_box: dict[str, float]
    worst: list[Habit]
    bonus_loss: float | None = None
    suggestions: list[Suggestion] = field(default_factory=list)
    by_game: list[dict[str, Any]] = field(default_factory=list)
    boxes_only: bool = False
    notes: list[str] = field(default_factory=list)
    interrupted: bool = False
    measure: Measure = "points"
    against: list[str] = field(default_factory=list)
    mean_ci95: float | None = None
    advice: str = ""  # what to do next, if further rules would gain little
    top: int = HABITS_SHOWN  # how many habits are printed
    examples: int = 1  # and how many examples of each

    @property
    def setting(self) -> str:
        seed = "" if self.seed is None else f", seed {self.seed}"
        unfinished = sum(not game["finished"] for game in self.by_game)
        note = f" ({unfinished} unfinished)" if unfinished else ""
        stopped = ", interrupted" if self.interrupted else ""
        games = counted(self.games, "game") + against_text(self.against)
        learned = ", learned values" if self.values == "learned" else ""
        return f"{self.rules.name}, {games}{note}{seed}{learned}{stopped}"

    @property
    def verdict(self) -> str:
        """The loss in a sentence, with what it is measured against."""
        loss = figure_text(self.measure, self.loss, self.ci95)
        if self.measure == "win":
            share = figure_text("win", self.mean, self.mean_ci95)
            return f"{self.name} wins {share}. Its moves give away an estimated {loss} of the win."
        subject = "You lose" if self.name.lower() == UNNAMED else f"{self.name} loses"
        loss = f"an estimated {loss}" if self.values == "learned" else loss
        if self.boxes_only:
            return f"{subject} {loss} points a game by the choice of boxes alone."
        if self.values == "learned":
            best = f"{self.best_mean:.{decimals(self.best_mean / 100)}f}"
            return (
                f"{subject} {loss} points a game against learned play, which averages about {best}."
            )
        return f"{subject} {loss} points a game against the optimum of {self.optimum:.2f}."

    def loss_text(self, loss: float) -> str:
        """Format a part of the loss. A bot that loses less gets more decimals."""
        times, unit = SHOWN_TIMES[self.measure], "%" if self.measure == "win" else ""
        return f"{times * loss:.{min(3, max(1, decimals(times * self.loss / 100)))}f}{unit}"

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        content = vars(self) | {"rules": self.rules.name, "worst": list(map(as_json, self.worst))}
        del content["top"], content["examples"], content["advice"], content["best_mean"]
        return content | {"suggestions": list(map(asdict, self.suggestions))}

    def sections(self) -> list[Section]:
        bonus = ""
        if self.bonus_loss and self.worst:
            bonus = f"Neglect of the bonus accounts for {self.loss_text(self.bonus_loss)}.\n"
        headline = "\n".join([self.verdict, *self.notes, bonus + self.setting])
        if not self.worst:
            return [headline, "There were no mistakes.", *self._game_table()]
        ranked = enumerate(self.worst[: self.top], 1)
        habits = [self._habit_lines(rank, habit) for rank, habit in ranked]
        title = "The habits that cost most:"
        if len(self.worst) > self.top:
            habits.append(f"To see more of the {len(self.worst)} habits, use --top.")
        lost = "Points lost a game" if self.measure == "points" else "Share of the win given away"
        breakdown: list[Section] = [f"{lost}:", self._breakdown()]
        return [
            headline,
            title,
            *habits,
            *breakdown,
            *self._game_table(),
            *self._suggestion_lines(),
            *filter(None, [self.advice]),
        ]

    def _game_table(self) -> list[Section]:
        rows = [
            [
                str(number),
                game["file"] + ("" if game["finished"] else " (unfinished)"),
                str(game["total"]),
                f"{game['loss']:.1f}",
            ]
            for number, game in enumerate(self.by_game, 1)
        ]
        return [TextTable(["game", "file", "score", "lost"], rows, text_columns=2)] if rows else []

    def _suggestion_lines(self) -> list[str]:
        if not self.suggestions:
            return []
        title = (
            "Rules to put in front of the bot's own. Paste them at the top, in this order.\n"
            "Each gain was measured in fresh games, on top of the rules before it."
        )
        ranked = enumerate(self.suggestions, 1)
        return [title, *(f"{rank}. " + "\n".join(one.lines()) for rank, one in ranked)]

    def _habit_lines(self, rank: int, habit: Habit) -> str:
        points = self.loss_text(habit.loss)
        cost = (
            f"costs {points} {unit_text(self.measure)}, and happens {habit.times:.2g} times a game"
        )
        lines = [f"{rank}. {habit.habit}", cost]
        if habit.when != ANY_TIME:
            lines.append(f"{habit.when_share:.0%} of that is lost {habit.when}")
        for example in habit.examples[: self.examples]:
            first, *rest = example.lines(self.rules, example.remark)
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
        return "\n   ".join(lines)

    def _breakdown(self) -> TextTable:
        def cells(losses: list[tuple[str, float]]) -> list[list[str]]:
            lines = [[name, self.loss_text(loss).rjust(6)] for name, loss in losses]
            return lines + [["", ""]] * (max(len(self.by_turn), len(self.by_decision)) - len(lines))

        by_box = sorted(self.by_box.items(), key=lambda entry: -entry[1])
        kinds = ["box"] if self.boxes_only else list(self.by_decision)
        columns = (
            cells([(kind.replace("_", " "), self.by_decision[kind]) for kind in kinds]),
            cells([(f"turn {turn}", loss) for turn, loss in enumerate(self.by_turn, 1)]),
            cells([(self.rules.label(box), loss) for box, loss in by_box]),
        )
        rows = [[*a, "", *b, "", *c] for a, b, c in zip(*columns, strict=True)]
        header = ["by decision", "", " ", "by turn", "", " ", "by box chosen", ""]
        return TextTable(header, rows, text_columns=8)
