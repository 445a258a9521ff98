"""Showing one game move by move: a game of named bots, of a stored run, or from a game file."""

import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, overload

import numpy as np

from yatzy_sim.bots.errors import NeedsTerminalError, StrategyError
from yatzy_sim.coach.game_file import is_game_file, read_game, what_is_missing
from yatzy_sim.coach.judged_game import PlayedMove, played_move, with_win
from yatzy_sim.game.hands import faces
from yatzy_sim.game.limits import MAX_GAMES, check_player_count, seed_number
from yatzy_sim.game.moves import Score, move_words
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules, rules_arguments
from yatzy_sim.game.state import Cards, Decision, announcers
from yatzy_sim.lineup.entering import ChangedBotError, Lineup, check_plays_as_stored, enter_all
from yatzy_sim.lineup.registry import Folders, Registry
from yatzy_sim.plugins.entrant import Entrant
from yatzy_sim.plugins.sources import Command
from yatzy_sim.runs.leaderboard import player_names
from yatzy_sim.runs.run import Run, load_run, recorded_entrant
from yatzy_sim.solver import ValuesKind
from yatzy_sim.solver.learned.loading import values_if_any
from yatzy_sim.solver.values import ESTIMATES
from yatzy_sim.store.folder import Cursor
from yatzy_sim.store.records import MANIFEST
from yatzy_sim.support.arguments import shared_arguments, whole_number
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.errors import InputError, check_type, unknown
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import command_line, same_name
from yatzy_sim.support.text_tables import Printable, Section, TextTable, share_text
from yatzy_sim.workers.context import Setup, seating
from yatzy_sim.workers.pool import open_context

MAX_WORST = 100

_WIN_LEGEND = (
    '"cost" is in expected points. "win" is the mover\'s share of the win after the move, and ~ '
    "marks an estimate."
)

OnFailure = Callable[["Replay"], object] | None


@dataclass(repr=False)
class Replay(Printable):
    """One game, move by move, from `replay`. It prints as the command's text.

    Attributes:
        rules: The rules. Together with `seed` and `game` they determine the dice.
        file: The game file, if the game is from one. `seed` and `game` are then None.
        names: The players, in the order given. `seats`, `totals` and `bonuses` have that order too.
        steps: Every move, in the order of play.
        player: The index in `names` of the bot that was asked for, or 0.
        finished: False if a game file ends before the game does, or if a bot has failed. After a
            failure, `totals` and `bonuses` are empty.
        notes: What a game file leaves unsaid, and what that means for the losses.
    """

    rules: Rules
    seed: int | None
    game: int | None
    names: list[str]
    seats: list[int]
    totals: list[int]
    bonuses: list[int]
    steps: list[PlayedMove]
    player: int = 0
    file: str | None = None
    finished: bool = True
    notes: list[str] = field(default_factory=list)

    @property
    def values(self) -> ValuesKind | None:
        """The word "exact", or "learned" if the losses are estimates, or None if there are none."""
        return next((step.values for step in self.steps), None)

    @property
    def total(self) -> int:
        """The score of the player named first, or of the bot that was asked for."""
        return self.totals[self.player]

    def loss(self, player: int = 0) -> float | None:
        """The expected points that a player's moves lost in all, or None without values."""
        player = whole_number(player, "player", -len(self.seats), len(self.seats) - 1)
        losses = [step.loss for step in self.steps if step.seat == self.seats[player]]
        return None if None in losses else sum(filter(None, losses))

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        totals: list[int | None] = [*self.totals] or [None] * len(self.names)
        players = [
            {"name": name, "seat": seat, "total": totals[player], "loss": self.loss(player)}
            for player, (name, seat) in enumerate(zip(self.names, self.seats, strict=True))
        ]
        return {
            "rules": self.rules.name,
            "seed": self.seed,
            "game": self.game,
            "finished": self.finished,
            "values": self.values,
            "total": totals[self.player],
            "players": players,
            "notes": self.notes,
            "moves": [step.as_dict() for step in self.steps],
        }

    def sections(self) -> list[Section]:
        origin = self.file or f"seed {self.seed}, game {self.game}"
        title = f"{' v '.join(self.names)}: {self.rules.name}, {origin}"
        results = [self._result(player) for player in range(len(self.totals))]
        results += self.notes
        if self.values == "learned":
            results.append(ESTIMATES)
        if any(played.win is not None for played in self.steps):
            results.append(_WIN_LEGEND)
        return [title, self._moves(), "\n".join(results)] if results else [title, self._moves()]

    def _result(self, player: int) -> str:
        bonus = f", with the bonus of {self.bonuses[player]}" if self.bonuses[player] else ""
        so_far = "" if self.finished else " so far"
        text = f"{self.names[player]} scored {self.totals[player]}{so_far}{bonus}."
        if self.loss(player) is None:
            return text
        own = [one for one in self.steps if one.seat == self.seats[player] and one.is_mistake]
        points, shares = (
            sum(one.loss or 0 for one in own),
            sum(one.win_loss or 0 for one in own),
        )
        of_win = f", and {shares:.1%} of the win" if len(self.names) > 1 else ""
        whose = "The" if self.file else "Its"
        return f"{text} {whose} mistakes cost {points:.1f} expected points{of_win}."

    def _moves(self) -> TextTable:
        rows, last = [], None
        for played in (one for one in self.steps if one.is_worth_showing):
            is_new, last = (played.turn, played.seat) != last, (played.turn, played.seat)
            row = {"turn": str(played.turn) if is_new else ""}
            if len(self.names) > 1:
                row["player"] = self.names[self.seats.index(played.seat)] if is_new else ""
            move = move_words(played.choice, self.rules)
            if isinstance(played.choice, Score) and played.choice.points:
                move += f" for {played.choice.points}"
            row |= {"dice": faces(played.dice), "rolls": str(played.rolls_left), "move": move}
            rows.append(row | self._judgement(played))
        header = list(rows[0]) if rows else ["turn", "dice", "rolls", "move", "better"]
        cells = [list(row.values()) for row in rows]
        return TextTable(header, cells, text_columns=header.index("better") + 1)

    def _judgement(self, played: PlayedMove) -> dict[str, str]:
        best, is_exact = played.win_choice or played.best_choice, bool(played.exact)
        cells = {"better": "", "cost": f"{played.loss:.2f}" if played.loses_points else ""}
        if best and played.is_mistake:
            cells["better"] = move_words(best, self.rules)
        elif played.loses_points:
            cells["better"] = "(best for the win)"
        if played.win is not None and played.win_loss is not None:
            cells["win cost"] = share_text(played.win_loss, is_exact) if played.is_mistake else ""
            cells["win"] = ("" if is_exact else "~") + share_text(played.win, is_exact)
        return cells


