"""Positions that a user types in: reading cards, and refusing the impossible ones.

A card lists its filled boxes, as in "sixes=18,chance=22". Or it says what is left of it, as in
"open=ones+yatzy,upper=60,total=202", and the other boxes get made-up points. Only the totals matter
to the rest of the game. With columns every filled box must be listed, and an entry such as
"announced=yamb_announced" or "announced=none" says what the present turn has announced.
"""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import pairwise, product
from typing import Any

import numpy as np

from yatzy_sim.game.kernel_types import NO_BOX, ROLL_COUNTERS_PER_TURN, UNDECIDED, Positions
from yatzy_sim.game.limits import check_player_count
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.scoring import paid_by
from yatzy_sim.game.state import (
    OPEN,
    Cards,
    Decision,
    DecisionKind,
    announceable,
    announcers,
    filled_counts,
    positions_with,
)
from yatzy_sim.support.arguments import whole_number
from yatzy_sim.support.errors import InputError, check_type, quote, unknown
from yatzy_sim.support.text import counted, plain_name

CardLike = Mapping[str, Any] | str | None

_OPEN, _UPPER, _TOTAL, _EXTRA, _SAVED = "open", "upper", "total", "extra_yatzy", "saved_rolls"
ANNOUNCED, NOTHING = "announced", "none"
_EXAMPLE = "open=ones+chance,upper=60,total=202"


def decision_at(
    rules: Rules,
    dice: Iterable[int] | str,
    card: CardLike,
    rolls_left: int | None,
    opponents: Iterable[CardLike] = (),
) -> Decision:
    """The decision of a player who has this card and has just rolled these dice."""
    hand, cards = rules.hand_number(dice), read_unfinished(rules, card)
    if cards.positions.rolls_left[0]:
        raise InputError(f"Count your saved rolls among the rolls left, and leave out {_SAVED}.")
    turn = turns_played(cards) + 1
    most = rules.most_rolls_left(turn)
    rolls_left = rules.rerolls() if rolls_left is None else rolls_left
    cards.positions.hand[0] = hand
    cards.positions.rolls_left[0] = whole_number(rolls_left, f"Rolls left in turn {turn}", 0, most)
    cards.last_roll_counters[0] = turn * ROLL_COUNTERS_PER_TURN + cards.positions.rolls_left[0]
    kind: DecisionKind = "hold" if cards.positions.rolls_left[0] else "box"
    (may,), (must,) = announcers(rules, cards.positions)
    if may and cards.positions.rolls_left[0] >= rules.rerolls():
        kind = "announce"
    elif must:
        example = rules.boxes[announceable(rules, cards.positions).argmax()]
        raise InputError(
            f"This turn must have announced a box. Add it to the card, as in {ANNOUNCED}={example}."
        )
    elif cards.positions.announced[0] == UNDECIDED:
        cards.positions.announced[0] = NO_BOX
    others = tuple(read_opponents(rules, opponents))
    return Decision(rules, kind, cards.positions, np.zeros(1, np.intp), cards, others)


def state_at(rules: Rules, card: CardLike, saved_rolls: int) -> Positions:
    """The state of a player who has this card and has not rolled yet."""
    cards = read_unfinished(rules, card)
    _set_saved_rolls(cards, saved_rolls or cards.positions.rolls_left[0])
    return cards.positions


def omits_upper(card: CardLike) -> bool:
    """True for a card that says what is left, but not what its upper boxes hold."""
    keys = {plain_name(name) for name, _ in _entries(card)}
    return _TOTAL in keys and _UPPER not in keys


def turns_played(cards: Cards) -> int:
    return int(filled_counts(cards.positions)[0])


def read_unfinished(rules: Rules, card: CardLike) -> Cards:
    cards = read_card(rules, card)
    if turns_played(cards) == len(rules.boxes):
        raise InputError("The card is full, so the game is over and there is no move to make.")
    return cards


