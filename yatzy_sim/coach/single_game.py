"""One game that is played a move at a time, and the record of its moves and their values."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Literal

import numpy as np

from yatzy_sim.bots.solution import best_solution
from yatzy_sim.bots.view import View, view_at
from yatzy_sim.coach.move_values import move_in, points_of, win_shares
from yatzy_sim.game.engine import Batch, Player, legal_moves
from yatzy_sim.game.hands import Dice, faces, hands_of, read_dice
from yatzy_sim.game.kernel_types import NO_BOX
from yatzy_sim.game.moves import Announce, Choice, Hold, Score
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Answer, Cards, Decision, DecisionKind, announceable, announcers
from yatzy_sim.solver.values import Values, ValuesKind
from yatzy_sim.support.arrays import Ints
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text import plain_name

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
    event: int = field(default=0, compare=False)  # in a `SingleGame`, the event that made it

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


class SingleGame:
    """A game that takes one event at a time, and says why if an event is impossible."""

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
        self.rules, self.values, self._own_dice = rules, values, own_dice
        self._batch = Batch(rules, seed, np.zeros(1, np.int64), len(own_dice))
        if dice_seats:
            self._batch.reseed(seed, dice_seats)
            self._batch.restart(np.zeros(1, np.intp), np.zeros(1, np.int64))
        self._judged: dict[int, PlayedMove] = {}
        self.decision = self._next_decision()  # the next one, or None once the game is over
        self.answered: list[Decision] = []
        self.numbers: list[Ints] = []  # the engine's numbers of the moves
        self.played: list[PlayedMove] = []
        self.seats: list[int] = []  # the seat of each event so far
        self.final_turns = [0] * len(own_dice)  # [seat]: its turns whose holds are not known
        self.held: Dice = ()  # the dice that were kept out of this roll
        self.awaits_roll = own_dice[0]  # while this is true, the decision's dice mean nothing

    @property
    def cards(self) -> list[Cards]:
        return self._batch.cards

    @property
    def seat(self) -> int:
        """The seat that is to play."""
        assert self.decision and self.decision.cards
        return self.decision.cards.seat

    @property
    def view(self) -> View:
        assert self.decision
        return view_at(self.decision)

    @property
    def announceable(self) -> list[str]:
        """The boxes that may be announced now."""
        assert self.decision
        return list(
            compress(self.rules.boxes, announceable(self.rules, self.decision.positions)[0])
        )

    @property
    def must_announce(self) -> bool:
        assert self.decision
        return bool(announcers(self.rules, self.decision.positions)[1][0])

    def take(self, event: Event) -> None:
        """Play one event. If it is impossible, nothing changes."""
        if not self.decision:
            raise InputError("The game is over: every box is filled.")
        if self.awaits_roll != (event.kind in ("roll", "final")):
            raise InputError("Enter the roll first." if self.awaits_roll else "No roll is due.")
        seat = self.seat
        if event.kind == "roll":
            self._roll(read_dice(event.dice))
        elif event.kind == "final":
            self._skip_to(read_dice(event.dice), event.box)
        elif event.kind == "announce":
            self._announce(event.box and self._box_named(event.box, self.announceable))
        elif event.kind == "hold":
            self._hold(read_dice(event.dice))
        else:
            self._score(self._box_named(event.box, self.view.options))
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

    def _box_named(self, name: str, legal: Collection[str]) -> str:
        """The box that a name stands for. A row's name will do if one of its boxes is `legal`."""
        rules = self.rules
        row = rules.one_column.box_indexes.get(plain_name(name))
        if row is None or plain_name(name) in rules.box_indexes:
            return rules.boxes[rules.box_number(name)]
        boxes = rules.boxes[row :: len(rules.definitions)]
        first, *others = [box for box in boxes if box in legal] or boxes[-1:]
        if others:
            raise InputError(f"Which one: {' or '.join(map(rules.label, (first, *others)))}?")
        return first

    def _skip_to(self, dice: Dice, box: str) -> None:
        """Use up the turn's own rolls, unrecorded, and end with these dice."""
        self._roll(dice)
        self.final_turns[self.seat] += 1
        count = len(self.played)
        if box and self.announceable:
            self._announce_if_needed(self._box_named(box, self.view.options))
        for _ in range(self.rules.rerolls()):
            self._hold(())
            self._roll(dice)
        if self.view.rolls_left:
            self._hold(dice)
        del self.played[count:], self.answered[count:], self.numbers[count:]

    def _roll(self, dice: Dice) -> None:
        hand = self.rules.hand_number(dice)
        if Counter(self.held) - Counter(dice):
            raise InputError(f"{faces(self.held)} was kept, but is not among {faces(dice)}.")
        self._batch.replace_dice(np.array([hand], np.uint16))
        self.decision, self.awaits_roll = self._batch.decision(), False

    def _hold(self, hold: Dice) -> None:
        assert self.decision
        dice, hands = self.view.dice, hands_of(self.rules.dice)
        if self.decision.kind == "box" or not self.view.rolls_left:
            raise InputError("No roll is left, so the dice must go in a box.")
        if Counter(hold) - Counter(dice):
            raise InputError(f"You cannot hold {faces(hold)}: the dice are {faces(dice)}.")
        if self.decision.kind == "announce":
            self._announce("")
        self._answer(hands.kept_dice(self.decision.positions.hand, np.array([hands.number[hold]])))
        if hold != dice:
            self.held, self.awaits_roll = hold, self._own_dice[self.seat]

    def _announce(self, box: str) -> None:
        allowed = ", ".join(map(self.rules.label, self.announceable))
        if not allowed:
            raise InputError("No box can be announced now. That is done after a turn's first roll.")
        if box not in self.announceable and (box or self.must_announce):
            verb = "must" if self.must_announce else "can only"
            raise InputError(f"You {verb} announce one of these: {allowed}.")
        self._answer(np.array([self.rules.boxes.index(box) if box else NO_BOX]))

    def _announce_if_needed(self, box: str) -> None:
        self._announce(box if box in self.announceable else "")

    def _score(self, box: str) -> None:
        assert self.decision
        view, label = self.view, self.rules.label
        if box not in view.open:
            raise InputError(f"{label(box)} is filled already.")
        grid, is_undecided = self.rules.grid, self.decision.kind == "announce"
        if (
            grid
            and grid.announces[self.rules.boxes.index(box)]
            and not (is_undecided or view.announced)
        ):
            raise InputError(f"{label(box)} had to be announced after the first roll.")
        if box not in view.options:
            raise InputError(f"The rules now allow only {', '.join(map(label, view.options))}.")
        if self.decision.kind == "announce":
            self._announce_if_needed(box)
        if self.decision.kind == "hold":  # to the engine, stopping early is holding every die
            self._hold(view.dice)
        self._answer(np.array([self.rules.boxes.index(box)]))
        self.held, self.awaits_roll = (), bool(self.decision and self._own_dice[self.seat])

    def _answer(self, answer: Answer) -> None:
        assert self.decision
        moves = self._batch.answer(self.decision, answer)
        played = played_move(self.decision, moves, self.values)
        self.played.append(replace(played, event=len(self.seats)))
        self.answered.append(self.decision)
        self.numbers.append(moves)
        self.decision = self._next_decision()

    def _next_decision(self) -> Decision | None:
        """The engine's next decision, but no announcement if there is no box to announce."""
        asked = self._batch.decision()
        if asked and asked.kind == "announce" and not announcers(self.rules, asked.positions)[0][0]:
            self._batch.answer(asked, np.array([NO_BOX]))
            return self._batch.decision()
        return asked
