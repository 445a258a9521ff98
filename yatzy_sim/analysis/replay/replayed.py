"""Games that have been played again, and how they print."""

from dataclasses import asdict, dataclass
from typing import Any

from yatzy_sim.analysis.steps import Step
from yatzy_sim.game.hands import faces
from yatzy_sim.game.rules import Rules
from yatzy_sim.support.numbers import whole_number
from yatzy_sim.support.text_tables import Printable, Section, TextTable


@dataclass(repr=False)
class Replay(Printable):
    """One game, move by move, from `replay`. It prints as the command's text.

    Attributes:
        rules: The rules played; with `seed` and `game` they settle the dice.
        file: The game file, if the game is from one. `seed` and `game` are then None.
        names: The players, in the order given, as are `seats`, `totals` and `bonuses`.
        steps: Every move, in the order of play.
    """

    rules: Rules
    seed: int | None
    game: int | None
    names: list[str]
    seats: list[int]
    totals: list[int]
    bonuses: list[int]
    steps: list[Step]
    player: int = 0  # whose game it is
    file: str | None = None
    finished: bool = True

    @property
    def total(self) -> int:
        """The score of the player named first, or of the entrant that was asked for."""
        return self.totals[self.player]

    def loss(self, player: int = 0) -> float | None:
        """What a player's moves cost in all, or None without the card's table."""
        player = whole_number(player, "player", -len(self.seats), len(self.seats) - 1)
        losses = [step.loss for step in self.steps if step.seat == self.seats[player]]
        return None if None in losses else sum(filter(None, losses))

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        players = [
            {
                "name": name,
                "seat": self.seats[player],
                "total": self.totals[player],
                "loss": self.loss(player),
            }
            for player, name in enumerate(self.names)
        ]
        return {
            "rules": self.rules.name,
            "seed": self.seed,
            "game": self.game,
            "finished": self.finished,
            "total": self.total,
            "players": players,
            "moves": list(map(asdict, self.steps)),
        }

    def sections(self) -> list[Section]:
        """The paragraphs and tables that it prints as."""
        origin = self.file or f"seed {self.seed}, game {self.game}"
        title = f"{' v '.join(self.names)}: {self.rules.name}, {origin}"
        results = []
        for player, total in enumerate(self.totals):
            bonus = f", with the bonus of {self.bonuses[player]}" if self.bonuses[player] else ""
            loss = self.loss(player)
            whose = "The" if self.file else "Its"
            cost = "" if loss is None else f" {whose} mistakes cost {loss:.1f} expected points."
            so_far = "" if self.finished else " so far"
            results.append(f"{self.names[player]} scored {total}{so_far}{bonus}.{cost}")
        return [title, self._moves(), *filter(None, ["\n".join(results)])]

    def _moves(self) -> TextTable:
        at_table = len(self.names) > 1
        rows, last = [], None
        for step in self.steps:
            opening = [str(step.turn), *[self.names[self.seats.index(step.seat)]] * at_table]
            rows.append(
                [
                    *(opening if (step.turn, step.seat) != last else [""] * len(opening)),
                    faces(step.dice),
                    str(step.rolls_left),
                    step.spoken(self.rules) + (f" for {step.points}" if step.points else ""),
                    *(
                        [step.spoken_best(self.rules), f"{step.loss:.2f}"]
                        if step.is_mistake
                        else ["", ""]
                    ),
                ]
            )
            last = step.turn, step.seat
        header = ["turn", *["player"] * at_table, "dice", "rolls", "move", "better", "cost"]
        return TextTable(header, rows, text_columns=len(header) - 1)


@dataclass(repr=False)
class Replays(Printable):
    """The worst games of a stored run, from `replay`. It prints as the command's text.

    Attributes:
        name: The entrant whose games they are.
        by: What picked them: "regret" if the run is luck-adjusted, and otherwise "total".
        games: The games, the worst first.
    """

    name: str
    by: str
    games: list[Replay]

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints: the worst game, and under `games` all of them."""
        games = [game.as_dict() for game in self.games]
        return games[0] | {"by": self.by, "games": games}

    def sections(self) -> list[Section]:
        """The paragraphs and tables that it prints as."""
        measure = "lost most by its moves" if self.by == "regret" else "scored least"
        numbers = ", ".join(str(game.game) for game in self.games)
        title = f"Where {self.name} {measure}: game{'s' * (len(self.games) > 1)} {numbers}."
        return [title, *(section for game in self.games for section in game.sections())]
