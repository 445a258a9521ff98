"""Playing a chunk of games into a row for each move, with its price."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from yatzy_sim.analysis.moves.explorer import Explorer
from yatzy_sim.game import engine
from yatzy_sim.game.actions import first_box_action, move_text
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.kernel_types import Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import OPEN, Cards, Decision, take_rows
from yatzy_sim.harness.context import JobContext, Party
from yatzy_sim.runs.parquet import Columns
from yatzy_sim.solver.action_values import action_values, judge_actions
from yatzy_sim.solver.tables import table_for
from yatzy_sim.support.arrays import Bools, Ints


class _Moves(NamedTuple):
    """Some moves, and what stood on their cards before them."""

    rows: Ints  # their games' places in the batch
    actions: Ints
    scored: Ints
    explored: Bools


def move_texts(rules: Rules) -> list[str]:
    """The moves in words, by the numbers in the column `move`: the holds, and then the boxes."""
    return [*map(move_text, hands_of(rules.dice).holds), *map(move_text, rules.boxes)]


def play_moves(
    context: JobContext, party: Party, games: range, explore: float, all_values: bool
) -> Columns:
    """The columns of `moves`, in the order of the games and of play."""
    rules, seed = context.rules, context.setup.seed
    player = Explorer(context.player(party[0], party), explore, seed, len(games))
    recorder = _Recorder(player)
    (cards,) = engine.play(rules, [player], seed, np.arange(games.start, games.stop), [recorder])
    moves, at = recorder.by_game()

    table = table_for(rules)
    values, scored = judge_actions(table, at, moves.actions), moves.scored.astype(np.float32)
    columns = _position_columns(cards, moves, at) | {
        "action": moves.actions,
        "move": _move_numbers(rules, at, moves.actions),
        "best_action": values.best.astype(np.int16),
        "value": scored + values.value,
        "loss": values.regret,
        "explored": moves.explored,
    }
    if all_values:
        columns["values"] = scored[:, None] + action_values(table, at)
    return columns


def _position_columns(cards: Cards, moves: _Moves, at: Positions) -> Columns:
    rules, rows = cards.rules, moves.rows
    totals = moves.scored + (at.upper >= rules.bonus_threshold) * np.int32(rules.bonus_points)
    afterwards = np.roll(totals, -1)
    afterwards[np.diff(rows, append=-1) != 0] = cards.total()
    dice = hands_of(rules.dice).faces.astype(np.int8)
    return {
        "game": cards.numbers[rows],
        "turn": np.bitwise_count(at.filled).astype(np.int8) + 1,
        "rolls_left": at.rolls_left,
        **{f"die_{die}": faces.take(at.hand) for die, faces in enumerate(dice.T, 1)},
        **{
            f"card_{box}": np.where(at.filled & 1 << place, cards.written[place].take(rows), OPEN)
            for place, box in enumerate(rules.boxes)
        },
        "upper_total": at.upper,
        "total": totals,
        "points": afterwards - totals,
    }


def _move_numbers(rules: Rules, at: Positions, actions: Ints) -> Ints:
    hands, first_box = hands_of(rules.dice), first_box_action(rules)
    holds = hands.lattice.hold_of[at.hand, actions.clip(max=first_box - 1)]
    return np.where(actions < first_box, holds, len(hands.holds) + actions - first_box)


class _Recorder:
    """Watches one batch. To it a stop is no move: the box that follows is, with the rolls left."""

    def __init__(self, player: Explorer) -> None:
        self._player = player
        self._moves: list[_Moves] = []
        self._positions: list[Positions] = []

    def __call__(self, decision: Decision, moves: Ints) -> None:
        assert decision.cards
        scored = decision.cards.scored
        if decision.kind == "hold":
            rolling = moves != decision.positions.hand
            decision = replace(decision, rows=decision.rows[rolling])
            actions = hands_of(decision.rules.dice).pattern_of[
                decision.positions.hand, moves[rolling]
            ]
        else:
            actions = first_box_action(decision.rules) + moves
        rows = decision.rows
        self._moves.append(
            _Moves(rows, actions.astype(np.int16), scored[rows], self._player.explored[rows])
        )
        self._positions.append(decision.positions)

    def by_game(self) -> tuple[_Moves, Positions]:
        moves = _Moves._make(map(np.concatenate, zip(*self._moves, strict=True)))
        at = Positions._make(map(np.concatenate, zip(*self._positions, strict=True)))
        order = np.argsort(moves.rows, kind="stable")
        return _Moves._make(column[order] for column in moves), take_rows(at, order)
