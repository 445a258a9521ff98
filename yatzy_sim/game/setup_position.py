"""Setting up a position by hand, and refusing one that no game can reach."""

import operator
import re
from collections.abc import Iterable, Mapping, Sized

import numpy as np

from yatzy_sim.game.kernel_types import MOMENTS_A_TURN, Positions
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.state import Cards, Decision, DecisionKind
from yatzy_sim.support.errors import InputError, check_type, quote
from yatzy_sim.support.numbers import whole_number
from yatzy_sim.support.text import plain_name

CardLike = Mapping[str, int] | str | None

_EXTRA = "extra_yatzy"


def decision_at(
    rules: Rules,
    dice: Iterable[int] | str,
    card: CardLike,
    rolls_left: int,
    opponents: Iterable[CardLike] = (),
) -> Decision:
    """The decision of a player who has this card and has just rolled these dice."""
    hand = rules.hand_number(dice)
    cards, turn = _unfinished(rules, card)
    rolls_left, most = rules.rerolls(rolls_left), rules.most_rolls_left(turn)
    cards.positions.hand[0] = hand
    cards.positions.rolls_left[0] = whole_number(rolls_left, f"Rolls left in turn {turn}", 0, most)
    check_type(opponents, Iterable, "opponents", "a list of cards")
    others = tuple(_cards_with(rules, other) for other in opponents)
    cards.last_moments[0] = turn * MOMENTS_A_TURN + cards.positions.rolls_left[0]
    kind: DecisionKind = "hold" if cards.positions.rolls_left[0] else "box"
    return Decision(rules, kind, cards.positions, np.zeros(1, np.intp), cards, others)


def state_at(rules: Rules, card: CardLike, saved_rolls: int) -> Positions:
    """The state of a player who has this card, and has yet to roll."""
    cards, turn = _unfinished(rules, card)
    most = rules.most_rolls_left(turn - 1) * rules.saved_rolls
    cards.positions.rolls_left[0] = whole_number(
        saved_rolls, f"Saved rolls in turn {turn}", 0, most
    )
    return cards.positions


def _unfinished(rules: Rules, card: CardLike) -> tuple[Cards, int]:
    """The card, which must not be full, and the turn that comes next on it."""
    cards = _cards_with(rules, card)
    turn = int(cards.positions.filled[0]).bit_count() + 1
    if turn > len(rules.boxes):
        raise InputError("The card is full, so the game is over and there is no move to make.")
    return cards, turn


def _cards_with(rules: Rules, card: CardLike) -> Cards:
    cards = Cards.blank(rules, np.zeros(1, np.int64))
    written: dict[int, int] = {}
    extra, shown = 0, list(map(rules.label, rules.boxes))
    for name, points in _entries(card):
        if plain_name(name) == _EXTRA and rules.extra_yatzy:
            extra = points
            continue
        box = rules.box_number(name)
        if box in written:
            raise InputError(f"{shown[box]} is given twice on the card.")
        possible = sorted({0, *rules.scoring.points[:, :, box].ravel().tolist()})
        if points not in possible:
            raise InputError(
                f"{shown[box]}={points} is impossible: "
                f"that box can hold {', '.join(map(str, possible))}."
            )
        written[box] = cards.written[box, 0] = points

    if rules.forced_order and sorted(written) != list(range(len(written))):
        skipped = min(set(range(len(written))) - written.keys())
        raise InputError(
            f"{rules.name} is filled from top to bottom, so {shown[max(written)]} "
            f"cannot be filled while {shown[skipped]} is open."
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
            f"Too few boxes are filled for those that open late, such as {shown[late]} in turn "
            f"{rules.definitions[late].from_turn}."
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
        # A comma ends an entry only after its points, since a label may have one.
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
            entry = f"{name}={points}" if name else str(points)
            raise InputError(
                f"Cannot read {quote(entry.strip())} on the card. Write it like sixes=18."
            )
        yield str(name), number
