"""The result of comparing two bots."""

from dataclasses import asdict, dataclass
from typing import Any

from yatzy_sim.analysis.advice import labelled
from yatzy_sim.analysis.compare.disagreements import Disagreement
from yatzy_sim.analysis.compare.stopping import Verdict
from yatzy_sim.analysis.steps import ROUNDING
from yatzy_sim.game.rules import Rules
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import Printable, Section, interval

_KINDS_SHOWN = 5


@dataclass(frozen=True, repr=False)
class Comparison(Printable):
    """Which of two bots is better, from `compare`. It prints as the command's text.

    Attributes:
        a: The first bot's name, as `b` is the second's. Each played `games` games of `seed`.
        verdict: "a" or "b" for the better one, "equal" if they are within `margin` of each other,
            or "undecided" if the games ran out first.
        difference: The mean of a less that of b, to within `ci95`, which allows for the stopping.
        luck_adjusted: False if the rules' table was not at hand, so that raw scores were used.
        disagreements: The kinds of move in which they differ, those that matter most first.
        first_only: Do those count only each game's first? So they do if a bot keeps notes.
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

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        kinds = list(map(asdict, self.disagreements))
        return vars(self) | {"rules": self.rules.name, "disagreements": kinds}

    def sections(self) -> list[Section]:
        """The paragraphs and tables that it prints as."""
        headline = (
            f"{self._conclusion()}\n{self.rules.name}, {counted(self.games, 'game')} each, "
            f"seed {self.seed}, {'luck-adjusted' if self.luck_adjusted else 'raw scores'}"
        )
        if not self.disagreements:
            return [headline, "They were not seen to make different moves."]
        kinds = enumerate(self.disagreements[:_KINDS_SHOWN], 1)
        return [
            headline,
            f"Where they {'first differ in a game' if self.first_only else 'differ'}, "
            f"{'the weightiest' if self.luck_adjusted else 'the most frequent'} first:",
            *(self._kind_lines(rank, kind) for rank, kind in kinds),
        ]

    def _conclusion(self) -> str:
        if self.verdict in ("a", "b"):
            better, worse = (self.a, self.b) if self.verdict == "a" else (self.b, self.a)
            lead = interval(abs(self.difference), self.ci95)
            return f"{better} is stronger than {worse}, by {lead} points a game."
        lead = f"{self.a} less {self.b} is {interval(self.difference, self.ci95, sign='+')}."
        if self.verdict == "equal":
            return f"They are equal to within {self.margin:g} points a game: {lead}"
        return f"It is too close to call: {lead} Allow more --games, or a wider --margin."

    def _kind_lines(self, rank: int, kind: Disagreement) -> str:
        case, weight = kind.example, f"{kind.times:.2g} times a game"
        moves = [labelled(move, self.rules) for move in (case.a_move, case.b_move)]
        remark = ", against ".join(moves)
        if kind.points is not None and case.points is not None:
            gainer = self.a if kind.points >= 0 else self.b
            weight = f"{abs(kind.points):.2g} points to {gainer}, {weight}"
            better, worse = moves[:: 1 if case.points >= 0 else -1]
            remark = f"{better} beats {worse} by {abs(case.points):.2f}"
            if abs(case.points) <= ROUNDING:
                remark = f"{better} is as good as {worse}"
        title = f"{rank}. {self.a} would {kind.a_move}, and {self.b} would {kind.b_move}"
        return "\n   ".join([title, weight, *case.lines(self.rules, remark)])
