"""`Game`: one game that can be copied and played move by move."""

import copy
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import compress
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np

from yatzy_sim.bots.view import Notes, View, ViewColumns, as_views
from yatzy_sim.bots.views import cards_of, decision_of
from yatzy_sim.game.hands import Dice, faces, hands_of, read_dice
from yatzy_sim.game.kernel_types import (
    ANNOUNCING,
    ENDED,
    HAND,
    SCORING,
    STEP,
    STEPS_PER_TURN,
    TOTAL,
)
from yatzy_sim.game.limits import MAX_PLAYERS, seed_number
from yatzy_sim.game.moves import ANNOUNCE, first_box_action
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import announceable, announcers
from yatzy_sim.game.typed_positions import check_same_round, turns_played
from yatzy_sim.support.arguments import whole_number
from yatzy_sim.support.errors import InputError, check_type
from yatzy_sim.support.text import plain_name

if TYPE_CHECKING:
    from yatzy_sim.game.boards import Boards, Start

_ONLY_ROW = np.zeros(1, np.int64)


class Game:
    """One game that can be copied and played move by move, for bots that search.

    `Game(rules, seed, players)` is game 0 of that seed, with the dice that a tournament has.

    Example:
        >>> from yatzy_sim import Game
        >>> game = Game(rules="yacht", seed=1)
        >>> game.play((), dice=(2, 3, 5, 5, 6))
        >>> other = game.copy()
        >>> other.play("fives")
        >>> game.view.dice, game.totals, other.totals
        ((2, 3, 5, 5, 6), [0], [10])
    """

    def __init__(self, rules: RulesLike = None, seed: int = 0, players: int = 1) -> None:
        from yatzy_sim.game.boards import Boards

        players = whole_number(players, "The number of players", 1, MAX_PLAYERS)
        boards = Boards(load_rules(rules), 1, players)
        boards.seed(seed_number(seed))
        self._begin(boards)

    def _begin(self, boards: "Boards", start: "Start | None" = None) -> None:
        boards.begin(_ONLY_ROW, _ONLY_ROW, start)
        self._boards, self._tables = boards, _tables_of(boards.rules)
        self._notes: dict[int, Notes] = {}  # by player
        self._view: View | None = None

    @classmethod
    def at(cls, view: View, seed: int = 0) -> "Game":
        """The game that a bot sees, with its opponents. The bot is player 0.

        Args:
            view: The position.
            seed: The dice to come follow this seed alone, and are unlike those of any real game.

        Raises:
            InputError: The opponents of a `View.of` are not in the same round.
        """
        from yatzy_sim.game.boards import Boards

        start, game = start_at(view), object.__new__(Game)
        boards = Boards(view.rules, 1, len(start.fields))
        boards.seed(seed_number(seed), imagined=True)
        game._begin(boards, start)
        return game

    def __repr__(self) -> str:
        state = "over" if self.is_over else f"turn {self.view.turn}, {faces(self.view.dice)}"
        return f"<Game of {self.rules.name}: {state}, totals {self.totals}>"

    @property
    def rules(self) -> Rules:
        """The rules of the game."""
        return self._boards.rules

    @property
    def is_over(self) -> bool:
        """True once every box is filled."""
        return bool(self._step == ENDED)

    @property
    def player(self) -> int:
        """The player who is to move, from 0. It raises `InputError` once the game is over."""
        if (step := self._step) == ENDED:
            raise InputError("The game is over: every box is filled.")
        return step // STEPS_PER_TURN

    @property
    def totals(self) -> list[int]:
        """Each player's score so far."""
        return list(self._boards.games.fields[0, :, TOTAL].tolist())

    @property
    def view(self) -> View:
        """What the player to move sees. It raises `InputError` once the game is over."""
        if not self._view:
            notes, decision = self._notes.setdefault(self.player, Notes()), self._boards.decision()
            assert decision
            self._view = next(iter(ViewColumns(decision, notes)))
        return self._view

    @property
    def moves(self) -> list[str | Dice]:
        """The legal moves, in the form of the keys of `Solution.move_values`.

        A box is its name, a hold is a sorted tuple of faces, and "announce BOX" is an announcement.
        """
        (legal,), tables = self._boards.legal_actions().tolist(), self._tables
        names = tables.announcing if self._step % STEPS_PER_TURN == ANNOUNCING else self.rules.boxes
        boxes: list[str | Dice] = list(compress(names, legal[tables.first_box :]))
        return [*boxes, *tables.holds[self._hand]][:-1] if legal[0] else boxes

    def copy(self, seed: int | None = None) -> Self:
        """An independent copy. It rolls the same dice, or with a `seed` dice of its own."""
        twin = object.__new__(type(self))
        notes = copy.deepcopy(self._notes) if any(self._notes.values()) else {}
        twin.__dict__.update(self.__dict__, _boards=self._boards.copy(), _notes=notes, _view=None)
        if seed is not None:
            twin._boards.seed(seed_number(seed), imagined=True)
        return twin

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_view": None}

    def play(self, move: str | Iterable[int], dice: Iterable[int] | str | None = None) -> None:
        """Make a move: one of `moves`, or a hold in any order.

        Holding every die ends the rolling. Naming a box that is yet to be announced announces it,
        and writes the dice there at once.

        Args:
            move: The faces to hold, the name of a box, or "announce BOX".
            dice: What all the dice then show. After a box, this is the next turn's first roll.

        Raises:
            InputError: The move is illegal, or cannot lead to those dice. Then nothing changes.
        """
        if isinstance(move, str):
            actions = self._actions_of_box(move)
        else:
            check_type(move, Iterable, "The move", "the faces to hold, or the name of a box")
            move = tuple(move)
            actions = [self._action_of_hold(move)]
        hand = None if dice is None else self._hand_after(move, dice)
        for action in actions:
            self._act(action)
        if hand is not None:
            self._set_hand(hand)

    @property
    def _step(self) -> int:
        return int(self._boards.games.fields.item(STEP))

    @property
    def _hand(self) -> int:
        return int(self._boards.games.fields.item(0, self.player, HAND))

    def _act(self, action: int) -> None:
        self._boards.act(np.array([action]))
        self._view = None

    def _set_hand(self, hand: int) -> None:
        self._boards.games.fields[0, self.player, HAND], self._view = hand, None

    def _action_of_hold(self, hold: Dice) -> int:
        actions = self._tables.holds[self._hand]
        try:
            action = actions[hold]
        except (KeyError, TypeError):
            action = actions.get(hold := read_dice(hold), -1)
        if not self._boards.legal_actions()[0, 0]:
            if self._step % STEPS_PER_TURN == SCORING and self.view.rolls_left:
                raise InputError("Every die was held, so the dice must go in a box.")
            if self.view.rolls_left:
                self._refuse_announcement()
            raise InputError("No roll is left, so the dice must go in a box.")
        if action < 0:
            raise InputError(
                f"You cannot hold {faces(hold)}: the dice are {faces(self.view.dice)}."
            )
        return action

    def _actions_of_box(self, move: str) -> list[int]:
        """The action that announces a box, the one that writes in it, or both."""
        rules, tables, is_announcing = self.rules, self._tables, move.startswith(ANNOUNCE)
        if (box := tables.boxes.get(name := move.removeprefix(ANNOUNCE))) is None:
            legal = self.announceable if is_announcing else self.view.options
            box = tables.boxes[self._box_named(name, legal)]
        action, step = tables.first_box + box, self._step
        is_legal = self._boards.legal_actions()[0, action]
        announces = (
            step % STEPS_PER_TURN == ANNOUNCING and tables.announcing[box] != rules.boxes[box]
        )
        if is_announcing and not (is_legal and announces):
            self._refuse_announcement()
        if not is_legal:
            self._refuse_box(box)
        return [action] * (1 + (announces and not is_announcing))

    def _hand_after(self, move: str | Dice, dice: Iterable[int] | str) -> int:
        """The number of the `dice` that are to follow a legal move, if they can."""
        rules = self.rules
        hand = self._tables.hands.get(dice) if isinstance(dice, tuple) else None
        hand = rules.hand_number(dice) if hand is None else hand
        if isinstance(move, str) and not move.startswith(ANNOUNCE):
            (ahead := self.copy()).play(move)
            if ahead.is_over:
                raise InputError("That move ends the game, so no dice are rolled after it.")
            return hand
        kept = self.view.dice if isinstance(move, str) else move
        holds = self._tables.holds[hand]
        if kept not in holds and (kept := read_dice(kept)) not in holds:
            raise InputError(
                f"{faces(kept)} was kept, but is not among {faces(rules.hands[hand])}."
            )
        return hand

    @property
    def announceable(self) -> list[str]:
        """The boxes that may be announced now."""
        at = decision_of(as_views(self.view)).positions
        return list(compress(self.rules.boxes, announceable(self.rules, at)[0]))

    @property
    def must_announce(self) -> bool:
        return bool(announcers(self.rules, decision_of(as_views(self.view)).positions)[1][0])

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

    def _refuse_announcement(self) -> NoReturn:
        if not (allowed := ", ".join(map(self.rules.label, self.announceable))):
            raise InputError("No box can be announced now. That is done after a turn's first roll.")
        verb = "must" if self.must_announce else "can only"
        raise InputError(f"You {verb} announce one of these: {allowed}.")

    def _refuse_box(self, index: int) -> NoReturn:
        view, label, box = self.view, self.rules.label, self.rules.boxes[index]
        if box not in view.open:
            raise InputError(f"{label(box)} is filled already.")
        has_declined = self._step % STEPS_PER_TURN != ANNOUNCING and not view.announced
        if has_declined and self.rules.as_grid.announces[index]:
            raise InputError(f"{label(box)} had to be announced after the first roll.")
        raise InputError(f"The rules now allow only {', '.join(map(label, view.options))}.")


