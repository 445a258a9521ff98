"""Streaming every move of a bot's games to Parquet, with its price."""

import io
import os
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, overload

from yatzy_sim.analysis.moves.move_file import MoveFile, MoveWriter
from yatzy_sim.analysis.moves.rows import move_texts, play_moves
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.game.actions import action_count
from yatzy_sim.game.limits import DEFAULT_GAMES, game_count, seed_number
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.harness.chunks import play_chunks
from yatzy_sim.harness.context import Party, Setup
from yatzy_sim.harness.executor import Executor
from yatzy_sim.harness.options import JobOptions
from yatzy_sim.harness.repeats import warn_unless_repeatable
from yatzy_sim.plugins.entering import StrategyLike, enter
from yatzy_sim.plugins.registry import Folders
from yatzy_sim.runs.parquet import Columns
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out, check_unused, new_file
from yatzy_sim.support.numbers import DEFAULT_TIMEOUT, share

if TYPE_CHECKING:
    import pandas as pd

MAX_GAMES_IN_MEMORY = 250_000

_OTHER_FORMATS = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".xlsx", ".feather", ".gz")
_CHUNK_ROWS = 1_000_000  # at most; a row with all values counts as one for every ten actions


@overload
def moves(strategy: StrategyLike, *, out: None = None, **options: Any) -> "pd.DataFrame": ...
@overload
def moves(strategy: StrategyLike, *, out: str | os.PathLike[str], **options: Any) -> MoveFile: ...
def moves(  # type: ignore[misc]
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
    """Play a bot, and give each of its moves as a row, with the position and the price.

    Args:
        strategy: A name or file as on the command line, or a class or instance of a bot.
        games: How many games to play, from game 0.
        seed: Picks the dice.
        rules: A `Rules`, a built-in name or the path of a rules file; by default the usual rules.
        out: A new Parquet file to stream the rows to, in place of keeping them in memory.
        explore: The share of moves for which a random legal one is played.
        all_values: Add the column `values`, with the value of every action.
        jobs: How many cores to use; by default all.
        timeout: The most seconds that one call to a user's bot may take.
        plugins: Folders of bots to know by name.
        scheduler: The address of a Dask scheduler whose workers are to play.

    Returns:
        The rows, in the order of the games and of play; or with `out`, what was written.

    Raises:
        InputError: An argument is wrong, `out` exists, or the table is too large to build unasked.
        StrategyError: A bot failed. The message says where, and how to see it again.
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
            f"A DataFrame takes the moves of at most {MAX_GAMES_IN_MEMORY:,} games. "
            "For more, give `out` a file to stream them to."
        )
    setup = Setup.prepare(rules, seed, [enter(strategy, plugins, timeout)], jobs, priced=True)
    write = partial(_write, setup, options, games, explore, all_values)
    if out is not None:
        with new_file(Path(out)) as file:
            return MoveFile(Path(out), write(file), games)

    import pandas as pd

    write(in_memory := io.BytesIO())
    return pd.read_parquet(in_memory)


def _write(
    setup: Setup, options: JobOptions, games: int, explore: float, all_values: bool, file: BinaryIO
) -> int:
    """Play the games into a file, and return how many rows it has."""
    boxes = len(setup.rules.boxes)
    width = 1 + all_values * action_count(setup.rules) // 10
    with (
        closing(MoveWriter(file, move_texts(setup.rules))) as writer,
        Executor(setup, options, play_moves, checks=True) as executor,
    ):

        def keep(party: Party, chunk: range, columns: Columns, seconds: float) -> None:
            writer.add(columns)

        try:
            play_chunks(
                executor,
                {(0,): [range(games)]},
                keep,
                play_moves,
                lambda party: (explore, all_values),
                largest=_CHUNK_ROWS // (setup.rules.rolls * boxes * width),
                in_order=True,
                replayable=not explore,
            )
        except StrategyError as error:
            if explore:
                error.add_note("That game had random moves in it, which a replay will not have.")
            raise
        warn_unless_repeatable(executor, 0, games)
    return writer.rows
