"""`moves`: every move of a bot's games as a row of a DataFrame or a Parquet file."""

import io
import os
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, NoReturn, overload

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game import engine
from yatzy_sim.game.dice import game_keys, stream_key, uniforms
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import NO_BOX, ROLL_COUNTERS_PER_TURN, UNDECIDED, Positions
from yatzy_sim.game.limits import DEFAULT_GAMES, game_count, seed_number
from yatzy_sim.game.moves import (
    ANNOUNCE,
    action_answer,
    action_count,
    announcements,
    first_box_action,
    legal_actions,
    move_text,
)
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import (
    OPEN,
    Answer,
    Cards,
    Decision,
    box_flags,
    filled_counts,
    take_rows,
    term_totals,
    upper_totals,
)
from yatzy_sim.lineup.entering import StrategyLike, enter
from yatzy_sim.lineup.registry import Folders
from yatzy_sim.solver import ValuesKind
from yatzy_sim.solver.learned.loading import values_for
from yatzy_sim.solver.values import Values
from yatzy_sim.store.parquet import Columns
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT, JobOptions, share, shared_arguments
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out
from yatzy_sim.support.outputs import check_unused, new_file
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import Printable, Section
from yatzy_sim.workers.context import Group, JobContext
from yatzy_sim.workers.jobs import Chunking, Work, Workers
from yatzy_sim.workers.repeatability import note_solitaire, start_checker, warn_about_bot

if TYPE_CHECKING:
    import pandas as pd

MAX_GAMES_IN_MEMORY = 250_000

_OTHER_FORMATS = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".xlsx", ".feather", ".gz")
_CHUNK_ROWS = 1_000_000  # at most; with `all_values`, every ten values count as one more row


@dataclass(frozen=True, repr=False)
class MoveFile(Printable):
    """A Parquet file that `moves` has written.

    Attributes:
        file: Its path.
        rows: How many moves it holds. They come from `games` games.
        values: "exact", or "learned" if the moves' values are estimates.
    """

    file: Path
    rows: int
    games: int
    values: ValuesKind

    def as_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        return vars(self) | {"file": str(self.file)}

    def sections(self) -> list[Section]:
        return [f"{self.file} has {counted(self.rows, 'move')} from {counted(self.games, 'game')}."]


@overload
def moves(strategy: StrategyLike, *, out: None = None, **options: Any) -> "pd.DataFrame": ...


@overload
def moves(strategy: StrategyLike, *, out: str | os.PathLike[str], **options: Any) -> MoveFile: ...


@shared_arguments  # type: ignore[misc]
def moves(
    strategy: StrategyLike,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    rules: RulesLike = None,
    out: Out = None,
    explore: float = 0.0,
    all_values: bool = False,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    plugins: Folders = (),
    scheduler: str | None = None,
) -> "pd.DataFrame | MoveFile":
    """Play a bot, and return a row for each move, with the position and the value of the move.

    Args:
        out: A new Parquet file to stream the rows to, instead of keeping them in memory.
        explore: The share of moves, from 0 to 1, that are replaced by a random legal move.
        all_values: Add the column `values`, with the value of every action.

    Returns:
        A DataFrame, sorted by game and then in the order of play. With `out`, a `MoveFile`.

    Raises:
        InputError: An argument is wrong, `out` exists, or the rules need `learn` or `solve` first.
        StrategyError: The bot failed. The message says where, and how to see it again.

    Example:
        >>> from yatzy_sim import moves
        >>> moves("greedy", games=1, rules="yacht")["move"].head(3).tolist()
        ['hold 4 4', 'hold 4 4', 'score chance']
    """
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    explore, options = share(explore, "The share to explore"), JobOptions(jobs, timeout, scheduler)
    if out is not None:
        check_unused(out)
        if Path(out).suffix.lower() in _OTHER_FORMATS:
            better = Path(out).with_suffix(".parquet")
            raise InputError(f"The moves are written as Parquet only. Call the file {better}.")
    elif games > MAX_GAMES_IN_MEMORY:
        raise InputError(
            f"A DataFrame can hold the moves of at most {MAX_GAMES_IN_MEMORY:,} games. "
            "For more, give `out` a file to stream them to."
        )
    bot, values = enter(strategy, plugins, timeout), values_for(rules, jobs).kind
    if values == "learned":
        log.info("The values of the moves are estimates, from learned values.")
    workers = Workers([bot], rules, seed, options, judged_by=values)
    write = partial(_write, workers, games, explore, all_values)
    if out is not None:
        with new_file(Path(out)) as file:
            return MoveFile(Path(out), write(file), games, values)

    import pandas as pd

    write(in_memory := io.BytesIO())
    return pd.read_parquet(in_memory)


