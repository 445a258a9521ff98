"""Showing a game again, of bots that are named, of a stored run or of a game file."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, overload

import numpy as np

from yatzy_sim.analysis.game_file import read_game
from yatzy_sim.analysis.single_game import Step, StepRecorder
from yatzy_sim.bots.errors import NeedsTerminalError, StrategyError
from yatzy_sim.game.hands import faces
from yatzy_sim.game.limits import DEFAULT_SEED, MAX_GAMES, check_player_count, seed_number
from yatzy_sim.game.moves import move_text
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules, rules_words
from yatzy_sim.game.state import Cards
from yatzy_sim.lineup.entering import Lineup, enter_all
from yatzy_sim.lineup.registry import Folders, Registry
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.sources import Command
from yatzy_sim.runs.leaderboard import player_names
from yatzy_sim.runs.manifest import MANIFEST
from yatzy_sim.runs.run import ChangedBotError, Run, load_run, stored_entrant
from yatzy_sim.runs.store import Cursor
from yatzy_sim.solver.tables import table_if_any
from yatzy_sim.support.docstrings import shared_arguments
from yatzy_sim.support.errors import InputError, check_type, unknown
from yatzy_sim.support.numbers import DefaultInt, whole_number
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import command_line, same_name
from yatzy_sim.support.text_tables import Printable, Section, TextTable
from yatzy_sim.workers.context import Setup, seating
from yatzy_sim.workers.pool import open_context

MAX_WORST = 100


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


OnFailure = Callable[[Replay], object] | None


def play_again(setup: Setup, game: int, on_failure: OnFailure) -> Replay:
    """Play a game of the set-up's entrants at one table, with its moves priced if they can be."""
    recorder = StepRecorder(table_if_any(setup.rules))
    group, names = tuple(range(len(setup.entrants))), [one.name for one in setup.entrants]
    seats = [seating(group, game).index(player) for player in group]
    result = Replay(setup.rules, setup.seed, game, names, seats, [], [], recorder.steps)
    try:
        cards = _play(setup, game, recorder)
    except StrategyError:
        if on_failure:
            on_failure(result)
        raise
    result.totals = [int(cards[seat].total()[0]) for seat in seats]
    result.bonuses = [int(cards[seat].bonus()[0]) for seat in seats]
    return result


def _play(setup: Setup, game: int, recorder: StepRecorder) -> list[Cards]:
    """Play the game as a run would, but with a bot in this process if it is being debugged."""
    group = tuple(range(len(setup.entrants)))
    in_python = [place for place in group if not isinstance(setup.entrants[place].source, Command)]
    here = set(in_python if _is_traced() else ())
    while True:
        recorder.steps.clear()
        try:
            with redirect_stdout(sys.stderr), open_context(setup, debugged=here) as context:
                ((_, cards),) = context.play(group, range(game, game + 1), [recorder])
                return cards
        except NeedsTerminalError as error:
            here |= {place for place in group if setup.entrants[place].name == error.name}


def _is_traced() -> bool:
    """Is a debugger watching this process?"""
    monitoring = getattr(sys, "monitoring", None)
    return bool(sys.gettrace() or (monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID)))


@overload
def replay(strategies: Lineup | Run, *, worst: None = None, **options: Any) -> Replay: ...


@overload
def replay(strategies: Lineup | Run, *, worst: int, **options: Any) -> Replays: ...


@shared_arguments  # type: ignore[misc]
def replay(
    strategies: Lineup | Run,
    *,
    game: int = 0,
    seed: int = DEFAULT_SEED,
    rules: RulesLike = None,
    plugins: Folders = (),
    on_failure: OnFailure = None,
    worst: int | None = None,
    entrant: str | None = None,
) -> Replay | Replays:
    """Play one game of a tournament, or with several strategies one of their match.

    Args:
        strategies: Names or files as on the command line, classes or instances; or a dict from
            labels to those. Or a stored run or its folder, which has the bots, seed and rules.
            Or the path of a game file.
        game: Which game, from 0.
        on_failure: If a bot fails, this is given the game up to there before the error is raised.
        worst: Show so many of a stored run's worst games, in place of `game`.
        entrant: Whose games of a stored run to show; by default the first's, or a sweep's best's.

    Returns:
        The game, with each move priced if the table is at hand; or with `worst`, the games.

    Raises:
        InputError: An argument is wrong, or a stored run's bot has changed.
        StrategyError: A bot failed. The message says where, and how to see it again.
    """
    is_seed_given = not isinstance(seed, DefaultInt)
    game, seed = whole_number(game, "The game", 0, MAX_GAMES - 1), seed_number(seed)
    if worst is not None:
        worst = whole_number(worst, "The number of worst games", 1, MAX_WORST)
        if game:
            raise InputError("Choose one of --game and --worst.")
    check_type(entrant, str | None, "entrant", "a name")
    check_type(on_failure, Callable | None, "on_failure", "a function")
    if file := _game_file(strategies, plugins):
        if game or seed or worst or entrant:
            raise InputError(f"{file} is one game with its own dice. Only --rules can go with it.")
        return _written_game(file, rules)
    run = _stored_run(strategies, plugins, is_needed=worst is not None or entrant is not None)
    if run is None:
        assert not isinstance(strategies, Run)
        setup = _setup(load_rules(rules), seed, enter_all(strategies, plugins))
        return play_again(setup, game, on_failure)

    if (is_seed_given and seed != run.seed) or (
        rules is not None and load_rules(rules) != run.rules
    ):
        raise InputError(
            f"{run.path} was played under {run.rules.name} with seed {run.seed}. "
            "Leave out --rules and --seed, or name the bot itself."
        )
    stored = RunGames(run, entrant)
    numbers = [game] if worst is None else stored.worst(worst)
    setup = _setup(run.rules, run.seed, stored.entrants(numbers[0]))
    games = [stored.check(play_again(setup, number, on_failure)) for number in numbers]
    return games[0] if worst is None else Replays(stored.name, stored.ranked_by, games)