def read_opponents(rules: Rules, opponents: Iterable[CardLike]) -> list[Cards]:
    if not isinstance(opponents, Iterable) or (isinstance(opponents, str | Mapping) and opponents):
        raise InputError(f"opponents must be a list of cards, not {quote(opponents)}.")
    others: list[Cards] = []
    for card in opponents:
        try:
            others.append(read_card(rules, card, is_to_move=False))
        except InputError as error:
            raise InputError(f"Opponent {len(others) + 1}: {error}") from None
    return others


def check_same_round(own: Cards, opponents: Sequence[Cards]) -> None:
    """Refuse opponents who cannot sit at one table with a player who is to move."""
    check_player_count(1 + len(opponents))
    left, *theirs = (len(own.rules.boxes) - turns_played(cards) for cards in (own, *opponents))
    for number, count in enumerate(theirs, 1):
        if count not in (left, left - 1):
            raise InputError(
                f"You have {counted(left, 'open box', 'open boxes')}, but opponent {number} has "
                f"{count}. An opponent has {left} if it moves after you in this round, and "
                f"{left - 1} if it has moved already."
            )


def read_card(rules: Rules, card: CardLike, *, is_to_move: bool = True) -> Cards:
    """Read a user's card, and refuse it if no game could lead to it."""
    entries = list(_entries(card))
    keys = {_EXTRA} if rules.extra_yatzy else set()
    keys |= {_SAVED} if rules.saved_rolls else set()
    keys |= {ANNOUNCED} if rules.announces and is_to_move else set()
    summary = [key for name, _ in entries if (key := plain_name(name)) not in rules.box_indexes]
    for key in (key for key in summary if key in (_OPEN, _UPPER, _TOTAL) and rules.grid):
        raise InputError(
            f"{rules.name} has {rules.complication}, so {key} does not say enough. List each "
            f"filled box with its points, as in {rules.boxes[0]}={rules.points[:, 0].max()}."
        )
    if _OPEN in summary:
        keys |= {_OPEN, _UPPER, _TOTAL}
    written: dict[int, int] = {}
    facts: dict[str, Any] = {}
    for name, value in entries:
        if (key := plain_name(name)) in keys:
            if key in facts:
                raise InputError(f"{key} is given twice on the card.")
            facts[key] = value if key in (_OPEN, ANNOUNCED) else _number(name, value)
            continue
        if key == ANNOUNCED and rules.announces:
            raise InputError(f"Only the player who is to move can have {ANNOUNCED}.")
        if key == _SAVED and key not in rules.box_indexes:
            raise InputError(f"Rolls cannot be saved on {rules.name}, so leave out {_SAVED}.")
        if key in (_UPPER, _TOTAL) and key not in rules.box_indexes:
            raise InputError(f"{key} goes with a list of the open boxes, as in {_EXAMPLE}")
        points, box = _number(name, value), rules.box_indexes.get(key)
        if box is None:
            raise InputError(unknown("box", name, [*map(rules.label, rules.boxes), *sorted(keys)]))
        if box in written:
            raise InputError(f"{_label(rules, box)} is given twice on the card.")
        if points not in (possible := rules.possible_points[box]):
            raise InputError(
                f"{_label(rules, box)}={points} is impossible: "
                f"that box can hold {', '.join(map(str, possible))}."
            )
        written[box] = points
    if _OPEN in facts:
        written = _completed(rules, written, facts)
    cards = _as_cards(rules, written, facts.get(_EXTRA, 0))
    if _TOTAL in facts:
        cards.scored[0] += facts[_TOTAL] - cards.total()[0]
    _set_saved_rolls(cards, facts.get(_SAVED, 0))
    if ANNOUNCED in facts:
        cards.positions.announced[0] = _announced_box(cards, str(facts[ANNOUNCED]))
    return cards


def _announced_box(cards: Cards, name: str) -> int:
    rules, at = cards.rules, cards.positions
    allowed = np.flatnonzero(announceable(rules, at)[0]).tolist()
    allowed += [] if announcers(rules, at)[1][0] else [NO_BOX]
    box = NO_BOX if plain_name(name) in (NOTHING, "nothing") else rules.box_number(name)
    if box not in allowed:
        names = (NOTHING if one == NO_BOX else _label(rules, one) for one in allowed)
        raise InputError(f"{ANNOUNCED}={name} is impossible. It can be: {', '.join(names)}.")
    return box