@dataclass(repr=False)
class Replays(Printable):
    """The worst games of a stored run, from `replay`. It prints as the command's text.

    Attributes:
        name: The bot whose games they are.
        by: What ranks the games: "regret" if the run is luck-adjusted, and otherwise "total".
        games: The games, the worst first.
    """

    name: str
    by: str
    games: list[Replay]

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return vars(self) | {"games": [game.as_dict() for game in self.games]}

    def sections(self) -> list[Section]:
        measure = "lost most by its moves" if self.by == "regret" else "scored least"
        numbers = ", ".join(str(game.game) for game in self.games)
        noun = "games" if len(self.games) > 1 else "game"
        title = f"Where {self.name} {measure}: {noun} {numbers}."
        return [title, *(section for game in self.games for section in game.sections())]


@overload
def replay(strategies: Lineup | Run, *, worst: None = None, **options: Any) -> Replay: ...


@overload
def replay(strategies: Lineup | Run, *, worst: int, **options: Any) -> Replays: ...


@shared_arguments  # type: ignore[misc]
def replay(
    strategies: Lineup | Run,
    *,
    game: int = 0,
    seed: int | None = None,
    rules: RulesLike = None,
    plugins: Folders = (),
    on_failure: OnFailure = None,
    worst: int | None = None,
    entrant: str | None = None,
) -> Replay | Replays:
    """Show one game of a bot move by move. Several bots play the game as a match.

    Args:
        strategies: Names or files as on the command line, classes or instances, or a dict from
            labels to those. It can also be a stored run or its folder, which gives the bots, the
            seed and the rules, or the path of a game file.
        game: The number of the game, from 0.
        seed: The seed of the dice. By default it is 0, or that of the stored run.
        on_failure: If a bot fails, this is called with the game so far before the error is raised.
        worst: Show this many of a stored run's worst games, instead of `game`.
        entrant: The bot of a stored run whose games to show. By default it is the first one,
            or the best one of a sweep.

    Returns:
        A `Replay`, or with `worst` a `Replays`. Each move is evaluated if the rules have a value
        table. With several players, it is evaluated by its share of the win too.

    Raises:
        InputError: An argument is wrong, or a run's bot has changed and the run has no copy.
        StrategyError: A bot failed. The message says where, and how to see it again.

    Example:
        >>> from yatzy_sim import replay
        >>> game = replay("greedy", game=3, rules="yacht")
        >>> game.total, round(game.loss(), 1), game.steps[0].move
        (79, 71.2, 'hold 4 4')
    """
    game = whole_number(game, "The game", 0, MAX_GAMES - 1)
    seed = None if seed is None else seed_number(seed)
    if worst is not None:
        worst = whole_number(worst, "The number of worst games", 1, MAX_WORST)
        if game:
            raise InputError("Choose one of --game and --worst.")
    check_type(entrant, str | None, "entrant", "a name")
    check_type(on_failure, Callable | None, "on_failure", "a function")
    found = _file_or_run(strategies, plugins, needs_run=worst is not None or entrant is not None)
    if found is None:
        assert not isinstance(strategies, Run)
        setup = _setup(load_rules(rules), seed or 0, enter_all(strategies, plugins))
        return _play_again(setup, game, on_failure)
    if isinstance(found, Path):
        if game or seed or worst or entrant:
            raise InputError(f"{found} is one game with its own dice. Only --rules can go with it.")
        return _written_game(found, rules)

    run = found
    has_other_rules = rules is not None and load_rules(rules) != run.rules
    if has_other_rules or seed not in (None, run.seed):
        raise InputError(
            f"{run.path} was played under {run.rules.name} with seed {run.seed}. "
            "Leave out --rules and --seed, or name the bot itself."
        )
    stored = _RunGames(run, entrant)
    numbers = [game] if worst is None else stored.worst(worst)
    setup = _setup(run.rules, run.seed, stored.entrants(numbers[0]))
    games = [stored.check(_play_again(setup, number, on_failure)) for number in numbers]
    return games[0] if worst is None else Replays(stored.name, stored.ranked_by, games)


