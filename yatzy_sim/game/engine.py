"""The one engine. It steps many games together, a turn at a time, and checks every move."""

from collections.abc import Sequence
from typing import NoReturn, Protocol

import numpy as np

from yatzy_sim.game import kernels
from yatzy_sim.game.dice import Keys, game_keys, moment, stream_key
from yatzy_sim.game.hands import hands_of
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Decision, Games
from yatzy_sim.support.arrays import Bools, Ints


class Player(Protocol):
    """Whoever makes the moves in one seat."""

    def choose_holds(self, decision: Decision) -> Bools:
        """[row, die]: which dice of each sorted hand to keep."""

    def choose_boxes(self, decision: Decision) -> Ints:
        """[row]: where to write each hand."""

    def reject_box(self, decision: Decision, row: int, box: int) -> NoReturn:
        """Raise an error about a box that the rules do not allow."""


class Watcher(Protocol):
    """Sees every legal move before it is made."""

    def see_holds(self, decision: Decision, holds: Ints, /) -> None: ...

    def see_boxes(self, decision: Decision, boxes: Ints, /) -> None: ...


def play(
    rules: Rules,
    players: Sequence[Player],
    seed: int,
    numbers: Ints,
    watchers: Sequence[Watcher] = (),
) -> list[Games]:
    """Play the games with these `numbers` to the end, and return each seat's cards."""
    seats = range(len(players))
    cards = [Games(rules, numbers, seat, stream_key("choices", seed, seat)) for seat in seats]
    dice = [game_keys(stream_key("dice", seed, seat), numbers) for seat in seats]
    for turn in range(1, len(rules.boxes) + 1):
        for seat in seats:
            opponents = (*cards[seat + 1 :], *cards[:seat])
            _play_turn(players[seat], cards[seat], opponents, dice[seat], turn, watchers)
    return cards


def _play_turn(
    player: Player,
    games: Games,
    opponents: tuple[Games, ...],
    dice: Keys,
    turn: int,
    watchers: Sequence[Watcher],
) -> None:
    rules, positions = games.rules, games.positions
    lattice = hands_of(rules.dice).lattice
    rolls = np.empty_like(dice)
    kernels.draw_rolls(dice, moment(turn, 0), rolls)
    kernels.first_roll(lattice, rolls, positions)

    rows = everyone = np.arange(len(dice))
    rolling = np.ones(len(dice), np.bool_)
    roll = 1
    while len(rows):
        decision = Decision(rules, positions, rows, turn, roll, games, opponents)
        holds = ask_holds(player, decision)
        for watcher in watchers:
            watcher.see_holds(decision, holds)
        kernels.draw_rolls(dice, moment(turn, roll), rolls)
        kernels.reroll(lattice, rolls, holds, positions, rolling)
        rows = np.flatnonzero(rolling)
        roll += 1

    decision = Decision(rules, positions, everyone, turn, 0, games, opponents)
    boxes = ask_boxes(player, decision)
    for watcher in watchers:
        watcher.see_boxes(decision, boxes)
    written = np.empty(len(boxes), np.int16)
    kernels.end_turn(rules.scoring, positions, boxes, written, games.scored)
    kernels.fill_cards(games.card, boxes, written)


def ask_holds(player: Player, decision: Decision) -> Ints:
    """The player's holds, by number. Flags on the dice cannot name a die that is not there."""
    kept = np.require(player.choose_holds(decision), np.bool_, ["C", "W"])
    holds = np.empty(len(decision), np.uint16)
    hands = hands_of(decision.rules.dice)
    kernels.number_holds(
        hands.lattice, hands.hands[0], decision.positions.hand, kept.view(np.uint8).ravel(), holds
    )
    return holds


def ask_boxes(player: Player, decision: Decision) -> Ints:
    """The player's boxes, all of them legal."""
    boxes = np.require(player.choose_boxes(decision), np.int64, ["C", "W"])
    row = kernels.first_illegal(decision.rules.scoring, decision.positions, boxes)
    if row >= 0:
        player.reject_box(decision, row, int(boxes[row]))
    return boxes
