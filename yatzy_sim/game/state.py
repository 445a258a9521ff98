"""The state of games in progress: score sheets, decisions, and positions that a user types in."""

import operator
import re
from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from yatzy_sim.game.kernel_types import ROLL_COUNTERS_PER_TURN, Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.support.arguments import whole_number
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.errors import InputError, check_type, quote
from yatzy_sim.support.lazy import lazy
from yatzy_sim.support.text import plain_name

OPEN = -1  # stands for the points of a box that is not filled

DecisionKind = Literal["hold", "box"]

# For a hold, [row, die] flags on the dice of each sorted hand. For a box, [row] box indices.
Answer = Bools | Ints

CardLike = Mapping[str, int] | str | None

_EXTRA = "extra_yatzy"


@dataclass(frozen=True, eq=False)
class Cards:
    """A snapshot of one seat's score sheets and dice in many games.

    The engine makes a new one for every move, so a snapshot never changes. It holds nothing from
    which future dice could be predicted.
    """

    rules: Rules
    numbers: Ints  # of the games
    seat: int
    choice_key: int  # seeds a bot's own random choices
    positions: Positions
    last_roll_counters: Ints  # the next roll's counter is this minus `positions.rolls_left`
    scored: Ints  # everything but the bonus
    written: Ints  # [box, game]: shared with later snapshots, so read only the filled boxes

    @classmethod
    def blank(cls, rules: Rules, numbers: Ints, seat: int = 0, choice_key: int = 0) -> "Cards":
        """Empty score sheets, before the first roll."""
        size = len(numbers)
        return cls(
            rules,
            numbers,
            seat,
            choice_key,
            Positions.blank(size),
            last_roll_counters=np.zeros(size, np.uint16),
            scored=np.zeros(size, np.int32),
            written=np.zeros((len(rules.boxes), size), np.int16),
        )

    def moved(self, positions: Positions, last_roll_counters: Ints, scored: Ints) -> "Cards":
        """A copy after a roll or a box. `dataclasses.replace` is too slow to call on every move."""
        same = self.rules, self.numbers, self.seat, self.choice_key
        return Cards(*same, positions, last_roll_counters, scored, self.written)

    @lazy
    def card(self) -> Ints:
        """[box, game]: the points written, and `OPEN` in the other boxes."""
        boxes = np.arange(len(self.written), dtype=np.int32)[:, None]
        return np.where(self.positions.filled >> boxes & 1, self.written, np.int16(OPEN))

    def bonus(self) -> Ints:
        earned = self.positions.upper >= self.rules.bonus_threshold
        return earned * np.int16(self.rules.bonus_points)

    def total(self) -> Ints:
        return self.scored + self.bonus()


@dataclass(eq=False)
class Decision:
    """A request to one player for a hold or a box in many games, which may differ in turn."""

    rules: Rules
    kind: DecisionKind
    source: Positions
    rows: Ints  # the sorted indices in `source` of the games that need a move
    cards: Cards | None = None  # None where there are only positions, as in exact evaluation
    opponents: tuple[Cards, ...] = ()
    reads: set[str] = field(default_factory=set)  # the fields of the view that the bot has read

    def __len__(self) -> int:
        return len(self.rows)

    @lazy
    def positions(self) -> Positions:
        """The positions that are asked about."""
        asks_all = len(self) == len(self.source.hand)
        return self.source if asks_all else take_rows(self.source, self.rows)

    @lazy
    def turns(self) -> Ints:
        """[row]: the number of the turn, counted from 1."""
        return np.bitwise_count(self.positions.filled.view(np.uint32)) + np.uint8(1)

    @property
    def rolls_made(self) -> Ints:
        """[row]: how often the dice have been rolled in this turn."""
        assert self.cards
        counters = self.cards.last_roll_counters.take(self.rows)
        return counters % ROLL_COUNTERS_PER_TURN - self.positions.rolls_left

    @property
    def games(self) -> Ints:
        """[row]: the games' numbers."""
        assert self.cards
        return self.cards.numbers.take(self.rows)


def take_rows(positions: Positions, rows: Ints) -> Positions:
    """A copy of some of the positions."""
    from yatzy_sim.game import kernels

    taken = Positions._make(np.empty(len(rows), column.dtype) for column in positions)
    kernels.copy_rows(positions, rows, taken)
    return taken


def box_options(rules: Rules, at: Positions) -> tuple[Ints, Ints]:
    """For each position: a mask of its legal boxes, and `variant * hands + hand`.

    The second is its row in `scoring.points` with the first two axes flattened.
    """
    from yatzy_sim.game import kernels

    legal, indices = np.empty(len(at.hand), np.int32), np.empty(len(at.hand), np.intp)
    kernels.list_options(rules.scoring, at, legal, indices)
    return legal, indices