def start_at(view: View) -> "Start":
    """The position of a view, with its player in seat 0."""
    from yatzy_sim.game.boards import Start

    views = as_views(view)
    cards, decision = cards_of(views, "total"), decision_of(views)
    if decision.opponents:
        cards_of(views, "opponents")
    seats, row = [cards, *decision.opponents], int(decision.rows[0])
    if len(cards.numbers) == 1:  # it may have been typed, with its opponents in any order
        check_same_round(cards, decision.opponents)
        seats.sort(key=turns_played)
    return Start.of(seats, 0, decision.positions, row=row, has_stopped=decision.kind == "box")


class _Tables:
    """What turns moves into actions, and back."""

    def __init__(self, rules: Rules) -> None:
        hands, announces = hands_of(rules.dice), rules.as_grid.announces.tolist()
        self.first_box = first_box_action(rules)
        self.boxes = {box: index for index, box in enumerate(rules.boxes)}
        self.announcing = [ANNOUNCE * announces[index] + box for box, index in self.boxes.items()]
        self.hands = {hand: number for number, hand in enumerate(rules.hands)}
        # [hand]: the action of each of its holds. The last keeps every die.
        self.holds = [
            {hands.holds[hold]: action for action, hold in enumerate(line)}
            for line in hands.lattice.hold_of.tolist()
        ]


_tables_of = lru_cache(maxsize=8)(_Tables)