def _file_or_run(given: object, plugins: Folders, *, needs_run: bool) -> Path | Run | None:
    """The game file or the stored run that is given, or None if bots are given.

    A name of both a bot and a run means the bot, unless a run is needed.
    """
    if isinstance(given, list | tuple) and len(given) == 1:
        given = given[0]
    if isinstance(given, Run):
        return given
    path = os.fspath(given) if isinstance(given, str | os.PathLike) else ""
    if is_game_file(path, plugins):
        return Path(path)
    is_run = path and os.path.isfile(Path(path, MANIFEST))  # noqa: PTH113 (is_file() can raise)
    if is_run and (needs_run or not Registry(plugins).knows(path)):
        return load_run(path)
    if needs_run:
        raise InputError("--worst and --entrant are for a stored run. Name its folder, and no bot.")
    return None


def _setup(rules: Rules, seed: int, entrants: list[Entrant]) -> Setup:
    check_player_count(len(entrants))
    setup = Setup.prepare(rules, seed, entrants)
    values_if_any(rules, "The moves are not evaluated.")
    return setup


def _play_again(setup: Setup, game: int, on_failure: OnFailure) -> Replay:
    """Have all the bots of the set-up play one game together."""
    group, names = tuple(range(len(setup.entrants))), [one.name for one in setup.entrants]
    seats = [seating(group, game).index(player) for player in group]
    played: list[PlayedMove] = []
    try:
        cards = _play(setup, game, played)
    except StrategyError:
        if on_failure:
            so_far = Replay(setup.rules, setup.seed, game, names, seats, [], [], played)
            on_failure(replace(so_far, finished=False))
        raise
    totals, bonuses = _scores([cards[seat] for seat in seats])
    return Replay(setup.rules, setup.seed, game, names, seats, totals, bonuses, played)


def _scores(cards: list[Cards]) -> tuple[list[int], list[int]]:
    """The total and the bonus of each card."""
    return [int(one.total()[0]) for one in cards], [int(one.bonus()[0]) for one in cards]


