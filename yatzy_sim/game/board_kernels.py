"""The compiled moves of `Boards`, made of the same rolls and rules as those of a `Batch`.

A game is an array [seat, field] of whole numbers. Each seat has the fields up to `FILLED`, and then
the masks of its filled boxes, its tallies, and the points in its boxes, all in the form of a grid.
"""

from typing import NamedTuple

import numpy as np

from yatzy_sim.game.column_kernels import (
    add_to_tallies,
    all_terms,
    extra_times,
    full_rows,
    usable_rows,
)
from yatzy_sim.game.kernel_types import (
    ANNOUNCED,
    ANNOUNCING,
    ENDED,
    FILLED,
    HAND,
    HOLDING,
    LAST_ROLL_COUNTER,
    LIVE,
    NO_BOX,
    ROLL_COUNTERS_PER_TURN,
    ROLLS_LEFT,
    SCORED,
    SCORING,
    STEP,
    STEPS_PER_TURN,
    TOTAL,
    UNDECIDED,
    ColumnScoring,
    Keys,
    Lattice,
    Scoring,
)
from yatzy_sim.game.kernels import extra_points, options, roll_once
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.jit import inlined, kernel, plain_int


class Tables(NamedTuple):
    """A rule set as these kernels read it."""

    scoring: Scoring
    columns: ColumnScoring
    lattice: Lattice
    announces: bool
    tallies: int  # the first field of those
    points: int  # and of the boxes


class Games(NamedTuple):
    """The arrays of some games."""

    fields: Ints  # [row, seat, field]
    numbers: Ints  # [row]
    streams: Keys  # [seat]: the key of its dice


@inlined
def options_of(tables: Tables, player: Ints) -> tuple[int, np.uint8]:
    """A mask of the rows that the joker rule leaves to the hand, and its variant of points."""
    full = full_rows(player[FILLED : tables.tallies])
    return options(tables.scoring, full, player[HAND], player[ROLLS_LEFT])


@inlined
def usable_in(tables: Tables, player: Ints, column: int) -> int:
    filled = player[FILLED : tables.tallies]
    return usable_rows(tables.scoring, tables.columns, filled, player[ANNOUNCED], column)


@inlined
def _roll(tables: Tables, games: Games, row: int, seat: int, hold: int) -> None:
    player = games.fields[row, seat]
    counter = player[LAST_ROLL_COUNTER] - player[ROLLS_LEFT]
    player[HAND] = roll_once(tables.lattice, games.streams[seat], games.numbers[row], counter, hold)
    player[ROLLS_LEFT] -= 1


@inlined
def _ask(games: Games, row: int, seat: int) -> None:
    """Set the next step of a seat that has just rolled or announced."""
    player = games.fields[row, seat]
    kind = HOLDING if player[ROLLS_LEFT] else SCORING
    kind = ANNOUNCING if player[ANNOUNCED] == UNDECIDED else kind
    games.fields[row, 0, STEP] = STEPS_PER_TURN * seat + kind


@inlined
def _start_turn(tables: Tables, games: Games, row: int, seat: int) -> None:
    player = games.fields[row, seat]
    player[ROLLS_LEFT] += tables.scoring.rolls
    before = player[LAST_ROLL_COUNTER] | ROLL_COUNTERS_PER_TURN - 1
    player[LAST_ROLL_COUNTER] = before + 1 + player[ROLLS_LEFT]
    _roll(tables, games, row, seat, len(tables.lattice.ways) - 1)
    _ask(games, row, seat)


@inlined
def _write(tables: Tables, player: Ints, box: int) -> None:
    scoring, columns, hand = tables.scoring, tables.columns, player[HAND]
    column, line = divmod(box, len(scoring.face))
    filled, tallies = player[FILLED : tables.tallies], player[tables.tallies : tables.points]
    points = scoring.points[options_of(tables, player)[1], hand, line]
    extra = extra_points(scoring, player[LIVE] != 0, hand) * extra_times(columns, column, points)
    filled[column] |= 1 << line
    add_to_tallies(columns, tallies, box, points, tallies)
    player[tables.points + box] = points
    player[SCORED] += points * columns.weight[box] + extra
    player[TOTAL] = player[SCORED] + all_terms(columns, filled, tallies)
    player[LIVE] = scoring.extra_yatzy > 0 and tallies[-1] == len(filled)
    player[ROLLS_LEFT] *= scoring.saved_rolls
    player[ANNOUNCED] = UNDECIDED if tables.announces else NO_BOX


@inlined
def _answer(tables: Tables, games: Games, row: int, move: int) -> None:
    """Answer a game's next step with the number of a box or a hold."""
    game = games.fields[row]
    seat, kind = divmod(plain_int(game[0, STEP]), STEPS_PER_TURN)
    if kind == ANNOUNCING:
        game[seat, ANNOUNCED] = move
        _ask(games, row, seat)
    elif kind == HOLDING and move < tables.lattice.hands:
        game[0, STEP] += 1
    elif kind == HOLDING:
        _roll(tables, games, row, seat, move)
        _ask(games, row, seat)
    else:
        _write(tables, game[seat], move)
        seat = seat + 1 if seat + 1 < len(game) else 0
        if full_rows(game[seat, FILLED : tables.tallies]) == tables.scoring.all_boxes:
            game[0, STEP] = ENDED
        else:
            _start_turn(tables, games, row, seat)


@inlined
def _act(tables: Tables, games: Games, row: int, action: int) -> None:
    """Take a legal action, which may answer several steps."""
    box, is_done = action - tables.lattice.hold_of.shape[1], False
    while not is_done:
        seat, kind = divmod(plain_int(games.fields[row, 0, STEP]), STEPS_PER_TURN)
        if kind == ANNOUNCING:
            is_done = box >= 0 and tables.columns.announces[box // len(tables.scoring.face)]
            move = box if is_done else NO_BOX
        elif kind == HOLDING:
            hand, is_done = games.fields[row, seat, HAND], box < 0
            move = plain_int(tables.lattice.hold_of[hand, action] if is_done else hand)
        else:
            move, is_done = box, True
        _answer(tables, games, row, move)


@kernel
def start_turns(tables: Tables, games: Games, rows: Ints, seat: int) -> None:
    for row in rows:
        _start_turn(tables, games, row, seat)


@kernel
def answer(tables: Tables, games: Games, rows: Ints, moves: Ints) -> None:
    for index, row in enumerate(rows):
        _answer(tables, games, row, moves[index])


@kernel
def act(tables: Tables, games: Games, actions: Ints) -> None:
    """Take the action of each game. A game with a negative one waits."""
    for row, action in enumerate(actions):
        if action >= 0:
            _act(tables, games, row, action)


@kernel
def mark_actions(tables: Tables, games: Games, legal: Bools) -> None:
    """Set `legal[row, action]`, which must be false, to true for the legal actions."""
    holds, rows = tables.lattice.hold_of.shape[1], len(tables.scoring.face)
    for row, line in enumerate(legal):
        if games.fields[row, 0, STEP] == ENDED:
            continue
        seat, kind = divmod(plain_int(games.fields[row, 0, STEP]), STEPS_PER_TURN)
        player = games.fields[row, seat]
        allowed, may_decline = options_of(tables, player)[0], kind == HOLDING
        for column, announces in enumerate(tables.columns.announces):
            usable = usable_in(tables, player, column)
            may_decline |= kind == ANNOUNCING and usable != 0 and not announces
            for box in range(rows):
                line[np.uint64(holds + column * rows + box)] = (usable & allowed) >> box & 1
        for hold in range(holds - 1 if may_decline and player[ROLLS_LEFT] else 0):
            line[hold] = True
