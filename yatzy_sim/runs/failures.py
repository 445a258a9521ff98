"""How an entrant failed, as a run stores and prints it."""

from dataclasses import dataclass

from yatzy_sim.bots.errors import FailureKind, StrategyError

_MOST_STORED, _MOST_LISTED = 10_000, 300  # letters of a message


@dataclass(frozen=True)
class Failure:
    """One entry of `failures` in `--json`."""

    name: str
    kind: FailureKind
    game: int | None
    message: str
    command: str | None = None  # that shows it

    @classmethod
    def of(cls, error: StrategyError) -> "Failure":
        message = str(error).encode(errors="replace").decode()
        if len(message) > _MOST_STORED:
            message = f"{message[: _MOST_STORED // 2]}\n...\n{message[-_MOST_STORED // 2 :]}"
        return cls(error.name, error.kind, error.game, message, error.command)

    def precedence(self) -> tuple[bool, int]:
        """A sort key: earlier games first, and a budget last, since a hang uses that up too."""
        return self.kind == "budget", self.game or 0

    @property
    def reason(self) -> str:
        """The first line of the message, without anything that a terminal would obey."""
        line = self.message.partition("\n")[0]
        shown = "".join(letter if letter.isprintable() else " " for letter in line[:_MOST_LISTED])
        return shown + "..." * (len(line) > _MOST_LISTED)

    def __str__(self) -> str:
        lines = [f"{self.name} ({self.kind})", self.reason, self.command]
        return "\n    ".join(filter(None, lines))