def _setup(rules: Rules, seed: int, entrants: list[Entrant]) -> Setup:
    check_player_count(len(entrants))
    setup = Setup.prepare(rules, seed, entrants)
    table_if_any(rules, "The moves are not priced.")
    return setup


def _stored_run(given: object, plugins: Folders, *, is_needed: bool) -> Run | None:
    """The run that is given, if any. A bot's name means the bot, although a run may have it too."""
    if isinstance(given := _only(given), Run):
        return given
    path = _path(given)
    is_run = path and os.path.isfile(Path(path, MANIFEST))  # noqa: PTH113 (Path's own can raise)
    if is_run and (is_needed or not Registry(plugins).knows(path)):
        return load_run(path)
    if is_needed:
        raise InputError("--worst and --entrant are for a stored run. Name its folder, and no bot.")
    return None


def _game_file(given: object, plugins: Folders) -> Path | None:
    """The game file that is given, if any: a file that is no bot, or what looks like one."""
    path = _path(given)
    is_file = os.path.isfile(path) or re.fullmatch(r"(?i)[^:=]*\.txt", path)  # noqa: PTH113
    is_game = is_file and not path.lower().endswith(".py") and not Registry(plugins).knows(path)
    return Path(path) if is_game else None


def _written_game(file: Path, rules: RulesLike) -> Replay:
    game, names = read_game(file, rules)
    return Replay(
        game.rules,
        seed=None,
        game=None,
        names=names,
        seats=list(range(len(names))),
        totals=[int(cards.total()[0]) for cards in game.cards],
        bonuses=[int(cards.bonus()[0]) for cards in game.cards],
        steps=game.steps,
        file=str(file),
        finished=not game.decision,
    )


def _only(given: object) -> object:
    return given[0] if isinstance(given, list | tuple) and len(given) == 1 else given


def _path(given: object) -> str:
    return os.fspath(one) if isinstance(one := _only(given), str | os.PathLike) else ""


class RunGames:
    """The games of one entrant of a run, with the others at its table if that is a match."""

    def __init__(self, run: Run, entrant: str | None) -> None:
        names = player_names(run.manifest)
        place = _place_of(run, names, entrant)
        folder = run.manifest.strategies[place].folder
        self.name = names[place]
        self.ranked_by = "regret" if run.manifest.luck_adjust else "total"
        self._run, self._parts = run, run.reader.parts[folder]
        self._records = run.manifest.records_in(folder)
        self._player = place if run.manifest.kind == "match" else 0

    def entrants(self, game: int) -> list[Entrant]:
        """The bots that played the games. One that is gone or has changed is refused."""
        try:
            return [stored_entrant(self._run, record, Registry()) for record in self._records]
        except ChangedBotError as error:
            bots = [record.argument for record in self._records]
            command = command_line(
                "replay",
                *bots,
                "--seed",
                self._run.seed,
                "--game",
                game,
                *rules_words(self._run.rules),
            )
            error.add_note(f"To see how those dice are played now: {command}")
            raise

    def worst(self, count: int) -> list[int]:
        """The games with the most regret or the lowest totals; of equals, the first."""
        if not self._parts:
            raise InputError(f"{self.name} has no games in {self._run.path}.")
        cursor = Cursor(self._parts, [self.ranked_by], len(self._records))
        sign, found = -1 if self.ranked_by == "regret" else 1, []
        for part in self._parts:
            merits = sign * cursor.read(part.games)[self.ranked_by][self._player]
            rows = np.argsort(merits, kind="stable")[:count].tolist()
            found += [(merits[row], part.games[row]) for row in rows]
        return [game for _, game in sorted(found)[:count]]

    def check(self, replayed: Replay) -> Replay:
        """The replay, unless the run has that game and it went otherwise there."""
        game, boxes = replayed.game or 0, self._run.rules.boxes
        if not (part := next((part for part in self._parts if game in part.games), None)):
            log.info(
                f"{self._run.path} has no game {game} of {self.name}. This is how it would go."
            )
        else:
            stored = Cursor([part], boxes, len(self._records)).read(range(game, game + 1))
            written = {(step.seat, step.move): step.points for step in replayed.steps}
            for player, seat in enumerate(replayed.seats):
                if any(written[seat, move_text(box)] != stored[box][player, 0] for box in boxes):
                    raise InputError(
                        f"Game {game} of {self._run.path} cannot be shown, for it now goes "
                        "otherwise than it did there. A bot does not repeat, or something that it "
                        "uses has changed."
                    )
        return replace(replayed, player=self._player)


def _place_of(run: Run, names: list[str], entrant: str | None) -> int:
    """The entrant's place. By default a sweep's best, or the first."""
    if entrant is None:
        place = next(iter(run.standings.ranking), 0) if run.manifest.sweep else 0
        if len(names) > 1 and run.manifest.kind != "match":
            log.info(f"This is {names[place]}. For another of the run's bots, give --entrant.")
        return place
    alike = [place for place, name in enumerate(names) if same_name(name, entrant)]
    if entrant not in names and len(alike) != 1:
        raise InputError(unknown("entrant", entrant, names))
    return names.index(entrant) if entrant in names else alike[0]