def _play(setup: Setup, game: int, played: list[PlayedMove]) -> list[Cards]:
    """Play the game and add its moves to `played`. A bot under a debugger plays in this process."""
    values, entrants = values_if_any(setup.rules), setup.entrants

    def record(decision: Decision, moves: Ints) -> None:
        if decision.kind != "announce" or announcers(setup.rules, decision.positions)[0][0]:
            played.append(with_win(played_move(decision, moves, values), decision))

    group = tuple(range(len(entrants)))
    debugged: set[int] = set()
    if _is_traced():
        debugged = {index for index in group if not isinstance(entrants[index].source, Command)}
    while True:
        played.clear()
        try:
            with redirect_stdout(sys.stderr), open_context(setup, debugged=debugged) as context:
                ((_, cards),) = context.play(group, range(game, game + 1), [record])
                return cards
        except NeedsTerminalError as error:
            debugged |= {index for index in group if entrants[index].name == error.name}


def _is_traced() -> bool:
    """True if a debugger is watching this process."""
    monitoring = getattr(sys, "monitoring", None)
    return bool(sys.gettrace() or (monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID)))


def _written_game(file: Path, rules: RulesLike) -> Replay:
    _, game, players = written = read_game(file, rules)
    names = [player.name for player in players]
    seats, (totals, bonuses) = list(range(len(names))), _scores(game.cards)
    played = list(map(with_win, game.played, game.answered))
    result = Replay(game.rules, None, None, names, seats, totals, bonuses, played)
    notes = what_is_missing([(written, seat) for seat in seats])
    return replace(result, file=str(file), finished=not game.decision, notes=notes)


class _RunGames:
    """The stored games of one bot of a run. In a match they include the other players."""

    def __init__(self, run: Run, entrant: str | None) -> None:
        names = player_names(run.manifest)
        index = _entrant_index(run, names, entrant)
        folder = run.manifest.strategies[index].folder
        if run.manifest.strategies[index].is_opponent:
            raise InputError(f"{names[index]} is an opponent. Name one of the sweep's points.")
        self.name = names[index]
        self.ranked_by = "regret" if run.manifest.has_regrets else "total"
        self._run, self._parts = run, run.reader.parts[folder]
        self._records = run.manifest.records_in(folder)
        self._player = index if run.manifest.kind == "match" else 0

    def entrants(self, game: int) -> list[Entrant]:
        """The bots that played the games. If one has changed, the run must have a copy of it."""
        run, registry = self._run, Registry()
        try:
            entrants = [recorded_entrant(run, record, registry) for record in self._records]
        except ChangedBotError as error:
            bots = [record.argument for record in self._records]
            options = "--seed", self._run.seed, "--game", game, *rules_arguments(self._run.rules)
            command = command_line("replay", *bots, *options)
            error.add_note(f"To see how those dice are played now: {command}")
            raise
        if all(game not in part.games for part in self._parts):  # `check` cannot compare this one
            for entrant, record in zip(entrants, self._records, strict=True):
                check_plays_as_stored(entrant, run.path, run.manifest, record, registry)
        return entrants

    def worst(self, count: int) -> list[int]:
        """The games with the most regret or the lowest totals. Ties go to the earlier game."""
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
        """Return the replay, or raise an error if it differs from the game that the run stored."""
        game, path, boxes = replayed.game or 0, self._run.path, self._run.rules.boxes
        if part := next((part for part in self._parts if game in part.games), None):
            stored = Cursor([part], boxes, len(self._records)).read(range(game, game + 1))
            if any(
                one.choice.points != stored[one.choice.box][replayed.seats.index(one.seat), 0]
                for one in replayed.steps
                if isinstance(one.choice, Score)
            ):
                raise InputError(
                    f"Game {game} of {path} cannot be shown, because it now goes differently. "
                    "A bot does not repeat its moves, or something that it uses has changed."
                )
        else:
            log.info(f"{path} has no game {game} of {self.name}. This is how it would go.")
        return replace(replayed, player=self._player)


def _entrant_index(run: Run, names: list[str], entrant: str | None) -> int:
    """The index of the named bot. By default it is a sweep's best one, or else the first."""
    if entrant is None:
        index = next(iter(run.standings.ranking), 0) if run.manifest.sweep else 0
        if len(names) > 1 and run.manifest.kind != "match":
            log.info(f"This is {names[index]}. For another of the run's bots, give --entrant.")
        return index
    if entrant in names:
        return names.index(entrant)
    alike = [index for index, name in enumerate(names) if same_name(name, entrant)]
    if len(alike) != 1:
        raise InputError(unknown("bot", entrant, names))
    return alike[0]
