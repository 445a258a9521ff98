"""Positions that ordinary games seldom reach, and that bots tend to forget."""

import random
from collections.abc import Iterator

import numpy as np

from yatzy_sim.game.hands import FACES, Dice
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.setup_position import decision_at
from yatzy_sim.game.state import Decision


def awkward_positions(rules: Rules) -> Iterator[Decision]:
    """Extreme hands on extreme cards, shuffled so that any first few of them are varied."""
    cases = []
    for card in _cards(rules):
        most = rules.most_rolls_left(len(card) + 1)
        cases += [
            (card, hand, rolls) for hand in _hands(rules) for rolls in {0, min(1, most), most}
        ]
    random.Random(0).shuffle(cases)
    for number, (card, hand, rolls_left) in enumerate(cases):
        yield decision_at(rules, hand, card, rolls_left, opponents=[card] * (number % 4 == 3))


def _hands(rules: Rules) -> list[Dice]:
    """Yatzys, straights, a hand that fits nothing, and one that fits several boxes."""
    wanted = [
        FACES * 2,
        FACES[1:] * 2,
        (1, 2, 3, 4, 6) * 2,
        (5, 2) * 4,
        *((face,) * 8 for face in (1, 4, 6)),
    ]
    return [hand[: rules.dice] for hand in wanted]


def _cards(rules: Rules) -> Iterator[dict[str, int]]:
    """Each box left for last, and each half of the card left; all scratched, or all perfect."""
    boxes = rules.boxes
    filled = [boxes[:count] for count in range(len(boxes))]
    if not rules.forced_order:
        upper = tuple(box for box, face in zip(boxes, rules.upper_faces, strict=True) if face)
        lower = tuple(box for box in boxes if box not in upper)
        filled = [(), upper, lower, *((box,) for box in boxes[-2:])]
        filled += [tuple(box for box in boxes if box != last) for last in boxes]
    best = dict(zip(boxes, rules.points.max(axis=0).tolist(), strict=True))
    for names in dict.fromkeys(filled):
        mask = sum(1 << boxes.index(name) for name in names)
        if len(names) < len(boxes) and rules.can_be_filled(np.array([mask]))[0]:
            yield dict.fromkeys(names, 0)
            yield {name: best[name] for name in names}
