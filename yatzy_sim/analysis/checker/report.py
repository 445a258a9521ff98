"""What `check` finds."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game.limits import DEFAULT_GAMES
from yatzy_sim.runs.failures import Failure
from yatzy_sim.support.text import counted, duration_text
from yatzy_sim.support.text_tables import Printable, Section, TextTable, rate_text


@dataclass(repr=False)
class CheckReport(Printable):
    """What `check` found. It prints as the command's text.

    Attributes:
        name: The bot's name.
        problems: What is wrong, in words; empty if the bot is fit to run.
        games: How many games were tried.
        positions: How many awkward positions were tried.
        games_per_second: Its speed on one core, or None if it did not get that far.
        failures: Those of the problems that would end a run, with their `kind` and `game`.
    """

    name: str
    problems: list[str] = field(default_factory=list)
    games: int = 0
    positions: int = 0
    games_per_second: float | None = None
    failures: list[Failure] = field(default_factory=list)

    def add_failure(self, error: StrategyError) -> None:
        """Note an error of the bot's."""
        self.problems.append(str(error))
        self.failures.append(replace(Failure.of(error), name=self.name))

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"ok": not self.problems, **vars(self), "failures": list(map(asdict, self.failures))}

    def sections(self) -> list[Section]:
        """The paragraphs and tables that it prints as."""
        if self.problems or self.games_per_second is None:
            return [f"{self.name} is not fit to run.", *self.problems]
        speed = self.games_per_second
        return [
            f"{self.name} is fit to run.\n"
            f"  legal       in {counted(self.games, 'game')} "
            f"and {counted(self.positions, 'awkward position')}\n"
            "  repeatable  in another process, with the games in another order\n"
            f"  speed       {rate_text(speed)} games a second on one core, so {DEFAULT_GAMES:,} "
            f"take {duration_text(DEFAULT_GAMES / speed)}"
        ]


@dataclass(repr=False)
class FolderReport(CheckReport):
    """What `check` found in a folder. Its `problems` are those of all the `strategies`."""

    strategies: list[CheckReport] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return super().as_dict() | {"strategies": [one.as_dict() for one in self.strategies]}

    def sections(self) -> list[Section]:
        """The paragraphs and tables that it prints as."""
        unfit = [one for one in self.strategies if one.problems]
        rows = [
            [one.name, "no" if one.problems else "yes", rate_text(one.games_per_second)]
            for one in self.strategies
        ]
        return [
            *(section for one in unfit for section in one.sections()),
            TextTable(["strategy", "fit to run", "games a second"], rows, text_columns=2),
            f"{len(rows) - len(unfit)} of {len(rows)} are fit to run.",
        ]


class CheckError(StrategyError, AssertionError):
    """A bot did not pass `check`. The message lists the problems, and `report` holds them."""

    def __init__(self, report: CheckReport) -> None:
        super().__init__(report)
        self.report, self.name = report, report.name
        if report.failures:
            self.kind, self.game = report.failures[0].kind, report.failures[0].game
