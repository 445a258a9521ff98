"""The result of tuning a bot."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from yatzy_sim.analysis.tuning.trials import Trial, Values
from yatzy_sim.bots.parameters import Parameter, Value, as_json
from yatzy_sim.game.rules import Rules
from yatzy_sim.support.text import counted, shell_words
from yatzy_sim.support.text_tables import Printable, Section, interval


class Generation(NamedTuple):
    """Trials on the same dice, and how the best guess from before them did on those."""

    guess: Trial
    trials: list[Trial]


@dataclass(frozen=True, repr=False)
class Tuning(Printable):
    """The best values that `tune` found. It prints as the command's text.

    Attributes:
        name: The bot as it was given.
        best: Parameter -> its tuned value.
        argument: The tuned bot as a command line names it; None for an object from Python.
        trials: How many sets of values were tried. `failures` has those that made the bot fail.
        mean: The tuned bot's mean, to within `ci95`, in `games` games that had no part in choosing
            it.
        gain: Its lead over the bot as it was given in those games, to within `gain_ci95`.
        luck_adjusted: False if the rules' table was not at hand, so that raw scores were used.
        interrupted: Was the search stopped by Ctrl-C?
    """

    name: str
    rules: Rules
    seed: int
    best: Values
    argument: str | None
    games: int
    mean: float
    ci95: float | None
    gain: float
    gain_ci95: float | None
    luck_adjusted: bool
    interrupted: bool
    generations: list[Generation]
    fields: list[str]  # the lines of its class that hold the tuned values

    @property
    def trials(self) -> int:
        """How many sets of values were tried."""
        return sum(len(generation.trials) for generation in self.generations)

    @property
    def failures(self) -> list[Trial]:
        """The trials in which the bot failed, each with its `values` and the `failure`."""
        return [one for generation in self.generations for one in generation.trials if one.failure]

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        figures = {
            key: one for key, one in vars(self).items() if key not in ("generations", "fields")
        }
        return figures | {
            "rules": self.rules.name,
            "best": {key: as_json(value) for key, value in self.best.items()},
            "trials": self.trials,
            "failures": [{"values": one.values, "message": one.failure} for one in self.failures],
        }

    def sections(self) -> list[Section]:
        """The paragraphs and tables that it prints as."""
        failed = f" ({len(self.failures):,} failed)" * bool(self.failures)
        setting = (
            f"{self.rules.name}, {counted(self.trials, 'trial')}{failed}, seed {self.seed}, "
            f"{'luck-adjusted' if self.luck_adjusted else 'raw scores'}"
        )
        sections: list[Section] = [f"{self.conclusion()}\n{setting}"]
        if self.fields and self.gain > 0:
            sections.append("\n    ".join(["To keep them, put this in its class:", *self.fields]))
            if self.argument:
                sections.append(f"Or name it so:\n    {shell_words(self.argument)}")
        return sections

    def conclusion(self) -> str:
        """The result in a sentence or two."""
        if not self.trials:
            return f"There was no time for a trial of {self.name}."
        if not self.fields:
            return f"No values were found that are better than those of {self.name}."
        doubt = " That may be no gain at all." * (self.gain <= (self.gain_ci95 or 0))
        doubt = doubt if self.gain > 0 else " Keep the values that it has."
        return (
            f"With the {'best values so far' if self.interrupted else 'tuned values'}, {self.name} "
            f"gains {interval(self.gain, self.gain_ci95, sign='+')} points, and averages "
            f"{interval(self.mean, self.ci95)}, in {counted(self.games, 'fresh game')}.{doubt}"
        )


def field_line(parameter: Parameter, value: Value) -> str:
    """A parameter with this default, as a line of Python."""
    kind = f"Literal{list(parameter.choices)!r}" if parameter.choices else parameter.kind_name
    literal = f"Path({value.as_posix()!r})" if isinstance(value, Path) else repr(value)
    return f"{parameter.name}: {kind} = {literal}"