def _as_cards(rules: Rules, written: dict[int, int], extra: int) -> Cards:
    if rules.forced_order and sorted(written) != list(range(len(written))):
        skipped = min(set(range(len(written))) - written.keys())
        raise InputError(
            f"{rules.name} is filled from top to bottom, so {_label(rules, max(written))} "
            f"cannot be filled while {_label(rules, skipped)} is open."
        )
    for chain in rules.grid.chains if rules.grid else ():
        for earlier, later in pairwise(chain):
            if later in written and earlier not in written:
                problem = f"cannot be filled while {_label(rules, earlier)} is open"
                raise InputError(f"{_label(rules, later)} {problem}.")
    if extra not in _possible_extras(rules, written, len(written)):
        raise InputError(
            f"{_EXTRA}={extra} is impossible: it grows by {rules.extra_yatzy}, "
            f"at most once a turn, after the Yatzy box has scored."
        )
    card = np.array([written.get(box, OPEN) for box in range(len(rules.boxes))])
    at = positions_with(rules, card[None])
    cards = replace(Cards.blank(rules, np.zeros(1, np.int64)), positions=at)
    if not rules.can_be_filled(at.filled.ravel())[0]:
        late = max(written, key=lambda box: rules.definitions[box].from_turn)
        raise InputError(
            f"Too few boxes are filled for the boxes that open late: {_label(rules, late)} cannot "
            f"be used before turn {rules.definitions[late].from_turn}."
        )
    cards.written[list(written), 0] = list(written.values())
    weights = rules.grid.scoring.weight if rules.grid else 1
    cards.scored[0] = np.sum(card.clip(0) * weights) + extra
    return cards


def _set_saved_rolls(cards: Cards, saved: int) -> None:
    rules, played = cards.rules, turns_played(cards)
    most = rules.most_rolls_left(played) if rules.saved_rolls else 0
    cards.positions.rolls_left[0] = whole_number(
        saved, f"Saved rolls in turn {played + 1}", 0, most
    )


def _completed(rules: Rules, known: dict[int, int], facts: dict[str, Any]) -> dict[int, int]:
    """Points for every filled box, which give the stated total together with any extra Yatzys."""
    unfilled = _open_boxes(rules, facts[_OPEN])
    if both := unfilled & known.keys():
        raise InputError(f"{_label(rules, min(both))} cannot be both open and filled.")
    filled = [box for box in range(len(rules.boxes)) if box not in unfilled]
    uppers = [box for box in filled if rules.upper_faces[box]]
    lowers = [box for box in filled if box not in uppers]
    if filled and _TOTAL not in facts:
        raise InputError(f"Add the score so far to the card, as in {_EXAMPLE}")
    has_open_upper = any(rules.upper_faces[box] for box in unfilled)
    if rules.bonus_points and uppers and has_open_upper and _UPPER not in facts:
        raise InputError(f"Add the points in the upper boxes to the card, as in {_EXAMPLE}")
    if unfilled and _extra_box(rules) in set(filled) - known.keys():
        name, best = rules.yatzy_box, rules.possible_points[_extra_box(rules)][-1]
        raise InputError(
            f"A further Yatzy earns extra points only if {name} has scored. "
            f"Add what that box holds to the card, as in {name}={best} or {name}=0."
        )

    def choices(boxes: list[int]) -> list[Sequence[int]]:
        return [[known[box]] if box in known else rules.possible_points[box] for box in boxes]

    upper_ways, lower_ways = _ways_to_add(choices(uppers)), _ways_to_add(choices(lowers))
    if _UPPER in facts and facts[_UPPER] not in upper_ways:
        raise InputError(f"{_UPPER}={facts[_UPPER]} is impossible with the filled upper boxes.")
    total = facts.get(_TOTAL, 0)

    def with_bonus(upper: int) -> int:
        return upper + int(paid_by(rules.bonus, upper))

    given = [facts[_UPPER]] if _UPPER in facts else list(upper_ways)
    # On a full card, the Yatzy box may have scored even if that is not stated.
    scored = ({_extra_box(rules): 1} if rules.extra_yatzy and not unfilled else {}) | known
    extras = [facts[_EXTRA]] if _EXTRA in facts else _possible_extras(rules, scored, len(filled))
    for extra, upper in product(extras, given):
        if (lower := total - extra - with_bonus(upper)) in lower_ways:
            return dict(zip(uppers + lowers, upper_ways[upper] + lower_ways[lower], strict=True))
    least = with_bonus(min(given)) + min(lower_ways) + min(extras)
    most = with_bonus(max(given)) + max(lower_ways) + max(extras)
    why = f"this card holds from {least} to {most}"
    if least < total < most:
        why = "the filled boxes cannot add up to that"
    raise InputError(
        f"{_TOTAL}={total} is impossible: {why}. The total is "
        "the whole score so far, with the upper boxes, and with the bonus once that is earned."
    )