def _write(workers: Workers, games: int, explore: float, all_values: bool, file: BinaryIO) -> int:
    """Play the games into a file, and return how many rows it has."""
    rules = workers.setup.rules
    width = 1 + action_count(rules) // 10 if all_values else 1
    chunking = Chunking(_CHUNK_ROWS // (rules.rolls * len(rules.boxes) * width), in_order=True)
    with closing(MoveWriter(file, workers.setup.values)) as writer, workers:
        start_checker(workers)
        work = [Work((0,), [range(games)], (explore, all_values))]
        try:
            workers.map_games(
                _play_moves, work, lambda chunk: writer.add(chunk.result), chunking=chunking
            )
        except StrategyError as error:
            if explore:
                error.add_note("That game had random moves in it, which a replay will not have.")
            raise
        note_solitaire([(workers.setup.entrants[0], warn_about_bot(workers, 0, games))])
    return writer.rows


class MoveWriter:
    """Appends chunks of moves to an open Parquet file."""

    def __init__(self, file: BinaryIO, values: Values) -> None:
        self.rows, self._file, self._kind, rules = 0, file, values.kind, values.rules
        # The column `move` arrives as indexes into these texts: the holds, the boxes, and
        # then the announcements.
        holds = hands_of(rules.dice).holds
        announced = (ANNOUNCE + box for box in rules.boxes)
        self._texts = pa.array([*map(move_text, holds), *map(move_text, rules.boxes), *announced])
        self._writer: Any = None

    def add(self, columns: Columns) -> None:
        table = pa.table({name: self._array(name, values) for name, values in columns.items()})
        self._writer = self._writer or pq.ParquetWriter(
            self._file,
            table.schema,
            compression="zstd",
            write_statistics=["game"],
            store_schema=False,  # so that `move` reads back as plain text
        )
        self._writer.write_table(table)
        self.rows += len(table)

    def close(self) -> None:
        if self._writer:
            self._writer.add_key_value_metadata({"yatzy_sim": "moves", "values": self._kind})
            self._writer.close()

    def _array(self, name: str, values: Any) -> Any:
        if name == "move":
            return pa.DictionaryArray.from_arrays(values, self._texts)
        if name == "values":
            entries = pa.array(values.ravel(), mask=np.isinf(values).ravel())
            return pa.ListArray.from_arrays(np.arange(0, values.size + 1, values.shape[1]), entries)
        return pa.array(values)


class ExploredGameError(StrategyError):
    """A bot failed in a game with random moves. Unlike other failures, it is not replayed alone."""


class _Explorer:
    """Replaces some of a player's moves with random ones, drawn from the seed, game and roll."""

    def __init__(self, player: engine.Player, share: float, seed: int, games: int) -> None:
        self._player, self._share = player, share
        self._stream = stream_key("explore", seed, 0)
        self.explored = np.zeros(games, np.bool_)  # true if a game's latest move was random

    def choose(self, decision: Decision) -> Answer:
        own = self._player.choose(decision)
        if not self._share:
            return own
        engine.legal_moves(decision, own, self.reject_box)  # do not hide an illegal move
        # The decision to stop and the choice of box follow the same roll, so they get one draw.
        counters = decision.turns * np.int32(ROLL_COUNTERS_PER_TURN) + decision.rolls_made
        whether, which = uniforms(game_keys(self._stream, decision.games), counters, 2).T
        explored = self.explored[decision.rows] = whether < self._share
        counts = legal_actions(decision.rules, decision.positions).cumsum(axis=1)
        actions = (counts > (which * counts[:, -1])[:, None]).argmax(axis=1)
        drawn = action_answer(decision, actions)
        return np.where(explored[:, None] if decision.kind == "hold" else explored, drawn, own)

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        self._player.reject_box(decision, row, box)


class _Moves(NamedTuple):
    """Some moves, each with the points that its game had scored before it."""

    rows: Ints  # the indexes of their games in the batch
    actions: Ints
    scored: Ints
    explored: Bools


def _play_moves(
    context: JobContext, group: Group, games: range, explore: float, all_values: bool
) -> Columns:
    """A job that plays the games, and returns their rows as columns."""
    rules, seed = context.rules, context.setup.seed
    player = _Explorer(context.player(group[0], group), explore, seed, len(games))
    recorder = _Recorder(player)
    numbers = np.arange(games.start, games.stop)
    try:
        (cards,) = engine.play(rules, [player], seed, numbers, [recorder])
    except StrategyError as error:
        if explore:
            raise ExploredGameError.copy_of(error) from None
        raise
    moves, at = recorder.by_game()

    judge = context.setup.values
    values, scored = judge.evaluate_actions(at, moves.actions), moves.scored.astype(np.float32)
    columns = _position_columns(cards, moves, at) | {
        "action": moves.actions,
        "move": _move_numbers(rules, at, moves.actions),
        "best_action": values.best.astype(np.int16),
        "value": scored + values.value,
        "loss": values.regret,
        "explored": moves.explored,
    }
    if all_values:
        columns["values"] = scored[:, None] + judge.action_values(at)
    return columns


def _position_columns(cards: Cards, moves: _Moves, at: Positions) -> Columns:
    rules, rows = cards.rules, moves.rows
    totals = moves.scored + term_totals(rules, at)
    afterwards = np.roll(totals, -1)
    afterwards[np.diff(rows, append=-1) != 0] = cards.total()
    dice = hands_of(rules.dice).faces.astype(np.int8)
    is_filled, upper = box_flags(rules, at.filled).T, upper_totals(rules, at)
    return {
        "game": cards.numbers[rows],
        "turn": filled_counts(at).astype(np.int8) + 1,
        "rolls_left": at.rolls_left,
        **{f"die_{die}": faces.take(at.hand) for die, faces in enumerate(dice.T, 1)},
        **{
            f"card_{box}": np.where(is_filled[index], cards.written[index].take(rows), OPEN)
            for index, box in enumerate(rules.boxes)
        },
        **({"announced": at.announced} if rules.announces else {}),
        "upper_total": upper.sum(axis=1) if rules.grid else upper,
        "total": totals,
        "points": afterwards - totals,
    }


def _move_numbers(rules: Rules, at: Positions, actions: Ints) -> Ints:
    """The index of each action's text in `MoveWriter`."""
    hands, first_box = hands_of(rules.dice), first_box_action(rules)
    holds = hands.lattice.hold_of[at.hand, actions.clip(max=first_box - 1)]
    boxes = actions - first_box + len(rules.boxes) * (announcements(rules, at, actions) != NO_BOX)
    return np.asarray(np.where(actions < first_box, holds, len(hands.holds) + boxes))


class _Recorder:
    """Records the moves of a batch. Stopping early and declining to announce are not moves."""

    def __init__(self, player: _Explorer) -> None:
        self._player = player
        self._moves: list[_Moves] = []
        self._positions: list[Positions] = []
        self._has_declined = np.zeros(len(player.explored), np.bool_)  # and made no move since

    def __call__(self, decision: Decision, moves: Ints) -> None:
        assert decision.cards
        scored = decision.cards.scored
        if decision.kind == "hold":
            rolling = moves != decision.positions.hand
            decision = replace(decision, rows=decision.rows[rolling])
            pattern_of = hands_of(decision.rules.dice).pattern_of
            actions = pattern_of[decision.positions.hand, moves[rolling]]
        else:
            self._has_declined[decision.rows[moves == NO_BOX]] = True
            decision = replace(decision, rows=decision.rows[moves != NO_BOX])
            actions = first_box_action(decision.rules) + moves[moves != NO_BOX]
        rows, at = decision.rows, decision.positions
        if decision.rules.announces:  # the next move is what declines, as in the environment
            at = at._replace(announced=np.where(self._has_declined[rows], UNDECIDED, at.announced))
            self._has_declined[rows] = False
        explored = self._player.explored[rows]
        self._moves.append(_Moves(rows, actions.astype(np.int16), scored[rows], explored))
        self._positions.append(at)

    def by_game(self) -> tuple[_Moves, Positions]:
        moves = _Moves._make(map(np.concatenate, zip(*self._moves, strict=True)))
        at = Positions._make(map(np.concatenate, zip(*self._positions, strict=True)))
        order = np.argsort(moves.rows, kind="stable")
        return _Moves._make(column[order] for column in moves), take_rows(at, order)
