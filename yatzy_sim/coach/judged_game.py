"""A game that people play or have written down: its events, its moves and their values."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from yatzy_sim.bots.game import Game
from yatzy_sim.bots.solution import best_solution
from yatzy_sim.bots.view import View, view_at
from yatzy_sim.coach.move_values import move_in, points_of, win_shares
from yatzy_sim.game.boards import Boards
from yatzy_sim.game.engine import Player, legal_moves
from yatzy_sim.game.hands import Dice, hands_of, read_dice
from yatzy_sim.game.kernel_types import NO_BOX
from yatzy_sim.game.moves import (
    ANNOUNCE,
    Announce,
    Choice,
    Hold,
    Score,
    action_answer,
    first_box_action,
)
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Answer, Decision, DecisionKind, announcers
from yatzy_sim.solver import ValuesKind
from yatzy_sim.solver.values import Values
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.errors import InputError

# A smaller loss would be printed as 0.00, so it does not count as a mistake.
ROUNDING = 0.005

# The move with the highest mean is a mistake only if it gives up more of the win than this.
_CLEAR_SHARE = 0.005

_JSON_KEYS = (
    "seat", "turn", "dice", "rolls_left", "move", "points", "best", "loss", "best_points", "value",
    "win", "win_loss", "win_best", "exact",
)  # fmt: skip


@dataclass(frozen=True)
class PlayedMove:
    """One move of a game. What is known of its value is None if the rules have no values.

    Attributes:
        seat: The seat that moved, from 0.
        turn: The turn, from 1.
        dice: The faces before the move.
        rolls_left: The rolls left before the move.
        loss: The expected points that the move lost against `best`.
        value: The expected final score after the move, with optimal play from there on.
        win: With several players, the mover's share of the win after the move, and otherwise None.
        win_loss: The share of the win that the move lost against `win_best`.
        exact: True if those shares are exact, and false if they are estimates.
    """

    seat: int
    turn: int
    dice: Dice
    rolls_left: int
    choice: Choice
    best_choice: Choice | None = None  # the same as `choice`, unless that loses points
    loss: float | None = None
    value: float | None = None
    win: float | None = None  # `with_win` fills in this field and the next three
    win_loss: float | None = None
    win_choice: Choice | None = None
    exact: bool | None = None
    values: ValuesKind | None = None
    event: int = field(default=0, compare=False)  # in a `JudgedGame`, the event that made it

    @property
    def move(self) -> str:
        """The move as text, such as "hold 5 5" or "score fives"."""
        return str(self.choice)

    @property
    def points(self) -> int | None:
        """The points written in the box, or None for a hold."""
        return points_of(self.choice)

    @property
    def best(self) -> str | None:
        """The move with the highest expected score, in the same form as `move`."""
        return str(self.best_choice) if self.best_choice else None

    @property
    def best_points(self) -> int | None:
        """The points that the best move would write, or None for a hold."""
        return points_of(self.best_choice)

    @property
    def win_best(self) -> str | None:
        """The best move for the win."""
        return str(self.win_choice) if self.win_choice else None

    @property
    def loses_points(self) -> bool:
        return self.loss is not None and self.loss > ROUNDING

    @property
    def is_worth_showing(self) -> bool:
        """False for rightly declining to announce, which a person does without a word."""
        return self.choice != Announce("") or self.is_mistake

    @property
    def is_mistake(self) -> bool:
        """True if another move is better: for the win if that is known, or else for points."""
        if self.win_loss is None:
            return self.loses_points
        return self.win_loss > (0 if self.loses_points else _CLEAR_SHARE)

    def as_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _JSON_KEYS}


def played_move(decision: Decision, moves: Ints, values: Values | None) -> PlayedMove:
    """Record the move of a decision that has one game, and evaluate it if there are values."""
    assert decision.cards
    view = view_at(decision)
    move = numbered_move(view, decision.kind, moves[0])
    played = PlayedMove(decision.cards.seat, view.turn, view.dice, view.rolls_left, move)
    if not values:
        return played
    found = values.evaluate_moves(decision, moves)
    loss, value = float(found.regret[0]), float(decision.cards.scored[0] + found.value[0])
    best = move
    if loss > ROUNDING:
        best = box_if_stopping(numbered_move(view, decision.kind, found.best[0]), view)
    return replace(played, best_choice=best, loss=loss, value=value, values=values.kind)


def with_win(played: PlayedMove, decision: Decision) -> PlayedMove:
    """Add what a move does for the win, if the game has opponents and values."""
    if not decision.opponents or played.value is None:
        return played
    shares, is_exact = win_shares(view_at(decision))
    move, (best, top) = played.choice, next(iter(shares.items()))
    if isinstance(move, Hold) and move.stops:
        share = max(share for other, share in shares.items() if isinstance(other, Score))
    elif move == Announce(""):
        share = max(share for other, share in shares.items() if not isinstance(other, Announce))
    else:
        share = shares[move]
    best = best if share < top else move
    return replace(played, win=share, win_loss=top - share, win_choice=best, exact=is_exact)


def numbered_move(view: View, kind: DecisionKind, number: int) -> Choice:
    """The move that the engine's number of a hold or a box stands for in this position."""
    if kind == "announce":
        return Announce("" if number == NO_BOX else view.rules.boxes[number])
    choices = hands_of(view.rules.dice).holds if kind == "hold" else view.rules.boxes
    return move_in(view, choices[number])


def box_if_stopping(best: Choice, view: View) -> Choice:
    """The best move as a person would make it: the best box, if the best hold keeps every die."""
    if isinstance(best, Hold) and best.stops:
        return move_in(view, best_solution(view.rules).best_box(view))
    return best