def _open_boxes(rules: Rules, given: Any) -> set[int]:
    check_type(given, Iterable, _OPEN, "a list of boxes")
    if isinstance(given, str):
        is_none = plain_name(given) == "none" and "none" not in rules.box_indexes
        given = [] if is_none else filter(str.strip, re.split(r"[+,]", given))
    boxes = [rules.box_number(name) for name in given]
    if twice := [box for box in boxes if boxes.count(box) > 1]:
        raise InputError(f"{_label(rules, twice[0])} is given twice on the card.")
    return set(boxes)


def _ways_to_add(choices: list[Sequence[int]]) -> dict[int, tuple[int, ...]]:
    """Each sum of one number from every list, with one way to make it."""
    ways: dict[int, tuple[int, ...]] = {0: ()}
    for numbers in choices:
        ways = {total + one: (*way, one) for total, way in ways.items() for one in numbers}
    return ways


def _possible_extras(rules: Rules, written: dict[int, int], turns: int) -> range:
    yatzys = [written.get(rules.boxes.index(box)) for box in rules.yatzy_boxes]
    if not (rules.extra_yatzy and all(yatzys)):
        return range(1)
    most = (turns - len(yatzys)) * max((column.times for column in rules.columns), default=1)
    return range(0, most * rules.extra_yatzy + 1, rules.extra_yatzy)


def _extra_box(rules: Rules) -> int:
    """The Yatzy box if the rules have extra Yatzys, and otherwise -1."""
    return rules.scoring.extra_box.bit_length() - 1


def _label(rules: Rules, box: int) -> str:
    return rules.label(rules.boxes[box])


def _entries(card: CardLike) -> Iterable[tuple[str, Any]]:
    """Names and values from a mapping, or from text such as "sixes=18,full house=22"."""
    is_empty = isinstance(card, Sized) and not len(card)
    if not is_empty:
        check_type(card, Mapping | str | None, "A card", 'a dict, or text such as "sixes=18"')
    if isinstance(card, Mapping):
        yield from ((str(name), value) for name, value in card.items())
    elif isinstance(card, str):
        # A label may contain a comma, so only a comma after the points ends an entry. The list of
        # open boxes goes on to the next entry.
        open_boxes = r"[\s,]*open\s*=[^=]*(?:,|$)"
        for entry in re.findall(rf"(?si){open_boxes}|.*?=[^,=]*(?:,|$)|.+", card):
            if entry.strip(", "):
                yield entry.strip(", ").rpartition("=")[::2]


def _number(name: str, value: Any) -> int:
    try:
        if name:
            return int(value) if isinstance(value, str) else operator.index(value)
    except (TypeError, ValueError):
        pass
    entry = (f"{name}={value}" if name else str(value)).strip()
    raise InputError(f"Cannot read {quote(entry)} on the card. Write it like sixes=18.")