def decision_at(
    rules: Rules,
    dice: Iterable[int] | str,
    card: CardLike,
    rolls_left: int,
    opponents: Iterable[CardLike] = (),
) -> Decision:
    """The decision of a player who has this score sheet and has just rolled these dice."""
    hand = rules.hand_number(dice)
    cards, turn = _unfinished(rules, card)
    rolls_left, most = rules.rerolls(rolls_left), rules.most_rolls_left(turn)
    cards.positions.hand[0] = hand
    cards.positions.rolls_left[0] = whole_number(rolls_left, f"Rolls left in turn {turn}", 0, most)
    check_type(opponents, Iterable, "opponents", "a list of cards")
    others = tuple(_cards_with(rules, other) for other in opponents)
    cards.last_roll_counters[0] = turn * ROLL_COUNTERS_PER_TURN + cards.positions.rolls_left[0]
    kind: DecisionKind = "hold" if cards.positions.rolls_left[0] else "box"
    return Decision(rules, kind, cards.positions, np.zeros(1, np.intp), cards, others)


def state_at(rules: Rules, card: CardLike, saved_rolls: int) -> Positions:
    """The state of a player who has this score sheet and has not rolled yet."""
    cards, turn = _unfinished(rules, card)
    most = rules.most_rolls_left(turn - 1) if rules.saved_rolls else 0
    saved = whole_number(saved_rolls, f"Saved rolls in turn {turn}", 0, most)
    cards.positions.rolls_left[0] = saved
    return cards.positions


def _unfinished(rules: Rules, card: CardLike) -> tuple[Cards, int]:
    """Read a score sheet that must not be full, and return it with the number of its next turn."""
    cards = _cards_with(rules, card)
    turn = int(cards.positions.filled[0]).bit_count() + 1
    if turn > len(rules.boxes):
        raise InputError("The card is full, so the game is over and there is no move to make.")
    return cards, turn


def _cards_with(rules: Rules, card: CardLike) -> Cards:
    """Read a user's score sheet, and refuse it if no game could lead to it."""
    cards = Cards.blank(rules, np.zeros(1, np.int64))
    written: dict[int, int] = {}
    extra, labels = 0, list(map(rules.label, rules.boxes))
    for name, points in _entries(card):
        if plain_name(name) == _EXTRA and rules.extra_yatzy:
            extra = points
            continue
        box = rules.box_number(name)
        if box in written:
            raise InputError(f"{labels[box]} is given twice on the card.")
        possible = sorted({0, *rules.scoring.points[:, :, box].ravel().tolist()})
        if points not in possible:
            raise InputError(
                f"{labels[box]}={points} is impossible: "
                f"that box can hold {', '.join(map(str, possible))}."
            )
        written[box] = cards.written[box, 0] = points

    if rules.forced_order and sorted(written) != list(range(len(written))):
        skipped = min(set(range(len(written))) - written.keys())
        raise InputError(
            f"{rules.name} is filled from top to bottom, so {labels[max(written)]} "
            f"cannot be filled while {labels[skipped]} is open."
        )
    live = bool(rules.extra_yatzy and written.get(rules.scoring.extra_box.bit_length() - 1))
    if extra and extra not in range(0, live * len(written) * rules.extra_yatzy, rules.extra_yatzy):
        raise InputError(
            f"{_EXTRA}={extra} is impossible: it grows by {rules.extra_yatzy}, "
            f"at most once a turn, after the Yatzy box has scored."
        )
    cards.positions.filled[0] = sum(1 << box for box in written)
    if not rules.can_be_filled(cards.positions.filled)[0]:
        late = max(written, key=lambda box: rules.definitions[box].from_turn)
        raise InputError(
            f"Too few boxes are filled for the boxes that open late: {labels[late]} cannot be "
            f"used before turn {rules.definitions[late].from_turn}."
        )
    cards.positions.upper[0] = sum(written[box] for box in written if rules.upper_faces[box])
    cards.positions.live[0] = live
    cards.scored[0] = sum(written.values()) + extra
    return cards


def _entries(card: CardLike) -> Iterable[tuple[str, int]]:
    """Boxes and points from a mapping, or from text such as "sixes=18,full house=22"."""
    is_empty = isinstance(card, Sized) and not len(card)
    if not is_empty:
        check_type(card, Mapping | str | None, "A card", 'a dict, or text such as "sixes=18"')
    given: Iterable[tuple[str, int | str]]
    if isinstance(card, str):
        # A label may contain a comma, so only a comma after the points ends an entry.
        entries = (one.strip(", ") for one in re.findall(r"(?s).*?=[^,=]*(?:,|$)|.+", card))
        given = [entry.rpartition("=")[::2] for entry in entries if entry.strip()]
    else:
        given = card.items() if isinstance(card, Mapping) else ()
    for name, points in given:
        try:
            number = int(points) if isinstance(points, str) else operator.index(points)
        except (TypeError, ValueError):
            number = None
        if number is None or not name:
            entry = (f"{name}={points}" if name else str(points)).strip()
            raise InputError(f"Cannot read {quote(entry)} on the card. Write it like sixes=18.")
        yield str(name), number