@dataclass(frozen=True)
class Event:
    """A roll of real dice, an announcement, a hold or a choice of box, as it is entered and stored.

    A "final" event gives the dice that a turn ended with and its box, when its rolls and holds are
    not known. A hold or a box declines to announce, and so does an announcement with no box.
    """

    kind: Literal["roll", "final", "announce", "hold", "score"]
    dice: Dice = ()  # a roll includes the dice that were held
    box: str = ""

    @classmethod
    def of(cls, move: Choice) -> "Event":
        if isinstance(move, Hold):
            return cls("hold", move.dice)
        return cls("score" if isinstance(move, Score) else "announce", box=move.box)


class JudgedGame(Game):
    """A game that takes one event at a time, and keeps each move with its value."""

    def __init__(
        self,
        rules: Rules,
        seed: int,
        own_dice: Sequence[bool],
        values: Values | None,
        dice_seats: Sequence[int] | None = None,
    ) -> None:
        """A seat with `own_dice` enters its rolls, and the other seats get the dice of `seed`.

        If a player has left, the others keep their dice: those of the `dice_seats`.
        """
        boards = Boards(rules, 1, len(own_dice))
        boards.seed(seed, dice_seats)
        self._begin(boards)
        self.values, self._own_dice = values, own_dice
        self._judged: dict[int, PlayedMove] = {}
        self._look_ahead()
        self.answered: list[Decision] = []
        self.numbers: list[Ints] = []  # the engine's numbers of the moves
        self.played: list[PlayedMove] = []
        self.seats: list[int] = []  # the seat of each event so far
        self.final_turns = [0] * len(own_dice)  # [seat]: its turns whose holds are not known
        self.held: Dice = ()  # the dice that were kept out of this roll
        self.awaits_roll = own_dice[0]  # while this is true, the decision's dice mean nothing

    def take(self, event: Event) -> None:
        """Play one event. If it is impossible, nothing changes."""
        seat = self.player
        if self.awaits_roll != (event.kind in ("roll", "final")):
            raise InputError("Enter the roll first." if self.awaits_roll else "No roll is due.")
        if event.kind == "roll":
            self._roll(read_dice(event.dice))
        elif event.kind == "final":
            self._skip_to(read_dice(event.dice), event.box)
        elif event.kind == "announce" and not event.box:
            self._decline()
        else:
            prefix = ANNOUNCE if event.kind == "announce" else ""
            self.play(event.dice if event.kind == "hold" else prefix + event.box)
        self.seats.append(seat)

    def choice_of(self, bot: Player) -> Event:
        """Ask a bot for its move, without making it."""
        assert self.decision
        numbers = legal_moves(self.decision, bot.choose(self.decision), bot.reject_box)
        return Event.of(numbered_move(self.view, self.decision.kind, numbers[0]))

    def judged(self, index: int) -> PlayedMove:
        """One of the moves played, with what it does for the win."""
        if index not in self._judged:
            self._judged[index] = with_win(self.played[index], self.answered[index])
        return self._judged[index]

    def is_gamble(self, index: int) -> bool:
        """True if a move gives up points, but is the best for the win."""
        return self.played[index].loses_points and not self.judged(index).is_mistake

    def _skip_to(self, dice: Dice, box: str) -> None:
        """Use up the turn's own rolls, unrecorded, and end with these dice."""
        self._roll(dice)
        self.final_turns[self.player] += 1
        count = len(self.played)
        if box and self.announceable:
            box = self._box_named(box, self.view.options)
            if box in self.announceable:
                self.play(ANNOUNCE + box)
            else:
                self._decline()
        for _ in range(self.rules.rerolls()):
            self.play((), dice)
        if self.view.rolls_left:
            self.play(dice)
        self.awaits_roll = False
        del self.played[count:], self.answered[count:], self.numbers[count:]

    def _roll(self, dice: Dice) -> None:
        self._set_hand(self._hand_after(self.held, dice))
        self.awaits_roll = False

    def _decline(self) -> None:
        if self.must_announce or not self.announceable:
            self._refuse_announcement()
        self._answer(np.array([NO_BOX]))

    def _set_hand(self, hand: int) -> None:
        super()._set_hand(hand)
        self._look_ahead()

    def _act(self, action: int) -> None:
        """Answer each of the engine's decisions that the action stands for, so as to judge each."""
        is_box, is_done = action >= first_box_action(self.rules), False
        while not is_done:
            assert self.decision
            kind, dice = self.decision.kind, self.view.dice
            move = self._answer(action_answer(self.decision, np.array([action])))
            is_done = move != NO_BOX if kind == "announce" else is_box == (kind == "box")
        if kind == "box" or (kind == "hold" and hands_of(self.rules.dice).holds[move] != dice):
            self.held = () if is_box else hands_of(self.rules.dice).holds[move]
            self.awaits_roll = not self.is_over and self._own_dice[self.player]

    def _answer(self, answer: Answer) -> int:
        assert self.decision
        moves = self._boards.answer(self.decision, answer)
        played = played_move(self.decision, moves, self.values)
        self.played.append(replace(played, event=len(self.seats)))
        self.answered.append(self.decision)
        self.numbers.append(moves)
        self._look_ahead()
        return int(moves[0])

    def _look_ahead(self) -> None:
        """Find the next `decision`, which is no announcement if there is no box to announce."""
        asked = self._boards.decision()
        if asked and asked.kind == "announce" and not announcers(self.rules, asked.positions)[0][0]:
            self._boards.answer(asked, np.array([NO_BOX]))
            asked = self._boards.decision()
        self.decision, self.cards, self._view = asked, self._boards.cards(), None
